package program

import "strings"

// A role is what an entry says about one option. Most match a field of entry.
type role uint8

const (
	unlisted role = iota
	flagRole
	// attachedRole is a flag that may have a value in the same word.
	attachedRole
	unsafeRole
	// The roles from here on take a value.
	unsafeValueRole
	valueRole
	dataRole
	codeRole
	readRole
	writeRole
	chdirRole
	runRole
	pairRole
)

func (r role) takesValue() bool { return r >= unsafeValueRole }

// risky reports whether an option can do more than change what is printed.
func (r role) risky() bool {
	return r == unsafeRole || r == unsafeValueRole || r == readRole || r == writeRole || r == runRole
}

// A roleList gives a role to those of the options that end in suffix.
type roleList struct {
	options, suffix string
	role            role
}

// roles returns the entry's lists of options, the riskiest first.
func (e *entry) roles() [14]roleList {
	return [...]roleList{
		{e.unsafe, "=", unsafeValueRole}, {e.unsafe, "", unsafeRole}, {e.runs, "", runRole}, {e.writes, "", writeRole},
		{e.reads, "", readRole}, {e.chdir, "", chdirRole}, {e.pairs, "", pairRole}, {e.data, "", dataRole},
		{e.values, "", valueRole}, {e.flags, "?", attachedRole}, {e.flags, "", flagRole},
		{e.offline, "", flagRole}, {e.online, "", flagRole}, {e.code, "", codeRole},
	}
}

func (e *entry) role(name string) role {
	for _, list := range e.roles() {
		if strings.Contains(list.options, name) && listed(list.options, name+list.suffix) {
			return list.role
		}
	}
	if len(name) == 2 && allDigits(name[1:]) && listed(e.flags, "-#") {
		return flagRole
	}
	return unlisted
}

// acceptsAnyOption reports whether unlisted options are harmless.
func (e *entry) acceptsAnyOption() bool { return listed(e.flags, "*") }

// complete returns the long option that name abbreviates, the riskiest if there are several.
func (e *entry) complete(name string) (string, role) {
	for _, list := range e.roles() {
		for item := range strings.FieldsSeq(list.options) {
			if full, ok := strings.CutSuffix(item, list.suffix); ok && strings.HasPrefix(full, name) {
				return full, list.role
			}
		}
	}
	return name, unlisted
}

// hasRiskyOptions reports whether it could matter that an unknown word turns out to be an option.
func (e *entry) hasRiskyOptions() bool {
	if e.kind != Reader || e.sub != nil || e.wraps != nil {
		return true
	}
	return e.unsafe != "" || e.runs != "" || e.writes != "" || e.reads != ""
}

// isRiskyOption reports whether text would be a risky option, if it were parsed as one.
func (e *entry) isRiskyOption(text string) bool {
	name, _, _ := strings.Cut(text, "=")
	return isOption(name) && (e.role(name).risky() || e.role(name[:2]).risky())
}

// isOption reports whether text has the form of an option, or is "--".
func isOption(text string) bool { return len(text) > 1 && text[0] == '-' }

// hasOneDash reports whether text starts like a short option, or a bundle of them.
func hasOneDash(text string) bool {
	return strings.HasPrefix(text, "-") && !strings.HasPrefix(text, "--")
}

// parse sorts the arguments from c.next on into options and operands. If the entry's options end at the first
// operand, it leaves c.next there.
func (c *call) parse(e *entry) {
	optionsFirst := e.optionsFirst || e.sub != nil || e.wraps != nil
	c.options, c.operands, c.lateOptions = nil, nil, nil
	c.dashes = -1
	c.ambiguous = false
	for c.next < len(c.args) {
		at, arg := c.next, c.args[c.next]
		if c.dashes < 0 && arg.mayBeOption() && e.hasRiskyOptions() {
			c.unsure()
		}
		isOperand := c.dashes >= 0 || !isOption(arg.Text)
		if isOperand && optionsFirst {
			return
		}
		c.next++
		switch {
		case isOperand:
			c.operands = append(c.operands, operand{arg, at})
		case arg.Text == "--":
			c.dashes = len(c.operands)
		default:
			c.parseOption(e, arg)
			for i := at; i < c.next && len(c.operands) > 0; i++ {
				c.lateOptions = append(c.lateOptions, operand{c.args[i], i})
			}
		}
	}
}

// restAreOperands takes all the remaining arguments as operands.
func (c *call) restAreOperands() {
	for ; c.next < len(c.args); c.next++ {
		c.operands = append(c.operands, operand{c.args[c.next], c.next})
	}
}

// shift takes the next argument, or returns nil if there is none.
func (c *call) shift() *Word {
	if c.next == len(c.args) {
		return nil
	}
	c.next++
	return &c.args[c.next-1]
}

// parseOption parses arg, which has just been taken and starts with a dash.
func (c *call) parseOption(e *entry, arg Word) {
	name, _, attached := strings.Cut(arg.Text, "=")
	r := e.role(name)
	long := strings.HasPrefix(name, "--")
	if long && r == unlisted && e.flags == "" && len(name) > 3 && e.role(name[1:]) != unlisted {
		name = name[1:] // Go's flag package takes one dash or two
		r = e.role(name)
	}
	if !long && e.flags != "" && (r == unlisted || len(name) == 2) {
		c.parseBundle(e, arg)
		return
	}
	if strings.Contains(name, Hole) {
		c.unsure()
		return
	}
	var value *Word
	if attached {
		value = new(arg.from(len(name) + 1))
	}
	if long && r == unlisted && e.flags != "" {
		// It may abbreviate a listed option, or be another option that the table lacks.
		name, r = e.complete(name)
		takesNextWord := r.takesValue() && !attached
		if r != unlisted && (!e.acceptsAnyOption() || takesNextWord) {
			c.doubt("the abbreviated option " + arg.Text)
			c.ambiguous = c.ambiguous || !attached
		}
	}
	c.addOption(e, name, r, value)
}

// parseBundle parses a word of short options, such as -rn or -n5.
func (c *call) parseBundle(e *entry, arg Word) {
	for i := 1; i < len(arg.Text); i++ {
		letter := arg.Text[i : i+1]
		if letter == Hole {
			// An unknown part could be any options, unless it is a count, as in "head -$n".
			takesCount := listed(e.flags, "-#") || e.acceptsAnyOption()
			if !takesCount || !arg.from(i).isNumber() {
				c.unsure()
			}
			return
		}
		name := "-" + letter
		r := e.role(name)
		if (r.takesValue() || r == attachedRole) && i+1 < len(arg.Text) {
			c.addOption(e, name, r, new(arg.from(i+1)))
			return
		}
		c.addOption(e, name, r, nil)
	}
}

// addOption records one option. If it takes a value and value is nil, it takes the next argument.
func (c *call) addOption(e *entry, name string, r role, value *Word) {
	first := c.next - 1
	if r == unlisted && e.flags == "" {
		r = guessRole(name, value)
	}
	if value == nil && r.takesValue() {
		value = c.shift()
		if c.Git != nil && c.Kind == Reader && gitMayParseOtherwise(e, r, value) {
			c.doubt("the value of " + name)
		}
	}
	o := option{name: name, at: c.next - 1}
	if value != nil {
		o.value = *value
	}
	c.options = append(c.options, o)
	c.allOptions = append(c.allOptions, parsedOption{
		option: o, first: first, mayBeBundle: r == unlisted, mayTakeValue: r == unlisted && value == nil,
	})
	switch {
	case r == unsafeRole, r == unsafeValueRole, r == runRole:
		c.doubt(name)
	case r == unlisted && !c.printsUsage(name):
		if e.flags != "" && !e.acceptsAnyOption() {
			c.doubt("the unfamiliar option " + name)
		}
		c.ambiguous = c.ambiguous || value == nil
	}
	if value != nil {
		c.addValue(name, r, *value)
	}
}

// gitMayParseOtherwise reports whether an option's value, or the lack of one, is unsafe to rely on. git's commands
// pass options on to one another. They do not all take the same words for values, and may append words of their own.
func gitMayParseOtherwise(e *entry, r role, value *Word) bool {
	if value == nil {
		return r.risky()
	}
	return e.isRiskyOption(value.Text)
}

// addValue records what the value of an option means for the call.
func (c *call) addValue(name string, r role, value Word) {
	switch r {
	case dataRole:
		c.markData(c.next-1, value)
	case readRole:
		c.add(Operand{Word: value, Access: Read, Tilde: !c.Utility})
	case writeRole:
		c.add(Operand{Word: value, Access: Write, Tilde: !c.Utility})
	case chdirRole:
		c.Dirs = append(c.Dirs, value)
	case runRole:
		c.launchScript(value)
	case pairRole:
		if second := c.shift(); second != nil && strings.HasSuffix(name, "file") {
			c.addFile(*second, Read)
		}
	case unlisted, unsafeValueRole:
		if c.Kind != Reader {
			c.addFile(value, Named)
		}
	case valueRole:
		c.checkValue(value)
	}
	if value.Shape == Spread {
		c.unsure()
	}
}

// guessRole goes by what an option's name means in most programs. attached is the value after "=", if any.
func guessRole(name string, attached *Word) role {
	const (
		outputs = `o out output outfile outputfile outdir outputdir outputpath dest destination logfile junitxml
			basetemp targetdir builddir cachedir installdir reportfile coverprofile cpuprofile memprofile`
		// These are as often flags, so they count only with "=".
		outputsIfAttached = "report html xml log export save prefix target"
	)
	word := strings.ToLower(strings.TrimLeft(name, "-"))
	if listed("message title body description grep", word) {
		return dataRole
	}
	word = strings.ReplaceAll(strings.ReplaceAll(word, "-", ""), "_", "")
	if listed(outputs, word) || (attached != nil && listed(outputsIfAttached, word)) {
		return writeRole
	}
	return unlisted
}
