package effects

import (
	"hash/maphash"
	"slices"
	"strings"

	"loopsh/gate/effects/program"
)

// bindings is an immutable map from names to values, for states that are copied and compared far more often
// than they are changed. A change makes a new list, which shares its entries with the old.
type bindings struct {
	// entries are sorted by name.
	entries []*binding
	// sum adds up their hashes, which tells most unequal lists apart at once.
	sum uint64
}

// A binding is a variable with its elements, or a function.
type binding struct {
	name     string
	value    []program.Word
	function *function
	hash     uint64
}

var hashSeed = maphash.MakeSeed()

func (a *binding) equal(b *binding) bool {
	if a == b {
		return true
	}
	return a.hash == b.hash && a.name == b.name && a.function == b.function && slices.Equal(a.value, b.value)
}

// hashEnds hashes the name and both ends of the value, which keeps a change cheap however long the value is.
func (a *binding) hashEnds() uint64 {
	const size = 64
	var head, tail string
	if n := len(a.value); n > 0 {
		first, last := a.value[0].Text, a.value[n-1].Text
		head = first[:min(size, len(first))]
		tail = last[max(0, len(last)-size):]
	}
	return maphash.Comparable(hashSeed, [3]string{a.name, head, tail})
}

func (t bindings) search(name string) (at int, found bool) {
	return slices.BinarySearchFunc(t.entries, name, func(b *binding, name string) int {
		return strings.Compare(b.name, name)
	})
}

func (t bindings) value(name string) (value []program.Word, bound bool) {
	if at, found := t.search(name); found {
		return t.entries[at].value, true
	}
	return nil, false
}

func (t bindings) function(name string) *function {
	if at, found := t.search(name); found {
		return t.entries[at].function
	}
	return nil
}

// with returns the list with b in it. A list that has limit entries takes no new name.
func (t bindings) with(b binding, limit int) bindings {
	at, found := t.search(b.name)
	if !found && len(t.entries) >= limit {
		return t
	}
	b.hash = b.hashEnds()
	sum := t.sum + b.hash
	rest := t.entries[at:]
	if found {
		if rest[0].equal(&b) {
			return t
		}
		sum -= rest[0].hash
		rest = rest[1:]
	}
	return bindings{slices.Concat(t.entries[:at], []*binding{new(b)}, rest), sum}
}

func (t bindings) without(name string) bindings {
	at, found := t.search(name)
	if !found {
		return t
	}
	return bindings{slices.Concat(t.entries[:at], t.entries[at+1:]), t.sum - t.entries[at].hash}
}

func (t bindings) equal(u bindings) bool {
	return t.sum == u.sum &&
		(sameSlice(t.entries, u.entries) || slices.EqualFunc(t.entries, u.entries, (*binding).equal))
}

// sameSlice reports whether a and b are the same elements in memory. It is a shortcut before comparing them.
func sameSlice[T any](a, b []T) bool { return len(a) > 0 && len(a) == len(b) && &a[0] == &b[0] }

// common returns the bindings that are in both lists, and the pairs that have only their name in common.
func (t bindings) common(u bindings) (same bindings, differing [][2]*binding) {
	if t.equal(u) {
		return t, nil
	}
	same.entries = make([]*binding, 0, min(len(t.entries), len(u.entries)))
	others := u.entries
	for _, b := range t.entries {
		for len(others) > 0 && others[0] != b && others[0].name < b.name {
			others = others[1:]
		}
		switch {
		case len(others) == 0:
		case others[0].equal(b):
			same.entries = append(same.entries, b)
			same.sum += b.hash
		case others[0].name == b.name:
			differing = append(differing, [2]*binding{b, others[0]})
		}
	}
	return same, differing
}
