package modeltest

import "loopsh/cmd/loopcode/internal/model"

const outputTokens = 10

// streams turn a step into the events that carry its content, and those that end the reply.
var streams = map[model.Wire]func(Step) (content, ending []object){
	model.Messages: messagesStream, model.Responses: responsesStream, model.Chat: chatStream,
}

func messagesStream(s Step) (content, ending []object) {
	content = []object{{"type": "message_start", "message": object{
		"id": "msg", "type": "message", "role": "assistant", "content": []object{}, "usage": object{"input_tokens": s.Tokens},
	}}}
	index := 0
	block := func(start object, kind, field, text string, more ...object) {
		content = append(content, object{"type": "content_block_start", "index": index, "content_block": start})
		var deltas []object
		for _, word := range words(text) {
			deltas = append(deltas, object{"type": kind, field: word})
		}
		for _, delta := range append(deltas, more...) {
			content = append(content, object{"type": "content_block_delta", "index": index, "delta": delta})
		}
		content = append(content, object{"type": "content_block_stop", "index": index})
		index++
	}
	if s.Thinking != "" {
		block(object{"type": "thinking", "thinking": ""}, "thinking_delta", "thinking", s.Thinking, object{"type": "signature_delta", "signature": "signed"})
	}
	if s.Text != "" {
		block(object{"type": "text", "text": ""}, "text_delta", "text", s.Text)
	}
	stop := "end_turn"
	for _, call := range s.Calls {
		block(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}, "input_json_delta", "partial_json", call.Input)
		stop = "tool_use"
	}
	if s.TooLong {
		stop = "max_tokens"
	}
	return content, []object{
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": outputTokens}}, {"type": "message_stop"},
	}
}

func responsesStream(s Step) (content, ending []object) {
	content = []object{{"type": "response.created", "response": object{"id": "resp"}}}
	item := func(kind, text string, item object) {
		for _, word := range words(text) {
			content = append(content, object{"type": kind, "delta": word})
		}
		content = append(content, object{"type": "response.output_item.done", "item": item})
	}
	if s.Thinking != "" {
		item("response.reasoning_summary_text.delta", s.Thinking, object{
			"type": "reasoning", "id": "rs", "encrypted_content": "signed", "summary": []object{{"type": "summary_text", "text": s.Thinking}},
		})
	}
	if s.Text != "" {
		item("response.output_text.delta", s.Text, object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": s.Text}}})
	}
	for _, call := range s.Calls {
		item("response.function_call_arguments.delta", call.Input, object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Input})
	}
	kind, response := "response.completed", object{"id": "resp", "usage": object{"input_tokens": s.Tokens, "output_tokens": outputTokens}}
	if s.TooLong {
		kind, response["incomplete_details"] = "response.incomplete", object{"reason": "max_output_tokens"}
	}
	return content, []object{{"type": kind, "response": response}}
}

func chatStream(s Step) (content, ending []object) {
	delta := func(delta object) { content = append(content, object{"choices": []object{{"delta": delta}}}) }
	delta(object{"role": "assistant"})
	for _, word := range words(s.Thinking) {
		delta(object{"reasoning_content": word})
	}
	for _, word := range words(s.Text) {
		delta(object{"content": word})
	}
	stop := "stop"
	for i, call := range s.Calls {
		delta(object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name}}}})
		for _, word := range words(call.Input) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": word}}}})
		}
		stop = "tool_calls"
	}
	if s.TooLong {
		stop = "length"
	}
	return content, []object{
		{"choices": []object{{"delta": object{}, "finish_reason": stop}}},
		{"choices": []object{}, "usage": object{"prompt_tokens": s.Tokens, "completion_tokens": outputTokens}},
	}
}
