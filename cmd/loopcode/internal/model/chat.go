package model

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"
)

// chatReasoning is how compatible servers send thinking, in one field or the other.
type chatReasoning struct {
	ReasoningContent string `json:"reasoning_content,omitempty"`
	Reasoning        string `json:"reasoning,omitempty"`
}

// streamChat speaks OpenAI's Chat Completions API, as the many compatible servers do.
func (e Endpoint) streamChat(ctx context.Context, r Request, show func(Delta)) (Reply, error) {
	service := openai.NewChatCompletionService(e.openAIOptions()...)
	stream := service.NewStreaming(ctx, e.chatParams(r))
	defer stream.Close()

	reply := chatAccumulator{Reply: Reply{Message: Message{Role: Assistant}}, callIndex: map[int64]int{}}
	for stream.Next() {
		reply.addChunk(stream.Current(), show)
	}
	// An error after the finish reason loses only the count of tokens.
	if reply.Stop == "" {
		return Reply{}, e.explain(ctx, cmp.Or(stream.Err(), errCutShort))
	}
	if reply.thinking != (chatReasoning{}) {
		part, _ := json.Marshal(reply.thinking) // it is two strings
		reply.Native = Native{e.fingerprint(r), []json.RawMessage{part}}
	}
	// Some servers give a call no ID, or the same one twice.
	seen := map[string]bool{}
	for i, call := range reply.Calls {
		if call.ID == "" || seen[call.ID] {
			reply.Calls[i].ID = "call_" + rand.Text()
		}
		seen[call.ID] = true
	}
	return reply.Reply, nil
}

// A chatAccumulator puts a reply together from the chunks of a stream.
type chatAccumulator struct {
	Reply
	thinking chatReasoning
	// callIndex maps a call's index in the stream to its index in Calls.
	callIndex map[int64]int
}

func (a *chatAccumulator) addChunk(chunk openai.ChatCompletionChunk, show func(Delta)) {
	if used := chunk.Usage; used.PromptTokens > 0 {
		a.Usage = Usage{used.PromptTokens, used.PromptTokensDetails.CachedTokens, used.CompletionTokens}
	}
	if len(chunk.Choices) == 0 {
		return
	}
	choice := chunk.Choices[0]
	var thinking chatReasoning
	if json.Unmarshal([]byte(choice.Delta.RawJSON()), &thinking) == nil && thinking != (chatReasoning{}) {
		a.thinking.ReasoningContent += thinking.ReasoningContent
		a.thinking.Reasoning += thinking.Reasoning
		show(Delta{Text: cmp.Or(thinking.ReasoningContent, thinking.Reasoning), Thinking: true})
	}
	if text := choice.Delta.Content + choice.Delta.Refusal; text != "" {
		a.Text += text
		show(Delta{Text: text})
	}
	for _, piece := range choice.Delta.ToolCalls {
		i, known := a.callIndex[piece.Index]
		// Some servers send every call under index 0, so a name with another ID starts a call too.
		if !known || (piece.Function.Name != "" && piece.ID != "" && piece.ID != a.Calls[i].ID) {
			i = len(a.Calls)
			a.callIndex[piece.Index] = i
			a.Calls = append(a.Calls, Call{ID: piece.ID})
		}
		a.Calls[i].Name = cmp.Or(a.Calls[i].Name, piece.Function.Name)
		a.Calls[i].Input += piece.Function.Arguments
	}
	switch choice.FinishReason {
	case "":
	case "length":
		a.Stop = TooLong
	case "content_filter":
		a.Stop = Refused
	default:
		a.Stop = Finished
	}
}

// chatParams holds only what every compatible server takes.
func (e Endpoint) chatParams(r Request) openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{
		Model:         e.Name,
		Messages:      []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(r.System)},
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	}
	for _, tool := range r.Tools {
		function := shared.FunctionDefinitionParam{Name: tool.Name, Description: openai.String(tool.Description)}
		function.SetExtraFields(map[string]any{"parameters": tool.Schema})
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(function))
	}
	fingerprint := e.fingerprint(r)
	for _, m := range r.Messages {
		previousUser := params.Messages[len(params.Messages)-1].OfUser
		switch {
		case m.Role == Assistant:
			params.Messages = append(params.Messages, chatAssistantMessage(m, fingerprint))
		case m.Role == Result:
			params.Messages = append(params.Messages, openai.ToolMessage(m.Text, m.CallID))
		case previousUser != nil: // many chat templates insist that the roles take turns
			previousUser.Content.OfString.Value += "\n\n" + m.Text
		default:
			params.Messages = append(params.Messages, openai.UserMessage(m.Text))
		}
	}
	return params
}

func chatAssistantMessage(m Message, fingerprint string) openai.ChatCompletionMessageParamUnion {
	message := openai.AssistantMessage(m.Text)
	assistant := message.OfAssistant
	for _, call := range m.Calls {
		input, _ := call.Object()
		function := &openai.ChatCompletionMessageFunctionToolCallParam{ID: call.ID}
		function.Function.Name = call.Name
		function.Function.Arguments = string(input)
		toolCall := openai.ChatCompletionMessageToolCallUnionParam{OfFunction: function}
		assistant.ToolCalls = append(assistant.ToolCalls, toolCall)
	}
	if m.Native.Fingerprint == fingerprint && len(m.Native.Parts) == 1 {
		var thinking map[string]any
		if err := json.Unmarshal(m.Native.Parts[0], &thinking); err == nil {
			assistant.SetExtraFields(thinking)
		}
	}
	return message
}
