package effects

// This file is for the places where the parser and bash read a line differently.
// Where the difference cannot be repaired, the walk gives up with errAmbiguous.

import (
	"errors"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var errAmbiguous = errors.New("the line has a spelling that bash may read differently")

// crPlaceholder replaces "\r" while the parser works. The parser takes a carriage return
// for a blank, and bash for a letter: in "ls \r#; rm x" only bash sees rm.
const crPlaceholder = "\U0010FFFD"

// restoreCR puts back the carriage returns in text from the tree.
func restoreCR(text string) string { return strings.ReplaceAll(text, crPlaceholder, "\r") }

// placeholderOffsets returns the offsets of each crPlaceholder in text.
func placeholderOffsets(text string) (offsets []int) {
	for i, r := range text {
		if string(r) == crPlaceholder {
			offsets = append(offsets, i)
		}
	}
	return offsets
}

// continuedComment returns the offset of the first backslash that ends a comment, or -1. The tree does not
// keep every comment, so one starts at any "#" that begins a word and is not literal text in the tree.
func (s script) continuedComment() int {
	if len(s.stmts) == 0 || !strings.Contains(s.text, "\\\n") || !strings.Contains(s.text, "#") {
		return -1
	}
	literal := make([]bool, len(s.text))
	for at := range s.literalOffsets {
		literal[at] = true
	}
	inComment := false
	for at := range len(s.text) {
		switch char := s.text[at]; {
		case char == '\n' && inComment && s.text[at-1] == '\\':
			return at - 1
		case char == '\n':
			inComment = false
		case char == '#' && !literal[at] && (at == 0 || strings.IndexByte(" \t\n;&|()<>`", s.text[at-1]) >= 0):
			if s.err != nil && at > int(s.stmts[len(s.stmts)-1].End().Offset()) {
				return -1 // past the tree
			}
			inComment = true
		}
	}
	return -1
}

// splitsOperator reports whether a continued line cuts "$(", "<(", "~/" or their
// like in two. bash joins the lines first, and the parser does not.
func splitsOperator(text string) bool {
	lines := strings.Split(text, "\\\n")
	for i, next := range lines[1:] {
		indented := strings.IndexAny(next, " \t") == 0
		if endsInAny(lines[i], "$<>(~") && !indented {
			return true
		}
	}
	return false
}

// textFollows reports whether an array is followed at once by more of its word, as in
// "a=(x)#". The parser starts a new word there, or a comment.
func (s script) textFollows(array *syntax.ArrayExpr) bool {
	end := int(array.End().Offset())
	return end < len(s.text) && !strings.ContainsAny(s.text[end:end+1], " \t\n;&|)<>`")
}

// quoteCharacters are those that, in a here-document's delimiter, turn off expansion in its body.
const quoteCharacters = `'"\`

// endsEarly reports whether bash would end a here-document before the parser did. bash looks for the delimiter
// line by line, after joining continued lines and before it reads any substitution. Inside $( ) it also takes "EOF)".
func (s script) endsEarly(redir *syntax.Redirect, inSubstitution bool) bool {
	delimiter := s.source(redir.Word)
	body := s.source(redir.Hdoc)
	if !strings.ContainsAny(delimiter, quoteCharacters) {
		body = strings.ReplaceAll(body, "\\\n", "")
	}
	delimiter = strings.Trim(delimiter, quoteCharacters)
	for line := range strings.Lines(body) {
		if redir.Op == syntax.DashHdoc {
			line = strings.TrimLeft(line, "\t")
		}
		rest, ok := strings.CutPrefix(line, delimiter)
		if ok && (rest == "\n" || (inSubstitution && strings.Contains(rest, ")"))) {
			return true
		}
	}
	return false
}

// hasShellOperator reports whether arithmetic has, at any depth, an operator that would end a word outside it.
func hasShellOperator(expr syntax.ArithmExpr) bool {
	for node := range nodes(expr) {
		if binary, ok := node.(*syntax.BinaryArithm); ok && strings.ContainsAny(binary.Op.String(), "<>&|") {
			return true
		}
	}
	return false
}

// descriptor returns the file descriptor that a redirection is for, in its shortest spelling.
// It is not certain where bash takes a part of the redirection for a word: a
// number that is too large or in front of "&>", or what follows ">&-".
func (s script) descriptor(redir *syntax.Redirect) (fd string, certain bool) {
	target := s.source(redir.Word)
	certain = (redir.Op != syntax.DplIn && redir.Op != syntax.DplOut) || len(target) < 2 || target[0] != '-'
	switch {
	case redir.N == nil && strings.HasPrefix(redir.Op.String(), "<"):
		return "0", certain
	case redir.N == nil:
		return "1", certain
	case redir.Op == syntax.RdrAll || redir.Op == syntax.AppAll:
		return "1", false
	case strings.HasPrefix(redir.N.Value, "{"):
		return redir.N.Value, certain
	}
	n, err := strconv.ParseInt(redir.N.Value, 10, 32)
	return strconv.FormatInt(n, 10), certain && err == nil
}

// timeAsProgram rewrites a later stage of a pipeline, where bash takes "time" for a
// program's name and the parser for the keyword. It is not certain if that cannot be done.
func timeAsProgram(stmt *syntax.Stmt) (stage *syntax.Stmt, certain bool) {
	clause, timed := stmt.Cmd.(*syntax.TimeClause)
	if !timed {
		return stmt, true
	}
	if clause.Stmt == nil {
		return stmt, false
	}
	word := func(text string) *syntax.Word {
		lit := &syntax.Lit{ValuePos: clause.Time, ValueEnd: clause.Time, Value: text}
		return &syntax.Word{Parts: []syntax.WordPart{lit}}
	}
	stage = new(*clause.Stmt)
	switch cmd := stage.Cmd.(type) {
	case *syntax.BinaryCmd:
		first := *clause
		first.Stmt = cmd.X
		pipe := *cmd
		pipe.X, certain = timeAsProgram(&syntax.Stmt{Cmd: &first})
		stage.Cmd = &pipe
	case *syntax.CallExpr:
		words := []*syntax.Word{word("time")}
		if clause.PosixFormat {
			words = append(words, word("-p"))
		}
		stage.Cmd = &syntax.CallExpr{Args: append(words, cmd.Args...)}
		certain = len(cmd.Assigns) == 0
	}
	if !certain {
		return stmt, false
	}
	return stage, true
}

// timedStatement returns what "time" times, and whether it had a "--" in front, which
// the parser takes for the command's name.
func timedStatement(stmt *syntax.Stmt) (timed *syntax.Stmt, dashes bool) {
	timed = new(*stmt)
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		pipe := *cmd
		pipe.X, dashes = timedStatement(cmd.X)
		timed.Cmd = &pipe
	case *syntax.CallExpr:
		dashes = len(cmd.Args) > 1 && cmd.Args[0].Lit() == "--"
		if dashes {
			timed.Cmd = &syntax.CallExpr{Args: cmd.Args[1:]}
		}
	}
	return timed, dashes
}
