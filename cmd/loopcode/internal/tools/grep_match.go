package tools

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// A matcher finds the lines that match a regular expression.
type matcher struct {
	expression *regexp.Regexp
	// A line can match only if it has a literal of each required set. That is far quicker to test than expression.
	required []literalSet
	// folds is set if the literals are to be looked for without regard to case.
	folds bool
}

func compile(pattern string, ignoreCase bool) (matcher, error) {
	const maxLength = 4000
	if len(pattern) > maxLength {
		return matcher{}, fmt.Errorf("the pattern is over %d bytes", maxLength)
	}
	if ignoreCase {
		pattern = "(?i)" + pattern
	}
	var m matcher
	var err error
	m.expression, err = regexp.Compile(pattern)
	if err != nil {
		return m, fmt.Errorf(`%w; the syntax is RE2's, with no look-around, and \ makes a sign literal`, err)
	}
	tree, _ := syntax.Parse(pattern, syntax.Perl) // it has just compiled
	m.required = m.requiredIn(tree)
	for _, set := range m.required {
		if len(set) == 1 && strings.Contains(set[0], "\n") {
			return m, errors.New("a match lies within one line: " +
				"take the line break out of the pattern, and set context")
		}
		for i := range set {
			set[i] = m.fold(set[i])
		}
	}
	return m, nil
}

// A literalSet is some texts, one of which is in every match.
type literalSet []string

// requiredIn returns the sets that an expression requires, the longest first. It may set m.folds.
func (m *matcher) requiredIn(tree *syntax.Regexp) (sets []literalSet) {
	switch tree.Op {
	case syntax.OpLiteral:
		text := string(tree.Rune)
		folds := tree.Flags&syntax.FoldCase != 0
		// U+FFFD matches any invalid byte, and outside ASCII regexp folds case differently from strings.ToLower.
		if !strings.Contains(text, "\uFFFD") && (!folds || isASCII(text)) {
			m.folds = m.folds || folds
			return []literalSet{{text}}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return m.requiredIn(tree.Sub[0])
	case syntax.OpConcat:
		for _, part := range tree.Sub {
			sets = append(sets, m.requiredIn(part)...)
		}
		slices.SortStableFunc(sets, func(a, b literalSet) int { return len(b[0]) - len(a[0]) })
	case syntax.OpAlternate:
		var either literalSet
		for _, part := range tree.Sub {
			own := m.requiredIn(part)
			if own == nil {
				return nil
			}
			either = append(either, own[0]...)
		}
		return []literalSet{either}
	}
	return sets
}

func (m matcher) fold(text string) string {
	if !m.folds {
		return text
	}
	// The long s is the only letter that regexp folds to an ASCII one and ToLower does not.
	return strings.ReplaceAll(strings.ToLower(text), "ſ", "s")
}

func (m matcher) mayMatch(text string) bool {
	text = m.fold(text)
	for _, set := range m.required {
		if !slices.ContainsFunc(set, func(literal string) bool { return strings.Contains(text, literal) }) {
			return false
		}
	}
	return true
}

// lines yields the index of each line that matches.
func (m matcher) lines(ctx context.Context, text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		if !m.mayMatch(text) {
			return
		}
		index := 0
		for line := range strings.Lines(text) {
			if m.mayMatch(line) {
				if ctx.Err() != nil {
					return
				}
				if m.matches(ctx, chomp(line)) && !yield(index) {
					return
				}
			}
			index++
		}
	}
}

// matches gives up when ctx ends, as a line of megabytes can take minutes.
func (m matcher) matches(ctx context.Context, line string) bool {
	if len(line) < 64<<10 {
		return m.expression.MatchString(line)
	}
	return m.expression.MatchReader(interruptible{ctx, strings.NewReader(line)}) && ctx.Err() == nil
}

type interruptible struct {
	ctx  context.Context
	text *strings.Reader
}

func (i interruptible) ReadRune() (rune, int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, 0, err
	}
	return i.text.ReadRune()
}

const groupBreak = "--\n"

// passages returns each match with the lines around it, in grep's form. It stops at one past the limit.
func (m matcher) passages(ctx context.Context, name, text string, around, limit int) []string {
	var matched []int
	for index := range m.lines(ctx, text) {
		matched = append(matched, index)
		if len(matched) > min(limit, maxOutput) {
			break
		}
	}
	if matched == nil {
		return nil
	}
	var passages []string
	lines := strings.SplitN(strings.TrimSuffix(text, "\n"), "\n", matched[len(matched)-1]+around+2)
	next, size := 0, 0
	for i, index := range matched {
		var out strings.Builder
		start, end := max(index-around, next), min(index+around+1, len(lines))
		if i+1 < len(matched) {
			end = min(end, matched[i+1])
		}
		if around > 0 && (i == 0 || start > next) {
			out.WriteString(groupBreak)
		}
		for next = start; next < end; next++ {
			if line := chomp(lines[next]); next == index {
				fmt.Fprintf(&out, "%s:%d:%s\n", name, next+1, m.excerpt(line))
			} else {
				fmt.Fprintf(&out, "%s-%d-%s\n", name, next+1, truncate(line, maxExcerpt))
			}
		}
		passages = append(passages, out.String())
		size += out.Len()
		if size > 2*maxOutput {
			break
		}
	}
	return passages
}

const maxExcerpt = 400

// excerpt cuts a long line down to the part around its first match.
func (m matcher) excerpt(line string) string {
	if len(line) > maxExcerpt {
		if at := m.expression.FindStringIndex(line); at != nil && at[0] > maxExcerpt/2 {
			return "…" + strings.ToValidUTF8(truncate(line[at[0]-maxExcerpt/4:], maxExcerpt), "")
		}
	}
	return truncate(line, maxExcerpt)
}
