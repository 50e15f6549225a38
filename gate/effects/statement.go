package effects

import (
	"fmt"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
)

// subshell runs walk, whose jumps cannot leave it.
func (w *walker) subshell(walk func()) {
	jumped, aborted := w.jumped, w.aborted
	walk()
	w.jumped, w.aborted = jumped, aborted
}

// scope runs walk, and applies leave to the states in which it jumps or aborts.
func (w *walker) scope(walk func(), leave func(*state)) {
	jumped, aborted := w.jumped, w.aborted
	w.jumped, w.aborted = nil, nil
	walk()
	w.jumped, w.aborted = w.merge(jumped, w.inEach(w.jumped, leave)), w.merge(aborted, w.inEach(w.aborted, leave))
}

// next walks stmt after f. Code that exit makes unreachable is walked all the same.
func (w *walker) next(f flow, stmt *syntax.Stmt) flow {
	return w.branch(w.after(f), stmt)
}

func (w *walker) list(in []state, stmts []*syntax.Stmt) flow {
	f := either(in...)
	for _, stmt := range stmts {
		f = w.next(f, stmt)
	}
	return f
}

func (w *walker) branch(in []state, stmt *syntax.Stmt) flow {
	if len(in) == 0 {
		w.stmt(w.initial("", nil), stmt)
		return flow{}
	}
	if _, plain := stmt.Cmd.(*syntax.CallExpr); !plain && len(stmt.Redirs) == 0 && !stmt.Background && !stmt.Negated {
		return w.compound(in, stmt.Cmd)
	}
	stdin := w.stdin
	return w.across(in, func(s state) flow {
		w.stdin = stdin
		return w.stmt(s, stmt)
	})
}

func (w *walker) stmt(s state, stmt *syntax.Stmt) (f flow) {
	if !w.spend(1) {
		return either(s)
	}
	if stmt.Background {
		foreground := *stmt
		foreground.Background = false
		w.fork([]state{s}, &foreground)
		w.output = program.Unknown(program.Single)
		return either(s)
	}
	defer func(diverted bool) { w.input.diverted = diverted }(w.input.diverted)
	outer := w.mentioned
	w.mentioned = nil
	defer func() { w.mentioned = outer }()
	before, lapses := s, w.lapses
	var redirected redirections
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		// bash expands a command's words first, and its redirections after.
		stdin := w.takeStdin()
		args := w.fields(&s, call.Args)
		if stdin.Fed && (substitutes(call.Args) || substitutes(call.Assigns) || substitutes(stmt.Redirs)) {
			stdin.Text = program.Unknown(program.Single).Plus(stdin.Text) // a substitution may read it first
		}
		if len(args) > 0 {
			redirected = w.redirect(&s, stmt.Redirs, stdin)
			f = w.simple(s, call, args, redirected.stdin)
		} else {
			// With no command, the assignments come before the redirections.
			s = w.assignments(s, call)
			redirected = w.redirect(&s, stmt.Redirs, stdin)
			f, w.output = either(s), program.Unknown(program.Single)
		}
	} else {
		redirected = w.redirect(&s, stmt.Redirs, w.takeStdin())
		f = w.compound([]state{s}, stmt.Cmd)
	}
	if redirected.output {
		w.output = program.Unknown(program.Single)
	} else if redirected.mayFail || w.lapses > lapses {
		w.output = orNothing(w.output)
	}
	if redirected.mayFail {
		f.failed = w.merge(f.failed, []state{before})
	}
	if stmt.Negated {
		f.ok, f.failed = f.failed, f.ok
	}
	return f
}

// orNothing returns the output of a command that may not get to run.
func orNothing(output program.Word) program.Word {
	switch {
	case output.Start() != "":
		return program.Unknown(program.Single).Plus(output)
	case output.Shape == program.Number || output.Shape == program.Token:
		return program.Unknown(output.Shape)
	}
	return output
}

// substitutes reports whether there is a command or process substitution in any of the nodes.
func substitutes[N syntax.Node](roots []N) bool {
	for _, root := range roots {
		for node := range nodes(root) {
			switch node.(type) {
			case *syntax.CmdSubst, *syntax.ProcSubst:
				return true
			}
		}
	}
	return false
}

// takeStdin hands the input to one command. Those after it cannot know what is left.
func (w *walker) takeStdin() program.Stdin {
	stdin := w.stdin
	w.stdin = program.Stdin{}
	return stdin
}

// fork walks a statement that runs beside the shell, in a process of its own.
func (w *walker) fork(in []state, stmt *syntax.Stmt) {
	w.forks++
	w.subshell(func() { w.branch(in, stmt) })
	w.forks--
}

func (w *walker) compound(in []state, cmd syntax.Command) flow {
	if !w.spend(1) {
		return either(in...)
	}
	if binary, ok := cmd.(*syntax.BinaryCmd); ok && isPipe(binary) {
		w.pipeline(in, binary)
		return either(in...)
	}
	w.takeStdin()
	defer func() { w.output = program.Unknown(program.Single) }()
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		return w.andOr(in, cmd)
	case *syntax.Block:
		return w.list(in, cmd.Stmts)
	case *syntax.Subshell:
		w.subshell(func() { w.list(in, cmd.Stmts) })
	case *syntax.IfClause:
		return w.ifClause(in, cmd)
	case *syntax.WhileClause:
		return w.whileLoop(in, cmd)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			timed, dashes := afterTime(cmd.Stmt)
			if dashes {
				w.giveUp(errAmbiguous)
			}
			return w.branch(in, timed)
		}
	case *syntax.CoprocClause:
		w.fork(in, cmd.Stmt)
		for _, s := range in {
			w.unseen("coproc", s)
		}
	default:
		return w.across(in, func(s state) flow { return w.inState(s, cmd) })
	}
	return either(in...)
}

// inState walks the compound commands that expand words, and so take one state at a time.
func (w *walker) inState(s state, cmd syntax.Command) flow {
	switch cmd := cmd.(type) {
	case *syntax.ForClause:
		return w.forLoop(s, cmd)
	case *syntax.CaseClause:
		return w.caseClause(s, cmd)
	case *syntax.FuncDecl:
		w.define(&s, cmd)
	case *syntax.DeclClause:
		return w.declClause(s, cmd)
	case *syntax.TestClause:
		w.test(&s, cmd.X)
	case *syntax.ArithmCmd:
		w.calculate(&s, cmd.X)
	case *syntax.LetClause:
		return w.let(s, cmd)
	default:
		w.giveUp(fmt.Errorf("%s: this kind of command is not understood", cmd.Pos()))
	}
	return either(s)
}
