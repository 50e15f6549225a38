package effects

import (
	"errors"
	"fmt"
	"io"
	"iter"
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
	errTooLong   = fmt.Errorf("the line is over %d KiB", MaxBytes>>10)
	errTooDeep   = fmt.Errorf("the line is nested over %d deep", MaxDepth)
	errIntricate = errors.New("the line is too intricate to follow")
)

// A script is parsed shell text.
type script struct {
	text string
	// returns are the offsets in text of the stand-ins for carriage returns.
	returns []int
	stmts   []*syntax.Stmt
	// err is a syntax error. bash runs the statements before one, so they are kept.
	err error
	// outermost is set on the line itself, as against a script that it builds.
	outermost bool
}

func parse(text string) (script, error) {
	if len(text) > MaxBytes {
		return script{}, errTooLong
	}
	if strings.Contains(text, "\x00") || strings.Contains(text, carriageReturn) {
		return script{err: errors.New("the line has a character that no command can contain")}, nil
	}
	text = strings.ReplaceAll(text, "\r", carriageReturn)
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
			s.returns = standIns(text)
			return s, err
		}
		text = text[:at] + " " + text[at+1:]
	}
	return script{err: errIntricate}, nil
}

// Incomplete reports whether text stops in the middle of a command, so that a prompt should ask for more.
func Incomplete(text string) bool {
	s, _ := parse(text + "\n")
	open, ok := errors.AsType[syntax.ParseError](s.err)
	continued := (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1
	return continued || (ok && (open.Incomplete || strings.Contains(open.Text, "unclosed here-document")))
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
	if input.tripped {
		return script{}, errTooDeep
	}
	for _, stmt := range s.stmts {
		if len(text) > MaxDepth && tooDeep(stmt) {
			return script{}, errTooDeep
		}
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

// nodes yields root and all under it, in no fixed order, each with how deep it is
// nested in the text. The tree is as deep as a chain of commands, of operators or
// of elifs is long, so those are taken from a list and not by recursion.
func nodes(root syntax.Node) iter.Seq2[syntax.Node, int] {
	type nested struct {
		node  syntax.Node
		depth int
	}
	return func(yield func(syntax.Node, int) bool) {
		more := true
		for waiting := []nested{{root, 0}}; more && len(waiting) > 0; {
			next := waiting[len(waiting)-1]
			waiting = waiting[:len(waiting)-1]
			depths := []int{next.depth}
			syntax.Walk(next.node, func(node syntax.Node) bool {
				if node == nil {
					depths = depths[:len(depths)-1]
					return true
				}
				depth := depths[len(depths)-1]
				if nests(node) {
					depth++
				}
				more = more && yield(node, depth)
				switch node := node.(type) {
				case *syntax.BinaryCmd:
					waiting = append(waiting, nested{node.X, depth}, nested{node.Y, depth})
				case *syntax.BinaryArithm:
					waiting = append(waiting, nested{node.X, depth}, nested{node.Y, depth})
				case *syntax.IfClause:
					if node.Else != nil {
						waiting = append(waiting, nested{node.Else, depth - 1})
					}
					for _, stmt := range slices.Concat(node.Cond, node.Then) {
						waiting = append(waiting, nested{stmt, depth})
					}
				default:
					if more {
						depths = append(depths, depth)
					}
					return more
				}
				return false
			})
		}
	}
}

func nests(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Subshell, *syntax.Block, *syntax.CmdSubst, *syntax.ProcSubst, *syntax.IfClause, *syntax.WhileClause, *syntax.ForClause,
		*syntax.CaseClause, *syntax.ArithmExp, *syntax.ParenArithm, *syntax.ParenTest:
		return true
	case *syntax.ParamExp:
		return !node.Short
	}
	return false
}

func tooDeep(root syntax.Node) bool {
	for _, depth := range nodes(root) {
		if depth > MaxDepth {
			return true
		}
	}
	return false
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
	return restore(s.text[min(int(node.Pos().Offset()), end):end])
}
