package review

import (
	"encoding/json"
	"slices"
	"strings"

	"loopsh/gate/action"
)

// This file speaks OpenAI's Chat Completions API, which many other servers copy.

type completionRequest[Content string | []block] struct {
	Model    string             `json:"model"`
	Messages []message[Content] `json:"messages"`
	Format   json.RawMessage    `json:"response_format,omitempty"`
	// OpenAI takes only the newer name for the limit, and Ollama only the older.
	Limit      int    `json:"max_completion_tokens,omitempty"`
	OlderLimit int    `json:"max_tokens,omitempty"`
	Effort     string `json:"reasoning_effort,omitempty"`
	CacheKey   string `json:"prompt_cache_key,omitempty"`
}

const responseFormat = `{"type":"json_schema","json_schema":{"name":"review","strict":true,"schema":` +
	answerSchema + `}}`

// completionBody sets no temperature or stop, since reasoning models refuse them.
func (c client) completionBody(m model, p prompt) ([]byte, error) {
	rows := strings.Join(slices.Concat(p.history, []string{p.subject}), "\n") + "\n"
	if m.options == allOptions {
		// OpenAI's newer models cache a prefix only up to a mark.
		cached := func(text string) block {
			return block{Type: "text", Text: text, OpenAICache: json.RawMessage(`{"mode":"explicit"}`)}
		}
		return json.Marshal(completionRequest[[]block]{
			Model: m.name,
			Messages: []message[[]block]{
				{"system", []block{cached(p.system)}},
				{"user", []block{cached(rows), textBlock(p.closing)}},
			},
			Format: json.RawMessage(responseFormat), Limit: maxTokens, Effort: "low", CacheKey: "loopsh-review",
		})
	}
	messages := []message[string]{{"system", p.system}, {"user", rows + p.closing}}
	r := completionRequest[string]{Model: m.name, Messages: messages}
	if m.options == commonOptions {
		r.Format = json.RawMessage(responseFormat)
		if c.looksLocal() {
			r.OlderLimit = maxTokens
		} else {
			r.Limit = maxTokens
		}
	}
	return json.Marshal(r)
}

// completionText is sent as a string or, by servers that put a model's thinking beside its answer, as a list of blocks.
type completionText string

func (t *completionText) UnmarshalJSON(data []byte) error {
	var blocks []block
	if json.Unmarshal(data, &blocks) != nil {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = completionText(textOf(blocks))
	return nil
}

func (c client) parseCompletion(body []byte) (text string, tokens action.Tokens, err error) {
	var reply struct {
		Choices []struct {
			Message struct {
				Content completionText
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
		return "", tokens, c.formatError("Chat Completions", body)
	}
	tokens = action.Tokens{Input: reply.Usage.Input, Cached: reply.Usage.Details.Cached, Output: reply.Usage.Output}
	choice := reply.Choices[0]
	switch {
	case choice.Message.Refusal != "" || choice.FinishReason == "content_filter":
		return "", tokens, errRefused
	case choice.FinishReason == "length":
		return "", tokens, errCutOff
	case choice.FinishReason != "stop":
		return "", tokens, unexpectedStop(choice.FinishReason)
	}
	return string(choice.Message.Content), tokens, nil
}
