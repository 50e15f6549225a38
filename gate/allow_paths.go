package gate

import (
	"slices"
	"sync"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// pathRules are the Read and Edit allow rules, by the kind of access that they allow.
type pathRules struct {
	reads, edits lazyIndex
	// To let a secret be changed, or one outside the workspace be read, a rule must name it.
	// One that merely covers it, as Read(~/**) does, is not enough.
	secretReads, secretEdits, credentialReads lazyIndex
}

// A lazyIndex is built on first use, and then serves every file and every part of a line.
type lazyIndex func() *rules.Index

func newPathRules(list rules.List, places paths.Places) pathRules {
	// index takes all the rules for some tools, and for others only the rules that name a secret.
	index := func(all, naming []action.Tool) lazyIndex {
		return sync.OnceValue(func() *rules.Index {
			return slices.Concat(list.For(all...), list.For(naming...).Naming(places.Sensitive)).Index()
		})
	}
	read := []action.Tool{action.Read}
	edit := []action.Tool{action.Edit}
	both := []action.Tool{action.Read, action.Edit}
	return pathRules{
		reads: index(both, nil), edits: index(edit, nil),
		secretReads: index(read, edit), secretEdits: index(nil, edit), credentialReads: index(nil, both),
	}
}

// covering returns the first rule that covers where f leads, provided that some rule covers its name too.
func (get lazyIndex) covering(f effects.File) *rules.Rule {
	index := get()
	if index.Len() == 0 || f.Unknown {
		return nil
	}
	name := entryOf(f.Name)
	if near := index.NearPaths(name, f.Path); near.Path(name) != nil {
		return near.Path(f.Path)
	}
	return nil
}
