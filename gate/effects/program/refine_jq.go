package program

import (
	"slices"
	"strings"
)

// jq takes a filter and then files. It is a Reader unless the filter reaches beyond those files.
func jq(c *call) {
	if len(c.operands) == 0 {
		return
	}
	if c.has("-f --from-file") {
		c.addOperands(c.operands, Read)
		return
	}
	filter, files := c.operands[0], c.operands[1:]
	c.addOperands(c.operands[:1], Data)
	if c.ambiguous {
		c.addFile(filter.Word, Named) // an option such as -1 may have been the filter
	}
	if !filter.Known() {
		c.unsure()
	}
	if c.Kind == Reader && jqReadsMore(filter.Text) {
		c.Kind = Inspector
		c.Doubt = "a filter that reads the environment or other files"
	}
	// After --args the operands are text, but those before it are still files.
	for _, args := range c.options {
		if listed("--args --jsonargs", args.name) {
			files = slices.DeleteFunc(files, func(o operand) bool { return o.at > args.at })
		}
	}
	c.addOperands(files, Read)
}

// jqReadsMore reports whether a filter names the environment or a module, other than as a key or a .field.
func jqReadsMore(filter string) bool {
	filter = strings.NewReplacer(`"env"`, `""`, "{env:", "{:", "{ env:", "{:").Replace(filter)
	isSeparator := func(r rune) bool { return !strings.ContainsRune(identifierStart+digits+".", r) }
	for word := range strings.FieldsFuncSeq(filter, isSeparator) {
		if first, _, _ := strings.Cut(word, "."); listed("env ENV import include modulemeta", first) {
			return true
		}
	}
	return false
}

// yq takes an optional subcommand, a filter and then files. A lone operand may be either of the last two.
func yq(c *call) {
	operands := c.operands
	if len(operands) > 1 && c.has("-i --inplace --in-place") {
		c.addOperands(operands[len(operands)-1:], Write)
	}
	if len(operands) > 1 && listed("e eval ea eval-all", operands[0].Text) {
		operands = operands[1:]
	}
	if len(operands) > 1 || c.stdin.Redirected {
		c.addOperands(operands, Data, Read)
	} else {
		c.addOperands(operands, Named)
	}
}
