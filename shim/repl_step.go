package shim

import (
	_ "embed"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/shim/nested"
)

// A step is one line of a repl, with what its bash has reported. It runs under repl_step.bash.
type step struct {
	// state is what the line starts from.
	state *shellState
	// optional is set on a line from outside any repl, which has to report only if it ends in a shell.
	optional bool

	// started is set once the line is allowed, and shell is then the one that it ends in, if any.
	started bool
	shell   *action.InteractiveShell
	// callsExit tells a line that left by exit from one that an error cut short, as ${unset:?} does.
	callsExit bool
	// shims is the folder that was put first on the line's PATH.
	shims string
	// before and after are from the line's start and end, and entered from where its shell would have started.
	before, after, entered *nested.Report
}

//go:embed repl_step.bash
var stepSource string

// stepScript returns repl_step.bash as one line, so that bash's messages count lines from the start of the command.
func stepScript(reporter string) string {
	var names []string
	for _, initial := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_" {
		names = append(names, `"${!`+string(initial)+`@}"`)
	}
	parts := []string{"LOOPSH_REPORTER=" + quoteWords(reporter) + ";"}
	for line := range strings.Lines(strings.Replace(stepSource, "ALL_NAMES", strings.Join(names, " "), 1)) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			parts = append(parts, line)
		}
	}
	return strings.Join(parts, " ")
}

// begin records that the line is about to run. It returns nil if the line need not report. s may be nil.
func (s *step) begin(v action.Verdict) *step {
	if s == nil || (s.optional && v.Shell == nil) {
		return nil
	}
	s.started = true
	s.shell = v.Shell
	s.callsExit = slices.ContainsFunc(v.Commands, func(words []string) bool { return words[0] == "exit" })
	return s
}

// text returns what repl_step.bash is to run for a line. The reporter takes the place of a final shell.
func (s *step) text(line string, endpoint nested.Endpoint) string {
	if s.shell != nil {
		report := quoteWords(endpoint.Reporter, string(nested.Entered), endpoint.Address)
		line = line[:s.shell.Start] + report + line[s.shell.End:]
	}
	if effects.Incomplete(line) {
		return line
	}
	// If eval itself failed, set -e would end the shell even after "false && true".
	return line + "\n{ LOOPSH_STATUS=$?; } 2>/dev/null"
}

// receive keeps a report. It answers the first with the script that restores the state.
func (s *step) receive(r *nested.Report) (script string) {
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
