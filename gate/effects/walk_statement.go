package effects

import (
	"fmt"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
)

// subshell calls walk for code that runs in a process of its own, which jumps and aborts cannot leave.
func (w *walker) subshell(walk func()) {
	jumped, aborted := w.jumped, w.aborted
	walk()
	w.jumped, w.aborted = jumped, aborted
}

// scope calls walk, and applies leave to the states in which it jumps or aborts.
func (w *walker) scope(leave func(*state), walk func()) {
	jumped, aborted := w.jumped, w.aborted
	w.jumped, w.aborted = nil, nil
	walk()
	w.jumped = w.merge(jumped, mapStates(w.jumped, leave))
	w.aborted = w.merge(aborted, mapStates(w.aborted, leave))
}

// list walks statements one after another, starting from the states in.
func (w *walker) list(in []state, stmts []*syntax.Stmt) flow {
	f := anyStatus(in...)
	for _, stmt := range stmts {
		f = w.statement(w.allStates(f), stmt)
	}
	return f
}

// statement walks stmt in each of the states. With no state, as after exit, the
// statement cannot be reached. It is walked all the same, so that the rules see it.
func (w *walker) statement(in []state, stmt *syntax.Stmt) flow {
	if len(in) == 0 {
		w.statementIn(w.initialState("", nil), stmt)
		return flow{}
	}
	_, isCall := stmt.Cmd.(*syntax.CallExpr)
	if !isCall && isPlain(stmt) {
		return w.compound(in, stmt.Cmd)
	}
	stdin := w.stdin
	return w.walkEach(in, func(s state) flow {
		w.stdin = stdin
		return w.statementIn(s, stmt)
	})
}

// statementIn walks a command with its redirections, "!" and "&", in one state.
func (w *walker) statementIn(s state, stmt *syntax.Stmt) flow {
	if !w.spend(1) {
		return anyStatus(s)
	}
	if stmt.Background {
		foreground := *stmt
		foreground.Background = false
		first := len(*w.sink)
		w.fork([]state{s}, &foreground)
		for c := range withLaunched((*w.sink)[first:]) {
			c.Background = true
		}
		w.output = program.Unknown(program.Single)
		return anyStatus(s)
	}
	outerDiverted := w.input.diverted
	outerMentions := w.mentioned
	risksBefore := w.expansionRisks
	w.mentioned = mentions{}
	f, redirected := w.redirectedCommand(s, stmt)
	w.input.diverted = outerDiverted
	w.mentioned = outerMentions

	if redirected.output {
		w.output = program.Unknown(program.Single)
	} else if redirected.mayFail || w.expansionRisks > risksBefore {
		w.output = orNothing(w.output)
	}
	if redirected.mayFail {
		f.failed = w.merge(f.failed, []state{s})
	}
	if stmt.Negated {
		f.ok, f.failed = f.failed, f.ok
	}
	return f
}

// redirectedCommand walks a statement's command and redirections in bash's order.
func (w *walker) redirectedCommand(s state, stmt *syntax.Stmt) (flow, redirections) {
	stdin := w.takeStdin()
	call, isCall := stmt.Cmd.(*syntax.CallExpr)
	if !isCall {
		redirected := w.redirect(&s, stmt.Redirs, stdin)
		return w.compound([]state{s}, stmt.Cmd), redirected
	}
	args := w.expandFields(&s, call.Args...)
	if stdin.Redirected && hasSubstitution(stmt) {
		stdin.Text = program.Unknown(program.Single).Plus(stdin.Text) // a substitution may read it first
	}
	if len(args) > 0 {
		redirected := w.redirect(&s, stmt.Redirs, stdin)
		return w.simpleCommand(s, call, args, redirected.stdin), redirected
	}
	// With no command, the assignments come before the redirections.
	s = w.assignments(s, call)
	redirected := w.redirect(&s, stmt.Redirs, stdin)
	w.output = program.Unknown(program.Single)
	return anyStatus(s), redirected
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

// takeStdin hands the input to one command. Those after it cannot know what is left of it.
func (w *walker) takeStdin() program.Stdin {
	stdin := w.stdin
	w.stdin = program.Stdin{}
	return stdin
}

// fork walks a statement that runs beside the shell, in a process of its own.
func (w *walker) fork(in []state, stmt *syntax.Stmt) {
	w.forks++
	w.subshell(func() { w.statement(in, stmt) })
	w.forks--
}

// compound walks any command but a simple one, in all the states.
func (w *walker) compound(in []state, cmd syntax.Command) flow {
	if !w.spend(1) {
		return anyStatus(in...)
	}
	if binary, ok := cmd.(*syntax.BinaryCmd); ok && isPipe(binary) {
		w.pipeline(in, binary)
		return anyStatus(in...)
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
			timed, dashes := timedStatement(cmd.Stmt)
			if dashes {
				w.giveUp(errAmbiguous)
			}
			return w.statement(in, timed)
		}
	case *syntax.CoprocClause:
		w.fork(in, cmd.Stmt)
		for _, s := range in {
			w.unknownCode("coproc", s)
		}
	default:
		return w.walkEach(in, func(s state) flow { return w.compoundIn(s, cmd) })
	}
	return anyStatus(in...)
}

// compoundIn walks the compound commands that expand words, and so take one state at a time.
func (w *walker) compoundIn(s state, cmd syntax.Command) flow {
	switch cmd := cmd.(type) {
	case *syntax.ForClause:
		return w.forLoop(s, cmd)
	case *syntax.CaseClause:
		return w.caseClause(s, cmd)
	case *syntax.FuncDecl:
		w.defineFunction(&s, cmd)
	case *syntax.DeclClause:
		return w.declClause(s, cmd)
	case *syntax.TestClause:
		w.testExpr(&s, cmd.X)
	case *syntax.ArithmCmd:
		w.arithmeticCommand(&s, cmd.X)
	case *syntax.LetClause:
		return w.let(s, cmd)
	default:
		w.giveUp(fmt.Errorf("%s: this kind of command is not understood", cmd.Pos()))
	}
	return anyStatus(s)
}
