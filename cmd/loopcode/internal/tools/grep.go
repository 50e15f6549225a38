package tools

import (
	"cmp"
	"context"
	_ "embed" // for the description
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"loopsh/cmd/loopcode/internal/tools/disk"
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

type grepInput struct {
	Pattern    string     `json:"pattern"`
	Path       string     `json:"path"`
	Glob       string     `json:"glob"`
	IgnoreCase bool       `json:"ignore_case"`
	Context    int        `json:"context"`
	Mode       outputMode `json:"output_mode"`
	Limit      int        `json:"limit"`
}

var grepSpec = Spec{
	Name: "Grep", Description: grepDescription, About: []string{"pattern", "path", "glob"}, Schema: []byte(`{
	"type": "object", "required": ["pattern"], "additionalProperties": false,
	"properties": {
		"pattern": {"type": "string", "description": "A regular expression"},
		"path": {"type": "string", "description": "A file or folder; by default the working folder"},
		"glob": {"type": "string", "description":
			"Search only the files below path that match, such as *.go; with ! in front, only the others"},
		"ignore_case": {"type": "boolean"},
		"context": {"type": "integer", "description": "How many lines to show before and after each match"},
		"output_mode": {"type": "string", "enum": ["content", "files_with_matches", "count"],
			"description": "By default content"},
		"limit": {"type": "integer", "description": "How many matches, or files, to return at most"}
	}}`)}

// check fills in the defaults, and rejects bad values.
func (in *grepInput) check() error {
	in.Mode = cmp.Or(in.Mode, showLines)
	in.Limit = cmp.Or(in.Limit, defaultMatches)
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

func (s *Set) runGrep(ctx context.Context, in grepInput) Result {
	if err := in.check(); err != nil {
		return failure(nil, err)
	}
	m, patternErr := compile(in.Pattern, in.IgnoreCase)
	wanted, globErr := parseGlob(in.Glob)
	if err := cmp.Or(patternErr, globErr); err != nil {
		return failure(nil, err)
	}
	return s.read(ctx, cmp.Or(in.Path, "."), func(t target) (_ output, err error) {
		bounded, cancel := context.WithTimeout(ctx, searchTime)
		defer cancel()
		found := listing{files: []disk.Entry{{Path: t.path}}}
		if errors.Is(disk.Check(t.path), disk.ErrFolder) {
			found, err = s.list(bounded, t, wanted)
		} else {
			_, _, err = s.load(t) // if a file that was named cannot be searched, that is an error
		}
		if err != nil {
			return output{}, err
		}
		out := s.grepFiles(bounded, found, m, in)
		return out, ctx.Err()
	})
}

// A hit is what was found in one file.
type hit struct {
	// entries count against the limit: each is a match with its context, or a line about the file.
	entries []string
	unread  bool
}

const filesPerWorker = 64

// grepFiles goes through the files in order, a batch at a time, until it has enough.
func (s *Set) grepFiles(ctx context.Context, found listing, m matcher, in grepInput) output {
	var out strings.Builder
	var entries, files, unread int
	var more bool
	for batch := range slices.Chunk(found.files, filesPerWorker*min(runtime.GOMAXPROCS(0), 8)) {
		if more || ctx.Err() != nil {
			break
		}
		for _, h := range s.scanAll(ctx, batch, m, in) {
			if h.unread {
				unread++
			}
			for i, entry := range h.entries {
				more = more || entries == in.Limit || (entries > 0 && out.Len()+len(entry) > maxOutput)
				if more {
					break
				}
				if i == 0 {
					files++
				}
				entries++
				out.WriteString(entry)
			}
		}
	}
	summary := display.Count(files, "file")
	if in.Mode == showLines {
		summary = display.Count(entries, "match") + " in " + summary
	}
	notes := found.notes
	if more {
		summary = "the first " + summary
		notes = append(notes, summary+"; there are more: narrow the pattern, path or glob")
	}
	if unread > 0 {
		notes = append(notes, display.Count(unread, "file")+" could not be searched, being unreadable or too large")
	}
	return output{searchText(ctx, strings.TrimPrefix(out.String(), groupBreak), "No match.", notes), summary}
}

// scanAll scans files in parallel, and returns a hit for each.
func (s *Set) scanAll(ctx context.Context, files []disk.Entry, m matcher, in grepInput) []hit {
	hits := make([]hit, len(files))
	var workers sync.WaitGroup
	for start := 0; start < len(files); start += filesPerWorker {
		workers.Go(func() {
			var reader disk.Reader
			defer reader.Close()
			for i := start; i < min(start+filesPerWorker, len(files)) && ctx.Err() == nil; i++ {
				hits[i] = s.scan(ctx, &reader, files[i], m, in)
			}
		})
	}
	workers.Wait()
	return hits
}

func (s *Set) scan(ctx context.Context, reader *disk.Reader, file disk.Entry, m matcher, in grepInput) hit {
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
	name := s.label(file.Path)
	if in.Mode == showLines {
		return hit{entries: m.passages(ctx, name, text, in.Context, in.Limit)}
	}
	matches := 0
	for range m.lines(ctx, text) {
		if in.Mode == showName {
			return hit{entries: []string{name + "\n"}}
		}
		matches++
	}
	if matches == 0 {
		return hit{}
	}
	return hit{entries: []string{fmt.Sprintf("%s:%d\n", name, matches)}}
}
