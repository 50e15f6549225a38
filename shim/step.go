package shim

import (
	_ "embed"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/shim/nested"
)

//go:embed step.bash
var stepScript string

// stepWrapper returns step.bash as one line, so that bash's messages count from the first line of the command.
func stepWrapper(reporter string) string {
	var names []string
	for _, initial := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_" {
		names = append(names, `"${!`+string(initial)+`@}"`)
	}
	parts := []string{"LOOPSH_REPORTER=" + quoted([]string{reporter}) + ";"}
	for line := range strings.Lines(strings.Replace(stepScript, "ALL_NAMES", strings.Join(names, " "), 1)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			parts = append(parts, line)
		}
	}
	return strings.Join(parts, " ")
}

// A step is one line of a prompt, with what its bash has reported.
type step struct {
	// state is what the line starts from.
	state *shellState
	// optional is set on a line from outside any prompt, which needs to report only if it ends in a shell.
	optional bool

	// started is set once the line is allowed, and shell is then the one that it ends in, if any.
	started bool
	shell   *action.InteractiveShell
	// mayExit is set if the line calls exit. Otherwise it is an error that cuts it short, as in ${unset:?}.
	mayExit bool
	// before and after are from the line's start and end, and entered from the place of that shell.
	before, after, entered *nested.Report
}

// begin notes that the line is about to run. It returns nil if the line need not report.
func (s *step) begin(v action.Verdict) *step {
	if s == nil || (s.optional && v.Shell == nil) {
		return nil
	}
	s.started, s.shell = true, v.Shell
	s.mayExit = slices.ContainsFunc(v.Commands, func(words []string) bool { return words[0] == "exit" })
	return s
}

// text returns what step.bash is to run for a line. The reporter takes the place of a final shell.
func (s *step) text(line string, desk nested.Seen) string {
	if s.shell != nil {
		report := quoted([]string{desk.Reporter, string(nested.Entered), desk.Address})
		line = line[:s.shell.Start] + report + line[s.shell.End:]
	}
	if effects.Incomplete(line) {
		return line
	}
	// If eval itself failed, set -e would end the shell even after "false && true".
	return line + "\n{ LOOPSH_STATUS=$?; } 2>/dev/null"
}

// take keeps a report. It answers the first with the script that restores the state.
func (s *step) take(r *nested.Report) (script string) {
	switch {
	case s.before == nil:
		s.before = r
		return s.state.script()
	case r.Moment == nested.Entered && s.shell != nil:
		s.entered = r
	case r.Moment == nested.Finished || r.Moment == nested.Exited:
		s.after = r
	}
	return ""
}

// background returns what to add to the reason for asking about a line: what earlier lines made of its names.
func (s *step) background(line string) string {
	if s == nil {
		return ""
	}
	used := s.state.usedBy(line)
	if len(used) == 0 {
		return ""
	}
	return "; earlier lines defined " + strings.Join(used, ", ")
}
