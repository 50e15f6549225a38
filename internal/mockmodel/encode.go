package mockmodel

import "encoding/json"

// encodeMessages puts a step in the terms of Anthropic's Messages API.
func encodeMessages(s Step) encoding {
	// The three counts add up to Tokens, so a client that overlooks one is caught.
	uncached := min(s.Tokens-s.CachedTokens, 10)
	id := newID("msg")
	message := func(content []object, stopReason any, outputTokens int) object {
		return object{
			"id": id, "type": "message", "role": "assistant", "model": "mock",
			"content": content, "stop_reason": stopReason,
			"usage": object{
				"input_tokens":                uncached,
				"cache_read_input_tokens":     s.CachedTokens,
				"cache_creation_input_tokens": s.Tokens - s.CachedTokens - uncached,
				"output_tokens":               outputTokens,
			},
		}
	}
	blocks := []object{}
	events := []object{{"type": "message_start", "message": message(blocks, nil, 0)}}
	addBlock := func(whole, start object, deltas []object) {
		index := len(blocks)
		blocks = append(blocks, whole)
		events = append(events, object{"type": "content_block_start", "index": index, "content_block": start})
		for _, delta := range deltas {
			events = append(events, object{"type": "content_block_delta", "index": index, "delta": delta})
		}
		events = append(events, object{"type": "content_block_stop", "index": index})
	}
	if s.Thinking != "" {
		whole := object{"type": "thinking", "thinking": s.Thinking, "signature": "signed"}
		deltas := wordDeltas("thinking_delta", "thinking", s.Thinking)
		signature := object{"type": "signature_delta", "signature": "signed"}
		addBlock(whole, object{"type": "thinking", "thinking": ""}, append(deltas, signature))
	}
	if s.Text != "" {
		whole := object{"type": "text", "text": s.Text}
		addBlock(whole, object{"type": "text", "text": ""}, wordDeltas("text_delta", "text", s.Text))
	}
	for _, call := range s.Calls {
		whole := object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": json.RawMessage(call.Input)}
		start := object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}
		addBlock(whole, start, wordDeltas("input_json_delta", "partial_json", call.Input))
	}
	stop := s.stopReason(Messages, "end_turn", "tool_use", "max_tokens")
	usage := object{"output_tokens": s.OutputTokens}
	ending := []object{
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
	return encoding{whole: message(blocks, stop, s.OutputTokens), content: events, ending: ending}
}

// wordDeltas returns an object of the given type for each word of text, with the word in field.
func wordDeltas(kind, field, text string) (deltas []object) {
	for _, word := range words(text) {
		deltas = append(deltas, object{"type": kind, field: word})
	}
	return deltas
}

// encodeResponses puts a step in the terms of OpenAI's Responses API.
func encodeResponses(s Step) encoding {
	id := newID("resp")
	items := []object{}
	events := []object{{"type": "response.created", "response": object{"id": id}}}
	addItem := func(deltaKind, text string, item object) {
		items = append(items, item)
		events = append(events, wordDeltas(deltaKind, "delta", text)...)
		events = append(events, object{"type": "response.output_item.done", "item": item})
	}
	if s.Thinking != "" {
		addItem("response.reasoning_summary_text.delta", s.Thinking, object{
			"type": "reasoning", "id": "rs", "encrypted_content": "signed",
			"summary": []object{{"type": "summary_text", "text": s.Thinking}},
		})
	}
	if s.Text != "" {
		addItem("response.output_text.delta", s.Text, object{
			"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": s.Text}},
		})
	}
	for _, call := range s.Calls {
		if call.Custom {
			addItem("response.custom_tool_call_input.delta", call.Input, object{
				"type": "custom_tool_call", "call_id": call.ID, "name": call.Name, "input": call.Input,
			})
			continue
		}
		item := object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Input}
		if call.Namespace != "" {
			item["namespace"] = call.Namespace
		}
		addItem("response.function_call_arguments.delta", call.Input, item)
	}
	response := object{"id": id, "output": items, "usage": object{
		"input_tokens":         s.Tokens,
		"input_tokens_details": object{"cached_tokens": s.CachedTokens},
		"output_tokens":        s.OutputTokens,
		"total_tokens":         s.Tokens + s.OutputTokens,
	}}
	status := "completed"
	if s.TooLong {
		status = "incomplete"
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	response["status"] = status
	ending := []object{{"type": "response." + status, "response": response}}
	return encoding{whole: response, content: events, ending: ending}
}

// encodeChat puts a step in the terms of OpenAI's Chat Completions API, with thinking as compatible servers send it.
func encodeChat(s Step) encoding {
	id := newID("chat")
	chunk := func(choice object) object {
		choice["index"] = 0
		return object{"id": id, "model": "mock", "choices": []object{choice}}
	}
	var events, calls []object
	addDelta := func(delta object) { events = append(events, chunk(object{"delta": delta})) }
	addDelta(object{"role": "assistant"})
	for _, word := range words(s.Thinking) {
		addDelta(object{"reasoning_content": word})
	}
	for _, word := range words(s.Text) {
		addDelta(object{"content": word})
	}
	for i, call := range s.Calls {
		function := object{"name": call.Name, "arguments": call.Input}
		calls = append(calls, object{"id": call.ID, "type": "function", "function": function})
		start := object{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name}}
		addDelta(object{"tool_calls": []object{start}})
		for _, word := range words(call.Input) {
			addDelta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": word}}}})
		}
	}
	stop := s.stopReason(Chat, "stop", "tool_calls", "length")
	usage := object{
		"prompt_tokens":         s.Tokens,
		"prompt_tokens_details": object{"cached_tokens": s.CachedTokens},
		"completion_tokens":     s.OutputTokens,
	}
	message := object{
		"role": "assistant", "content": s.Text, "reasoning_content": s.Thinking, "refusal": nil, "tool_calls": calls,
	}
	whole := chunk(object{"message": message, "finish_reason": stop})
	whole["usage"] = usage
	ending := []object{chunk(object{"delta": object{}, "finish_reason": stop}), {"choices": []object{}, "usage": usage}}
	return encoding{whole: whole, content: events, ending: ending}
}

// encodeGemini puts a step in the terms of Gemini's generateContent. A stream has the whole reply as its one event.
func encodeGemini(s Step) encoding {
	var parts []object
	if s.Thinking != "" {
		parts = append(parts, object{"text": s.Thinking, "thought": true})
	}
	if s.Text != "" {
		parts = append(parts, object{"text": s.Text})
	}
	for _, call := range s.Calls {
		function := object{"id": call.ID, "name": call.Name, "args": json.RawMessage(call.Input)}
		parts = append(parts, object{"functionCall": function})
	}
	candidate := object{
		"content":      object{"role": "model", "parts": parts},
		"finishReason": s.stopReason(Gemini, "STOP", "STOP", "MAX_TOKENS"),
	}
	whole := object{"candidates": []object{candidate}, "usageMetadata": object{
		"promptTokenCount":        s.Tokens,
		"cachedContentTokenCount": s.CachedTokens,
		"candidatesTokenCount":    s.OutputTokens,
	}}
	return encoding{whole: whole, ending: []object{whole}}
}
