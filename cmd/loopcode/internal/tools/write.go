package tools

import (
	"context"
	_ "embed" // for the description
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"
)

//go:embed write.md
var writeDescription string

type writeTool struct{ *Set }

type writeInput struct {
	FilePath string  `json:"file_path"`
	Content  *string `json:"content"`
}

func (writeTool) Spec() Spec {
	return Spec{Name: "Write", Description: writeDescription, About: []string{"file_path"}, Schema: json.RawMessage(`{
		"type": "object", "required": ["file_path", "content"], "additionalProperties": false,
		"properties": {
			"file_path": {"type": "string", "description": "Absolute, or relative to the working folder"},
			"content": {"type": "string", "description": "The whole text of the file"}
		}}`)}
}

func (w writeTool) Propose(ctx context.Context, input json.RawMessage) string {
	c, err := parseWrite(input)
	if err != nil {
		return ""
	}
	return w.propose(ctx, c)
}

func (w writeTool) Run(ctx context.Context, input json.RawMessage) Result {
	c, err := parseWrite(input)
	if err != nil {
		return failure(nil, err)
	}
	return w.commit(ctx, c)
}

func parseWrite(input json.RawMessage) (change, error) {
	in, err := Decode[writeInput](input)
	if err != nil {
		return change{}, err
	}
	if in.Content == nil {
		return change{}, errors.New(`content is required: give "" for an empty file`)
	}
	return change{name: in.FilePath, text: *in.Content, creates: true, apply: func(old string) (string, error) {
		if !utf8.ValidString(old) && strings.Contains(*in.Content, "\uFFFD") {
			return "", errNotUTF8
		}
		return *in.Content, nil
	}}, nil
}
