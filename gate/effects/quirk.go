package effects

// This file is for the places where the parser reads a line otherwise than bash does.

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var errAmbiguous = errors.New("the line has a spelling that bash may read differently")

// carriageReturn stands in for "\r" while the parser works. The parser takes
// that for a blank, and bash for a letter: in "ls \r#; rm x" only bash sees rm.
const carriageReturn = "\U0010FFFD"

// restore puts back the carriage returns in text from the tree.
func restore(text string) string { return strings.ReplaceAll(text, carriageReturn, "\r") }

// standIns returns the offsets of each carriageReturn in text.
func standIns(text string) (offsets []int) {
	for i, r := range text {
		if string(r) == carriageReturn {
			offsets = append(offsets, i)
		}
	}
	return offsets
}

// offset returns where a position of the tree is in the text as it was written.
func (s script) offset(pos syntax.Pos) int {
	at := min(int(pos.Offset()), len(s.text))
	before, _ := slices.BinarySearch(s.returns, at)
	return at - before*(len(carriageReturn)-1)
}

// continuedComment returns the offset of the first backslash that ends a comment,
// or -1. The tree does not keep every comment, so one is any "#" at the start of
// a word that is not part of a text in the tree.
func (s script) continuedComment() int {
	if len(s.stmts) == 0 || !strings.Contains(s.text, "\\\n") || !strings.Contains(s.text, "#") {
		return -1
	}
	inText := make([]bool, len(s.text))
	for _, stmt := range s.stmts {
		for node := range nodes(stmt) {
			switch node.(type) {
			case *syntax.Lit, *syntax.SglQuoted:
				for at := int(node.Pos().Offset()); at < min(int(node.End().Offset()), len(s.text)); at++ {
					inText[at] = true
				}
			}
		}
	}
	inComment := false
	for at := range len(s.text) {
		switch char := s.text[at]; {
		case char == '\n' && inComment && s.text[at-1] == '\\':
			return at - 1
		case char == '\n':
			inComment = false
		case char == '#' && !inText[at] && (at == 0 || strings.IndexByte(" \t\n;&|()<>`", s.text[at-1]) >= 0):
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
		if before := lines[i]; before != "" && strings.ContainsAny(before[len(before)-1:], "$<>(~") && strings.TrimLeft(next, " \t") == next {
			return true
		}
	}
	return false
}

// runsOn reports whether an array is followed at once by more of its word, as in
// "a=(x)#". The parser starts a new word there, or a comment.
func (s script) runsOn(array *syntax.ArrayExpr) bool {
	end := int(array.End().Offset())
	return end < len(s.text) && !strings.ContainsAny(s.text[end:end+1], " \t\n;&|)<>`")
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

// descriptor returns the one that a redirection is for, in its shortest spelling.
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

// asProgram returns a later stage of a pipeline, where bash takes "time" for a
// program's name and the parser for the keyword.
func asProgram(stmt *syntax.Stmt) (stage *syntax.Stmt, certain bool) {
	clause, timed := stmt.Cmd.(*syntax.TimeClause)
	if !timed {
		return stmt, true
	}
	if clause.Stmt == nil {
		return stmt, false
	}
	name := func(text string) *syntax.Word {
		return &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{ValuePos: clause.Time, ValueEnd: clause.Time, Value: text}}}
	}
	stage = new(*clause.Stmt)
	switch cmd := stage.Cmd.(type) {
	case *syntax.BinaryCmd:
		pipe := *cmd
		pipe.X, certain = asProgram(&syntax.Stmt{Cmd: &syntax.TimeClause{Time: clause.Time, PosixFormat: clause.PosixFormat, Stmt: cmd.X}})
		stage.Cmd = &pipe
	case *syntax.CallExpr:
		words := []*syntax.Word{name("time")}
		if clause.PosixFormat {
			words = append(words, name("-p"))
		}
		stage.Cmd, certain = &syntax.CallExpr{Args: append(words, cmd.Args...)}, len(cmd.Assigns) == 0
	}
	if !certain {
		return stmt, false
	}
	return stage, true
}

// afterTime returns what "time" times, and whether it had a "--" in front, which
// the parser takes for the command's name.
func afterTime(stmt *syntax.Stmt) (timed *syntax.Stmt, dashes bool) {
	timed = new(*stmt)
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		pipe := *cmd
		pipe.X, dashes = afterTime(cmd.X)
		timed.Cmd = &pipe
	case *syntax.CallExpr:
		if dashes = len(cmd.Args) > 1 && cmd.Args[0].Lit() == "--"; dashes {
			timed.Cmd = &syntax.CallExpr{Args: cmd.Args[1:]}
		}
	}
	return timed, dashes
}
