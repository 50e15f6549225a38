package rules

import (
	"iter"
	"slices"
	"strings"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
)

// An Index narrows a list to the rules that could match a command or a path, so that the time for many rules and a
// long line is their sum and not their product. It only leaves rules out: List's methods still decide on the rest.
//
// It is an inverted index of tokens, which are runs of letters and digits. Each rule is listed under a token that all
// of its matches must contain. Of several such tokens it takes the one that the fewest rules share.
type Index struct {
	rules List
	// byToken holds indexes into rules. Those under "" have no such token, and are always returned.
	byToken map[string][]int
	// lookups counts the calls so far. byToken is built only once there have been enough.
	lookups int
}

// Index returns an index of the list. It is not safe for concurrent use.
func (l List) Index() *Index { return &Index{rules: l} }

// Len returns the number of rules.
func (x *Index) Len() int { return len(x.rules) }

// NearCommand returns, in order, the rules that could match c as it stands. Those that could match only once c's
// unknown words have their values may be left out.
func (x *Index) NearCommand(c *effects.Command) List {
	if !x.ready() {
		return x.rules
	}
	return x.lookUp(appendDerived(appendWords(nil, c), c))
}

// NearPaths returns, in order, the rules that could cover one of the paths.
func (x *Index) NearPaths(paths ...string) List {
	if !x.ready() {
		return x.rules
	}
	return x.lookUp(paths)
}

// ready counts a lookup, and reports whether to use byToken for it. Indexing a rule costs as much as trying it a few
// dozen times, and most lines need fewer lookups than that.
func (x *Index) ready() bool {
	const fewRules, fewLookups = 8, 24
	x.lookups++
	if x.byToken == nil && len(x.rules) > fewRules && x.lookups > fewLookups {
		x.build()
	}
	return x.byToken != nil
}

func (x *Index) lookUp(texts []string) List {
	found := slices.Clone(x.byToken[""])
	seen := map[string]bool{}
	for _, text := range texts {
		for token := range tokens(text) {
			if rules := x.byToken[token]; rules != nil && !seen[token] {
				seen[token] = true
				found = append(found, rules...)
			}
		}
	}
	slices.Sort(found)
	near := make(List, 0, len(found))
	for _, i := range slices.Compact(found) {
		near = append(near, x.rules[i])
	}
	return near
}

func (x *Index) build() {
	required := make([][][]string, len(x.rules))
	shared := map[string]int{}
	for i := range x.rules {
		required[i] = x.rules[i].requiredTokens()
		for _, token := range slices.Concat(required[i]...) {
			shared[token]++
		}
	}
	x.byToken = map[string][]int{}
	for i, ways := range required {
		for _, way := range ways {
			rarest := ""
			if len(way) > 0 {
				rarest = slices.MinFunc(way, func(a, b string) int { return shared[a] - shared[b] })
			}
			x.byToken[rarest] = append(x.byToken[rarest], i)
		}
	}
}

// requiredTokens returns, for each way in which the rule can match, tokens that must be there.
func (r *Rule) requiredTokens() (ways [][]string) {
	if r.bare {
		return [][]string{nil}
	}
	for _, glob := range r.globs {
		// All from the first bracket, brace or escape on counts as a wildcard.
		fixed := string(glob)
		if at := strings.IndexAny(fixed, `[{\`); at >= 0 {
			fixed = fixed[:at] + "*"
		}
		ways = append(ways, wholeTokens(strings.Split(strings.ReplaceAll(fixed, "?", "*"), "*")))
	}
	if r.command.literals != nil {
		ways = append(ways, wholeTokens(r.command.literals))
	}
	for _, p := range r.restrictions() {
		ways = append(ways, p.requiredTokens()...)
	}
	return ways
}

func (p *restriction) requiredTokens() [][]string {
	ways := [][]string{wholeTokens(p.literals)}
	for _, call := range p.canonical() {
		ways = append(ways, wholeTokens(call.words.literals))
	}
	if len(p.stages) > 0 {
		ways = append(ways, p.stages[len(p.stages)-1].requiredTokens()...)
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

func inToken(r rune) bool {
	return '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

// tokens yields the tokens of text in lower case, since some names match in any case.
func tokens(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for token := range strings.FieldsFuncSeq(text, func(r rune) bool { return !inToken(r) }) {
			if !yield(strings.ToLower(token)) {
				return
			}
		}
	}
}

// appendWords appends the source and the words of c and of what it launches, in each of their spellings.
func appendWords(texts []string, c *effects.Command) []string {
	texts = append(texts, c.Source, strings.ToLower(c.Words[0].Text))
	for _, words := range append([][]program.Word{c.Assigned, c.Words, c.Blanked}, c.Spellings...) {
		for _, word := range words {
			texts = append(texts, word.Text)
		}
	}
	for _, inner := range c.Launched {
		texts = appendWords(texts, inner)
	}
	return texts
}

// appendDerived appends the other texts that matching works out for c and for what it launches.
func appendDerived(texts []string, c *effects.Command) []string {
	texts = append(texts, unquoted(c.Source))
	texts = append(texts, c.Mentions...)
	for _, f := range formsOf(c) {
		for _, canonical := range f.canonicalForms() {
			texts = append(texts, joinArguments(canonical.Words, true))
		}
	}
	for _, inner := range c.Launched {
		texts = appendDerived(texts, inner)
	}
	return texts
}
