package rules

import (
	"iter"
	"slices"
	"strings"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
)

// An Index narrows a list to the rules that could match a command or a path, so
// that many rules and a long line cost their sum and not their product. It only
// leaves rules out: the list's own methods still decide, on what is left.
//
// Each rule is filed under a token, a run of letters and digits, that all it
// matches must have. Of several it takes the one that the fewest rules share.
type Index struct {
	rules List
	// filed holds positions in rules, by token. Those under "" have none, and always count.
	filed map[string][]int
	// scans counts the rules that were handed out before it was worth filing them.
	scans int
}

// Index returns an index of the list. It is not safe for concurrent use.
func (l List) Index() *Index { return &Index{rules: l} }

// Len returns the number of rules.
func (x *Index) Len() int { return len(x.rules) }

// NearCommand returns, in order, the rules that could match c as it stands. Those
// that only could once c's unknown words have their values may be left out.
func (x *Index) NearCommand(c *effects.Command) List {
	return x.near(func(yield func(string) bool) { _ = commandTexts(c, yield) && derivedTexts(c, yield) })
}

// NearPaths returns, in order, the rules that could cover one of the paths.
func (x *Index) NearPaths(paths ...string) List { return x.near(slices.Values(paths)) }

func (x *Index) near(texts iter.Seq[string]) List {
	// Filing a rule costs as much as trying it a few dozen times, which few lines come to.
	const fewRules, fewScans = 8, 24
	if x.scans++; len(x.rules) <= fewRules || x.scans <= fewScans {
		return x.rules
	}
	if x.filed == nil {
		x.file()
	}
	at, seen := slices.Clone(x.filed[""]), map[string]bool{}
	for text := range texts {
		for token := range tokens(text) {
			if filed := x.filed[token]; filed != nil && !seen[token] {
				at, seen[token] = append(at, filed...), true
			}
		}
	}
	slices.Sort(at)
	near := make(List, 0, len(at))
	for _, i := range slices.Compact(at) {
		near = append(near, x.rules[i])
	}
	return near
}

func (x *Index) file() {
	required, shared := make([][][]string, len(x.rules)), map[string]int{}
	for i := range x.rules {
		required[i] = x.rules[i].required()
		for _, token := range slices.Concat(required[i]...) {
			shared[token]++
		}
	}
	x.filed = map[string][]int{}
	for i, ways := range required {
		for _, way := range ways {
			rarest := ""
			if len(way) > 0 {
				rarest = slices.MinFunc(way, func(a, b string) int { return shared[a] - shared[b] })
			}
			x.filed[rarest] = append(x.filed[rarest], i)
		}
	}
}

// required returns, for each way in which the rule can match, tokens that must be there.
func (r *Rule) required() (ways [][]string) {
	if r.bare {
		return [][]string{nil}
	}
	for _, glob := range r.globs {
		// Sets, lists and escapes are not looked into.
		fixed := string(glob)
		if at := strings.IndexAny(fixed, `[{\`); at >= 0 {
			fixed = fixed[:at] + "*"
		}
		ways = append(ways, wholeTokens(strings.Split(strings.ReplaceAll(fixed, "?", "*"), "*")))
	}
	if r.command.literals != nil {
		ways = append(ways, wholeTokens(r.command.literals))
	}
	for _, p := range r.spellings() {
		ways = append(ways, p.required()...)
	}
	return ways
}

func (p *restriction) required() [][]string {
	ways := [][]string{wholeTokens(p.literals)}
	for _, call := range p.calls() {
		ways = append(ways, wholeTokens(call.words.literals))
	}
	if len(p.stages) > 0 {
		ways = append(ways, p.stages[len(p.stages)-1].required()...)
	}
	return ways
}

// wholeTokens returns the tokens that no wildcard can lengthen, given the texts between the wildcards.
func wholeTokens(literals []string) (whole []string) {
	for i, literal := range literals {
		if i > 0 {
			literal = strings.TrimLeftFunc(literal, inToken)
		}
		if i < len(literals)-1 {
			literal = strings.TrimRightFunc(literal, inToken)
		}
		whole = slices.AppendSeq(whole, tokens(literal))
	}
	return whole
}

func inToken(r rune) bool { return (r >= '0' && r <= '9') || (r|0x20 >= 'a' && r|0x20 <= 'z') }

// tokens yields them in lower case, since some names are matched regardless of it.
func tokens(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for token := range strings.FieldsFuncSeq(text, func(r rune) bool { return !inToken(r) }) {
			if !yield(strings.ToLower(token)) {
				return
			}
		}
	}
}

// derivedTexts yields the texts of c, and of what it launches, that matching works out from those of commandTexts.
func derivedTexts(c *effects.Command, yield func(string) bool) bool {
	texts := append([]string{unquoted(c.Source)}, c.Mentions...)
	for _, f := range formsOf(c) {
		for _, canonical := range f.canonicalForms() {
			texts = append(texts, joinArguments(canonical.Words, true))
		}
	}
	if slices.ContainsFunc(texts, func(text string) bool { return !yield(text) }) {
		return false
	}
	return !slices.ContainsFunc(c.Launched, func(inner *effects.Command) bool { return !derivedTexts(inner, yield) })
}

// commandTexts yields the words of c, and of what it launches, in each of their spellings.
func commandTexts(c *effects.Command, yield func(string) bool) bool {
	if !yield(c.Source) || !yield(strings.ToLower(c.Words[0].Text)) {
		return false
	}
	for _, words := range append([][]program.Word{c.Assigned, c.Words, c.Blanked}, c.Spellings...) {
		if slices.ContainsFunc(words, func(word program.Word) bool { return !yield(word.Text) }) {
			return false
		}
	}
	return !slices.ContainsFunc(c.Launched, func(inner *effects.Command) bool { return !commandTexts(inner, yield) })
}
