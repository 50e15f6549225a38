package model

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
)

// maxTokens bounds one message, thinking included. Only this wire format demands a bound.
const maxTokens = 32_000

// streamMessages speaks Anthropic's Messages API.
func (e Endpoint) streamMessages(ctx context.Context, r Request, show func(Delta)) (Reply, error) {
	options := []option.RequestOption{
		option.WithBaseURL(e.URL), option.WithHTTPClient(transport{e}),
		option.WithMaxRetries(0), option.WithStreamIdleTimeout(0),
	}
	if e.Key != "" {
		options = append(options, option.WithAPIKey(e.Key))
	}
	service := anthropic.NewMessageService(options...)
	stream := service.NewStreaming(ctx, e.messagesParams(r))
	defer stream.Close()

	var message anthropic.Message
	// The SDK empties an input that is not JSON, and the model has to be told what it wrote.
	inputs := map[int64]string{}
	for stream.Next() {
		event := stream.Current()
		if err := message.Accumulate(event); err != nil {
			return Reply{}, e.explain(ctx, err)
		}
		switch {
		case event.Type == "message_stop":
			return e.messagesReply(r, message, inputs)
		case event.Delta.Text != "":
			show(Delta{Text: event.Delta.Text})
		case event.Delta.Thinking != "":
			show(Delta{Text: event.Delta.Thinking, Thinking: true})
		case event.Delta.PartialJSON != "":
			inputs[event.Index] += event.Delta.PartialJSON
		}
	}
	return Reply{}, e.explain(ctx, cmp.Or(stream.Err(), errCutShort))
}

// messagesReply converts a whole message. inputs has each call's input as it was streamed, by the block's index.
func (e Endpoint) messagesReply(r Request, message anthropic.Message, inputs map[int64]string) (Reply, error) {
	used := message.Usage
	reply := Reply{Message: Message{Role: Assistant, Native: Native{Fingerprint: e.fingerprint(r)}}, Stop: Finished}
	reply.Usage = Usage{
		Input:  used.InputTokens + used.CacheReadInputTokens + used.CacheCreationInputTokens,
		Cached: used.CacheReadInputTokens,
		Output: used.OutputTokens,
	}
	switch message.StopReason {
	case anthropic.StopReasonMaxTokens, anthropic.StopReasonPauseTurn:
		reply.Stop = TooLong
	case anthropic.StopReasonRefusal:
		reply.Stop = Refused
	case anthropic.StopReasonModelContextWindowExceeded:
		return Reply{}, &Error{Text: "the reply did not fit the model's context", Overflow: true}
	}
	for i, block := range message.Content {
		part := rawBlock(json.RawMessage(block.RawJSON()))
		switch block.Type {
		case "text":
			reply.Text += block.Text
			if strings.TrimSpace(block.Text) == "" {
				continue // the server refuses a blank block in a request
			}
			part = anthropic.NewTextBlock(block.Text)
		case "tool_use":
			call := Call{block.ID, block.Name, cmp.Or(inputs[int64(i)], string(block.Input))}
			reply.Calls = append(reply.Calls, call)
			part = callBlock(call)
		}
		data, err := json.Marshal(part)
		if err != nil {
			return Reply{}, &Error{Text: "the reply cannot be read: " + err.Error(), Temporary: true}
		}
		reply.Native.Parts = append(reply.Native.Parts, data)
	}
	return reply, nil
}

func rawBlock(raw json.RawMessage) anthropic.ContentBlockParamUnion {
	return param.Override[anthropic.ContentBlockParamUnion](raw)
}

func callBlock(call Call) anthropic.ContentBlockParamUnion {
	input, _ := call.Object()
	return anthropic.NewToolUseBlock(call.ID, input, call.Name)
}

// messagesParams marks three places for the cache: the end of the system prompt, of the
// previous request, and of this one.
func (e Endpoint) messagesParams(r Request) anthropic.MessageNewParams {
	cache := anthropic.NewCacheControlEphemeralParam()
	params := anthropic.MessageNewParams{
		Model:     e.Name,
		MaxTokens: maxTokens,
		System:    []anthropic.TextBlockParam{{Text: r.System, CacheControl: cache}},
	}
	for _, tool := range r.Tools {
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: tool.Name, Description: anthropic.String(tool.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](tool.Schema),
		}})
	}
	var userTurns []*anthropic.UserMessageParam
	fingerprint := e.fingerprint(r)
	for i, m := range r.Messages {
		if m.Role == Assistant {
			params.Messages = append(params.Messages, anthropic.NewAssistantMessage(assistantBlocks(m, fingerprint)...))
			continue
		}
		// The results and the user's texts between two replies are the blocks of one message.
		if i == 0 || r.Messages[i-1].Role == Assistant {
			message := anthropic.NewUserMessage()
			params.Messages = append(params.Messages, message)
			userTurns = append(userTurns, message.OfUser)
		}
		block := anthropic.NewTextBlock(m.Text)
		if m.Role == Result {
			block = anthropic.NewToolResultBlock(m.CallID, m.Text, m.Failed)
		}
		turn := userTurns[len(userTurns)-1]
		turn.Content = append(turn.Content, block)
	}
	for _, turn := range userTurns[max(0, len(userTurns)-2):] {
		*turn.Content[len(turn.Content)-1].GetCacheControl() = cache
	}
	return params
}

func assistantBlocks(m Message, fingerprint string) (blocks []anthropic.ContentBlockParamUnion) {
	if m.Native.Fingerprint == fingerprint {
		for _, part := range m.Native.Parts {
			blocks = append(blocks, rawBlock(part))
		}
		return blocks
	}
	if strings.TrimSpace(m.Text) != "" {
		blocks = append(blocks, anthropic.NewTextBlock(m.Text))
	}
	for _, call := range m.Calls {
		blocks = append(blocks, callBlock(call))
	}
	return blocks
}
