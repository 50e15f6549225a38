package effects

import (
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
)

func singleQuoted(part *syntax.SglQuoted) program.Word {
	text := restore(part.Value)
	if !part.Dollar {
		return program.Lit(text)
	}
	decoded, _, err := expand.Format(nil, text, nil)
	// The library reads these escapes otherwise than bash does.
	odd := slices.ContainsFunc([]string{`\c`, `\x{`, `\4`, `\5`, `\6`, `\7`, `\8`, `\9`}, func(escape string) bool { return strings.Contains(text, escape) })
	if err != nil || odd || strings.Contains(decoded, program.Hole) ||
		strings.ContainsAny(decoded, `\`) && !strings.Contains(text, `\\`) {
		return program.Unknown(program.Single)
	}
	if !ascii(decoded) && (strings.Contains(text, `\u`) || strings.Contains(text, `\U`)) {
		return program.Unknown(program.Single).Plus(program.Lit(decoded)) // the locale says how it is encoded
	}
	return program.Lit(decoded)
}

func ascii(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

// unescape removes the backslashes that quote in the given context.
func unescape(text string, in quoting) []piece {
	var pieces []piece
	escapable := "$`\\\n"
	if in == doubleQuoted {
		escapable += `"`
	}
	text = restore(text)
	for from := 0; ; {
		at := strings.IndexByte(text[from:], '\\') + from
		if at < from || at == len(text)-1 {
			break
		}
		if in != bare && !strings.Contains(escapable, text[at+1:at+2]) {
			from = at + 1
			continue
		}
		if at > 0 {
			pieces = append(pieces, piece{Word: program.Lit(text[:at]), quoted: in != bare})
		}
		if text[at+1] != '\n' {
			pieces = append(pieces, piece{Word: program.Lit(text[at+1 : at+2]), quoted: true})
		}
		text, from = text[at+2:], 0
	}
	if text != "" {
		pieces = append(pieces, piece{Word: program.Lit(text), quoted: in != bare})
	}
	return pieces
}

// split cuts pieces into words at the blanks in unquoted expansions.
func split(pieces []piece, ifs program.Word) [][]piece {
	var fields [][]piece
	var field []piece
	end := func() {
		if len(field) > 0 {
			fields, field = append(fields, field), nil
		}
	}
	// When the last elements of "$@" may be none, what follows them may join the element before.
	for i := len(pieces) - 2; i >= 0; i-- {
		if pieces[i].Shape == program.Spread && !pieces[i+1].starts {
			pieces[i].starts = false
		}
	}
	for _, p := range pieces {
		if p.starts {
			end()
		}
		switch {
		case p.quoted || !p.expanded:
			field = append(field, p)
		case p.Shape > program.Token || ifs.Text != defaultIFS:
			if p.Found != nil {
				p.Found = &program.Found{Roots: p.Found.Roots, Filter: p.Found.Filter, Split: true}
			}
			if p.Shape = program.Spread; !strings.Contains(p.Text, program.Hole) {
				p.Text = program.Hole + p.Text
			}
			field = append(field, p)
		case p.Text != "" && !strings.ContainsAny(p.Text, defaultIFS):
			field = append(field, p)
		default:
			for i, text := range strings.Split(strings.ReplaceAll(strings.ReplaceAll(p.Text, "\t", " "), "\n", " "), " ") {
				if i > 0 {
					end()
				}
				if strings.Contains(text, program.Hole) {
					field = append(field, piece{Word: program.Word{Text: text, Shape: p.Shape}})
				} else if text != "" {
					field = append(field, piece{Word: program.Lit(text), expanded: true})
				}
			}
		}
	}
	end()
	return fields
}
