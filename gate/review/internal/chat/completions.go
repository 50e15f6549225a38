package chat

import (
	"encoding/json"
	"net/http"
	"strings"

	"loopsh/gate/action"
)

// Completions is the dialect of OpenAI's Chat Completions API, and of the servers that copy it.
type Completions struct{}

type completionsRequest[Content string | []part] struct {
	Model    string          `json:"model"`
	Messages []turn[Content] `json:"messages"`
	Format   responseFormat  `json:"response_format,omitzero"`
	// OpenAI takes only the newer name for the limit, and Ollama only the older.
	Limit      int    `json:"max_completion_tokens,omitempty"`
	OlderLimit int    `json:"max_tokens,omitempty"`
	Effort     string `json:"reasoning_effort,omitempty"`
	CacheKey   string `json:"prompt_cache_key,omitempty"`
}

type turn[Content string | []part] struct {
	Role    string  `json:"role"`
	Content Content `json:"content"`
}

type part struct {
	Type       string      `json:"type"`
	Text       string      `json:"text"`
	Breakpoint *breakpoint `json:"prompt_cache_breakpoint,omitempty"`
}

type breakpoint struct {
	Mode string `json:"mode"`
}

type responseFormat struct {
	Type   string      `json:"type"`
	Schema namedSchema `json:"json_schema"`
}

type namedSchema struct {
	Name   string          `json:"name"`
	Strict bool            `json:"strict"`
	Schema json.RawMessage `json:"schema"`
}

// request sets no temperature or stop, since reasoning models refuse them.
func (Completions) request(s Server, m Model, p Prompt, _ http.Header) (string, []byte, error) { //nolint:unparam // each Dialect has its own path
	const path = "/chat/completions"
	format := responseFormat{"json_schema", namedSchema{"review", true, json.RawMessage(p.Schema)}}
	shared := strings.Join(append(p.History[:len(p.History):len(p.History)], p.Subject), "\n") + "\n"
	if m.Known {
		// OpenAI's newer models cache a prefix only up to a mark.
		mark := &breakpoint{"explicit"}
		body, err := json.Marshal(completionsRequest[[]part]{
			Model: m.Name, Format: format, Limit: maxTokens, Effort: "low", CacheKey: "loopsh-review",
			Messages: []turn[[]part]{{"system", []part{{"text", p.System, mark}}}, {"user", []part{{"text", shared, mark}, {"text", p.Closing, nil}}}},
		})
		return path, body, err
	}
	r := completionsRequest[string]{Model: m.Name, Format: format, Limit: maxTokens, Messages: []turn[string]{{"system", p.System}, {"user", shared + p.Closing}}}
	if m.plain {
		r.Format, r.Limit = responseFormat{}, 0
	} else if s.Local {
		r.Limit, r.OlderLimit = 0, maxTokens
	}
	body, err := json.Marshal(r)
	return path, body, err
}

// content is a string or, from servers that put a model's thoughts beside its answer, a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	var parts []block
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	*c = content(textOf(parts))
	return nil
}

func (Completions) answer(s Server, p Prompt, body []byte) (string, action.Tokens, error) {
	var reply struct {
		Choices []struct {
			Message struct {
				Content content
				Refusal string
			}
			FinishReason string `json:"finish_reason"`
		}
		Usage struct {
			Input   int `json:"prompt_tokens"`
			Output  int `json:"completion_tokens"`
			Details struct {
				Cached int `json:"cached_tokens"`
			} `json:"prompt_tokens_details"`
		}
	}
	if json.Unmarshal(body, &reply) != nil || len(reply.Choices) != 1 {
		return "", action.Tokens{}, s.malformed("Chat Completions", body)
	}
	choice, tokens := reply.Choices[0], action.Tokens{Input: reply.Usage.Input, Cached: reply.Usage.Details.Cached, Output: reply.Usage.Output}
	switch {
	case choice.Message.Refusal != "" || choice.FinishReason == "content_filter":
		return "", tokens, errRefused
	case choice.FinishReason == "length":
		return "", tokens, errCutOff
	case choice.FinishReason != "stop":
		return "", tokens, unfinished(choice.FinishReason)
	}
	return string(choice.Message.Content), tokens, s.readWhole(p, tokens)
}
