package effects

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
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
	places    paths.Places
	path      []string
	inherited map[string]bool

	work, turns, entries, launches int

	// script is the text being walked, and into is where its commands go.
	script script
	into   *[]*Command
	// at is the part of the line that is being walked.
	at Span
	// mentioned holds the mentions of the current statement, and seenMentions those of the line.
	mentioned    []string
	seenMentions map[string]bool
	// stdin is what the next command reads, and output what the last one printed.
	stdin  program.Stdin
	output program.Word
	input  inputUse

	// jumped holds the states at break, continue and return, and aborted those
	// at which an error in an expansion may abandon the rest of a line of text.
	jumped, aborted []state
	// lapses counts the expansions that may fail, and so keep their command from running.
	lapses int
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
	// disputed are names that may or may not be functions, so a call of one cannot be followed.
	disputed map[string]bool

	// changed is set once something may have changed the file system. made holds
	// the paths written so far, by folder and name, with where each came from.
	changed bool
	made    map[string]map[string]origin
	// makings counts the changes to made.
	makings int
	// The caches: where program names and paths lead, what folders hold, and patterns as compiled.
	located  map[string]location
	looked   map[string]place
	listed   map[string][]string
	compiled map[string]*regexp.Regexp
}

func newWalker(start Start) *walker {
	w := &walker{
		places: start.Places, inherited: map[string]bool{}, pinned: map[string]bool{}, arrays: map[string]bool{},
		seenMentions: map[string]bool{}, disputed: map[string]bool{}, made: map[string]map[string]origin{}, located: map[string]location{},
		looked: map[string]place{}, listed: map[string][]string{}, compiled: map[string]*regexp.Regexp{},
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
	s := state{dir: dir}
	s.set("HOME", program.Lit(w.places.Home))
	s.set("PWD", program.Lit(dir))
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

// within makes node the part being walked, and returns the way back. The nodes of
// an inner script have no place in the line, and count as the part that runs them.
func (w *walker) within(node syntax.Node) (leave func()) {
	outer := w.at
	if w.script.outermost {
		w.at = Span{w.script.offset(node.Pos()), w.script.offset(node.End())}
	}
	return func() { w.at = outer }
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

// mayAbort notes that an error in state s may abandon the rest of a line of text.
func (w *walker) mayAbort(s state) {
	w.lapses++
	w.aborted = w.merge(w.aborted, []state{s})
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
	w.TestsWritable = true
}
