package effects

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
)

// singleQuoted returns the value of '…' or $'…'.
func singleQuoted(part *syntax.SglQuoted) program.Word {
	text := restoreCR(part.Value)
	if !part.Dollar {
		return program.Lit(text)
	}
	decoded, _, err := expand.Format(nil, text, nil)
	// The library reads these escapes differently from bash, and leaves those that it does not know.
	differs := containsAny(text, `\c`, `\x{`, `\4`, `\5`, `\6`, `\7`, `\8`, `\9`)
	undecoded := strings.Contains(decoded, `\`) && !strings.Contains(text, `\\`)
	if err != nil || differs || undecoded || strings.Contains(decoded, program.Hole) {
		return program.Unknown(program.Single)
	}
	if !isASCII(decoded) && containsAny(text, `\u`, `\U`) {
		return program.Unknown(program.Single).Plus(program.Lit(decoded)) // the locale says how it is encoded
	}
	return program.Lit(decoded)
}

// unescape removes the backslashes that quote in the given context.
func unescape(text string, in quoting) []piece {
	var pieces []piece
	escapable := "$`\\\n"
	if in == doubleQuoted {
		escapable += `"`
	}
	text = restoreCR(text)
	for from := 0; ; {
		at := strings.IndexByte(text[from:], '\\') + from
		if at < from || at == len(text)-1 {
			break
		}
		if in != unquoted && !strings.Contains(escapable, text[at+1:at+2]) {
			from = at + 1
			continue
		}
		if at > 0 {
			pieces = append(pieces, piece{Word: program.Lit(text[:at]), quoted: in != unquoted})
		}
		if text[at+1] != '\n' {
			pieces = append(pieces, piece{Word: program.Lit(text[at+1 : at+2]), quoted: true})
		}
		text = text[at+2:]
		from = 0
	}
	if text != "" {
		pieces = append(pieces, piece{Word: program.Lit(text), quoted: in != unquoted})
	}
	return pieces
}

// splitFields cuts pieces into fields at the blanks in unquoted expansions.
func splitFields(pieces []piece, ifs program.Word) [][]piece {
	var fields [][]piece
	var field []piece
	end := func() {
		if len(field) > 0 {
			fields = append(fields, field)
			field = nil
		}
	}
	// When the last elements of "$@" may be none, what follows them may join the element before.
	for i := len(pieces) - 2; i >= 0; i-- {
		if pieces[i].Shape == program.Spread && !pieces[i+1].startsField {
			pieces[i].startsField = false
		}
	}
	for _, p := range pieces {
		if p.startsField {
			end()
		}
		switch {
		case p.quoted || !p.expanded:
			field = append(field, p)
		case p.Shape > program.Token || ifs.Text != defaultIFS:
			// Where it splits cannot be told.
			if p.Found != nil {
				p.Found = &program.Found{Roots: p.Found.Roots, Filter: p.Found.Filter, Split: true}
			}
			p.Shape = program.Spread
			if !strings.Contains(p.Text, program.Hole) {
				p.Text = program.Hole + p.Text
			}
			field = append(field, p)
		case p.Text != "" && !strings.ContainsAny(p.Text, defaultIFS):
			field = append(field, p)
		default:
			spaced := strings.ReplaceAll(strings.ReplaceAll(p.Text, "\t", " "), "\n", " ")
			for i, text := range strings.Split(spaced, " ") {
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
