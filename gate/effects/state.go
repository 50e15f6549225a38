package effects

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/action"
	"loopsh/gate/effects/program"
)

// Bounds that keep the walk linear in the line's length. Past the first two,
// knowledge is dropped, which is always sound.
const (
	maxStates    = 16
	maxVariables = 128
	maxFunctions = 128
)

// A state is one possible state of the shell. It is a value: the lists
// in it are shared, and copied before a change.
type state struct {
	// dir is the logical working folder, or "" if it is unknown.
	dir string
	// vars holds the elements of each variable that something is known about.
	// "@" is the positional parameters.
	vars, functions bindings
	// variables names the exported ones that may change what a program does.
	variables []string
	declared  action.Needs
	// oddGlobs is set once an option has changed how patterns match.
	oddGlobs bool
	// strict is set once an unset variable may be an error, as after set -u.
	strict bool
}

// A function is a definition, with the script that it stands in.
type function struct {
	name   string
	body   *syntax.Stmt
	script script
	// state is the one in which it was defined.
	state  state
	called bool
}

func (s *state) set(name string, value ...program.Word) {
	s.vars = s.vars.with(binding{name: name, value: value}, maxVariables)
}

func (s *state) forget(name string) { s.vars = s.vars.without(name) }

// elements returns what is known of a variable's elements, if anything.
func (s *state) elements(name string) []program.Word {
	value, _ := s.vars.value(name)
	return value
}

// scalar returns what $name is.
func (s *state) scalar(name string) program.Word {
	switch value, tracked := s.vars.value(name); {
	case !tracked || (len(value) > 0 && value[0].Shape == program.Spread):
		return program.Unknown(program.Single)
	case len(value) == 0:
		return program.Word{}
	default:
		return value[0]
	}
}

// export notes a variable that may change what later programs do.
func (s *state) export(name string) {
	if !slices.Contains(s.variables, name) && len(s.variables) < maxVariables {
		s.variables = append(slices.Clip(s.variables), name)
	}
}

func (s *state) equal(t state) bool {
	return s.vars.equal(t.vars) && s.dir == t.dir && s.declared == t.declared && s.oddGlobs == t.oddGlobs && s.strict == t.strict &&
		slices.Equal(s.variables, t.variables) && s.functions.equal(t.functions)
}

// merge returns the distinct states in the lists, or one that covers them all if
// there are too many. Those within the first list must be distinct already. No
// list is changed, and the result may share its memory.
func (w *walker) merge(lists ...[]state) []state {
	var all []state
	for _, list := range lists {
		if len(all) == 0 {
			all = slices.Clip(list)
		} else {
			all = adding(all, list...)
		}
	}
	return w.bounded(all)
}

// adding appends the states that are not in all yet.
func adding(all []state, states ...state) []state {
	if len(all) > 0 && len(all) == len(states) && &all[0] == &states[0] {
		return all
	}
	for _, s := range states {
		if !slices.ContainsFunc(all, s.equal) {
			all = append(all, s)
		}
	}
	return all
}

func (w *walker) bounded(states []state) []state {
	if len(states) > maxStates {
		return []state{w.join(states)}
	}
	return states
}

// join returns a state that knows only what all the states agree on.
func (w *walker) join(states []state) state {
	joined := states[0]
	for _, s := range states[1:] {
		if s.dir != joined.dir {
			joined.dir = ""
		}
		var differing [][2]*binding
		joined.vars, differing = joined.vars.common(s.vars)
		for _, pair := range differing {
			if a, b := pair[0].value, pair[1].value; len(a) == 1 && len(b) == 1 && numeric(a[0]) && numeric(b[0]) {
				joined.set(pair[0].name, eitherNumber(a[0], b[0]))
			}
		}
		if !slices.Equal(s.variables, joined.variables) {
			w.spend(len(s.variables))
			for _, name := range s.variables {
				joined.export(name)
			}
		}
		joined.declared |= s.declared
		joined.oddGlobs, joined.strict = joined.oddGlobs || s.oddGlobs, joined.strict || s.strict
		joined.functions = w.agreedFunctions(joined.functions, s.functions)
	}
	return joined
}

// A flow holds the states after a command, by whether it succeeded. Both are
// empty after exit.
type flow struct{ ok, failed []state }

func either(states ...state) flow { return flow{states, states} }

func (w *walker) after(f flow) []state { return w.merge(f.ok, f.failed) }

// across walks a command in each of the states.
func (w *walker) across(in []state, walk func(state) flow) flow {
	if len(in) == 1 {
		return walk(in[0])
	}
	all := flow{make([]state, 0, len(in)), make([]state, 0, len(in))}
	for _, s := range in {
		if !w.spend(1) {
			return either(in...)
		}
		f := walk(s)
		all = flow{w.bounded(adding(all.ok, f.ok...)), w.bounded(adding(all.failed, f.failed...))}
	}
	return all
}

func (w *walker) union(a, b flow) flow {
	return flow{w.merge(a.ok, b.ok), w.merge(a.failed, b.failed)}
}
