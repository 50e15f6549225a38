package program

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"loopsh/gate/action"
)

// Describe says what the command args does. args[0] must be known.
func Describe(args []Word, stdin Stdin) Use { return describeCall(args, stdin).Use }

func describeCall(args []Word, stdin Stdin) *call {
	name := path.Base(args[0].Text)
	c := &call{args: args, stdin: stdin, next: 1, subcommandAt: map[int]string{}, optionCache: map[optionKey][]Option{}}
	c.Use = Use{Name: name, Blanked: slices.Clone(args), Prefix: 1, Output: Unknown(Single)}
	if subcommand, ok := strings.CutPrefix(name, "git-"); ok && find(gitCommands, subcommand) != nil {
		c.Launches = []Launch{{Args: slices.Concat([]Word{Lit("git"), Lit(subcommand)}, args[1:])}}
		c.entries = []*entry{{}}
		return c
	}
	e := lookup(name)
	if e.names != "" {
		c.Name = strings.ToLower(name)
	}
	c.program = c.Name
	c.Utility = find(readers, name) == e || find(searchers, name) == e || find(editors, name) == e || name == "git"
	c.describe(e)
	if c.Kind == Checker {
		c.doubtUnusualCheck()
	}
	return c
}

// describe applies an entry to the arguments from c.next on. It is called again for each level of subcommand.
func (c *call) describe(e *entry) {
	if c.Doubt == "" {
		c.Kind = e.kind
	}
	c.entries = append(c.entries, e)
	c.guard(e.guarded)
	c.Needs |= e.needs
	c.Installs = c.Installs || e.installs
	c.Registry = cmp.Or(e.registry, c.Registry)
	if e.parser != nil {
		c.Prefix = 0
		e.parser(c)
		return
	}

	start := c.next
	c.parse(e)
	if c.has(e.online) {
		c.Needs |= action.Network
	}
	if e.flags == "" && e.wraps == nil {
		c.spellWithoutOptions(e, start)
	}
	if e.globals != nil {
		e.globals(c)
	}
	if sub := c.findSubcommand(e); sub != nil {
		c.describeSubcommand(e, sub)
	} else {
		c.describeOperands(e)
	}
}

// findSubcommand returns the entry for the subcommand at c.next, or nil. It may first skip some words.
func (c *call) findSubcommand(e *entry) *entry {
	if e.sub == nil || c.next == len(c.args) {
		return nil
	}
	word := c.args[c.next]
	if !word.Known() {
		c.unsure()
	}
	sub := find(e.sub, word.Text)
	followsOption := len(c.options) > 0 && strings.HasPrefix(c.args[c.next-1].Text, "-")
	if sub == nil && e.flags == "" && followsOption {
		// If a subcommand comes later, this word was more likely the value of an unlisted option.
		isSubcommand := func(w Word) bool { return find(e.sub, w.Text) != nil }
		if skipped := slices.IndexFunc(c.args[c.next:], isSubcommand); skipped > 0 {
			c.addFiles(c.args[c.next:c.next+skipped], Named)
			c.next += skipped
			c.doubt("the option " + c.options[len(c.options)-1].name)
			return c.findSubcommand(e)
		}
	}
	// To git, what follows "--" is a path.
	if sub == nil || (c.dashes >= 0 && c.Git != nil) {
		return find(e.sub, "*")
	}
	return sub
}

// describeSubcommand takes the word at c.next as the subcommand sub of parent, and describes the rest of the call.
func (c *call) describeSubcommand(parent, sub *entry) {
	offline := c.has(parent.offline)
	at, word := c.next, c.args[c.next]
	c.next++
	mainName := word.Text
	c.addSpelling(c.Name, c.next, word)
	if listed(sub.aliases, word.Text) {
		mainName = sub.names
		c.addSpelling(c.Name, c.next, Lit(mainName))
	}
	c.subcommandAt[at] = mainName
	c.extendName(word.String())
	c.Prefix = c.next
	c.describe(sub)
	if offline {
		c.Needs &^= action.Network
	}
}

// describeOperands finishes a call whose innermost entry is e.
func (c *call) describeOperands(e *entry) {
	c.restAreOperands()
	c.choosePrefix(e)
	if e.wraps != nil {
		c.wrap(*e.wraps, e.skip)
	} else if e.refine == nil || e.operands != nil {
		c.addOperands(c.operands, e.operands...)
	}
	if e.operands != nil && !e.permutes && c.Git == nil {
		c.addLateOptions(e.operands[len(e.operands)-1])
	}
	if e.refine != nil {
		e.refine(c)
	}
	if e.wraps != nil {
		c.wrapAlternatives(e)
	}
	c.findIrreversible()
	if c.has(e.offline) {
		c.Needs &^= action.Network
	}
	if e.interprets {
		c.Interprets = c.lacksScript() && !c.has(e.code)
	}
	if c.onlyAsksForHelp(e) || c.startsWithNoNeeds() {
		c.Needs, c.Irreversible = 0, ""
		if c.Git != nil {
			*c.Git = GitUse{}
		}
	}
}

// findIrreversible sets c.Irreversible from the entries. Only the first few words that are not options can be a verb.
func (c *call) findIrreversible() {
	const verbPlaces = 4
	var lists []string
	for _, e := range c.entries {
		lists = append(lists, strings.Fields(e.irreversible)...)
	}
	if len(lists) == 0 {
		return
	}
	var verbs []string
	for _, at := range slices.Sorted(maps.Keys(c.subcommandAt)) {
		verbs = append(verbs, c.args[at].Text)
	}
	if innermost := c.entries[len(c.entries)-1]; innermost.ruleOperands > 0 || innermost.irreversible != "" {
		verbs = append(verbs, textsOf(c.operands)...)
	}
	for _, verb := range verbs[:min(len(verbs), verbPlaces)] {
		matches := func(pattern string) bool {
			start, open := strings.CutSuffix(pattern, "*")
			return verb == pattern || (open && strings.HasPrefix(verb, start))
		}
		if slices.ContainsFunc(lists, matches) {
			c.Irreversible = verb
			return
		}
	}
}

// choosePrefix sets how much of the call a saved rule keeps. The operands that it keeps become part of c.Name.
func (c *call) choosePrefix(e *entry) {
	wanted := e.ruleOperands
	if e.sub != nil && (e.needs != 0 || e.kind == Other) {
		wanted = max(wanted, 1) // the unlisted subcommand
	}
	kept, spelling := 0, c.Name
	for _, o := range c.operands {
		if kept == wanted || !o.Known() || strings.Contains(o.Text, "=") {
			break
		}
		// After an option the word may be its value, which must not show in a verdict's reason.
		if o.at == c.Prefix {
			c.extendName(o.Text)
		}
		spelling += " " + o.Text
		c.Prefix = o.at + 1
		kept++
	}
	if kept > 0 {
		c.addSpelling(spelling, c.Prefix)
	}
	// A rule for a task runner without its task would cover all that it can run.
	if e.exactRule || (wanted > 0 && kept == 0) {
		c.Prefix = 0
	}
}

// spellWithoutOptions adds spellings that leave out the options from argument start on, so that a rule for
// "tool deploy" matches "tool --env prod deploy". The word after an unlisted option may or may not be its value, so
// both readings are added.
func (c *call) spellWithoutOptions(e *entry, start int) {
	const maxSpellings = 8
	mayBeValue := false
	for i := start; i < len(c.args) && len(c.Spellings) < maxSpellings; i++ {
		text := c.args[i].Text
		if hasAnyPrefix(text, "-", "+") {
			r := e.role(text)
			if r.takesValue() || guessRole(text, nil) == dataRole {
				i++
			}
			mayBeValue = r == unlisted && !strings.Contains(text, "=")
			continue
		}
		if i > start {
			c.addSpelling(c.Name, i)
		}
		if !mayBeValue {
			return
		}
		mayBeValue = false
	}
}

// addSpelling adds the spelling that has the words of name, then those of middle, then the arguments from rest on.
func (c *call) addSpelling(name string, rest int, middle ...Word) {
	c.Spellings = append(c.Spellings, slices.Concat(Lits(strings.Fields(name)), middle, c.args[rest:]))
}
