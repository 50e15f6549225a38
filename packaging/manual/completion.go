package manual

import (
	"strings"

	"loopsh/gate/action"
)

// A completion is what completes at one place in a line. Each shell's script finds
// the place's key, and looks it up in a table of these.
type completion struct {
	// Key is the command's path. It stands alone for the first operand, and is followed
	// by "-" for the options, by an option for its value, and by "..." for the words
	// after the first operand, where those are another program's.
	Key   string
	Words []word
	// Paths is "files" or "folders" if those are offered where no word fits.
	Paths string
}

type word struct{ Text, Remark string }

func (p Program) completions(commands []command) (all []completion) {
	for _, c := range commands {
		placeholder, startsProgram := strings.CutSuffix(c.operands, " ARG…")
		first := p.completion(c.Path, placeholder)
		first.Words = append(first.Words, c.subcommands...)
		if placeholder == "COMMAND" {
			first.Words = commands[0].subcommands
		}
		options := completion{Key: c.Path + " -"}
		var values []completion
		for _, o := range c.Options {
			for _, name := range o.Names {
				options.Words = append(options.Words, word{name, o.Usage})
				if o.Placeholder != "" {
					values = append(values, p.completion(c.Path+" "+name, o.Placeholder))
				}
			}
		}
		all = append(all, first, options)
		all = append(all, values...)
		if startsProgram {
			all = append(all, completion{Key: c.Path + " ...", Paths: "files"})
		}
	}
	return all
}

// completion returns what a placeholder stands for.
func (p Program) completion(key, placeholder string) completion {
	o := completion{Key: key}
	texts := p.Values[placeholder]
	switch placeholder {
	case "FILE", "PATH", "SCRIPT":
		o.Paths = "files"
	case "FOLDER":
		o.Paths = "folders"
	case "MODE":
		for _, mode := range action.Modes() {
			texts = append(texts, string(mode))
		}
	case "":
	case strings.ToLower(placeholder):
		texts = strings.Split(placeholder, "|")
	}
	for _, text := range texts {
		o.Words = append(o.Words, word{Text: text})
	}
	return o
}
