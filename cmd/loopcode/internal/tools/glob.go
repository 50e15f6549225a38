package tools

import (
	"cmp"
	"context"
	_ "embed" // for the description
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"loopsh/cmd/loopcode/internal/tools/disk"
	"loopsh/internal/display"
)

//go:embed glob.md
var globDescription string

const maxPaths = 500

type globInput struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path"`
}

var globSpec = Spec{Name: "Glob", Description: globDescription, About: []string{"pattern", "path"}, Schema: []byte(`{
	"type": "object", "required": ["pattern"], "additionalProperties": false,
	"properties": {
		"pattern": {"type": "string", "description": "A glob, such as src/**/*.go"},
		"path": {"type": "string", "description": "The folder to look in; by default the working folder"}
	}}`)}

// split moves the pattern's fixed start to the folder, so that the gate judges where the walk really begins.
func (in globInput) split() (folder, pattern string) {
	folder = cmp.Or(in.Path, ".")
	if !strings.Contains(in.Pattern, "/") || strings.HasPrefix(in.Pattern, "!") {
		return folder, in.Pattern
	}
	base, rest := doublestar.SplitPattern(in.Pattern)
	if !filepath.IsAbs(base) && base != "~" && !strings.HasPrefix(base, "~/") {
		base = folder + "/" + base
	}
	return base, "./" + rest
}

func (s *Set) runGlob(ctx context.Context, in globInput) Result {
	if in.Pattern == "" {
		return failure(nil, errors.New("pattern is required"))
	}
	folder, pattern := in.split()
	wanted, err := parseGlob(pattern)
	if err != nil {
		return failure(nil, err)
	}
	return s.read(ctx, folder, func(t target) (output, error) {
		if disk.Check(t.path) == nil {
			return output{}, fmt.Errorf("%s is a file: path must be a folder", s.relative(t.name))
		}
		ctx, cancel := context.WithTimeout(ctx, searchTime)
		defer cancel()
		found, err := s.list(ctx, t, wanted)
		var lines strings.Builder
		for i, file := range found.files {
			if i == maxPaths || lines.Len() > maxOutput {
				note := fmt.Sprintf("the first %d of %d files: give a narrower pattern or path", i, len(found.files))
				found.notes = append(found.notes, note)
				break
			}
			lines.WriteString(s.label(file.Path) + "\n")
		}
		text := searchText(ctx, lines.String(), "No file matches.", found.notes)
		return output{text, display.Count(len(found.files), "file")}, err
	})
}
