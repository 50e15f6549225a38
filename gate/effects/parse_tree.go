package effects

import (
	"iter"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// This file looks through a syntax tree without interpreting it.

// nodes yields root and all under it, in no fixed order, each with how deeply it is nested in the text.
// The tree is as deep as a chain of commands, operators or elifs is long. So that such a chain
// cannot exhaust the stack, its links wait in a list and are not reached by recursion.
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

// nests reports whether a node is a level of nesting, as MaxDepth counts them.
func nests(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Subshell, *syntax.Block, *syntax.CmdSubst, *syntax.ProcSubst,
		*syntax.IfClause, *syntax.WhileClause, *syntax.ForClause, *syntax.CaseClause,
		*syntax.ArithmExp, *syntax.ParenArithm, *syntax.ParenTest:
		return true
	case *syntax.ParamExp:
		return !node.Short
	}
	return false
}

func tooDeep(stmt *syntax.Stmt) bool {
	for _, depth := range nodes(stmt) {
		if depth > MaxDepth {
			return true
		}
	}
	return false
}

// literalOnly reports whether nothing under root is expanded.
func literalOnly(root syntax.Node) bool {
	for node := range nodes(root) {
		switch node.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ArithmExp, *syntax.ExtGlob:
			return false
		}
	}
	return true
}

// hasSubstitution reports whether there is a command or process substitution in a statement or its redirections.
func hasSubstitution(stmt *syntax.Stmt) bool {
	for node := range nodes(stmt) {
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			return true
		}
	}
	return false
}

// isPlain reports whether a statement is just its command, with no "&", "!" or redirection.
func isPlain(stmt *syntax.Stmt) bool {
	return !stmt.Background && !stmt.Negated && len(stmt.Redirs) == 0
}

// literalOffsets yields the offset of each byte of the script that is literal text, quoted or not, and so no syntax.
func (s script) literalOffsets(yield func(int) bool) {
	for _, stmt := range s.stmts {
		for node := range nodes(stmt) {
			switch node.(type) {
			case *syntax.Lit, *syntax.SglQuoted:
				for at := int(node.Pos().Offset()); at < min(int(node.End().Offset()), len(s.text)); at++ {
					if !yield(at) {
						return
					}
				}
			}
		}
	}
}
