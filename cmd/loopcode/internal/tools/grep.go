package tools

import (
	"cmp"
	"context"
	_ "embed" // for the description
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"loopsh/cmd/loopcode/internal/tools/disk"
	"loopsh/cmd/loopcode/internal/tools/walk"
	"loopsh/gate/action"
	"loopsh/internal/display"
)

//go:embed grep.md
var grepDescription string

const (
	defaultMatches = 200
	maxContext     = 50
)

// An outputMode is what Grep returns of each file that matches.
type outputMode string

const (
	showLines outputMode = "content"
	showName  outputMode = "files_with_matches"
	showCount outputMode = "count"
)

type grepTool struct{ *Set }

type grepInput struct {
	Pattern    string     `json:"pattern"`
	Path       string     `json:"path"`
	Glob       string     `json:"glob"`
	IgnoreCase bool       `json:"ignore_case"`
	Context    int        `json:"context"`
	Mode       outputMode `json:"output_mode"`
	Limit      int        `json:"limit"`
}

func (grepTool) Spec() Spec {
	return Spec{Name: "Grep", Description: grepDescription, About: []string{"pattern", "path", "glob"}, Schema: json.RawMessage(`{
		"type": "object", "required": ["pattern"], "additionalProperties": false,
		"properties": {
			"pattern": {"type": "string", "description": "A regular expression"},
			"path": {"type": "string", "description": "A file or folder; by default the working folder"},
			"glob": {"type": "string", "description": "Search only the files below path that match, such as *.go; with ! in front, only the others"},
			"ignore_case": {"type": "boolean"},
			"context": {"type": "integer", "description": "How many lines to show before and after each match"},
			"output_mode": {"type": "string", "enum": ["content", "files_with_matches", "count"], "description": "By default content"},
			"limit": {"type": "integer", "description": "How many matches, or files, to return at most"}
		}}`)}
}

func (in *grepInput) check() error {
	in.Mode, in.Limit = cmp.Or(in.Mode, showLines), cmp.Or(in.Limit, defaultMatches)
	switch {
	case in.Pattern == "":
		return errors.New("pattern is required")
	case in.Mode != showLines && in.Mode != showName && in.Mode != showCount:
		return errors.New("output_mode must be content, files_with_matches or count")
	case in.Limit < 0 || in.Context < 0 || in.Context > maxContext:
		return fmt.Errorf("limit cannot be negative, and context must be from 0 to %d", maxContext)
	}
	return nil
}

func (g grepTool) Run(ctx context.Context, input json.RawMessage) Result {
	in, err := Decode[grepInput](input)
	if err = cmp.Or(err, in.check()); err != nil {
		return failure(nil, err)
	}
	m, badPattern := compile(in.Pattern, in.IgnoreCase)
	wanted, badGlob := parseFilter(in.Glob)
	t, err := g.locate(ctx, cmp.Or(in.Path, "."))
	if err = cmp.Or(badPattern, badGlob, err); err != nil {
		return failure(nil, err)
	}
	var text, summary string
	row, err := g.do(ctx, action.Read, t, "", func() (err error) {
		bounded, cancel := context.WithTimeout(ctx, searchTime)
		defer cancel()
		found := listing{files: []walk.File{{Path: t.path}}}
		if errors.Is(disk.Check(t.path), disk.ErrFolder) {
			found, err = g.list(bounded, t, wanted)
		} else {
			_, _, err = g.load(t) // a file that was named is not passed over in silence
		}
		if err == nil {
			text, summary = g.search(bounded, found, m, in)
		}
		return cmp.Or(err, ctx.Err())
	})
	if err != nil {
		return failure(row, err)
	}
	return success(row, summary, text)
}

// A hit is what was found in one file.
type hit struct {
	// entries count against the limit: each is a match with its context, or a line about the file.
	entries []string
	unread  bool
}

// search goes through the files in order, a batch at a time, until it has enough.
func (g grepTool) search(ctx context.Context, found listing, m matcher, in grepInput) (text, summary string) {
	const perWorker = 64
	var out strings.Builder
	entries, files, unread, more := 0, 0, 0, false
	for rest := found.files; len(rest) > 0 && !more && ctx.Err() == nil; {
		hits := make([]hit, min(len(rest), perWorker*min(runtime.GOMAXPROCS(0), 8)))
		var workers sync.WaitGroup
		for start := 0; start < len(hits); start += perWorker {
			workers.Go(func() {
				var reader disk.Reader
				defer reader.Close()
				for i := start; i < min(start+perWorker, len(hits)) && ctx.Err() == nil; i++ {
					hits[i] = g.scan(ctx, &reader, rest[i], m, in)
				}
			})
		}
		workers.Wait()
		rest = rest[len(hits):]
		for _, h := range hits {
			if h.unread {
				unread++
			}
			for i, entry := range h.entries {
				if more = more || entries == in.Limit || (entries > 0 && out.Len()+len(entry) > maxOutput); more {
					break
				}
				if entries++; i == 0 {
					files++
				}
				out.WriteString(entry)
			}
		}
	}
	if summary = display.Count(files, "file"); in.Mode == showLines {
		summary = display.Count(entries, "match") + " in " + summary
	}
	if more {
		summary = "the first " + summary
		found.notes = append(found.notes, summary+"; there are more: narrow the pattern, path or glob")
	}
	if unread > 0 {
		found.notes = append(found.notes, display.Count(unread, "file")+" could not be searched, being unreadable or too large")
	}
	return report(ctx, strings.TrimPrefix(out.String(), groupBreak), "No match.", found.notes), summary
}

func (g grepTool) scan(ctx context.Context, reader *disk.Reader, file walk.File, m matcher, in grepInput) hit {
	if file.Link {
		return hit{}
	}
	read, err := reader.Read(file.Path)
	if err != nil {
		return hit{unread: true}
	}
	text, err := textOf(read.Data)
	if err != nil {
		return hit{}
	}
	name, matches := g.label(file.Path), 0
	if in.Mode == showLines {
		return hit{entries: m.passages(ctx, name, text, in.Context, in.Limit)}
	}
	for range m.lines(ctx, text) {
		if matches++; in.Mode == showName {
			return hit{entries: []string{name + "\n"}}
		}
	}
	if matches == 0 {
		return hit{}
	}
	return hit{entries: []string{fmt.Sprintf("%s:%d\n", name, matches)}}
}
