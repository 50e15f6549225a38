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

// mayMention reports whether a path that a server named may be passed on to the model.
func mayMention(file lsp.File, path string) bool {
	return path != "" && len(path) < 1024 && !file.Hidden(path) && !file.Hidden(paths.Resolve(path))
}

// diagnostics lists a file's errors, then its warnings, then the errors that it has caused elsewhere.
func (s *Set) diagnostics(ctx context.Context, file lsp.File) (output, error) {
	server, found, err := s.servers.Diagnostics(ctx, file)
	if err != nil {
		return output{}, err
	}
	own := s.formatDiagnostics(file.Path, found[file.Path], lsp.Error)
	warnings := s.formatDiagnostics(file.Path, found[file.Path], lsp.Warning)
	var elsewhere []string
	for _, path := range slices.Sorted(maps.Keys(found)) {
		if path != file.Path && mayMention(file, path) && file.Settings.Places.InWorkspace(paths.Resolve(path)) {
			elsewhere = append(elsewhere, s.formatDiagnostics(path, found[path], lsp.Error)...)
		}
	}
	lines := slices.Concat(own, warnings, elsewhere)
	if len(lines) == 0 {
		return output{server + " reports no errors or warnings.", "no errors"}, nil
	}
	summary := display.Count(len(own)+len(elsewhere), "error") + ", " + display.Count(len(warnings), "warning")
	return output{server + " reports " + summary + ":\n" + joinFirst(lines, maxDiagnostics), summary}, nil
}

// formatDiagnostics returns a line for each diagnostic of one severity, in the order of the file.
func (s *Set) formatDiagnostics(path string, all []lsp.Diagnostic, severity lsp.Severity) (lines []string) {
	kind := map[lsp.Severity]string{lsp.Error: "error", lsp.Warning: "warning"}[severity]
	slices.SortStableFunc(all, func(a, b lsp.Diagnostic) int { return a.Range.Start.Line - b.Range.Start.Line })
	for _, d := range all {
		if cmp.Or(d.Severity, lsp.Error) == severity {
			place := fmt.Sprintf("%s:%d:%d", s.label(path), d.Range.Start.Line+1, d.Range.Start.Character+1)
			message := strings.Join(strings.Fields(truncate(d.Message, maxMessage)), " ")
			lines = append(lines, fmt.Sprintf("%s: %s: %s\n", place, kind, message))
		}
	}
	return lines
}

// formatLocations lists locations, each with its line of source if that may be read without asking anyone.
func (s *Set) formatLocations(ctx context.Context, file lsp.File, found []lsp.Location) output {
	type place struct {
		path string
		line int
	}
	var kept []place
	for _, l := range found {
		if path := l.URI.Path(); mayMention(file, path) && l.Range.Start.Line >= 0 {
			kept = append(kept, place{path, l.Range.Start.Line})
		}
	}
	if len(kept) == 0 {
		return output{"Nothing was found. Sensitive and restricted files are left out.", "nothing found"}
	}
	slices.SortFunc(kept, func(a, b place) int { return cmp.Or(strings.Compare(a.path, b.path), a.line-b.line) })
	kept = slices.Compact(kept)
	lines := make([]string, len(kept))
	var source []string
	for i, p := range kept[:min(len(kept), maxLocations)] {
		if i == 0 || kept[i-1].path != p.path {
			source = s.sourceLines(ctx, file, p.path)
		}
		lines[i] = fmt.Sprintf("%s:%d", s.label(p.path), p.line+1)
		if p.line < len(source) {
			lines[i] += ":" + truncate(chomp(source[p.line]), maxExcerpt/2)
		}
		lines[i] += "\n"
	}
	return output{joinFirst(lines, maxLocations), display.Count(len(kept), "place")}
}

// sourceLines returns the lines of a file in the workspace, or nil unless it may be read without asking anyone.
func (s *Set) sourceLines(ctx context.Context, file lsp.File, name string) []string {
	t := target{name: name, path: paths.Resolve(name)}
	visible := !file.Hidden(t.path) && file.Settings.Places.InWorkspace(t.path)
	if !visible || predict(ctx, file.Settings, action.Read, t.path) != action.Allow {
		return nil
	}
	_, text, _ := s.load(t) // the location is useful without its text
	return slices.Collect(strings.Lines(text))
}

// joinFirst joins up to limit lines, and says how many more there are.
func joinFirst(lines []string, limit int) string {
	if len(lines) > limit {
		lines = append(lines[:limit:limit], fmt.Sprintf("(and %d more)\n", len(lines)-limit))
	}
	return truncate(strings.Join(lines, ""), maxOutput)
}
