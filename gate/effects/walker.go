package effects

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// A walker interprets one line and gathers its Effects. What differs from one branch to another is not here but in
// the states that its methods pass along.
type walker struct {
	Effects
	*budget
	places   paths.Places
	fs       *fileSystem
	programs programFinder
	input    inputTracker

	// script is the text being walked, and at is the part of the line that led to it.
	script script
	at     Span
	// sink is the list that commands are recorded in: the line's own, or that of the command that launches them.
	sink *[]*Command
	// calls are the functions being walked, innermost last.
	calls []frame
	// How many pipes and background jobs, substitutions, and launching commands are around this point.
	forks, substitutions, launchDepth int
	// iterations counts those of for loops, against maxIterations.
	iterations int
	// turn is a hash of the calls and iterations that lead to this point, and repeats becomes Command.Repeats.
	turn    uint64
	repeats bool
	// staleMatches are the words from globs that came after a change, and so may match otherwise at run time.
	staleMatches map[string]bool

	// stdin is what the next command reads, and output is what the last one printed.
	stdin  program.Stdin
	output program.Word
	// mentioned is what the current statement has mentioned so far. seenMentions is Effects.Mentions as a set.
	mentioned    mentions
	seenMentions map[string]bool

	// jumped holds the states at break, continue and return.
	jumped []state
	// aborted holds the states at which an error may make bash skip to the next line of the script.
	aborted []state
	// expansionRisks counts the expansions that may fail, and so keep their command from running.
	expansionRisks int
	// defined and traps are the functions and trap handlers of the shell being walked.
	defined []*function
	traps   []program.Word

	// These sets of names hold for all states. They only grow, which errs on the side of knowing less.
	exported       map[string]bool // variables that are in the environment, so that programs see an assignment
	untracked      map[string]bool // variables with attributes, whose values are never taken as known
	arrays         map[string]bool // variables that may be arrays
	maybeFunctions map[string]bool // functions that only some of the joined states had
}

func newWalker(start Start) *walker {
	w := &walker{
		budget: &budget{}, places: start.Places, seenMentions: map[string]bool{}, maybeFunctions: map[string]bool{},
		exported: map[string]bool{}, untracked: map[string]bool{}, arrays: map[string]bool{},
		staleMatches: map[string]bool{},
	}
	w.sink = &w.Commands
	w.fs = newFileSystem(w.budget)
	w.programs = programFinder{fs: w.fs, places: start.Places, cache: map[lookupKey]location{}}
	for _, pair := range start.Environ {
		name, value, _ := strings.Cut(pair, "=")
		w.exported[name] = true
		if name == "PATH" {
			w.programs.path = filepath.SplitList(value)
		}
	}
	return w
}

// initialState returns the state of a shell that has just started in dir.
func (w *walker) initialState(dir string, args []string) state {
	s := state{dir: dir}
	s.set("HOME", program.Lit(w.places.Home))
	s.set("PWD", program.Lit(dir))
	s.initShell(program.Lits(args))
	return s
}

// enterNode makes node the part of the line that is being walked, until leave is called. The nodes of
// a nested script have no place in the line, and count as the part that runs them.
func (w *walker) enterNode(node syntax.Node) (leave func()) {
	outer := w.at
	if w.script.outermost {
		w.at = w.script.span(node)
	}
	leaveTurn := w.enterTurn(node.Pos().Offset(), false)
	return func() {
		w.at = outer
		leaveTurn()
	}
}

// enterTurn adds a step to the way that leads to the commands being walked, until leave is called. The step is a
// command's offset or an iteration's number. repeats says that it may be taken any number of times.
func (w *walker) enterTurn(step uint, repeats bool) (leave func()) {
	const fnvPrime = 1099511628211
	outerTurn, outerRepeats := w.turn, w.repeats
	w.turn = (w.turn + uint64(step) + 1) * fnvPrime
	w.repeats = w.repeats || repeats
	return func() { w.turn, w.repeats = outerTurn, outerRepeats }
}

// mayAbort records that an error in state s may make bash skip to the next line of the script.
func (w *walker) mayAbort(s state) {
	w.expansionRisks++
	w.aborted = w.merge(w.aborted, []state{s})
}

// doubt adds to Effects.Doubts.
func (w *walker) doubt(why string) {
	const maxDoubts = 16
	if len(w.Doubts) < maxDoubts && !slices.Contains(w.Doubts, why) {
		w.Doubts = append(w.Doubts, why)
	}
}

// unknownCode records code that cannot be seen, as a command of unknown name. what describes it to the person.
func (w *walker) unknownCode(what string, s state) {
	w.markUnknown(w.record([]program.Word{program.Unknown(program.Spread)}, s), what)
}

// markUnknown records that c may do anything.
func (w *walker) markUnknown(c *Command, what string) {
	c.Name = what
	c.Unsure = true
	w.fs.changed = true
	w.TestsWritable = true
}

// Limits on the work that one line may cause.
const (
	// maxWork is counted in statements and words, and in each 64 bytes expanded.
	maxWork = 400_000
	// commandWork and fileWork are what recording one costs, in the same units.
	commandWork, fileWork = 12, 8
	// maxIterations is how many iterations of for loops are followed one by one.
	maxIterations = 2_000
	// maxEntries is how many directory entries globs may look at.
	maxEntries = 50_000
	// maxLaunchDepth is how deep commands may start commands.
	maxLaunchDepth = 32
)

var errTooComplex = errors.New("the line is too intricate to follow")

// A budget counts the work that a line has caused, so that no line can stall the gate.
type budget struct {
	work int
	// unexamined is the first reason why the walk is incomplete. It becomes Effects.Unexamined.
	unexamined error
}

// giveUp records that part of the line cannot be followed. The walk goes on, since deny rules may match the rest.
func (b *budget) giveUp(err error) {
	if b.unexamined == nil {
		b.unexamined = err
	}
}

// spend counts n units of work. Once there are too many, it gives up and reports false.
func (b *budget) spend(n int) bool {
	b.work += n
	if b.work > maxWork {
		b.giveUp(errTooComplex)
	}
	return b.work <= maxWork
}
