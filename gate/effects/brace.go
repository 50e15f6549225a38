package effects

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
)

// maxVariants is how many words one brace expansion may give.
const maxVariants = 4096

// braces returns the words that a word's braces give. Where they are too many,
// or bash may give others, unknown stands for them and variants is only a sample.
func (w *walker) braces(s state, word *syntax.Word) (variants []*syntax.Word, unknown []program.Word) {
	opened, closed, size, listed, odd, dollar := 0, 0, 0, false, false, false
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			opened, closed, size = opened+strings.Count(lit.Value, "{"), closed+strings.Count(lit.Value, "}"), size+len(lit.Value)
			listed = listed || strings.Contains(lit.Value, ",")
			odd = odd || strings.Contains(lit.Value, "{}")
			dollar = dollar || strings.Contains(lit.Value, "$,") || strings.Contains(lit.Value, "$}") || strings.HasSuffix(lit.Value, "$")
		}
	}
	odd = odd || closed > opened // bash finds a list in "{a},b}" and in "a{},b}"
	if opened > MaxDepth {
		w.giveUp(errIntricate)
	}
	// bash expands braces first, so what they put together is then read as syntax, as in "{$,}[x]".
	const respelled = "braces that may spell an expansion"
	if opened > 0 && listed && dollar {
		w.unseen(respelled, s)
	}
	split := *word
	if opened == 0 || opened > MaxDepth || !syntax.SplitBraces(&split) {
		if opened > 0 && listed && odd {
			unknown = []program.Word{program.Unknown(program.Spread)}
		}
		return []*syntax.Word{word}, unknown
	}
	if crossesCase(&split) {
		w.unseen(respelled, s)
		unknown = []program.Word{program.Unknown(program.Spread)}
	}
	for variant, err := range expand.BracesSeq(nil, &split) {
		if err != nil || len(variants) == maxVariants || !w.spend(size/64+len(variant.Parts)*(opened/8+1)) {
			if listed {
				w.giveUp(errIntricate) // a later item could be anything
			} else if len(split.Parts) <= 3 && strings.Trim(word.Lit(), "{}.0123456789") == "" {
				return variants[:min(1, len(variants))], []program.Word{someNumber}
			}
			return variants[:min(1, len(variants))], []program.Word{program.Unknown(program.Spread)}
		}
		joined, certain := joinLiterals(variant)
		if !certain {
			w.doubt(respelled)
		}
		if variants = append(variants, joined); !certain || (listed && odd) {
			unknown = []program.Word{program.Unknown(program.Spread)}
		}
	}
	return variants, unknown
}

// crossesCase reports whether a word has a sequence such as {Z..a}, which passes through a backslash and a backquote.
func crossesCase(word *syntax.Word) bool {
	return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		braces, ok := part.(*syntax.BraceExp)
		if ok && braces.Sequence {
			return (braces.Elems[0].Lit() >= "a") != (braces.Elems[1].Lit() >= "a")
		}
		return ok && slices.ContainsFunc(braces.Elems, crossesCase)
	})
}

// joinLiterals puts together the text that braces had cut apart. bash expands
// braces before anything else, so their text can lengthen the name in "$a{b,c}"
// or make a parameter of "{$,x}a"; such a word is not certain.
func joinLiterals(word *syntax.Word) (joined *syntax.Word, certain bool) {
	joined, certain = &syntax.Word{}, true
	for _, part := range word.Parts {
		lit, isLit := part.(*syntax.Lit)
		if isLit && lit.Value == "" {
			continue
		}
		if n := len(joined.Parts); n > 0 {
			switch last := joined.Parts[n-1].(type) {
			case *syntax.Lit:
				certain = certain && !strings.HasSuffix(last.Value, "$") && !strings.HasSuffix(last.Value, `\`) && !strings.HasSuffix(last.Value, "`")
				if isLit {
					joined.Parts[n-1] = &syntax.Lit{Value: last.Value + lit.Value}
					continue
				}
			case *syntax.ParamExp:
				certain = certain && (!isLit || !last.Short || !syntax.ValidName("_"+lit.Value[:1]))
			}
		}
		joined.Parts = append(joined.Parts, part)
	}
	return joined, certain
}
