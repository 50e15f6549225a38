package tools

import (
	_ "embed" // for the description
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"loopsh/cmd/loopcode/internal/tools/disk"
)

//go:embed edit.md
var editDescription string

type editInput struct {
	FilePath   string  `json:"file_path"`
	OldString  string  `json:"old_string"`
	NewString  *string `json:"new_string"`
	ReplaceAll bool    `json:"replace_all"`
}

var editSpec = Spec{Name: "Edit", Description: editDescription, About: []string{"file_path"}, Schema: []byte(`{
	"type": "object", "required": ["file_path", "old_string", "new_string"], "additionalProperties": false,
	"properties": {
		"file_path": {"type": "string", "description": "Absolute, or relative to the working folder"},
		"old_string": {"type": "string", "description": "The text to replace"},
		"new_string": {"type": "string", "description": "The text to put in its place"},
		"replace_all": {"type": "boolean", "description": "Replace every occurrence"}
	}}`)}

func parseEdit(input json.RawMessage) (change, error) {
	in, err := decode[editInput](input)
	switch {
	case err != nil:
		return change{}, err
	case in.OldString == "":
		return change{}, errors.New("old_string is required: to make a file or fill an empty one, use Write")
	case in.NewString == nil:
		return change{}, errors.New(`new_string is required: give "" to delete old_string`)
	case withLF(in.OldString) == withLF(*in.NewString):
		return change{}, errors.New("old_string and new_string are the same, line endings aside")
	}
	return change{name: in.FilePath, text: *in.NewString, apply: in.apply}, nil
}

var errNotUTF8 = errors.New("it is not UTF-8, so only its ASCII can be changed safely: " +
	"leave other characters out, or convert it with iconv in Bash")

func (in editInput) apply(text string) (string, error) {
	from, to := withLF(in.OldString), withLF(*in.NewString)
	if !utf8.ValidString(text) && !isASCII(from+to) {
		return "", errNotUTF8
	}
	switch lines := occurrences(text, from); {
	case len(lines) == 0:
		return "", fmt.Errorf("old_string is not in it. %s", nearMiss(text, from))
	case len(lines) > 1 && !in.ReplaceAll:
		const advice = "include more of the text around it, or set replace_all"
		return "", fmt.Errorf("old_string occurs more than once, at lines %s: %s", strings.Join(lines, ", "), advice)
	case len(text)+strings.Count(text, from)*(len(to)-len(from)) > disk.MaxSize:
		return "", fmt.Errorf("the result %w", disk.ErrHuge)
	}
	return strings.ReplaceAll(text, from, to), nil
}

// occurrences returns the numbers of the first few lines where part starts. Overlapping ones count.
func occurrences(text, part string) []string {
	const maxListed = 10
	var lines []string
	for at := 0; len(lines) <= maxListed; at++ {
		next := strings.Index(text[at:], part)
		if next < 0 {
			return lines
		}
		at += next
		lines = append(lines, strconv.Itoa(1+strings.Count(text[:at], "\n")))
	}
	return append(lines[:maxListed], "…")
}

var lineNumber = regexp.MustCompile(`^ *\d+\t`)

// nearMiss quotes the passage that the model most likely meant by part. The passage is only shown, never edited.
func nearMiss(text, part string) string {
	if lineNumber.MatchString(part) {
		return "Leave out the line numbers and the tab that Read puts before each line."
	}
	const maxCompared = 50
	have, want := linesWithoutSpace(text), linesWithoutSpace(strings.Trim(part, "\n"))
	want = want[:min(len(want), maxCompared)]
	// A passage scores the length of each wanted line that it has in the right place.
	best, bestScore := 0, 0
	for start := range have {
		score := 0
		for i, line := range want[:min(len(want), len(have)-start)] {
			if strings.Contains(have[start+i], line) {
				score += len(line)
			}
		}
		if score > bestScore {
			best, bestScore = start, score
		}
	}
	if 3*bestScore <= len(strings.Join(want, "")) {
		return "Read the file again and copy the text exactly."
	}
	lead := "The nearest passage is:\n"
	if slices.Equal(want, have[best:min(best+len(want), len(have))]) {
		lead = "This passage differs only in white space:\n"
	}
	passage, _, _ := numberLines(text, best+1, len(want))
	return lead + strings.TrimSuffix(passage, "\n")
}

func linesWithoutSpace(text string) []string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.Join(strings.Fields(line), "")
	}
	return lines
}
