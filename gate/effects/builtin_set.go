package effects

import (
	"slices"
	"strings"

	"loopsh/gate/effects/program"
)

// The shell's options, by what they mean for the walk. Any other may change what
// a word means, and counts as unknown code.
var (
	harmlessOptions = []string{
		"e", "u", "x", "v", "E", "T", "C", "m", "b", "h", "n", "c", "s", "errexit", "nounset", "xtrace", "verbose",
		"pipefail", "errtrace", "functrace", "noclobber", "monitor", "notify", "hashall", "noexec", "inherit_errexit",
		"nocasematch", "promptvars", "--norc", "--noprofile",
	}
	globOptions = []string{"f", "noglob", "nullglob", "dotglob", "globstar", "extglob", "failglob", "nocaseglob"}
	// startupOptions make bash read the user's own start-up files, and exportOptions export every variable.
	startupOptions = []string{"l", "--login", "i"}
	exportOptions  = []string{"a", "allexport"}
)

// applyOption records an option that is turned on or off.
func (w *walker) applyOption(name string, s *state) {
	switch {
	case slices.Contains(harmlessOptions, name):
		s.nounset = s.nounset || name == "u" || name == "nounset"
	case slices.Contains(globOptions, name):
		s.customGlobs = true
	case slices.Contains(startupOptions, name):
		s.addExport("what the shell's start-up files set")
	case slices.Contains(exportOptions, name):
		s.addExport("every variable, by set -a")
	default:
		w.unknownCode("the shell option "+program.Lit(name).String(), *s)
	}
}

// applyOptions reads words such as "-euo pipefail". It returns those after them, and whether
// set would take those for new positional parameters.
func (w *walker) applyOptions(args []program.Word, s *state) (rest []program.Word, setsParameters bool) {
	for len(args) > 0 {
		text := args[0].Text
		if text == "--" || text == "-" {
			return args[1:], true
		}
		if !args[0].Known() && args[0].Start() == "" {
			w.unknownCode("a shell option that is decided at run time", *s)
		}
		if !strings.HasPrefix(text, "-") && !strings.HasPrefix(text, "+") {
			break
		}
		args = args[1:]
		if strings.HasPrefix(text, "--") {
			w.applyOption(text, s)
			continue
		}
		for _, letter := range text[1:] {
			if letter != 'o' && letter != 'O' {
				w.applyOption(string(letter), s)
			} else if len(args) > 0 {
				w.applyOption(args[0].Text, s)
				args = args[1:]
			}
		}
	}
	return args, len(args) > 0
}

func (w *walker) setBuiltin(c *Command, s *state) {
	args := c.Words[1:]
	if len(args) == 0 {
		c.Kind = program.Inspector // it prints every variable
	}
	rest, setsParameters := w.applyOptions(args, s)
	if !setsParameters {
		return
	}
	options := args[:len(args)-len(rest)]
	if len(withoutDashes(options)) == 0 {
		s.set("@", rest...)
	} else {
		s.forget("@") // if set rejects an option, the parameters stay as they were
	}
}

func (w *walker) shopt(args []program.Word, s *state) {
	for _, arg := range args {
		if !isOption(arg) {
			w.applyOption(arg.Text, s)
		}
	}
}
