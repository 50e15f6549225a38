package effects

import (
	"os/user"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
)

const defaultIFS = " \t\n"

// A piece is part of a word after expansion, before it is split and matched against files.
type piece struct {
	program.Word
	// quoted text is neither split nor a pattern. Unquoted text is split only if it was expanded.
	quoted, expanded bool
	// starts is set when a new word begins here, as between the elements of "$@".
	starts bool
}

// A quoting is the context that a part of a word stands in.
type quoting uint8

const (
	bare quoting = iota
	doubleQuoted
	hereDocument
)

// fields expands words into arguments.
func (w *walker) fields(s *state, words []*syntax.Word) []program.Word {
	args := make([]program.Word, 0, len(words))
	for i, word := range words {
		if text, ok := plainWord(word); ok && w.spend(2+len(text)/64) {
			args = append(args, program.Lit(text))
			continue
		}
		variants, unknown := w.braces(*s, word)
		args = append(args, unknown...)
		for _, variant := range variants {
			for _, field := range split(w.word(s, variant, false), s.scalar("IFS")) {
				args = append(args, w.glob(s, field)...)
				if i < len(words)-1 && displaces(field) {
					args[len(args)-1].Shape = program.Spread
				}
			}
		}
	}
	for i, arg := range args {
		if len(arg.Text) >= MaxBytes {
			w.lapses++ // the kernel refuses so long an argument
		}
		// A number that a failed command never printed leaves its option to take the next word.
		if arg.Text == program.Hole && i > 0 && strings.HasPrefix(args[i-1].Text, "-") && arg.Shape < program.Single {
			args[i].Shape = program.Spread
		}
	}
	return args
}

// displaces reports whether a field of digits or letters may come to no word, or
// to several, so that the words after it are at no certain place.
func displaces(field []piece) bool {
	empty := !slices.ContainsFunc(field, func(p piece) bool { return p.quoted || p.Guess() != "" })
	return slices.ContainsFunc(field, func(p piece) bool {
		lines := p.Shape == program.Number && strings.Contains(strings.ReplaceAll(p.Text, someNumber.Text, ""), program.Hole) // as from seq
		return !p.quoted && !p.Known() && (empty || lines)
	})
}

// plainWord returns the text of a word in which nothing expands, as in most.
func plainWord(word *syntax.Word) (text string, ok bool) {
	if len(word.Parts) != 1 {
		return "", false
	}
	lit, ok := word.Parts[0].(*syntax.Lit)
	if !ok || lit.Value == "" || strings.ContainsAny(lit.Value, `\{~*?[`) {
		return "", false
	}
	return restore(lit.Value), true
}

// literal expands a word that is neither split nor matched, such as an assignment's value.
func (w *walker) literal(s *state, word *syntax.Word) program.Word {
	if word == nil {
		return program.Word{}
	}
	return w.single(w.word(s, word, true))
}

// pattern walks a pattern of case or [[, where extended globs are at home.
func (w *walker) pattern(s *state, word *syntax.Word) {
	parts := slices.DeleteFunc(slices.Clone(word.Parts), func(part syntax.WordPart) bool {
		glob, ok := part.(*syntax.ExtGlob)
		return ok && !strings.ContainsAny(glob.Pattern.Value, "$`<>'\"\\")
	})
	w.parts(s, parts, bare)
}

// single joins pieces into one word.
func (w *walker) single(pieces []piece) program.Word {
	for i, p := range pieces {
		if p.starts {
			pieces[i].Word = program.Unknown(program.Single).Plus(p.Word) // IFS decides what joins them
		} else if i > 0 && strings.HasSuffix(pieces[i-1].Text, program.Hole) && strings.HasPrefix(p.Text, "0") {
			pieces[i-1].Shape = program.Single // together they would pass for someNumber
		}
	}
	word := concat(pieces)
	if word.Shape = min(word.Shape, program.Single); len(word.Text) > MaxBytes {
		return program.Unknown(program.Single)
	}
	return word
}

func concat(pieces []piece) (word program.Word) {
	if len(pieces) <= 4 {
		for _, p := range pieces {
			word = word.Plus(p.Word)
		}
		return word
	}
	var text strings.Builder
	for _, p := range pieces {
		text.WriteString(p.Text)
		word.Shape = max(word.Shape, p.Shape)
	}
	word.Text = text.String()
	return word
}

// word expands a whole word. Tildes count at its start, and after the "=" and ":" of an assignment.
func (w *walker) word(s *state, word *syntax.Word, assigned bool) []piece {
	if !w.spend(1) || len(word.Parts) == 0 {
		return nil
	}
	first, ok := word.Parts[0].(*syntax.Lit)
	if !ok || !strings.Contains(first.Value, "~") {
		return w.parts(s, word.Parts, bare)
	}
	var pieces []piece
	rest := first.Value
	if name, value, ok := strings.Cut(rest, "="); ok && !assigned && syntax.ValidName(name) {
		pieces, rest, assigned = []piece{{Word: program.Lit(name + "=")}}, value, true
	}
	segments := []string{rest}
	if assigned && !strings.Contains(rest, `\`) {
		segments = strings.SplitAfter(rest, ":")
	}
	for i, segment := range segments {
		end := strings.IndexAny(segment, "/:")
		if end < 0 && i == len(segments)-1 && len(word.Parts) == 1 {
			end = len(segment)
		}
		if end > 0 && segment[0] == '~' && !strings.Contains(segment[:end], `\`) {
			folder := home(s, segment[1:end])
			if !assigned && strings.HasPrefix(segment[end:], ":") {
				folder = program.Unknown(program.Spread).Plus(folder) // bash expands nothing more before the next slash
			}
			pieces, segment = append(pieces, piece{Word: folder, quoted: true}), segment[end:]
		}
		pieces = append(pieces, unescape(segment, bare)...)
	}
	return append(pieces, w.parts(s, word.Parts[1:], bare)...)
}

// home returns what ~name stands for.
func home(s *state, name string) program.Word {
	switch name {
	case "":
		return s.scalar("HOME")
	case "+":
		return s.scalar("PWD")
	case "-":
		return s.scalar("OLDPWD")
	}
	if account, err := user.Lookup(name); err == nil {
		return program.Lit(account.HomeDir)
	}
	return program.Unknown(program.Single).Plus(program.Lit("~" + name))
}

func (w *walker) parts(s *state, parts []syntax.WordPart, in quoting) []piece {
	pieces := make([]piece, 0, len(parts))
	for _, part := range parts {
		added := w.part(s, part, in)
		for _, p := range added {
			if !w.spend(len(p.Text)/64 + 1) {
				return nil
			}
		}
		pieces = append(pieces, added...)
	}
	return pieces
}

func (w *walker) part(s *state, part syntax.WordPart, in quoting) []piece {
	expanded := func(word program.Word) []piece { return []piece{{Word: word, quoted: in != bare, expanded: true}} }
	switch part := part.(type) {
	case *syntax.Lit:
		return unescape(part.Value, in)
	case *syntax.SglQuoted:
		if in != bare && strings.ContainsAny(part.Value, "$`\\") {
			// Inside "${x:-'…'}" the single quotes do not quote.
			w.unseen("single quotes that bash may read through", *s)
		}
		return []piece{{Word: singleQuoted(part), quoted: true}}
	case *syntax.DblQuoted:
		if len(part.Parts) == 0 {
			return []piece{{quoted: true}}
		}
		return w.parts(s, part.Parts, doubleQuoted)
	case *syntax.ParamExp:
		return w.parameter(s, part, in)
	case *syntax.ArithmExp:
		w.arithmetic(s, part.X)
		return expanded(someNumber)
	case *syntax.CmdSubst:
		return expanded(w.substitute(*s, part))
	case *syntax.ProcSubst:
		w.forks++
		w.substituted(*s, part.Stmts)
		w.forks--
		return []piece{{Word: program.Lit(substitutedPipe), quoted: true}}
	default:
		// An extended glob lands here. Unless the option is on, bash reads "!(x)" as running x.
		w.unseen("syntax whose meaning depends on the shell's options", *s)
		return expanded(program.Unknown(program.Spread))
	}
}

// substitute walks a command substitution and returns what it prints.
func (w *walker) substitute(s state, sub *syntax.CmdSubst) program.Word {
	if text := w.script.source(sub); sub.TempFile || sub.ReplyVar ||
		(sub.Backquotes && len(text) > 2 && strings.ContainsAny(text[1:len(text)-1], "`\\")) {
		// bash finds the closing backquote before it parses, and unescapes what is between.
		w.unseen("a substitution that bash may read differently", s)
	}
	w.substituted(s, sub.Stmts)
	if len(sub.Stmts) != 1 {
		return program.Unknown(program.Single)
	}
	output := w.output
	output.Text = strings.TrimRight(output.Text, "\n")
	return output
}

func (w *walker) substituted(s state, stmts []*syntax.Stmt) {
	w.substitutions++
	w.subshell(func() { w.list([]state{s}, stmts) })
	w.substitutions--
}
