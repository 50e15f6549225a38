package effects

import (
	"slices"
	"strings"

	"loopsh/gate/effects/program"
)

// The shell's options, by what they do to our reading of a line. Any other may
// change what a word means, and counts as unseen code.
var (
	harmlessOptions = []string{
		"e", "u", "x", "v", "E", "T", "C", "m", "b", "h", "n", "c", "s", "errexit", "nounset", "xtrace", "verbose", "pipefail", "errtrace",
		"functrace", "noclobber", "monitor", "notify", "hashall", "noexec", "inherit_errexit", "nocasematch", "promptvars", "--norc", "--noprofile",
	}
	globOptions = []string{"f", "noglob", "nullglob", "dotglob", "globstar", "extglob", "failglob", "nocaseglob"}
	// startupOptions make bash read the user's own start-up files, and exportOptions export every variable.
	startupOptions = []string{"l", "--login", "i"}
	exportOptions  = []string{"a", "allexport"}
)

func (w *walker) option(name string, s *state) {
	switch {
	case slices.Contains(harmlessOptions, name):
		s.strict = s.strict || name == "u" || name == "nounset"
	case slices.Contains(globOptions, name):
		s.oddGlobs = true
	case slices.Contains(startupOptions, name):
		s.export("what the shell's start-up files set")
	case slices.Contains(exportOptions, name):
		s.export("every variable, by set -a")
	default:
		w.unseen("the shell option "+program.Lit(name).String(), *s)
	}
}

// options reads words such as "-euo pipefail", and returns those after them.
func (w *walker) options(args []program.Word, s *state) (rest []program.Word, ended bool) {
	for len(args) > 0 {
		text := args[0].Text
		if text == "--" || text == "-" {
			return args[1:], true
		}
		if !args[0].Known() && args[0].Start() == "" {
			w.unseen("a shell option that is decided at run time", *s)
		}
		if !strings.HasPrefix(text, "-") && !strings.HasPrefix(text, "+") {
			break
		}
		if args = args[1:]; strings.HasPrefix(text, "--") {
			w.option(text, s)
			continue
		}
		for _, letter := range text[1:] {
			if letter != 'o' && letter != 'O' {
				w.option(string(letter), s)
			} else if len(args) > 0 {
				w.option(args[0].Text, s)
				args = args[1:]
			}
		}
	}
	return args, len(args) > 0
}

func (w *walker) set(c *Command, s *state) {
	if len(c.Words) == 1 {
		c.Kind = program.Inspector // it prints every variable
	}
	if rest, ok := w.options(c.Words[1:], s); ok {
		// After an option that set does not take, the parameters stay as they were.
		before := c.Words[1 : len(c.Words)-len(rest)]
		if s.set("@", rest...); len(before) > 1 || (len(before) == 1 && before[0].Text != "--") {
			s.forget("@")
		}
	}
}

func (w *walker) shopt(args []program.Word, s *state) {
	for _, arg := range args {
		if !arg.Known() || !strings.HasPrefix(arg.Text, "-") {
			w.option(arg.Text, s)
		}
	}
}
