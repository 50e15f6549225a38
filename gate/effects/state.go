package effects

import (
	"maps"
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

// A state is one possible state of the shell. It is a value: the maps and slices
// in it are shared, and copied before a change.
type state struct {
	// dir is the logical working folder, or "" if it is unknown.
	dir string
	// vars holds the elements of each variable that something is known about.
	// "@" is the positional parameters.
	vars      map[string][]program.Word
	functions map[string]*function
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
	if _, tracked := s.vars[name]; tracked || len(s.vars) < maxVariables {
		s.vars = maps.Clone(s.vars)
		s.vars[name] = value
	}
}

func (s *state) forget(name string) {
	if _, tracked := s.vars[name]; tracked {
		s.vars = maps.Clone(s.vars)
		delete(s.vars, name)
	}
}

// scalar returns what $name is.
func (s *state) scalar(name string) program.Word {
	switch value, tracked := s.vars[name]; {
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
	return s.dir == t.dir && s.declared == t.declared && s.oddGlobs == t.oddGlobs && s.strict == t.strict && slices.Equal(s.variables, t.variables) &&
		maps.Equal(s.functions, t.functions) && maps.EqualFunc(s.vars, t.vars, slices.Equal)
}

// merge returns the distinct states in the lists, or one that covers them all if there are too many.
func (w *walker) merge(lists ...[]state) []state {
	var all []state
	for _, list := range lists {
		for _, s := range list {
			if !slices.ContainsFunc(all, s.equal) {
				all = append(all, s)
			}
		}
	}
	if len(all) > maxStates {
		return []state{w.join(all)}
	}
	return all
}

// join returns a state that knows only what all the states agree on.
func (w *walker) join(states []state) state {
	joined := states[0]
	joined.vars = maps.Clone(joined.vars)
	for _, s := range states[1:] {
		if s.dir != joined.dir {
			joined.dir = ""
		}
		for name, value := range joined.vars {
			switch other, tracked := s.vars[name]; {
			case tracked && slices.Equal(value, other):
			case len(value) == 1 && len(other) == 1 && numeric(value[0]) && numeric(other[0]):
				joined.vars[name] = []program.Word{eitherNumber(value[0], other[0])}
			default:
				delete(joined.vars, name)
			}
		}
		for _, name := range s.variables {
			joined.export(name)
		}
		joined.declared |= s.declared
		joined.oddGlobs, joined.strict = joined.oddGlobs || s.oddGlobs, joined.strict || s.strict
		if !maps.Equal(s.functions, joined.functions) {
			w.giveUp(errIntricate)
		}
	}
	return joined
}

// A flow holds the states after a command, by whether it succeeded. Both are
// empty after exit.
type flow struct{ ok, failed []state }

func either(states ...state) flow { return flow{states, states} }

func (w *walker) after(f flow) []state { return w.merge(f.ok, f.failed) }

func (w *walker) union(a, b flow) flow {
	return flow{w.merge(a.ok, b.ok), w.merge(a.failed, b.failed)}
}
