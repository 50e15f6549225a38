package effects

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The limits on a line.
const (
	MaxBytes = 128 << 10
	MaxDepth = 200
)

var (
	errTooLong = fmt.Errorf("the line is over %d KiB", MaxBytes>>10)
	errTooDeep = fmt.Errorf("the line is nested over %d deep", MaxDepth)
)

// A script is parsed shell text.
type script struct {
	// text is what the parser was given, and placeholders are the offsets of each crPlaceholder in it.
	text         string
	placeholders []int
	stmts        []*syntax.Stmt
	// err is a syntax error. bash runs the statements before one, so they are kept.
	err error
	// outermost is set on the line itself, and not on a script inside it.
	outermost bool
}

// parse fails only for text past MaxBytes or MaxDepth. Any other error is in the script.
func parse(text string) (script, error) {
	if len(text) > MaxBytes {
		return script{}, errTooLong
	}
	if strings.Contains(text, "\x00") || strings.Contains(text, crPlaceholder) {
		return script{err: errors.New("the line has a character that no command can contain")}, nil
	}
	text = strings.ReplaceAll(text, "\r", crPlaceholder)
	// The parser lets a backslash continue a comment's line, and bash does not.
	// Blanking one can change how all that follows is read, so they go one by one.
	const maxContinuedComments = 32
	for range maxContinuedComments {
		s, err := parseOnce(text)
		at := s.continuedComment()
		if at < 0 {
			if s.err == nil && splitsOperator(text) {
				s.err = errAmbiguous
			}
			s.placeholders = placeholderOffsets(text)
			return s, err
		}
		text = text[:at] + " " + text[at+1:]
	}
	return script{err: errTooComplex}, nil
}

// Incomplete reports whether text stops in the middle of a command, so that a prompt should ask for more.
func Incomplete(text string) bool {
	backslashes := len(text) - len(strings.TrimRight(text, `\`))
	if backslashes%2 == 1 {
		return true
	}
	s, _ := parse(text + "\n")
	err, ok := errors.AsType[syntax.ParseError](s.err)
	return ok && (err.Incomplete || strings.Contains(err.Text, "unclosed here-document"))
}

func parseOnce(text string) (script, error) {
	s := script{text: text}
	input := &depthGuard{Reader: strings.NewReader(s.text)}
	for stmt, err := range syntax.NewParser().StmtsSeq(input) {
		// The sequence must be read to its end: it may yield again after an error.
		if s.err == nil && err != nil {
			s.err = fmt.Errorf("syntax error at %w", err)
		} else if s.err == nil {
			s.stmts = append(s.stmts, stmt)
		}
	}
	if input.tripped || (len(text) > MaxDepth && slices.ContainsFunc(s.stmts, tooDeep)) {
		return script{}, errTooDeep
	}
	return s, nil
}

// A depthGuard stops the parser before it exhausts the stack. The parser reads
// a little at a time, from inside its recursion, so the stack's depth at each
// read is an exact measure that quotes and here-documents cannot fool.
type depthGuard struct {
	io.Reader
	tripped bool
}

func (g *depthGuard) Read(p []byte) (int, error) {
	// A level of arithmetic, the costliest kind, takes some 30 frames.
	const maxFrames = MaxDepth * 60
	var frame [1]uintptr
	if runtime.Callers(maxFrames, frame[:]) > 0 {
		g.tripped = true
		return 0, errTooDeep
	}
	return g.Reader.Read(p[:min(len(p), 512)])
}

// simple reports whether the script is one command with no redirection or substitution.
func (s script) simple() bool {
	if len(s.stmts) != 1 || s.err != nil {
		return false
	}
	for node := range nodes(s.stmts[0]) {
		switch node := node.(type) {
		case *syntax.Stmt:
			if node.Background || len(node.Redirs) > 0 {
				return false
			}
		case *syntax.CallExpr, *syntax.DeclClause, *syntax.TimeClause:
		case syntax.Command, *syntax.CmdSubst, *syntax.ProcSubst:
			return false
		}
	}
	return true
}

// source returns a node's text as it was written.
func (s script) source(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(s.text))
	return restoreCR(s.text[min(int(node.Pos().Offset()), end):end])
}

// span returns where a node is in the text as it was written.
func (s script) span(node syntax.Node) Span {
	offset := func(pos syntax.Pos) int {
		at := min(int(pos.Offset()), len(s.text))
		placeholdersBefore, _ := slices.BinarySearch(s.placeholders, at)
		return at - placeholdersBefore*(len(crPlaceholder)-1)
	}
	return Span{offset(node.Pos()), offset(node.End())}
}
