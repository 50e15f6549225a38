package program

import (
	"slices"
	"strings"

	"loopsh/gate/action"
)

// A call is a command that is being described: the Use so far, and the parser's state. This file has the methods
// that refine functions use to look at the arguments and to add to the Use.
type call struct {
	Use
	args  []Word
	stdin Stdin
	// next is the index of the first argument that has not been parsed.
	next int
	// program and subcommand are the two parts of Name, such as "git" and "stash pop".
	program, subcommand string

	// These describe the arguments of the innermost subcommand so far.
	options  []option
	operands []operand
	// dashes is how many operands came before "--", or -1 if there was none.
	dashes int
	// lateOptions are the arguments after the first operand that were parsed as options or their values.
	lateOptions []operand
	// ambiguous is set when a word that was parsed as an operand may be an option's value, or the reverse.
	ambiguous bool

	// These are for Canonicalize, and span all levels of subcommand.
	entries    []*entry
	allOptions []parsedOption
	// subcommandAt holds each subcommand's main name, by its index in args.
	subcommandAt map[int]string
	// guarded lists the options that an allow rule has to name.
	guarded     string
	optionCache map[optionKey][]Option
	// launchedAt is the index in args of the command that the call runs, or 0.
	launchedAt int
}

// An option is one option of a call. An abbreviated name has been completed.
type option struct {
	name  string
	value Word
	// at is the index in the call of its last word.
	at int
}

// An operand is an argument that is not an option, with its index in the call.
type operand struct {
	Word
	at int
}

func wordsOf(operands []operand) []Word {
	words := make([]Word, len(operands))
	for i, o := range operands {
		words[i] = o.Word
	}
	return words
}

// has reports whether any of the listed options was given.
func (c *call) has(list string) bool {
	return slices.ContainsFunc(c.options, func(o option) bool { return listed(list, o.name) })
}

// hasOnly reports whether every option that was given is listed.
func (c *call) hasOnly(list string) bool {
	return !slices.ContainsFunc(c.options, func(o option) bool { return !listed(list, o.name) })
}

// valuesOf returns the values given to any of the listed options, in order.
func (c *call) valuesOf(list string) []Word {
	var values []Word
	for _, o := range c.options {
		if listed(list, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

// hasOperand reports whether any of the listed words is an operand.
func (c *call) hasOperand(list string) bool { return containsAny(wordsOf(c.operands), list) }

// firstOperand returns the text of the first operand, or "".
func (c *call) firstOperand() string {
	if len(c.operands) == 0 {
		return ""
	}
	return c.operands[0].Text
}

// argText returns the text of the argument at the index, or "" if the call is shorter.
func (c *call) argText(at int) string {
	if at >= len(c.args) {
		return ""
	}
	return c.args[at].Text
}

// addOperands records an access to each operand, the last access standing for the rest. The default is Named.
func (c *call) addOperands(operands []operand, accesses ...Access) {
	allData := !slices.ContainsFunc(accesses, func(a Access) bool { return a != Data })
	for i, o := range operands {
		access := Named
		if len(accesses) > 0 {
			access = accesses[min(i, len(accesses)-1)]
		}
		switch access {
		case Data:
			c.markData(o.at, o.Word)
			if o.Shape == Spread && !allData {
				c.unsure() // its later words would be files
			}
		case Value:
			c.checkValue(o.Word)
		default:
			c.addFile(o.Word, access)
		}
	}
}

// checkValue marks the call Unsure for an unknown value, unless it only reads.
func (c *call) checkValue(value Word) {
	if !value.Known() && c.Kind != Reader {
		c.Unsure = true
	}
}

// addLateOptions records the options after the first operand as files too, which they are on the BSDs. A call of kind
// Other is not trusted anyway, and keeps its likelier reading.
func (c *call) addLateOptions(access Access) {
	if access <= Value || c.Kind == Other {
		return
	}
	for _, o := range c.lateOptions {
		// An editor would only create a file such as ./-p, which does no harm.
		harmless := c.Kind == Editor && strings.HasPrefix(o.Text, "-") && !strings.Contains(o.Text, "/")
		if !harmless {
			c.addFile(o.Word, access)
		}
	}
}

func (c *call) addFile(word Word, access Access) { c.add(Operand{Word: word, Access: access}) }

func (c *call) addFiles(words []Word, access Access) {
	for _, word := range words {
		c.addFile(word, access)
	}
}

// addTree records a recursive access.
func (c *call) addTree(word Word, access Access, filter Filter) {
	c.add(Operand{Word: word, Access: access, Tree: true, Filter: filter})
}

// addTrees records a recursive access to each operand, or to "." if there is none.
func (c *call) addTrees(operands []operand, access Access, filter Filter) {
	if len(operands) == 0 {
		c.addTree(Lit("."), access, filter)
	}
	for _, o := range operands {
		c.addTree(o.Word, access, filter)
	}
}

// add records an access to a file. A call that changes one is no longer a Reader or an Inspector.
func (c *call) add(o Operand) {
	if o.Word.Text == "" || c.isStandardStream(o) {
		return
	}
	if o.Access.Changes() && (c.Kind == Reader || c.Kind == Inspector) && o.Word.Text != "/dev/null" {
		c.doubt("a write to " + o.Word.String())
	}
	c.Files = append(c.Files, o)
}

// isStandardStream reports whether o is a "-" that names no file. Several Readers and Editors do open a file of that
// name, so for them it always counts as one.
func (c *call) isStandardStream(o Operand) bool {
	if o.Word.Text != "-" || o.Access == Delete || o.Sources != nil {
		return false
	}
	return c.Kind != Editor && (c.Kind != Reader || o.Access.Changes())
}

// markData blanks out value, which is the end of the argument at the index.
func (c *call) markData(at int, value Word) {
	c.Blanked[at] = Lit(strings.TrimSuffix(c.args[at].Text, value.Text) + Blank)
}

// markAllData blanks out every argument.
func (c *call) markAllData() {
	c.Prefix = 1
	for i := 1; i < len(c.args); i++ {
		c.markData(i, c.args[i])
	}
}

// doubt makes the call's kind Other. The first reason is the one that is reported.
func (c *call) doubt(reason string) {
	c.Kind = Other
	if c.Doubt == "" {
		c.Doubt = reason
	}
}

// unsure doubts the call because of an unknown word.
func (c *call) unsure() {
	c.Unsure = true
	c.doubt("a word that only run time decides")
}

// guard adds to the options that an allow rule has to name.
func (c *call) guard(options string) { c.guarded += " " + options }

// extendName adds a subcommand to the call's name.
func (c *call) extendName(word string) {
	c.Name += " " + word
	c.subcommand = strings.TrimPrefix(c.Name, c.program+" ")
}

// fetchesPackages records that the call downloads packages and may run their install scripts.
func (c *call) fetchesPackages() {
	c.Needs |= action.Network
	c.Installs = true
}

// needsHostWith adds the Host need if any of the listed options was given.
func (c *call) needsHostWith(options string) {
	if c.has(options) {
		c.Needs |= action.Host
	}
}
