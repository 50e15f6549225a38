package effects

import (
	"os/user"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
)

const defaultIFS = " \t\n"

// A piece is part of a word after expansion, before the word is split into fields and matched against files.
type piece struct {
	program.Word
	// quoted text is neither split nor a pattern. Unquoted text is split only if it was expanded.
	quoted, expanded bool
	// startsField is set when a new field begins here, as between the elements of "$@".
	startsField bool
}

// A quoting is the context that a part of a word stands in.
type quoting uint8

const (
	unquoted quoting = iota
	doubleQuoted
	hereDocument
)

// expandFields expands words into arguments, in bash's order: braces; then tildes, parameters
// and substitutions; then splitting into fields; then globs.
func (w *walker) expandFields(s *state, words ...*syntax.Word) []program.Word {
	args := make([]program.Word, 0, len(words))
	for i, word := range words {
		if text, ok := plainWord(word); ok && w.spend(2+len(text)/64) {
			args = append(args, program.Lit(text))
			continue
		}
		variants, unknown := w.expandBraces(*s, word)
		args = append(args, unknown...)
		for _, variant := range variants {
			pieces := w.expandWord(s, variant, false)
			for _, field := range splitFields(pieces, s.scalar("IFS")) {
				args = append(args, w.expandGlob(s, field)...)
				if i < len(words)-1 && mayShiftArgs(field) {
					args[len(args)-1].Shape = program.Spread
				}
			}
		}
	}
	for i, arg := range args {
		if len(arg.Text) >= MaxBytes {
			w.expansionRisks++ // the kernel refuses so long an argument
		}
		// In "head -n $(wc -l <f) x", if wc fails and prints nothing, -n takes the next word.
		afterOption := i > 0 && strings.HasPrefix(args[i-1].Text, "-")
		if afterOption && arg.Text == program.Hole && arg.Shape < program.Single {
			args[i].Shape = program.Spread
		}
	}
	return args
}

// mayShiftArgs reports whether a field of unknown digits or letters may turn out as no word, or
// as several, so that the words after it are at no certain place.
func mayShiftArgs(field []piece) bool {
	mayBeEmpty := !slices.ContainsFunc(field, func(p piece) bool { return p.quoted || p.Guess() != "" })
	return slices.ContainsFunc(field, func(p piece) bool {
		// A hole that is not someNumber's may be several lines of numbers, as from seq.
		hasOtherHole := strings.Contains(strings.ReplaceAll(p.Text, someNumber.Text, ""), program.Hole)
		mayBeLines := p.Shape == program.Number && hasOtherHole
		return !p.quoted && !p.Known() && (mayBeEmpty || mayBeLines)
	})
}

// plainWord returns the text of a word in which nothing expands. It is a shortcut for most words.
func plainWord(word *syntax.Word) (text string, ok bool) {
	if len(word.Parts) != 1 {
		return "", false
	}
	lit, ok := word.Parts[0].(*syntax.Lit)
	if !ok || lit.Value == "" || strings.ContainsAny(lit.Value, `\{~*?[`) {
		return "", false
	}
	return restoreCR(lit.Value), true
}

// expandUnsplit expands a word that is neither split nor matched against files, such as an assignment's value.
func (w *walker) expandUnsplit(s *state, word *syntax.Word) program.Word {
	if word == nil {
		return program.Word{}
	}
	return joinPieces(w.expandWord(s, word, true))
}

// expandPattern walks the expansions in a pattern of case or [[ ]]. An extended glob
// is no surprise there, unless there may be an expansion inside it.
func (w *walker) expandPattern(s *state, word *syntax.Word) {
	parts := slices.DeleteFunc(slices.Clone(word.Parts), func(part syntax.WordPart) bool {
		glob, ok := part.(*syntax.ExtGlob)
		return ok && !strings.ContainsAny(glob.Pattern.Value, "$`<>'\"\\")
	})
	w.expandParts(s, parts, unquoted)
}

// joinPieces joins pieces into one word that is not split. It may change them.
func joinPieces(pieces []piece) program.Word {
	for i, p := range pieces {
		if p.startsField {
			pieces[i].Word = program.Unknown(program.Single).Plus(p.Word) // IFS decides what joins them
		} else if i > 0 && strings.HasSuffix(pieces[i-1].Text, program.Hole) && strings.HasPrefix(p.Text, "0") {
			pieces[i-1].Shape = program.Single // together they would be mistaken for someNumber
		}
	}
	word := concat(pieces)
	if len(word.Text) > MaxBytes {
		return program.Unknown(program.Single)
	}
	word.Shape = min(word.Shape, program.Single)
	return word
}

// concat puts pieces end to end. For a few it uses Plus, which keeps what is known of where a
// word came from. For many that would take quadratic time.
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

// expandWord expands the tildes, parameters and substitutions of a word. A tilde counts at the word's
// start, and after the "=" and each ":" of an assignment. assigned says that word is an assignment's value.
func (w *walker) expandWord(s *state, word *syntax.Word, assigned bool) []piece {
	if !w.spend(1) || len(word.Parts) == 0 {
		return nil
	}
	first, ok := word.Parts[0].(*syntax.Lit)
	if !ok || !strings.Contains(first.Value, "~") {
		return w.expandParts(s, word.Parts, unquoted)
	}
	var pieces []piece
	rest := first.Value
	if name, value, ok := strings.Cut(rest, "="); ok && !assigned && syntax.ValidName(name) {
		pieces = []piece{{Word: program.Lit(name + "=")}}
		rest = value
		assigned = true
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
			dir := expandTilde(s, segment[1:end])
			segment = segment[end:]
			if !assigned && strings.HasPrefix(segment, ":") {
				dir = program.Unknown(program.Spread).Plus(dir) // bash expands nothing more before the next slash
			}
			pieces = append(pieces, piece{Word: dir, quoted: true})
		}
		pieces = append(pieces, unescape(segment, unquoted)...)
	}
	return append(pieces, w.expandParts(s, word.Parts[1:], unquoted)...)
}

// expandTilde returns what ~name stands for.
func expandTilde(s *state, name string) program.Word {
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

func (w *walker) expandParts(s *state, parts []syntax.WordPart, in quoting) []piece {
	pieces := make([]piece, 0, len(parts))
	for _, part := range parts {
		added := w.expandPart(s, part, in)
		for _, p := range added {
			if !w.spend(len(p.Text)/64 + 1) {
				return nil
			}
		}
		pieces = append(pieces, added...)
	}
	return pieces
}

func (w *walker) expandPart(s *state, part syntax.WordPart, in quoting) []piece {
	expanded := func(word program.Word) []piece {
		return []piece{{Word: word, quoted: in != unquoted, expanded: true}}
	}
	switch part := part.(type) {
	case *syntax.Lit:
		return unescape(part.Value, in)
	case *syntax.SglQuoted:
		if in != unquoted && strings.ContainsAny(part.Value, "$`\\") {
			// Inside "${x:-'…'}" the single quotes do not quote.
			w.unknownCode("single quotes that bash may read through", *s)
		}
		return []piece{{Word: singleQuoted(part), quoted: true}}
	case *syntax.DblQuoted:
		if len(part.Parts) == 0 {
			return []piece{{quoted: true}}
		}
		return w.expandParts(s, part.Parts, doubleQuoted)
	case *syntax.ParamExp:
		return w.expandParameter(s, part, in)
	case *syntax.ArithmExp:
		w.arithmetic(s, part.X)
		return expanded(someNumber)
	case *syntax.CmdSubst:
		return expanded(w.commandSubstitution(*s, part))
	case *syntax.ProcSubst:
		w.forks++
		w.walkSubstitution(*s, part.Stmts)
		w.forks--
		return []piece{{Word: program.Lit(substitutedPipe), quoted: true}}
	default:
		// An extended glob lands here. Unless the option is on, bash reads "!(x)" as running x.
		w.unknownCode("syntax whose meaning depends on the shell's options", *s)
		return expanded(program.Unknown(program.Spread))
	}
}

// commandSubstitution walks $(…) or `…`, and returns what it prints.
func (w *walker) commandSubstitution(s state, sub *syntax.CmdSubst) program.Word {
	// bash finds the closing backquote before it parses, and unescapes what is between.
	text := w.script.source(sub)
	escapes := sub.Backquotes && len(text) > 2 && strings.ContainsAny(text[1:len(text)-1], "`\\")
	if escapes || sub.TempFile || sub.ReplyVar {
		w.unknownCode("a substitution that bash may read differently", s)
	}
	w.walkSubstitution(s, sub.Stmts)
	if len(sub.Stmts) != 1 {
		return program.Unknown(program.Single)
	}
	output := w.output
	output.Text = strings.TrimRight(output.Text, "\n")
	return output
}

func (w *walker) walkSubstitution(s state, stmts []*syntax.Stmt) {
	w.substitutions++
	w.subshell(func() { w.list([]state{s}, stmts) })
	w.substitutions--
}
