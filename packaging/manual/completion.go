package manual

import (
	"strings"

	"loopsh/gate/action"
)

// An offer is what completes at one place in a line. Each shell's script finds
// the place's key, and looks it up in a table of these.
type offer struct {
	// Key is the command's path. It stands alone for the first operand, and is followed
	// by "-" for the options, by an option for its value, and by "..." for the words
	// after the first operand, where those are another program's.
	Key   string
	Words []word
	// Paths is "files" or "folders" if those are offered where no word fits.
	Paths string
}

type word struct{ Text, Remark string }

func (p Program) offers(commands []command) (all []offer) {
	for _, c := range commands {
		placeholder, handsOver := strings.CutSuffix(c.operands, " ARG…")
		first := p.offer(c.Path, placeholder)
		if first.Words = append(first.Words, c.subcommands...); placeholder == "COMMAND" {
			first.Words = commands[0].subcommands
		}
		options := offer{Key: c.Path + " -"}
		var values []offer
		for _, o := range c.Options {
			for _, name := range o.Names {
				if options.Words = append(options.Words, word{name, o.Usage}); o.Placeholder != "" {
					values = append(values, p.offer(c.Path+" "+name, o.Placeholder))
				}
			}
		}
		if all = append(append(all, first, options), values...); handsOver {
			all = append(all, offer{Key: c.Path + " ...", Paths: "files"})
		}
	}
	return all
}

// offer returns what a placeholder stands for.
func (p Program) offer(key, placeholder string) offer {
	o, texts := offer{Key: key}, p.Values[placeholder]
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
