// Package model is loopcode's client for language models. It streams replies through the vendors' SDKs,
// in Anthropic's Messages API or OpenAI's Responses or Chat Completions.
//
//	endpoint, err := model.Resolve(s.Model, os.Getenv)
//	reply, err := endpoint.Stream(ctx, request, show)
//
// Stream makes one attempt. Its errors say whether another is worth making.
package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
)

// A Request is all that the model gets to see.
type Request struct {
	System   string
	Tools    []Tool
	Messages []Message
	// CacheKey is the same for the requests of one conversation.
	CacheKey string
}

// A Tool describes a tool to the model.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of its input.
	Schema json.RawMessage
}

// A Role says who a message is from.
type Role string

// The roles. Each call of an Assistant message is followed by one Result.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Result    Role = "result"
)

// A Message is one step of a conversation, in a form that any wire format can carry.
type Message struct {
	Role  Role   `json:"role"`
	Text  string `json:"text,omitempty"`
	Calls []Call `json:"calls,omitempty"`
	// CallID and Failed belong to a Result.
	CallID string `json:"callId,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	// Native holds an Assistant message as the server wrote it, thinking included.
	Native Native `json:"native,omitzero"`
}

// Native is the parts of a message in one wire format. Servers refuse thinking that comes from
// another model or prompt, so the parts are sent back only in a request with the same Fingerprint.
type Native struct {
	Fingerprint string            `json:"bound"`
	Parts       []json.RawMessage `json:"parts"`
}

// A Call is the model's use of a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Input is as the model wrote it, which need not be JSON.
	Input string `json:"input"`
}

// Object returns the input if it is a JSON object, and else an empty one, since servers refuse a history
// that holds anything else. ok is false for an input that is neither an object nor blank.
func (c Call) Object() (input json.RawMessage, ok bool) {
	input = bytes.TrimSpace([]byte(c.Input))
	if !bytes.HasPrefix(input, []byte("{")) || !json.Valid(input) {
		return json.RawMessage("{}"), len(input) == 0
	}
	return input, true
}

// A Delta is a piece of a reply that is being streamed.
type Delta struct {
	Text     string
	Thinking bool
}

// A Stop says why the model ended its message.
type Stop string

// The reasons. A message that calls tools is Finished too.
const (
	Finished Stop = "finished"
	TooLong  Stop = "too long"
	Refused  Stop = "refused"
)

// A Reply is a whole message of the model's.
type Reply struct {
	Message
	Stop  Stop
	Usage Usage
}

// Usage counts tokens. Input includes Cached.
type Usage struct {
	Input  int64 `json:"inputTokens"`
	Cached int64 `json:"cachedTokens"`
	Output int64 `json:"outputTokens"`
}

// Plus returns the sum of two counts.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Cached + v.Cached, u.Output + v.Output}
}

// fingerprint is a hash of all that a message's Native parts depend on, apart from the messages before it.
// Conversations store it, so one that is continued under another prompt or other tools goes on without its thinking.
func (e Endpoint) fingerprint(r Request) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", e.Wire, e.URL, e.Name, r.System, r.Tools))
	return hex.EncodeToString(sum[:8])
}
