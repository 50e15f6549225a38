package tools

import (
	_ "embed" // for the description
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"
)

//go:embed write.md
var writeDescription string

type writeInput struct {
	FilePath string  `json:"file_path"`
	Content  *string `json:"content"`
}

var writeSpec = Spec{Name: "Write", Description: writeDescription, About: []string{"file_path"}, Schema: []byte(`{
	"type": "object", "required": ["file_path", "content"], "additionalProperties": false,
	"properties": {
		"file_path": {"type": "string", "description": "Absolute, or relative to the working folder"},
		"content": {"type": "string", "description": "The whole text of the file"}
	}}`)}

func parseWrite(input json.RawMessage) (change, error) {
	in, err := decode[writeInput](input)
	if err != nil {
		return change{}, err
	}
	if in.Content == nil {
		return change{}, errors.New(`content is required: give "" for an empty file`)
	}
	return change{name: in.FilePath, text: *in.Content, creates: true, apply: in.apply}, nil
}

// apply refuses to write back the U+FFFD that Read shows for each byte that is not UTF-8.
func (in writeInput) apply(old string) (string, error) {
	if !utf8.ValidString(old) && strings.Contains(*in.Content, "\uFFFD") {
		return "", errNotUTF8
	}
	return *in.Content, nil
}
