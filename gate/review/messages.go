package review

import (
	"encoding/json"

	"loopsh/gate/action"
)

// This file speaks Anthropic's Messages API.

const anthropicVersion = "2026-10-21"

type messagesRequest struct {
	Model     string             `json:"model"`
	MaxTokens int                `json:"max_tokens"`
	System    []block            `json:"system"`
	Messages  []message[[]block] `json:"messages"`
	Output    struct {
		Effort string `json:"effort,omitempty"`
		Format struct {
			Type   string          `json:"type"`
			Schema json.RawMessage `json:"schema"`
		} `json:"format"`
	} `json:"output_config,omitzero"`
}

// A message has the same shape in both APIs.
type message[Content string | []block] struct {
	Role    string  `json:"role"`
	Content Content `json:"content"`
}

// A block is a part of a message. Each API has its own field that marks the end of a prefix to cache.
type block struct {
	Type           string          `json:"type"`
	Text           string          `json:"text"`
	AnthropicCache json.RawMessage `json:"cache_control,omitempty"`
	OpenAICache    json.RawMessage `json:"prompt_cache_breakpoint,omitempty"`
}

func textBlock(text string) block { return block{Type: "text", Text: text} }

// messagesBody sets no sampling or thinking option, since current models refuse them.
func messagesBody(m model, p prompt) ([]byte, error) {
	cached := func(text string) block {
		return block{Type: "text", Text: text, AnthropicCache: json.RawMessage(`{"type":"ephemeral"}`)}
	}
	// The server finds what an earlier request cached only at the end of a block, so each row is one.
	var content []block
	for _, row := range p.history {
		content = append(content, textBlock(row+"\n"))
	}
	if last := len(content) - 1; last >= 0 {
		content[last] = cached(content[last].Text)
	}
	content = append(content, cached(p.subject+"\n"), textBlock(p.closing))
	r := messagesRequest{
		Model:     m.name,
		MaxTokens: maxTokens,
		System:    []block{cached(p.system)},
		Messages:  []message[[]block]{{"user", content}},
	}
	if m.options != noOptions {
		r.Output.Format.Type = "json_schema"
		r.Output.Format.Schema = json.RawMessage(answerSchema)
	}
	if m.options == allOptions {
		r.Output.Effort = "low"
	}
	return json.Marshal(r)
}

func (c client) parseMessage(body []byte) (text string, tokens action.Tokens, err error) {
	var reply struct {
		Content    []block
		StopReason string `json:"stop_reason"`
		Usage      struct {
			Uncached     int `json:"input_tokens"`
			CacheWritten int `json:"cache_creation_input_tokens"`
			CacheRead    int `json:"cache_read_input_tokens"`
			Output       int `json:"output_tokens"`
		}
	}
	if json.Unmarshal(body, &reply) != nil || (reply.Content == nil && reply.StopReason == "") {
		return "", tokens, c.formatError("Anthropic Messages", body)
	}
	usage := reply.Usage
	input := usage.Uncached + usage.CacheWritten + usage.CacheRead
	tokens = action.Tokens{Input: input, Cached: usage.CacheRead, Output: usage.Output}
	switch reply.StopReason {
	case "end_turn":
		return textOf(reply.Content), tokens, nil
	case "max_tokens", "model_context_window_exceeded":
		return "", tokens, errCutOff
	case "refusal":
		return "", tokens, errRefused
	}
	return "", tokens, unexpectedStop(reply.StopReason)
}

// textOf leaves out the model's thinking, and all else that is not the answer.
func textOf(blocks []block) (text string) {
	for _, b := range blocks {
		if b.Type == "text" {
			text += b.Text
		}
	}
	return text
}
