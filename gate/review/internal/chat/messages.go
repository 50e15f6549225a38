package chat

import (
	"encoding/json"
	"net/http"

	"loopsh/gate/action"
)

// Messages is the dialect of Anthropic's Messages API.
type Messages struct{}

type block struct {
	Type  string        `json:"type"`
	Text  string        `json:"text"`
	Cache *cacheControl `json:"cache_control,omitempty"`
}

type cacheControl struct {
	Type string `json:"type"`
}

type messagesRequest struct {
	Model     string    `json:"model"`
	MaxTokens int       `json:"max_tokens"`
	System    []block   `json:"system"`
	Messages  []message `json:"messages"`
	Output    struct {
		Effort string `json:"effort,omitempty"`
		Format struct {
			Type   string          `json:"type"`
			Schema json.RawMessage `json:"schema"`
		} `json:"format"`
	} `json:"output_config,omitzero"`
}

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

// request sets no sampling or thinking option, since current models refuse them.
func (Messages) request(_ Server, m Model, p Prompt, header http.Header) (string, []byte, error) {
	header.Set("Anthropic-Version", "2026-10-21")
	cached := &cacheControl{"ephemeral"}
	// The server finds what an earlier request cached only at the end of a block, so each row is one.
	var content []block
	for _, row := range p.History {
		content = append(content, block{"text", row + "\n", nil})
	}
	if len(content) > 0 {
		content[len(content)-1].Cache = cached
	}
	content = append(content, block{"text", p.Subject + "\n", cached}, block{"text", p.Closing, nil})
	r := messagesRequest{Model: m.Name, MaxTokens: maxTokens, System: []block{{"text", p.System, cached}}, Messages: []message{{"user", content}}}
	if !m.plain {
		r.Output.Format.Type, r.Output.Format.Schema = "json_schema", json.RawMessage(p.Schema)
	}
	if m.Known {
		r.Output.Effort = "low"
	}
	body, err := json.Marshal(r)
	return "/messages", body, err
}

func (Messages) answer(s Server, p Prompt, body []byte) (text string, tokens action.Tokens, err error) {
	var reply struct {
		Content    []block
		StopReason string `json:"stop_reason"`
		Usage      struct {
			Fresh   int `json:"input_tokens"`
			Written int `json:"cache_creation_input_tokens"`
			Read    int `json:"cache_read_input_tokens"`
			Output  int `json:"output_tokens"`
		}
	}
	if json.Unmarshal(body, &reply) != nil || (reply.Content == nil && reply.StopReason == "") {
		return "", tokens, s.malformed("Anthropic Messages", body)
	}
	used := reply.Usage
	tokens = action.Tokens{Input: used.Fresh + used.Written + used.Read, Cached: used.Read, Output: used.Output}
	switch reply.StopReason {
	case "end_turn":
	case "max_tokens", "model_context_window_exceeded":
		return "", tokens, errCutOff
	case "refusal":
		return "", tokens, errRefused
	default:
		return "", tokens, unfinished(reply.StopReason)
	}
	return textOf(reply.Content), tokens, s.readWhole(p, tokens)
}

// textOf leaves out thoughts, and all else that is not the answer.
func textOf(blocks []block) (text string) {
	for _, b := range blocks {
		if b.Type == "text" {
			text += b.Text
		}
	}
	return text
}
