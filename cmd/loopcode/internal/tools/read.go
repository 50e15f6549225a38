package tools

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed" // for the description
	"errors"
	"fmt"
	"strings"

	"loopsh/cmd/loopcode/internal/tools/disk"
	"loopsh/internal/display"
)

//go:embed read.md
var readDescription string

const (
	defaultLines = 2000
	maxLineBytes = 2000
)

type readInput struct {
	FilePath string `json:"file_path"`
	Offset   int    `json:"offset"`
	Limit    int    `json:"limit"`
}

var readSpec = Spec{Name: "Read", Description: readDescription, About: []string{"file_path"}, Schema: []byte(`{
	"type": "object", "required": ["file_path"], "additionalProperties": false,
	"properties": {
		"file_path": {"type": "string", "description": "Absolute, or relative to the working folder"},
		"offset": {"type": "integer", "description": "The first line to return, counting from 1"},
		"limit": {"type": "integer", "description": "How many lines to return"}
	}}`)}

func (s *Set) runRead(ctx context.Context, in readInput) Result {
	if in.Offset < 0 || in.Limit < 0 {
		return failure(nil, errors.New("offset and limit cannot be negative"))
	}
	return s.read(ctx, in.FilePath, func(t target) (output, error) {
		file, text, err := s.load(t)
		if err != nil {
			return output{}, err
		}
		out, err := readPage(text, max(in.Offset, 1), cmp.Or(in.Limit, defaultLines))
		if err == nil {
			s.hashes.Store(t.path, sha256.Sum256(file.Data))
		}
		return out, err
	})
}

// load reads a text file that the gate has let be read.
func (s *Set) load(t target) (file disk.File, text string, err error) {
	file, err = disk.Read(t.path)
	if err == nil {
		text, err = textOf(file.Data)
	}
	if err != nil {
		return file, "", fileError(s.relative(t.name), err)
	}
	return file, text, nil
}

// readPage returns up to limit lines from line first on, and says how to get the rest.
func readPage(text string, first, limit int) (output, error) {
	page, shown, total := numberLines(text, first, limit)
	switch {
	case total == 0:
		return output{"(the file is empty)", "empty file"}, nil
	case shown == 0:
		return output{}, fmt.Errorf("offset %d is past the end: the file has %s", first, display.Count(total, "line"))
	case shown == total:
		return output{page, display.Count(total, "line")}, nil
	}
	last := first + shown - 1
	summary := fmt.Sprintf("lines %d-%d of %d", first, last, total)
	if last < total {
		page += fmt.Sprintf("(%s; go on with offset %d)\n", summary, last+1)
	}
	return output{page, summary}, nil
}

// numberLines returns up to limit lines from line first on, as cat -n shows them. total counts the lines of text.
func numberLines(text string, first, limit int) (page string, shown, total int) {
	var out strings.Builder
	for line := range strings.Lines(text) {
		total++
		if total >= first && shown < limit && out.Len() < maxOutput {
			fmt.Fprintf(&out, "%6d\t%s\n", total, truncate(chomp(line), maxLineBytes))
			shown++
		}
	}
	return out.String(), shown, total
}

// chomp drops a line's ending.
func chomp(line string) string { return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r") }
