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

// bracesMaySpell describes braces whose result bash then reads as syntax, as in "{$,}[x]".
const bracesMaySpell = "braces that may spell an expansion"

// braceScan is what the unquoted text of a word shows of its braces.
type braceScan struct {
	// opened counts the "{", and size is the text's length.
	opened, size int
	hasComma     bool
	// irregular is set when bash may find a list that the parser does not, as in "{a},b}" and "a{},b}".
	irregular bool
	// looseDollar is set when an item may end in "$", which would join what follows.
	looseDollar bool
}

func scanBraces(word *syntax.Word) braceScan {
	var scan braceScan
	closed := 0
	for _, part := range word.Parts {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			continue
		}
		scan.opened += strings.Count(lit.Value, "{")
		closed += strings.Count(lit.Value, "}")
		scan.size += len(lit.Value)
		scan.hasComma = scan.hasComma || strings.Contains(lit.Value, ",")
		scan.irregular = scan.irregular || strings.Contains(lit.Value, "{}")
		scan.looseDollar = scan.looseDollar || containsAny(lit.Value, "$,", "$}") || strings.HasSuffix(lit.Value, "$")
	}
	scan.irregular = scan.hasComma && (scan.irregular || closed > scan.opened)
	return scan
}

// expandBraces returns the words that a word's braces give. Where they are too many,
// or bash may give others, unknown stands for them and variants is only a sample.
func (w *walker) expandBraces(s state, word *syntax.Word) (variants []*syntax.Word, unknown []program.Word) {
	scan := scanBraces(word)
	if scan.opened == 0 {
		return []*syntax.Word{word}, nil
	}
	if scan.opened > MaxDepth {
		w.giveUp(errTooComplex)
	}
	if scan.hasComma && scan.looseDollar {
		w.unknownCode(bracesMaySpell, s)
	}
	anyWords := []program.Word{program.Unknown(program.Spread)}
	if scan.irregular {
		unknown = anyWords
	}
	split := *word
	if scan.opened > MaxDepth || !syntax.SplitBraces(&split) {
		return []*syntax.Word{word}, unknown
	}
	if crossesCase(&split) {
		w.unknownCode(bracesMaySpell, s)
		unknown = anyWords
	}
	for variant, err := range expand.BracesSeq(nil, &split) {
		if err != nil || len(variants) == maxVariants || !w.spend(scan.size/64+len(variant.Parts)*(scan.opened/8+1)) {
			sample := variants[:min(1, len(variants))]
			if scan.hasComma {
				w.giveUp(errTooComplex) // a later item could be anything
			} else if len(split.Parts) <= 3 && strings.Trim(word.Lit(), "{}.0123456789") == "" {
				return sample, []program.Word{someNumber} // a long sequence, such as {1..9999}
			}
			return sample, anyWords
		}
		joined, certain := joinLiterals(variant)
		variants = append(variants, joined)
		if !certain {
			w.doubt(bracesMaySpell)
			unknown = anyWords
		}
	}
	return variants, unknown
}

// crossesCase reports whether a word has a sequence such as {Z..a}, which includes a backslash and a backquote.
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
	joined = &syntax.Word{}
	certain = true
	for _, part := range word.Parts {
		lit, isLit := part.(*syntax.Lit)
		if isLit && lit.Value == "" {
			continue
		}
		if n := len(joined.Parts); n > 0 {
			switch last := joined.Parts[n-1].(type) {
			case *syntax.Lit:
				certain = certain && !endsInAny(last.Value, "$\\`")
				if isLit {
					joined.Parts[n-1] = &syntax.Lit{Value: last.Value + lit.Value}
					continue
				}
			case *syntax.ParamExp:
				lengthensName := isLit && last.Short && syntax.ValidName("_"+lit.Value[:1])
				certain = certain && !lengthensName
			}
		}
		joined.Parts = append(joined.Parts, part)
	}
	return joined, certain
}
