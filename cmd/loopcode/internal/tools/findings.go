package tools

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"loopsh/cmd/loopcode/internal/tools/lsp"
	"loopsh/gate/action"
	"loopsh/internal/display"
	"loopsh/internal/paths"
)

const (
	maxDiagnostics = 30
	maxLocations   = 100
	maxMessage     = 600
)

// mentionable reports whether a path that a server named may be passed on.
func mentionable(file lsp.File, path string) bool {
	return path != "" && len(path) < 1024 && !file.Withheld(path) && !file.Withheld(paths.Resolve(path))
}

// diagnostics returns a file's errors, then its warnings, then the errors that it has caused elsewhere.
func (s *Set) diagnostics(ctx context.Context, file lsp.File) (text, summary string, err error) {
	server, found, err := s.servers.Diagnostics(ctx, file)
	if err != nil {
		return "", "", err
	}
	var lines []string
	add := func(path string, severity lsp.Severity, kind string) int {
		before := len(lines)
		slices.SortStableFunc(found[path], func(a, b lsp.Diagnostic) int { return a.Range.Start.Line - b.Range.Start.Line })
		for _, d := range found[path] {
			if at := d.Range.Start; cmp.Or(d.Severity, lsp.Error) == severity {
				message := strings.Join(strings.Fields(clip(d.Message, maxMessage)), " ")
				lines = append(lines, fmt.Sprintf("%s:%d:%d: %s: %s\n", s.label(path), at.Line+1, at.Character+1, kind, message))
			}
		}
		return len(lines) - before
	}
	faults, warnings := add(file.Path, lsp.Error, "error"), add(file.Path, lsp.Warning, "warning")
	for _, path := range slices.Sorted(maps.Keys(found)) {
		if path != file.Path && mentionable(file, path) && file.Settings.Places.InWorkspace(paths.Resolve(path)) {
			faults += add(path, lsp.Error, "error")
		}
	}
	if len(lines) == 0 {
		return server + " reports no errors or warnings.", "no errors", nil
	}
	summary = display.Count(faults, "error") + ", " + display.Count(warnings, "warning")
	return server + " reports " + summary + ":\n" + firstOf(lines, maxDiagnostics), summary, nil
}

// places lists locations, each with its line if that could be read with nobody asked.
func (s *Set) places(ctx context.Context, file lsp.File, found []lsp.Location) (text, summary string) {
	type place struct {
		path string
		line int
	}
	var kept []place
	for _, l := range found {
		if path := l.URI.Path(); mentionable(file, path) && l.Range.Start.Line >= 0 {
			kept = append(kept, place{path, l.Range.Start.Line})
		}
	}
	slices.SortFunc(kept, func(a, b place) int { return cmp.Or(strings.Compare(a.path, b.path), a.line-b.line) })
	if kept = slices.Compact(kept); len(kept) == 0 {
		return "Nothing was found. Sensitive and restricted files are left out.", "nothing found"
	}
	lines := make([]string, len(kept))
	var source []string
	for i, p := range kept[:min(len(kept), maxLocations)] {
		if i == 0 || kept[i-1].path != p.path {
			source = s.quotable(ctx, file, p.path)
		}
		if lines[i] = fmt.Sprintf("%s:%d", s.label(p.path), p.line+1); p.line < len(source) {
			lines[i] += ":" + clip(chomp(source[p.line]), maxExcerpt/2)
		}
		lines[i] += "\n"
	}
	return firstOf(lines, maxLocations), display.Count(len(kept), "place")
}

func (s *Set) quotable(ctx context.Context, file lsp.File, name string) []string {
	t := target{name: name, path: paths.Resolve(name)}
	if file.Withheld(t.path) || !file.Settings.Places.InWorkspace(t.path) || foresee(ctx, file.Settings, action.Read, t.path) != action.Allow {
		return nil
	}
	_, text, _ := s.load(t) // the place is worth giving without its text
	return slices.Collect(strings.Lines(text))
}

func firstOf(lines []string, most int) string {
	if len(lines) > most {
		lines = append(lines[:most:most], fmt.Sprintf("(and %d more)\n", len(lines)-most))
	}
	return clip(strings.Join(lines, ""), maxOutput)
}
