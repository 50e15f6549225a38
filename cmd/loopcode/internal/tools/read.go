package tools

import (
	"cmp"
	"context"
	_ "embed" // for the description
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"loopsh/cmd/loopcode/internal/tools/disk"
	"loopsh/gate/action"
	"loopsh/internal/display"
)

//go:embed read.md
var readDescription string

const (
	defaultLines = 2000
	maxLineBytes = 2000
)

type readTool struct{ *Set }

type readInput struct {
	FilePath string `json:"file_path"`
	Offset   int    `json:"offset"`
	Limit    int    `json:"limit"`
}

func (readTool) Spec() Spec {
	return Spec{Name: "Read", Description: readDescription, About: []string{"file_path"}, Schema: json.RawMessage(`{
		"type": "object", "required": ["file_path"], "additionalProperties": false,
		"properties": {
			"file_path": {"type": "string", "description": "Absolute, or relative to the working folder"},
			"offset": {"type": "integer", "description": "The first line to return, counting from 1"},
			"limit": {"type": "integer", "description": "How many lines to return"}
		}}`)}
}

func (r readTool) Run(ctx context.Context, input json.RawMessage) Result {
	in, err := Decode[readInput](input)
	if err != nil {
		return failure(nil, err)
	}
	if in.Offset < 0 || in.Limit < 0 {
		return failure(nil, errors.New("offset and limit cannot be negative"))
	}
	t, err := r.locate(ctx, in.FilePath)
	if err != nil {
		return failure(nil, err)
	}
	var page, summary string
	row, err := r.do(ctx, action.Read, t, "", func() error {
		file, text, err := r.load(t)
		if err != nil {
			return err
		}
		if page, summary, err = numbered(text, max(in.Offset, 1), cmp.Or(in.Limit, defaultLines)); err == nil {
			r.seen.note(t.path, file.Data)
		}
		return err
	})
	if err != nil {
		return failure(row, err)
	}
	return success(row, summary, page)
}

// load reads a text file that the gate has let be read.
func (s *Set) load(t target) (file disk.File, text string, err error) {
	if file, err = disk.Read(t.path); err == nil {
		text, err = textOf(file.Data)
	}
	if err != nil {
		return file, "", explain(s.show(t.name), err)
	}
	return file, text, nil
}

// numbered returns up to limit lines from line first on, and how to get the rest.
func numbered(text string, first, limit int) (page, summary string, err error) {
	var out strings.Builder
	total, shown := 0, 0
	for line := range strings.Lines(text) {
		if total++; total >= first && shown < limit && out.Len() < maxOutput {
			fmt.Fprintf(&out, "%6d\t%s\n", total, clip(chomp(line), maxLineBytes))
			shown++
		}
	}
	last := first + shown - 1
	switch {
	case total == 0:
		return "(the file is empty)", "empty file", nil
	case shown == 0:
		return "", "", fmt.Errorf("offset %d is past the end: the file has %s", first, display.Count(total, "line"))
	case shown == total:
		return out.String(), display.Count(total, "line"), nil
	}
	summary = fmt.Sprintf("lines %d-%d of %d", first, last, total)
	if last < total {
		fmt.Fprintf(&out, "(%s; go on with offset %d)\n", summary, last+1)
	}
	return out.String(), summary, nil
}

// chomp drops a line's ending.
func chomp(line string) string { return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r") }
