package program

// This file reads gh's words as its libraries, cobra and pflag, do. They differ from getopt: no option may be
// abbreviated, a short one may be followed by "=", and a switch may be given a value, as in --draft=false.

import (
	"slices"
	"strconv"
	"strings"
)

// findGHCommand returns the command that args call, and the index of each word of its name. It returns nil if that is
// not in the table, or if an option other than --repo comes first.
func findGHCommand(args []Word) (command *ghCommand, nameAt []int) {
	name := ""
	for at := 1; at < len(args); at++ {
		text := args[at].Text
		switch {
		case text == "-R" || text == "--repo":
			at++
			continue
		case hasAnyPrefix(text, "-R", "--repo="):
			continue
		}
		name += ghMainName(text)
		nameAt = append(nameAt, at)
		if i := slices.IndexFunc(ghCommands, func(c ghCommand) bool { return c.name == name }); i >= 0 {
			return &ghCommands[i], nameAt
		}
		name += " "
		if !isGHGroup(name) {
			break
		}
	}
	return nil, nil
}

// isGHGroup reports whether the name of a command starts with words, which end in a space.
func isGHGroup(words string) bool {
	return slices.ContainsFunc(ghCommands, func(c ghCommand) bool { return strings.HasPrefix(c.name, words) })
}

// ghMainName returns what an alias stands for, or else the word. No command's name has a word with a space in it.
func ghMainName(word string) string {
	for pair := range strings.FieldsSeq(ghAliases) {
		if alias, main, _ := strings.Cut(pair, "="); alias == word {
			return main
		}
	}
	return strings.ReplaceAll(word, " ", Hole)
}

// allOptions adds those that every command has. They come last, since a few commands use their letters otherwise.
func (command *ghCommand) allOptions() string { return command.options + " --repo|-R= --help|-h" }

// option looks an option up by either of its names. It returns the name itself and unlisted if there is none.
func (command *ghCommand) option(name string) (long string, r role) {
	for item := range strings.FieldsSeq(command.allOptions()) {
		names, value, takesValue := strings.Cut(item, "=")
		long, short, _ := strings.Cut(names, "|")
		switch {
		case name != long && name != short:
		case !takesValue:
			return long, flagRole
		case value == "text":
			return long, dataRole
		case value == "in":
			return long, readRole
		case value == "out":
			return long, writeRole
		default:
			return long, valueRole
		}
	}
	return name, unlisted
}

// entry gives the command in the form in which rules take it.
func (command *ghCommand) entry() *entry {
	var synonyms []string
	for item := range strings.FieldsSeq(command.options) {
		names, _, _ := strings.Cut(item, "=")
		synonyms = append(synonyms, names)
	}
	return &entry{names: command.name, synonyms: strings.Join(synonyms, " ")}
}

// A ghParser fills in a call, and the GHCall that it will have.
type ghParser struct {
	*call
	command *ghCommand
	entry   *entry
	parsed  GHCall
	// unfamiliar is set when the call has an option that the command is not known to have.
	unfamiliar bool
}

// parseGH parses a call of command, whose name is in the arguments at nameAt.
func parseGH(c *call, command *ghCommand, nameAt []int) *ghParser {
	p := &ghParser{call: c, command: command, entry: command.entry()}
	p.parsed = GHCall{Command: command.name, Stdin: c.stdin, effect: command.effect}
	c.entries = append(c.entries, p.entry)
	c.dashes = -1
	for c.next < len(c.args) {
		at, arg := c.next, c.args[c.next]
		c.next++
		c.Unsure = c.Unsure || (c.dashes < 0 && arg.mayBeOption())
		switch {
		case slices.Contains(nameAt, at):
			p.addNameWord(at)
		case c.dashes >= 0 || !isOption(arg.Text):
			c.operands = append(c.operands, operand{arg, at})
		case arg.Text == "--":
			c.dashes = len(c.operands)
		case hasOneDash(arg.Text):
			p.parseLetters(arg)
		default:
			name, _, _ := strings.Cut(arg.Text, "=")
			p.parseOption(name, arg.from(len(name)))
		}
	}
	p.parsed.Operands = wordsOf(c.operands)
	p.parsed.Unsure = c.Unsure || slices.ContainsFunc(c.args, func(w Word) bool { return w.Shape == Spread })
	return p
}

func (p *ghParser) addNameWord(at int) {
	main := ghMainName(p.args[at].Text)
	p.subcommandAt[at] = main
	p.extendName(main)
	p.addSpelling(p.Name, p.next)
	p.Prefix = p.next
}

// parseLetters parses a word of short options, such as -sd or -L5.
func (p *ghParser) parseLetters(arg Word) {
	for i := 1; i < len(arg.Text); i++ {
		name, rest := "-"+arg.Text[i:i+1], arg.from(i+1)
		if _, r := p.command.option(name); r.takesValue() || strings.HasPrefix(rest.Text, "=") {
			p.parseOption(name, rest)
			return
		}
		p.parseOption(name, Word{})
	}
}

// parseOption records an option. rest is what follows its name in the same word.
func (p *ghParser) parseOption(name string, rest Word) {
	long, r := p.command.option(name)
	var attached *Word
	if rest.Text != "" {
		attached = new(rest.withText(strings.TrimPrefix(rest.Text, "=")))
	}
	p.addOption(p.entry, name, r, attached)
	value := p.options[len(p.options)-1].value
	switch r {
	case unlisted:
		p.Unsure = p.Unsure || strings.Contains(name, Hole)
		p.unfamiliar = true
	case flagRole:
		p.parsed.setSwitch(long, value)
	default:
		p.parsed.Options = append(p.parsed.Options, GHOption{Name: long, Value: value})
	}
}

// setSwitch turns a switch on, unless value turns it off.
func (g *GHCall) setSwitch(name string, value Word) {
	g.Options = slices.DeleteFunc(g.Options, func(o GHOption) bool { return o.Name == name })
	g.Off = slices.DeleteFunc(g.Off, func(off string) bool { return off == name })
	if on, err := strconv.ParseBool(value.Text); err == nil && !on {
		g.Off = append(g.Off, name)
	} else {
		g.Options = append(g.Options, GHOption{Name: name, Value: Lit("true")})
	}
}
