package effects

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/action"
	"loopsh/gate/effects/program"
)

// Bounds on the work that one line may cause.
const (
	// maxWork is counted in statements and words, and in each 64 bytes expanded.
	maxWork = 400_000
	// commandWork and fileWork are what recording one costs, in the same units.
	commandWork, fileWork = 12, 8
	// maxTurns is how many turns of loops are followed one by one.
	maxTurns = 2_000
	// maxEntries is how many names globs may look at.
	maxEntries = 50_000
	// maxLaunches is how deep commands may start commands.
	maxLaunches = 32
)

// A walker gathers the effects of one line.
type walker struct {
	Effects
	places    action.Places
	path      []string
	inherited map[string]bool

	work, turns, entries, launches int

	// script is the text being walked, and into is where its commands go.
	script script
	into   *[]*Command
	// stdin is what the next command reads, and output what the last one printed.
	stdin  program.Stdin
	output program.Word

	// jumped holds the states at break, continue and return, and aborted those
	// at which an error in an expansion may abandon the rest of a line of text.
	jumped, aborted []state
	// calls are the functions being walked, and forks counts the pipes and background jobs around the walk.
	calls []frame
	forks int
	// substitutions counts the $( ) around the walk.
	substitutions int
	defined       []*function
	traps         []program.Word
	// pinned are variables with attributes, whose values are never taken as known.
	// arrays are those that may be arrays.
	pinned, arrays map[string]bool

	// changed is set once something may have changed the file system. made holds
	// the paths written so far, by folder and name, with where each came from.
	changed bool
	made    map[string]map[string]origin
	// located caches where program names lead.
	located map[string]location
}

func newWalker(start Start) *walker {
	w := &walker{
		places: start.Places, inherited: map[string]bool{}, pinned: map[string]bool{}, arrays: map[string]bool{},
		made: map[string]map[string]origin{}, located: map[string]location{},
	}
	w.into = &w.Commands
	for _, pair := range start.Environ {
		name, value, _ := strings.Cut(pair, "=")
		if w.inherited[name] = true; name == "PATH" {
			w.path = filepath.SplitList(value)
		}
	}
	return w
}

func (w *walker) initial(dir string, args []string) state {
	s := state{dir: dir, vars: map[string][]program.Word{"HOME": {program.Lit(w.places.Home)}, "PWD": {program.Lit(dir)}}}
	s.begin(program.Lits(args))
	return s
}

// begin gives a new shell its $0, $1 and so on.
func (s *state) begin(args []program.Word) {
	s.set("IFS", program.Lit(defaultIFS))
	s.set("@")
	if len(args) > 0 {
		s.set("0", args[0])
		s.set("@", args[1:]...)
		if args[0].Shape == program.Spread {
			s.forget("@")
		}
	}
}

func (w *walker) giveUp(err error) {
	if w.Unread == nil {
		w.Unread = err
	}
}

// spend reports whether there is work left for n more units.
func (w *walker) spend(n int) bool {
	if w.work += n; w.work > maxWork {
		w.giveUp(errIntricate)
	}
	return w.work <= maxWork
}

func (w *walker) doubt(why string) {
	if len(w.Doubts) < 16 && !slices.Contains(w.Doubts, why) {
		w.Doubts = append(w.Doubts, why)
	}
}

// unseen records code that cannot be seen, as a command of unknown name.
func (w *walker) unseen(what string, s state) {
	c := w.record([]program.Word{program.Unknown(program.Spread)}, s)
	c.Name, c.Unsure, w.changed = what, true, true
}

// shell walks a script as a whole process: afterwards come its traps, and the
// functions that it never visibly called, which something unseen may call.
func (w *walker) shell(sc script, s state, options []string) {
	defined, traps := w.defined, w.traps
	w.defined, w.traps = nil, nil
	w.subshell(func() {
		w.options(program.Lits(options), &s)
		end := w.after(w.run(sc, s))
		for _, trap := range w.traps {
			for _, s := range end {
				w.evaluate(trap, s)
			}
		}
		for i := 0; i < len(w.defined); i++ {
			if f := w.defined[i]; !f.called {
				w.callFunction(f, []program.Word{program.Unknown(program.Spread)}, f.state)
			}
		}
	})
	w.defined, w.traps = defined, traps
}

// run walks a script in the current shell.
func (w *walker) run(sc script, s state) flow {
	outer := w.script
	w.script = sc
	f := either(s)
	for _, stmt := range sc.stmts {
		f = w.next(f, stmt)
		f = w.union(f, either(w.aborted...))
	}
	if sc.err != nil {
		w.giveUp(sc.err)
	}
	w.script = outer
	return f
}

// evaluate walks shell text that is itself a word, as eval's is.
func (w *walker) evaluate(text program.Word, s state) flow {
	f := either(s)
	if sc, ok := w.read(text, s); ok {
		w.launches++
		f = w.run(sc, s)
		w.launches--
	}
	return f
}

// read parses shell text that is a word. If parts of it are unknown it may run
// anything, and the rest is still worth showing to the deny rules.
func (w *walker) read(text program.Word, s state) (script, bool) {
	if !text.Known() {
		w.unseen("shell code that is built at run time", s)
	}
	if text.Text == program.Hole || !w.spend(len(text.Text)/8) {
		return script{}, false
	}
	sc, err := parse(strings.ReplaceAll(text.Text, program.Hole, "${unknown_}"))
	if err != nil || w.launches >= maxLaunches {
		w.giveUp(errIntricate)
		return script{}, false
	}
	if !text.Known() {
		sc.err = nil
	} else if sc.err != nil {
		sc.err = fmt.Errorf("in the nested script, %w", sc.err)
	}
	return sc, true
}

// subshell runs walk, whose jumps cannot leave it.
func (w *walker) subshell(walk func()) {
	jumped, aborted := w.jumped, w.aborted
	walk()
	w.jumped, w.aborted = jumped, aborted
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
	var f flow
	stdin := w.stdin
	for _, s := range in {
		w.stdin = stdin
		f = w.union(f, w.stmt(s, stmt))
	}
	return f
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
	before := s
	var redirected redirections
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		// bash expands a command's words first, and its redirections after.
		stdin := w.takeStdin()
		args := w.fields(&s, call.Args)
		redirected = w.redirect(&s, stmt.Redirs, stdin)
		f = w.simple(s, call, args, redirected.stdin)
	} else {
		redirected = w.redirect(&s, stmt.Redirs, w.takeStdin())
		f = w.compound([]state{s}, stmt.Cmd)
	}
	if redirected.output {
		w.output = program.Unknown(program.Single)
	}
	if redirected.mayFail {
		f.failed = w.merge(f.failed, []state{before})
	}
	if stmt.Negated {
		f.ok, f.failed = f.failed, f.ok
	}
	return f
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
		var f flow
		for _, s := range in {
			f = w.union(f, w.inState(s, cmd))
		}
		return f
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
		w.arithmetic(&s, cmd.X)
	case *syntax.LetClause:
		for _, expr := range cmd.Exprs {
			w.arithmetic(&s, expr)
		}
	default:
		w.giveUp(fmt.Errorf("%s: this kind of command is not understood", cmd.Pos()))
	}
	return either(s)
}
