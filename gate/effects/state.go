package effects

import (
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/effects/program"
)

// These limits keep the walk linear in the line's length. Past the first two the walk knows less, which is
// always safe. Past the third it gives up.
const (
	maxStates    = 16
	maxVariables = 128
	maxFunctions = 128
)

// A state is one possible state of the shell. Copying it is cheap and safe:
// the lists in it are shared, and are copied before a change.
type state struct {
	// dir is the logical working directory, or "" if it is unknown.
	dir string
	// vars holds the elements of each variable that something is known about. "@" is the positional parameters.
	vars      bindings
	functions bindings
	// exports and needs become Command.Variables and Command.DeclaredNeeds.
	exports []string
	needs   action.Needs
	// customGlobs is set once an option may have changed how patterns match.
	customGlobs bool
	// nounset is set once an unset variable may be an error, as after set -u.
	nounset bool
}

// initShell sets the variables of a new shell whose $0, $1 and so on are args.
func (s *state) initShell(args []program.Word) {
	s.set("IFS", program.Lit(defaultIFS))
	s.set("@")
	if len(args) > 0 {
		s.set("0", args[0])
		s.set("@", args[1:]...)
		if isSpread(args[0]) {
			s.forget("@")
		}
	}
}

func (s *state) set(name string, value ...program.Word) {
	s.vars = s.vars.with(binding{name: name, value: value}, maxVariables)
}

// forget makes a variable's value unknown.
func (s *state) forget(name string) { s.vars = s.vars.without(name) }

// elements returns what is known of a variable's elements, if anything.
func (s *state) elements(name string) []program.Word {
	value, _ := s.vars.value(name)
	return value
}

// scalar returns what $name expands to.
func (s *state) scalar(name string) program.Word {
	value, tracked := s.vars.value(name)
	switch {
	case !tracked || (len(value) > 0 && isSpread(value[0])):
		return program.Unknown(program.Single)
	case len(value) == 0:
		return program.Word{}
	}
	return value[0]
}

// addExport records a variable that may change what later programs do.
func (s *state) addExport(name string) {
	if !slices.Contains(s.exports, name) && len(s.exports) < maxVariables {
		s.exports = append(slices.Clip(s.exports), name)
	}
}

func (s *state) equal(t state) bool {
	return s.vars.equal(t.vars) && s.functions.equal(t.functions) &&
		s.dir == t.dir && s.needs == t.needs && slices.Equal(s.exports, t.exports) &&
		s.customGlobs == t.customGlobs && s.nounset == t.nounset
}

// merge returns the distinct states in the lists, joined into one if there are too many. Those within the
// first list must be distinct already. No list is changed, and the result may share its memory.
func (w *walker) merge(lists ...[]state) []state {
	var all []state
	for _, list := range lists {
		if len(all) == 0 {
			all = slices.Clip(list)
		} else {
			all = appendNew(all, list...)
		}
	}
	return w.limitStates(all)
}

// appendNew appends the states that are not in all yet.
func appendNew(all []state, states ...state) []state {
	if sameSlice(all, states) {
		return all
	}
	for _, s := range states {
		if !slices.ContainsFunc(all, s.equal) {
			all = append(all, s)
		}
	}
	return all
}

// mapStates returns the distinct states that result from making change to each.
func mapStates(states []state, change func(*state)) []state {
	var changed []state
	for _, s := range states {
		change(&s)
		changed = appendNew(changed, s)
	}
	return changed
}

// limitStates joins the states into one if there are too many.
func (w *walker) limitStates(states []state) []state {
	if len(states) > maxStates {
		return []state{w.join(states...)}
	}
	return states
}

// join returns a state that knows only what all the states agree on.
func (w *walker) join(states ...state) state {
	joined := states[0]
	for _, s := range states[1:] {
		if s.dir != joined.dir {
			joined.dir = ""
		}
		var differing [][2]*binding
		joined.vars, differing = joined.vars.common(s.vars)
		for _, pair := range differing {
			// That a counter is some number is worth keeping: arithmetic on any other value can run code.
			a, b := pair[0].value, pair[1].value
			if len(a) == 1 && len(b) == 1 && isNumeric(a[0]) && isNumeric(b[0]) {
				joined.set(pair[0].name, eitherNumber(a[0], b[0]))
			}
		}
		if !slices.Equal(s.exports, joined.exports) {
			w.spend(len(s.exports))
			for _, name := range s.exports {
				joined.addExport(name)
			}
		}
		joined.needs |= s.needs
		joined.customGlobs = joined.customGlobs || s.customGlobs
		joined.nounset = joined.nounset || s.nounset
		joined.functions = w.commonFunctions(joined.functions, s.functions)
	}
	return joined
}

// A flow holds the states after a command, by whether it succeeded. Both are
// empty after exit.
type flow struct{ ok, failed []state }

// anyStatus returns the flow of a command that may succeed or fail in each of the states.
func anyStatus(states ...state) flow { return flow{states, states} }

// allStates returns the states of f, whatever the status.
func (w *walker) allStates(f flow) []state { return w.merge(f.ok, f.failed) }

// walkEach calls walk in each of the states, and returns the union of the flows.
func (w *walker) walkEach(in []state, walk func(state) flow) flow {
	if len(in) == 1 {
		return walk(in[0])
	}
	all := flow{make([]state, 0, len(in)), make([]state, 0, len(in))}
	for _, s := range in {
		if !w.spend(1) {
			return anyStatus(in...)
		}
		f := walk(s)
		all.ok = w.limitStates(appendNew(all.ok, f.ok...))
		all.failed = w.limitStates(appendNew(all.failed, f.failed...))
	}
	return all
}

func (w *walker) union(a, b flow) flow {
	return flow{w.merge(a.ok, b.ok), w.merge(a.failed, b.failed)}
}
