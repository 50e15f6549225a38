package program

import (
	"strings"
)

// An option is one option of a call, under its full name.
type option struct {
	name  string
	value Word
	// at is the place in the call of its last word.
	at int
}

// An operand is an argument that is no option, with its place in the call.
type operand struct {
	Word
	at int
}

type role uint8

const (
	unlisted role = iota
	flagRole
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

type roleList struct {
	options, mark string
	role          role
}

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
		if strings.Contains(list.options, name) && listed(list.options, name+list.mark) {
			return list.role
		}
	}
	if len(name) == 2 && name[1] >= '0' && name[1] <= '9' && listed(e.flags, "-#") {
		return flagRole
	}
	return unlisted
}

// risky reports whether an option can do more than change what is printed.
func (r role) risky() bool {
	return r == unsafeRole || r == unsafeValueRole || r == readRole || r == writeRole || r == runRole
}

// complete returns the long option that name abbreviates, the riskiest if there are several.
func (e *entry) complete(name string) (string, role) {
	for _, list := range e.roles() {
		for item := range strings.FieldsSeq(list.options) {
			if full, ok := strings.CutSuffix(item, list.mark); ok && strings.HasPrefix(full, name) {
				return full, list.role
			}
		}
	}
	return name, unlisted
}

// parse sorts the arguments from c.next on into options and operands. Where
// options end at the first operand, it leaves c.next there.
func (c *call) parse(e *entry, stops bool) {
	c.options, c.operands, c.late, c.dashes, c.unsettled = nil, nil, nil, -1, false
	for c.next < len(c.args) {
		at, arg := c.next, c.args[c.next]
		isOption := c.dashes < 0 && len(arg.Text) > 1 && arg.Text[0] == '-'
		if c.dashes < 0 && arg.mayBeOption() && e.minds() {
			c.unsure()
		}
		if stops && !isOption {
			return
		}
		c.next++
		switch {
		case !isOption:
			c.operands = append(c.operands, operand{arg, at})
		case arg.Text == "--":
			c.dashes = len(c.operands)
		default:
			for c.option(e, arg); at < c.next && len(c.operands) > 0; at++ {
				c.late = append(c.late, operand{c.args[at], at})
			}
		}
	}
}

// minds reports whether it could matter that an unknown word is an option. For
// a reader it cannot if its manual has none that is risky.
func (e *entry) minds() bool {
	return e.kind != Reader || e.unsafe != "" || e.runs != "" || e.writes != "" || e.reads != "" || e.sub != nil || e.wraps != nil
}

func (c *call) option(e *entry, arg Word) {
	name, _, attached := strings.Cut(arg.Text, "=")
	r := e.role(name)
	long := strings.HasPrefix(name, "--")
	if long && r == unlisted && e.flags == "" && len(name) > 3 && e.role(name[1:]) != unlisted {
		name, r = name[1:], e.role(name[1:]) // Go's programs take one dash or two
	}
	switch {
	case !long && e.flags != "" && (r == unlisted || len(name) == 2):
		c.bundle(e, arg)
		return
	case strings.Contains(name, Hole):
		c.unsure()
		return
	}
	var value *Word
	if attached {
		value = new(arg.from(len(name) + 1))
	}
	if long && r == unlisted && e.flags != "" {
		// An option that we do not list may be the start of one that we do, or one of its own.
		if name, r = e.complete(name); r != unlisted && (!listed(e.flags, "*") || (r > unsafeRole && !attached)) {
			c.doubt("the abbreviated option " + arg.Text)
			c.unsettled = c.unsettled || !attached
		}
	}
	c.take(e, name, r, value)
}

// bundle reads a word of short options, such as -rn or -n5.
func (c *call) bundle(e *entry, arg Word) {
	for i := 1; i < len(arg.Text); i++ {
		if arg.Text[i:i+1] == Hole {
			// Only a count, as in -5, leaves no doubt about the options in the word.
			if arg.Shape > Number || strings.Trim(arg.Text[i:], "0123456789"+Hole) != "" || (!listed(e.flags, "-#") && !listed(e.flags, "*")) {
				c.unsure()
			}
			return
		}
		name := "-" + arg.Text[i:i+1]
		r := e.role(name)
		if (r > unsafeRole || r == attachedRole) && i+1 < len(arg.Text) {
			c.take(e, name, r, new(arg.from(i+1)))
			return
		}
		c.take(e, name, r, nil)
	}
}

// take records one option. If it wants a value and has none, it takes the next argument.
func (c *call) take(e *entry, name string, r role, value *Word) {
	first := c.next - 1
	if r == unlisted && e.flags == "" {
		r = usualRole(name, value != nil)
	}
	if value == nil && r > unsafeRole {
		// git's commands hand options on to one another. They do not all take the same
		// words for values, and may add words of their own.
		if value = c.shift(); c.Git != nil && c.Kind == Reader && ((value == nil && r.risky()) || (value != nil && e.spellsRisk(value.Text))) {
			c.doubt("the value of " + name)
		}
	}
	o := option{name: name, at: c.next - 1}
	if value != nil {
		o.value = *value
	}
	c.options = append(c.options, o)
	c.parsed = append(c.parsed, parsedOption{option: o, first: first, bundled: r == unlisted, open: r == unlisted && value == nil})
	switch {
	case r == unsafeRole, r == unsafeValueRole, r == runRole:
		c.doubt(name)
	case r != unlisted, c.printsUsage(name):
	case e.flags != "" && !listed(e.flags, "*"):
		c.doubt("the unfamiliar option " + name)
		fallthrough
	default:
		c.unsettled = c.unsettled || value == nil
	}
	if value != nil {
		c.value(name, r, *value)
	}
}

// printsUsage reports whether an option only makes the program describe itself.
// A git command's --help starts man or a browser, and its -h may mean something else in company.
func (c *call) printsUsage(name string) bool {
	if c.Git != nil {
		return name == "-h" && len(c.args) == 3
	}
	return name == "--help" || name == "--version"
}

// spellsRisk reports whether text would be a risky option.
func (e *entry) spellsRisk(text string) bool {
	name, _, _ := strings.Cut(text, "=")
	return len(name) > 1 && name[0] == '-' && (e.role(name).risky() || e.role(name[:2]).risky())
}

func (c *call) value(name string, r role, value Word) {
	switch r {
	case dataRole:
		c.blank(c.next-1, value)
	case readRole:
		c.touch(Operand{Word: value, Access: Read, Tilde: !c.Utility})
	case writeRole:
		c.touch(Operand{Word: value, Access: Write, Tilde: !c.Utility})
	case chdirRole:
		c.Dirs = append(c.Dirs, value)
	case runRole:
		c.script(value)
	case pairRole:
		if second := c.shift(); second != nil && strings.HasSuffix(name, "file") {
			c.file(*second, Read)
		}
	case unlisted, unsafeValueRole:
		if c.Kind != Reader {
			c.file(value, Named)
		}
	case valueRole:
		if !value.Known() && c.Kind != Reader {
			c.Unsure = true
		}
	}
	if value.Shape == Spread {
		c.unsure()
	}
}

// shift takes the next argument, if there is one.
func (c *call) shift() *Word {
	if c.next == len(c.args) {
		return nil
	}
	c.next++
	return &c.args[c.next-1]
}

// usualRole goes by what an option's name means in most programs.
func usualRole(name string, attached bool) role {
	word := strings.ToLower(strings.TrimLeft(name, "-"))
	if listed("message title body description grep", word) {
		return dataRole
	}
	word = strings.ReplaceAll(strings.ReplaceAll(word, "-", ""), "_", "")
	if listed("o out output outfile outputfile outdir outputdir outputpath dest destination logfile junitxml basetemp "+
		"targetdir builddir cachedir installdir reportfile coverprofile cpuprofile memprofile", word) ||
		(attached && listed("report html xml log export save prefix target", word)) {
		return writeRole
	}
	return unlisted
}

// has reports whether any of the options was given.
func (c *call) has(list string) bool {
	for _, o := range c.options {
		if listed(list, o.name) {
			return true
		}
	}
	return false
}

// valuesOf returns the values given to any of the options, in order.
func (c *call) valuesOf(list string) []Word {
	var values []Word
	for _, o := range c.options {
		if listed(list, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}
