package model

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"
)

type chatClient struct{ Endpoint }

// reasoning is how compatible servers send thinking, in one field or the other.
type reasoning struct {
	Content string `json:"reasoning_content,omitempty"`
	Short   string `json:"reasoning,omitempty"`
}

func (c chatClient) Stream(ctx context.Context, r Request, show func(Delta)) (Reply, error) {
	service := openai.NewChatCompletionService(c.openAIOptions()...)
	stream := service.NewStreaming(ctx, c.params(r))
	defer stream.Close()

	draft := chatDraft{Reply: Reply{Message: Message{Role: Assistant}}, at: map[int64]int{}}
	for stream.Next() {
		draft.add(stream.Current(), show)
	}
	// What follows the finish reason is only the count of tokens.
	if draft.Stop == "" {
		return Reply{}, c.explain(ctx, cmp.Or(stream.Err(), errCutShort))
	}
	if draft.thought != (reasoning{}) {
		part, _ := json.Marshal(draft.thought) // it is two strings
		draft.Native = Native{c.binding(r), []json.RawMessage{part}}
	}
	for i, call := range draft.Calls {
		// Some servers give no id, or the same one twice.
		if call.ID == "" || slices.ContainsFunc(draft.Calls[:i], func(other Call) bool { return other.ID == call.ID }) {
			draft.Calls[i].ID = "call_" + rand.Text()
		}
	}
	return draft.Reply, nil
}

// A chatDraft is a reply that is being put together from chunks.
type chatDraft struct {
	Reply
	thought reasoning
	// at leads from a call's index on the wire to its place in Calls.
	at map[int64]int
}

func (d *chatDraft) add(chunk openai.ChatCompletionChunk, show func(Delta)) {
	if used := chunk.Usage; used.PromptTokens > 0 {
		d.Usage = Usage{used.PromptTokens, used.PromptTokensDetails.CachedTokens, used.CompletionTokens}
	}
	if len(chunk.Choices) == 0 {
		return
	}
	choice := chunk.Choices[0]
	var thought reasoning
	if json.Unmarshal([]byte(choice.Delta.RawJSON()), &thought) == nil && thought != (reasoning{}) {
		d.thought = reasoning{d.thought.Content + thought.Content, d.thought.Short + thought.Short}
		show(Delta{Text: cmp.Or(thought.Content, thought.Short), Thinking: true})
	}
	if text := choice.Delta.Content + choice.Delta.Refusal; text != "" {
		d.Text += text
		show(Delta{Text: text})
	}
	for _, piece := range choice.Delta.ToolCalls {
		at, known := d.at[piece.Index]
		// Some servers send every call under index 0.
		if !known || (piece.Function.Name != "" && piece.ID != "" && piece.ID != d.Calls[at].ID) {
			at = len(d.Calls)
			d.at[piece.Index], d.Calls = at, append(d.Calls, Call{ID: piece.ID})
		}
		call := &d.Calls[at]
		call.Name, call.Input = cmp.Or(call.Name, piece.Function.Name), call.Input+piece.Function.Arguments
	}
	switch choice.FinishReason {
	case "":
	case "length":
		d.Stop = TooLong
	case "content_filter":
		d.Stop = Refused
	default:
		d.Stop = Finished
	}
}

// params holds only what every compatible server takes.
func (c chatClient) params(r Request) openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{
		Model: c.Name, Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(r.System)},
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	}
	for _, tool := range r.Tools {
		function := shared.FunctionDefinitionParam{Name: tool.Name, Description: openai.String(tool.Description)}
		function.SetExtraFields(map[string]any{"parameters": tool.Schema})
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(function))
	}
	bound := c.binding(r)
	for _, m := range r.Messages {
		switch last := params.Messages[len(params.Messages)-1].OfUser; {
		case m.Role == Assistant:
			params.Messages = append(params.Messages, chatAssistant(m, bound))
		case m.Role == Result:
			params.Messages = append(params.Messages, openai.ToolMessage(m.Text, m.CallID))
		case last != nil: // many chat templates insist that the roles take turns
			last.Content.OfString.Value += "\n\n" + m.Text
		default:
			params.Messages = append(params.Messages, openai.UserMessage(m.Text))
		}
	}
	return params
}

func chatAssistant(m Message, bound string) openai.ChatCompletionMessageParamUnion {
	message := openai.AssistantMessage(m.Text)
	for _, call := range m.Calls {
		input, _ := call.Object()
		message.OfAssistant.ToolCalls = append(message.OfAssistant.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{
			OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
				ID: call.ID, Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: string(input)},
			},
		})
	}
	var thought map[string]any
	if m.Native.Bound == bound && len(m.Native.Parts) == 1 && json.Unmarshal(m.Native.Parts[0], &thought) == nil {
		message.OfAssistant.SetExtraFields(thought)
	}
	return message
}
