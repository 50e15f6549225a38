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
	// Looking for the clues is far quicker than matching.
	clues []clue
	// folds is set if the clues are for folded text.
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
	if m.expression, err = regexp.Compile(pattern); err != nil {
		return m, fmt.Errorf(`%w; the syntax is RE2's, with no look-around, and \ makes a sign literal`, err)
	}
	tree, _ := syntax.Parse(pattern, syntax.Perl) // it has just compiled
	m.clues = m.cluesOf(tree)
	for _, c := range m.clues {
		if len(c) == 1 && strings.Contains(c[0], "\n") {
			return m, errors.New("a match lies within one line: take the line break out of the pattern, and set context")
		}
		for i := range c {
			c[i] = m.fold(c[i])
		}
	}
	return m, nil
}

// A clue is some texts, one of which is in every match.
type clue []string

// cluesOf returns the longest first.
func (m *matcher) cluesOf(tree *syntax.Regexp) (clues []clue) {
	switch tree.Op {
	case syntax.OpLiteral:
		// U+FFFD stands for any stray byte, and outside ASCII regexp has its own idea of case.
		text, folds := string(tree.Rune), tree.Flags&syntax.FoldCase != 0
		if !strings.Contains(text, "\uFFFD") && (!folds || len(text) == len(tree.Rune)) {
			m.folds, clues = m.folds || folds, []clue{{text}}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return m.cluesOf(tree.Sub[0])
	case syntax.OpConcat:
		for _, part := range tree.Sub {
			clues = append(clues, m.cluesOf(part)...)
		}
		slices.SortStableFunc(clues, func(a, b clue) int { return len(b[0]) - len(a[0]) })
	case syntax.OpAlternate:
		var either clue
		for _, part := range tree.Sub {
			own := m.cluesOf(part)
			if own == nil {
				return nil
			}
			either = append(either, own[0]...)
		}
		return []clue{either}
	}
	return clues
}

func (m matcher) fold(text string) string {
	if !m.folds {
		return text
	}
	// The long s is the one letter that matches an ASCII one and is not lowered to it.
	return strings.ReplaceAll(strings.ToLower(text), "ſ", "s")
}

func (m matcher) mayMatch(text string) bool {
	text = m.fold(text)
	for _, c := range m.clues {
		if !slices.ContainsFunc(c, func(part string) bool { return strings.Contains(text, part) }) {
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
			if m.mayMatch(line) && (ctx.Err() != nil || (m.matches(ctx, chomp(line)) && !yield(index))) {
				return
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
		if matched = append(matched, index); len(matched) > min(limit, maxOutput) {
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
				fmt.Fprintf(&out, "%s-%d-%s\n", name, next+1, clip(line, maxExcerpt))
			}
		}
		passages = append(passages, out.String())
		if size += out.Len(); size > 2*maxOutput {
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
			return "…" + strings.ToValidUTF8(clip(line[at[0]-maxExcerpt/4:], maxExcerpt), "")
		}
	}
	return clip(line, maxExcerpt)
}
