package program

import (
	"slices"
	"strings"
	"unicode"
)

// A Canonical is a call in a normal form, which rules compare. "rm -Rf x" and "rm x --force --recursive" have the
// same one.
type Canonical struct {
	// Words are the program, its subcommands under their main names, and its operands.
	Words   []Argument
	Options []Option
	// Command is the command that a wrapper or a runner is given, as written.
	Command []Word
	// Files is how many of the last Words are files that the program treats alike, as rm and cat do.
	Files int
}

// An Argument is a word that is not an option.
type Argument struct {
	Text string
	// Data is set when the word is only text, such as a message or a pattern.
	Data bool
}

// An Option is one option of a call. A bundle such as -rf makes two.
type Option struct {
	// Names are the option's name and its synonyms.
	Names []string
	Value string
	// Global is set when the option comes before the last subcommand.
	Global bool
	// Guarded is set when an allow rule covers the option only by naming it.
	Guarded bool
}

// Is reports whether the option has the name.
func (o Option) Is(name string) bool { return slices.Contains(o.Names, name) }

// Canonicalize returns the canonical forms of a call, whose first word must be known.
//
// The table does not list every option, so the word after an unlisted one may be
// its value. The first form takes each such word as an operand. If there is any,
// a second form takes each as a value.
func Canonicalize(args []Word) []Canonical {
	c := describeCall(args, Stdin{})
	asOperands, ambiguous := c.canonical(false)
	if !ambiguous {
		return []Canonical{asOperands}
	}
	asValues, _ := c.canonical(true)
	return []Canonical{asOperands, asValues}
}

// A parsedOption is an option that the parser has read, at any level of subcommand.
type parsedOption struct {
	option
	// first is the index in the call of its first word.
	first int
	// mayBeBundle is set when the name may be several short options, which the parser has left together.
	mayBeBundle bool
	// mayTakeValue is set when it is not known whether the option takes the next word.
	mayTakeValue bool
}

// canonical builds one form of a described call. It also reports whether a word could be an unlisted option's value.
// With takeValues, each such word is taken as one.
func (c *call) canonical(takeValues bool) (form Canonical, ambiguous bool) {
	end := len(c.args)
	if c.launchedAt > 0 {
		end = c.launchedAt
		form.Command = c.args[end:]
	}
	form.Words = []Argument{{Text: c.args[0].Text}}
	options := c.optionsByIndex(end)
	for at := 1; at < end; at++ {
		if name, ok := c.subcommandAt[at]; ok {
			form.Words = append(form.Words, Argument{Text: name})
			for i := range form.Options {
				form.Options[i].Global = true
			}
			continue
		}
		if len(options[at]) == 0 {
			form.Words = append(form.Words, Argument{Text: c.args[at].Text, Data: c.isData(at)})
			continue
		}
		here := options[at]
		for i, o := range here {
			at = max(at, o.at)
			_, subcommandFollows := c.subcommandAt[at+1]
			operandFollows := i == len(here)-1 && at+1 < end && len(options[at+1]) == 0 && !subcommandFollows
			if o.mayTakeValue && operandFollows {
				ambiguous = true
				if takeValues {
					at++
					o.value = c.args[at]
				}
			}
			form.Options = append(form.Options, c.canonicalOptions(o)...)
		}
	}
	for _, e := range c.entries {
		if e.canonical != nil {
			e.canonical(c, &form)
		}
	}
	form.Files = c.filesAtEnd(form.Words[1:])
	return form, ambiguous
}

// filesAtEnd counts the last words that are files, if the call does the same to all of its files.
func (c *call) filesAtEnd(words []Argument) int {
	files := map[string]bool{}
	for _, f := range c.Files {
		if f.Access == Named || f.Access != c.Files[0].Access {
			return 0
		}
		files[f.Word.Text] = true
	}
	count := 0
	for count < len(words) && files[words[len(words)-1-count].Text] {
		count++
	}
	return count
}

// hasInAnySpelling reports whether the call has one of the options, alone or in a bundle, under any of its names.
func (c *call) hasInAnySpelling(list string) bool {
	names := strings.Fields(list)
	isListed := func(o Option) bool { return slices.ContainsFunc(names, o.Is) }
	return slices.ContainsFunc(c.allOptions, func(o parsedOption) bool {
		return slices.ContainsFunc(c.canonicalOptions(o), isListed)
	})
}

// optionsByIndex returns the options that start at each argument before end. Where the parser has not looked, as
// among a script's arguments, any word that starts with a dash is an option.
func (c *call) optionsByIndex(end int) [][]parsedOption {
	options := make([][]parsedOption, len(c.args))
	for _, o := range c.allOptions {
		options[o.first] = append(options[o.first], o)
	}
	for at := 1; at < end; at++ {
		arg := c.args[at]
		if len(options[at]) > 0 || !isOption(arg.Text) || c.isData(at) {
			continue
		}
		name, _, attached := strings.Cut(arg.Text, "=")
		o := parsedOption{option: option{name: name, at: at}, mayBeBundle: true}
		switch {
		case attached:
			o.value = arg.from(len(name) + 1)
		case name == "--":
		case at+1 < len(c.Blanked) && c.isData(at+1):
			o.option = option{name: name, value: c.args[at+1], at: at + 1} // as in find's -name PATTERN
		default:
			o.mayTakeValue = true
		}
		options[at] = []parsedOption{o}
	}
	return options
}

// isData reports whether the argument at the index is free text, or belongs to a launched command.
func (c *call) isData(at int) bool {
	return at >= len(c.Blanked) || c.Blanked[at].Text != c.args[at].Text
}

// canonicalOptions takes a bundle or a shorthand apart, and gives each option its synonyms.
func (c *call) canonicalOptions(o parsedOption) []Option {
	// Looking a name up is slow, and a long call repeats the same few.
	key := optionKey{name: o.name, mayBeBundle: o.mayBeBundle, entries: len(c.entries), guarded: len(c.guarded)}
	if c.optionCache[key] == nil {
		c.optionCache[key] = c.lookUpOption(o)
	}
	options := slices.Clone(c.optionCache[key])
	options[len(options)-1].Value = o.value.Text
	return options
}

// An optionKey holds all that the result of lookUpOption depends on.
type optionKey struct {
	name        string
	mayBeBundle bool
	// The call's entries and guarded options only grow, so their lengths identify them.
	entries, guarded int
}

func (c *call) lookUpOption(o parsedOption) []Option {
	names := []string{o.name}
	if o.mayBeBundle && !c.entries[0].singleDash && c.synonymsOf(o.name) == nil {
		names = unbundle(o.name)
	}
	var options []Option
	for _, name := range names {
		for _, part := range c.expandShorthand(name) {
			options = append(options, c.optionNamed(part))
		}
	}
	return options
}

// unbundle splits a short run of letters, such as -it. A longer word, such as -delete, is an option by itself.
func unbundle(name string) []string {
	const longestBundle = 4
	letters := name[1:]
	notLetter := func(r rune) bool { return !unicode.IsLetter(r) }
	if letters == "" || len(letters) > longestBundle || strings.ContainsFunc(letters, notLetter) {
		return []string{name}
	}
	var names []string
	for _, letter := range letters {
		names = append(names, "-"+string(letter))
	}
	return names
}

// optionNamed returns the option that has the name, or that the name abbreviates.
func (c *call) optionNamed(name string) Option {
	names := c.synonymsOf(name)
	if names == nil && c.abbreviates(name) {
		names = c.synonymsWhere(func(other string) bool { return strings.HasPrefix(other, name) })
	}
	if !slices.Contains(names, name) {
		names = append(names, name)
	}
	guarded := slices.ContainsFunc(names, func(other string) bool { return listed(c.guarded, other) })
	return Option{Names: names, Guarded: guarded}
}

// abbreviates reports whether the program could take name for the start of a longer option.
func (c *call) abbreviates(name string) bool {
	e := c.entries[len(c.entries)-1]
	return len(name) > 2 && strings.HasPrefix(name, "--") && e.flags != "" && e.role(name) == unlisted
}

// synonymsWhere returns the groups of synonyms in which a name passes the test, from the innermost entry that has one.
func (c *call) synonymsWhere(test func(name string) bool) []string {
	var found []string
	for _, e := range slices.Backward(c.entries) {
		for group := range strings.FieldsSeq(e.synonyms) {
			names := strings.Split(group, "|")
			if slices.ContainsFunc(names, test) {
				found = append(found, names...)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

func (c *call) synonymsOf(name string) []string {
	return c.synonymsWhere(func(other string) bool { return other == name })
}

// expandShorthand returns the options that a shorthand stands for, or the name itself.
func (c *call) expandShorthand(name string) []string {
	option := c.optionNamed(name)
	for shorthand := range strings.FieldsSeq(c.entries[len(c.entries)-1].shorthands) {
		short, parts, _ := strings.Cut(shorthand, "=")
		if option.Is(short) {
			return strings.Split(parts, ",")
		}
	}
	return []string{name}
}
