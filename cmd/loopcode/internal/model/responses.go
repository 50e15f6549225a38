package model

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
)

func (e Endpoint) openAIOptions() []option.RequestOption {
	options := []option.RequestOption{
		option.WithBaseURL(e.URL), option.WithHTTPClient(transport{e}), option.WithMaxRetries(0),
	}
	if e.Key != "" {
		options = append(options, option.WithAPIKey(e.Key))
	}
	return options
}

// streamResponses speaks OpenAI's Responses API.
func (e Endpoint) streamResponses(ctx context.Context, r Request, show func(Delta)) (Reply, error) {
	service := responses.NewResponseService(e.openAIOptions()...)
	stream := service.NewStreaming(ctx, e.responsesParams(r))
	defer stream.Close()

	reply := Reply{Message: Message{Role: Assistant, Native: Native{Fingerprint: e.fingerprint(r)}}, Stop: Finished}
	for stream.Next() {
		switch event := stream.Current(); event.Type {
		case "response.output_text.delta", "response.refusal.delta":
			show(Delta{Text: event.Delta})
		case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
			show(Delta{Text: event.Delta, Thinking: true})
		case "response.output_item.done":
			reply.addItem(event.Item)
		case "response.completed", "response.incomplete":
			if event.Response.IncompleteDetails.Reason == "content_filter" {
				reply.Stop = Refused
			} else if event.Type == "response.incomplete" {
				reply.Stop = TooLong
				// Its last item may be reasoning, which the server accepts only with what follows it.
				reply.Native = Native{}
			}
			used := event.Response.Usage
			reply.Usage = Usage{used.InputTokens, used.InputTokensDetails.CachedTokens, used.OutputTokens}
			return reply, nil
		case "response.failed":
			failure := event.Response.Error
			return Reply{}, e.explain(ctx, fmt.Errorf("%s (%s)", failure.Message, failure.Code))
		case "error":
			return Reply{}, e.explain(ctx, fmt.Errorf("%s (%s)", event.Message, event.Code))
		}
	}
	return Reply{}, e.explain(ctx, cmp.Or(stream.Err(), errCutShort))
}

func (r *Reply) addItem(item responses.ResponseOutputItemUnion) {
	r.Native.Parts = append(r.Native.Parts, json.RawMessage(item.RawJSON()))
	switch item.Type {
	case "function_call":
		r.Calls = append(r.Calls, Call{item.CallID, item.Name, item.Arguments.OfString})
	case "message":
		for _, part := range item.Content {
			r.Text += part.Text + part.Refusal
			if part.Refusal != "" {
				r.Stop = Refused
			}
		}
	}
}

// responsesParams leaves nothing stored at the server, so reasoning travels with the conversation, encrypted.
func (e Endpoint) responsesParams(r Request) responses.ResponseNewParams {
	params := responses.ResponseNewParams{
		Model:          e.Name,
		Instructions:   param.NewOpt(r.System),
		Store:          param.NewOpt(false),
		PromptCacheKey: param.NewOpt(r.CacheKey),
		Include:        []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent},
	}
	for _, tool := range r.Tools {
		function := responses.FunctionToolParam{Name: tool.Name, Description: param.NewOpt(tool.Description)}
		function.Strict = param.NewOpt(false) // a strict schema cannot have optional fields
		function.SetExtraFields(map[string]any{"parameters": tool.Schema})
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: &function})
	}
	fingerprint := e.fingerprint(r)
	for _, m := range r.Messages {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, inputItems(m, fingerprint)...)
	}
	return params
}

func inputItems(m Message, fingerprint string) (items []responses.ResponseInputItemUnionParam) {
	switch {
	case m.Role == Result:
		item := responses.ResponseInputItemParamOfFunctionCallOutput(m.Text)
		item.OfFunctionCallOutput.CallID = param.NewOpt(m.CallID)
		return append(items, item)
	case m.Native.Fingerprint == fingerprint:
		for _, part := range m.Native.Parts {
			items = append(items, param.Override[responses.ResponseInputItemUnionParam](part))
		}
		return items
	case m.Text != "":
		role := responses.EasyInputMessageRole(m.Role)
		items = append(items, responses.ResponseInputItemParamOfMessage(m.Text, role))
	}
	for _, call := range m.Calls {
		input, _ := call.Object()
		items = append(items, responses.ResponseInputItemParamOfFunctionCall(string(input), call.ID, call.Name))
	}
	return items
}
