package program

import (
	"slices"
	"strings"

	"loopsh/gate/action"
)

// A call is a command on its way to becoming a Use.
type call struct {
	Use
	args  []Word
	stdin Stdin
	// next is the first argument that has not been read.
	next int
	// options and operands are those of the innermost subcommand so far.
	options  []option
	operands []operand
	// dashes is how many operands came before "--", or -1.
	dashes int
	// late are the arguments after the first operand that were read as options or their values.
	late []operand
	// unsettled is set when it is not certain which words the options took for values.
	unsettled bool

	// The rest is what Canonicalize needs, from all levels of subcommand.
	entries []*entry
	parsed  []parsedOption
	// verbs holds each subcommand's main name, by its place in the call.
	verbs map[int]string
	// guarded lists the options that an allow rule has to name.
	guarded string
	// lookedUp holds the options that have been looked up in the entries so far.
	lookedUp map[optionKey][]Option
	// launchedAt is the place of the command that the call is given to run, or 0.
	launchedAt int
}

func (c *call) describe(e *entry) {
	if c.Doubt == "" {
		c.Kind = e.kind
	}
	c.entries = append(c.entries, e)
	c.guard(e.guarded)
	c.Needs |= e.needs
	c.Installs = c.Installs || e.installs
	if e.packages != nil {
		c.Registry, c.Config = e.packages.registry, strings.Fields(e.packages.config)
	}
	if e.raw != nil {
		c.Prefix = 0
		e.raw(c)
		return
	}
	start := c.next
	c.parse(e, e.stops || e.sub != nil || e.wraps != nil)
	if c.has(e.online) {
		c.Needs |= action.Network
	}
	if e.flags == "" && e.wraps == nil {
		c.spellWithoutOptions(e, start)
	}
	if e.globals != nil {
		e.globals(c)
	}
	if e.sub != nil && c.descend(e) {
		return
	}
	c.restAreOperands()
	c.keepVerbs(e)
	if e.wraps != nil {
		c.wrap(*e.wraps, e.skip)
	} else if e.refine == nil || e.operands != nil {
		c.assign(c.operands, e.operands...)
	}
	if e.operands != nil && !e.permutes && c.Git == nil {
		c.assignLate(e.operands[len(e.operands)-1])
	}
	if e.refine != nil {
		e.refine(c)
	}
	if e.wraps != nil {
		c.wrapOtherwise(e)
	}
	if c.has(e.offline) {
		c.Needs &^= action.Network
	}
	if e.interprets {
		c.Interprets = c.lacksScript() && !c.has(e.code)
	}
	if c.wantsHelp(e) || c.isLocal() {
		if c.Needs = 0; c.Git != nil {
			*c.Git = GitUse{}
		}
	}
}

// guard adds to the options that an allow rule has to name.
func (c *call) guard(options string) {
	if options != "" {
		c.guarded += " " + options
	}
}

func (c *call) restAreOperands() {
	for ; c.next < len(c.args); c.next++ {
		c.operands = append(c.operands, operand{c.args[c.next], c.next})
	}
}

// descend goes on into the subcommand at c.next, and reports whether it found one.
func (c *call) descend(e *entry) bool {
	if c.next == len(c.args) {
		return false
	}
	verb := c.args[c.next]
	if !verb.Known() {
		c.unsure()
	}
	sub := find(e.sub, verb.Text)
	if sub == nil && e.flags == "" && len(c.options) > 0 && c.next+1 < len(c.args) && strings.HasPrefix(c.args[c.next-1].Text, "-") {
		// The word was more likely the value of an option that we do not list.
		if later := slices.IndexFunc(c.args[c.next:], func(w Word) bool { return find(e.sub, w.Text) != nil }); later > 0 {
			for _, skipped := range c.args[c.next : c.next+later] {
				c.file(skipped, Named)
			}
			c.next += later
			c.doubt("the option " + c.options[len(c.options)-1].name)
			return c.descend(e)
		}
	}
	// To git, what follows "--" is a path.
	if sub == nil || (c.dashes >= 0 && c.Git != nil) {
		if sub = find(e.sub, "*"); sub == nil {
			return false
		}
	}
	offline := c.has(e.offline)
	mainName := verb.Text
	c.next++
	c.Spellings = append(c.Spellings, c.respell(verb))
	if listed(sub.aliases, verb.Text) {
		mainName = sub.names
		c.Spellings = append(c.Spellings, c.respell(Lit(mainName)))
	}
	if c.verbs == nil {
		c.verbs = map[int]string{}
	}
	c.verbs[c.next-1] = mainName
	c.Name += " " + verb.String()
	c.Prefix = c.next
	c.describe(sub)
	if offline {
		c.Needs &^= action.Network
	}
	return true
}

// respell returns the call as its name so far, verb and what has not been read yet.
func (c *call) respell(verb ...Word) []Word {
	var words []Word
	for name := range strings.FieldsSeq(c.Name) {
		words = append(words, Lit(name))
	}
	return slices.Concat(words, verb, c.args[c.next:])
}

// spellWithoutOptions adds the ways to read the call with its leading options
// left out, when it is not known which of them take a value.
func (c *call) spellWithoutOptions(e *entry, start int) {
	const most = 8
	reading := call{Use: c.Use, args: c.args}
	mayBeValue := false
	for i := start; i < len(c.args) && len(c.Spellings) < most; i++ {
		text := c.args[i].Text
		if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
			r := e.role(text)
			if r > unsafeRole || usualRole(text, false) == dataRole {
				i++
			}
			mayBeValue = r == unlisted && !strings.Contains(text, "=")
			continue
		}
		if reading.next = i; i > start {
			c.Spellings = append(c.Spellings, reading.respell())
		}
		if !mayBeValue {
			return
		}
		mayBeValue = false
	}
}

// keepVerbs settles how much of the call a saved rule keeps.
func (c *call) keepVerbs(e *entry) {
	wanted := e.verbs
	if e.sub != nil && (e.needs != 0 || e.kind == Other) {
		wanted = max(wanted, 1)
	}
	kept, spelled := 0, call{Use: c.Use, args: c.args, next: c.Prefix}
	for _, o := range c.operands {
		if kept == wanted || !o.Known() || strings.Contains(o.Text, "=") {
			break
		}
		if o.at == c.Prefix {
			c.Name += " " + o.Text // after an option it may be a value, which has no place in a reason
		}
		spelled.Name, spelled.next = spelled.Name+" "+o.Text, o.at+1
		kept, c.Prefix = kept+1, o.at+1
	}
	if kept > 0 {
		c.Spellings = append(c.Spellings, spelled.respell())
	}
	if e.exact || (wanted > 0 && kept == 0) {
		c.Prefix = 0 // a rule for the bare runner would cover all that it can run
	}
}

// assign gives each operand its access, the last access standing for the rest.
func (c *call) assign(operands []operand, accesses ...Access) {
	for i, o := range operands {
		access := Named
		if len(accesses) > 0 {
			access = accesses[min(i, len(accesses)-1)]
		}
		switch access {
		case Data:
			c.blank(o.at, o.Word)
			if o.Shape == Spread && slices.ContainsFunc(accesses, func(a Access) bool { return a != Data }) {
				c.unsure()
			}
		case Value:
			c.Unsure = c.Unsure || (!o.Known() && c.Kind != Reader)
		default:
			c.file(o.Word, access)
		}
	}
}

// assignLate gives an access to what may be options or operands, depending on
// the system. A call that is vouched for by no one is left with its likelier reading.
func (c *call) assignLate(access Access) {
	if access <= Value || c.Kind == Other {
		return
	}
	for _, o := range c.late {
		// For an editor, a file in this folder with an option's name is no more than clutter.
		if c.Kind != Editor || o.Text == "" || o.Text[0] != '-' || strings.Contains(o.Text, "/") {
			c.file(o.Word, access)
		}
	}
}

func (c *call) file(word Word, access Access) { c.touch(Operand{Word: word, Access: access}) }

func (c *call) touch(o Operand) {
	// To most programs "-" is a standard stream, but to enough of those that we vouch for it is a name.
	stream := o.Word.Text == "-" && o.Access != Delete && o.Sources == nil && c.Kind != Editor && (c.Kind != Reader || o.Access.Changes())
	if o.Word.Text == "" || stream {
		return
	}
	if o.Access.Changes() && (c.Kind == Reader || c.Kind == Inspector) && o.Word.Text != "/dev/null" {
		c.doubt("a write to " + o.Word.String())
	}
	c.Files = append(c.Files, o)
}

// trees gives the same recursive access to every operand, or to "." if there is none.
func (c *call) trees(operands []operand, access Access, filter Filter) {
	if len(operands) == 0 {
		operands = []operand{{Word: Lit(".")}}
	}
	for _, o := range operands {
		c.touch(Operand{Word: o.Word, Access: access, Tree: true, Filter: filter})
	}
}

// blank marks value, the end of argument number at, as only data.
func (c *call) blank(at int, value Word) {
	c.Blanked[at] = Lit(strings.TrimSuffix(c.args[at].Text, value.Text) + Blank)
}

// doubt withdraws the call's kind.
func (c *call) doubt(why string) {
	if c.Kind = Other; c.Doubt == "" {
		c.Doubt = why
	}
}

func (c *call) unsure() {
	c.Unsure = true
	c.doubt("a word that only run time decides")
}

// script records shell text that the call runs.
func (c *call) script(text Word, args ...Word) {
	c.Launches = append(c.Launches, Launch{Script: &text, Args: args})
}

func words(operands []operand) []Word {
	all := make([]Word, len(operands))
	for i, o := range operands {
		all[i] = o.Word
	}
	return all
}
