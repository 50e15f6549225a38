package gate

import (
	"path/filepath"
	"slices"
	"sync"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// An allowance is a list of allow rules. Those for files are picked out when
// first needed, and then serve every file and every part of a line.
type allowance struct {
	rules.List
	reads, edits fileRules
	// A rule must name a secret to let it be changed, or to open a credential
	// store; one that merely covers it, as Read(~/**) does, is not enough.
	secretReads, secretEdits, credentialReads fileRules
}

// fileRules are the rules that allow one kind of access.
type fileRules func() *rules.Index

func newAllowance(list rules.List, places paths.Places) *allowance {
	pick := func(covering, naming []action.Tool) fileRules {
		return sync.OnceValue(func() *rules.Index {
			return slices.Concat(list.For(covering...), list.For(naming...).Naming(places.Sensitive)).Index()
		})
	}
	read, edit, both := []action.Tool{action.Read}, []action.Tool{action.Edit}, []action.Tool{action.Read, action.Edit}
	return &allowance{
		List: list, reads: pick(both, nil), edits: pick(edit, nil),
		secretReads: pick(read, edit), secretEdits: pick(nil, edit), credentialReads: pick(nil, both),
	}
}

// covering returns the first of the rules if they cover both a file's name and where it leads.
func (r fileRules) covering(f effects.File) *rules.Rule {
	index := r()
	if index.Len() == 0 || f.Unknown {
		return nil
	}
	name := filepath.Join(paths.Resolve(filepath.Dir(f.Name)), filepath.Base(f.Name))
	if near := index.NearPaths(name, f.Path); near.Path(name) != nil {
		return near.Path(f.Path)
	}
	return nil
}
