package gate

import (
	"fmt"
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// restrictions matches the deny and ask rules.
type restrictions struct {
	deny, ask rules.List
	trees     *treeWalker
}

func cite(rule *rules.Rule) string { return rule.Text + " in " + rule.Source }

// denies applies the deny rules. One that denies reading a file denies changing it too.
func (r restrictions) denies(a *analysis) *outcome {
	what, rule := r.firstMatch(a, r.deny, r.deny.For(action.Read, action.Edit))
	if rule == nil {
		return nil
	}
	const hint = "the user has ruled this out: take another approach, and do not try to get round the rule"
	return deny(action.ByRule, what+" matches "+cite(rule), hint).citing(rule)
}

// asks applies the ask rules, to what the action names and to what a search would reach.
// It also asks if a search would reach a denied file that no sandbox hides.
func (r restrictions) asks(a *analysis) *outcome {
	if o := r.asksByName(a); o != nil {
		return o
	}
	if o := r.asksForSearch(a, r.ask); o != nil || a.confined {
		return o
	}
	return r.asksForSearch(a, r.deny)
}

func (r restrictions) asksByName(a *analysis) *outcome {
	what, rule := r.firstMatch(a, r.ask, r.ask.For(action.Edit))
	if rule == nil {
		return nil
	}
	return askOnce(action.ByRule, what+" matches "+cite(rule), "").citing(rule)
}

func (r restrictions) asksForSearch(a *analysis, list rules.List) *outcome {
	if len(list) == 0 {
		return nil
	}
	seen := treeSet{}
	for _, f := range a.files {
		if changesWholeTree(f) || !seen.add(f) {
			continue
		}
		relevant := list.For(action.Read)
		if f.Access.Changes() {
			relevant = list.For(action.Read, action.Edit)
		}
		if path, rule := r.matchUnder(f, relevant); rule != nil {
			const format = "going through %s would reach %s, which matches %s"
			reason := fmt.Sprintf(format, describe(a.places, f), a.places.Display(path), cite(rule))
			return askOnce(action.ByRule, reason, "name narrower folders or file patterns").citing(rule)
		}
	}
	return nil
}

// firstMatch returns the first hostname, command or file that a rule of the list matches, and that rule.
// changes are the rules of the list that apply to changing a file.
func (r restrictions) firstMatch(a *analysis, list, changes rules.List) (what string, rule *rules.Rule) {
	if len(list) == 0 {
		return "", nil
	}
	own := list.For(a.Tool)
	switch a.Tool {
	case action.WebFetch:
		return a.hostname, own.Hostname(a.hostname)
	case action.Bash:
		index := own.Index()
		for _, cmd := range a.commands {
			if rule, _ := index.NearCommand(cmd).Command(cmd); rule != nil {
				return abbreviate(cmd.Words), rule
			}
		}
		if rule := own.Line(a.Input, a.fx); rule != nil {
			return "the line", rule
		}
	}
	readIndex, changeIndex := list.For(action.Read).Index(), changes.Index()
	seen := treeSet{}
	for _, f := range a.files {
		index := readIndex
		if f.Access.Changes() {
			index = changeIndex
		}
		if index.Len() == 0 || f.Access == program.Stat || (f.Access == program.List && !paths.IsFolder(f.Path)) {
			continue
		}
		for _, path := range append(knownPaths(f), f.WholeDir) {
			if rule := index.NearPaths(path).Path(path); rule != nil && path != "" {
				return a.places.Display(path), rule
			}
		}
		if changesWholeTree(f) && seen.add(f) {
			if path, rule := r.matchUnder(f, changes); rule != nil {
				return a.places.Display(path), rule
			}
		}
	}
	return "", nil
}

// changesWholeTree reports whether f changes all that is under it. It counts as naming each file there.
func changesWholeTree(f effects.File) bool { return f.Tree && f.Access.Changes() && !f.Filter.Tracked }

// A treeSet holds the recursive accesses that have been checked, since each check tries every rule.
type treeSet map[string]bool

// add records f, and reports whether it is new and has a tree to walk.
func (s treeSet) add(f effects.File) bool {
	if !hasTree(f) {
		return false
	}
	key := treeKey(f)
	isNew := !s[key]
	s[key] = true
	return isNew
}

// matchUnder returns a file under f that one of the path rules covers, and that rule.
// A tree that is too large to check counts as a match.
func (r restrictions) matchUnder(f effects.File, list rules.List) (string, *rules.Rule) {
	list = list.NotExemptIn(f.Path)
	var bases []string
	var globs paths.Globs
	for _, glob := range list.Globs() {
		if base, _ := glob.Split(); paths.Within(base, f.Path) || paths.Within(f.Path, base) {
			bases = append(bases, base)
			globs = append(globs, glob)
		}
	}
	if len(globs) == 0 {
		return "", nil
	}
	enter := func(dir string) bool {
		// A package's test key is no reason to refuse "rm -rf node_modules", but a search would show it.
		skip := f.Access.Changes() && !notDependencies(dir)
		return slices.ContainsFunc(bases, func(base string) bool {
			return paths.Within(dir, base) || (paths.Within(base, dir) && !skip)
		})
	}
	match := func(path string, isDir bool) bool {
		return (!isDir || f.Access.Changes()) && globs.Covers(path) && list.Path(path) != nil
	}
	switch found := r.trees.find(f, walkQuery{key: fmt.Sprint(globs), enter: enter, match: match}); {
	case found.incomplete:
		return found.path, &list[0]
	case found.path != "":
		return found.path, list.Path(found.path)
	}
	return "", nil
}

// mayMatch asks about an unconfined line whose unknown words could turn out to match a rule, or to be catastrophic.
// The sandbox holds a confined line to the rules, but a write grant may still let it do such damage.
func (r restrictions) mayMatch(a *analysis) *outcome {
	const hint = "write the words out, so that they can be checked"
	if a.confined {
		if damage := damageIfEmpty(a); damage != "" && a.grants.Writes() {
			return askOnce(action.ByInput, damage, hint)
		}
		return nil
	}
	const couldMatch = " unconfined, and could turn out to match "
	all := slices.Concat(r.deny, r.ask)
	commandRules := all.For(action.Bash)
	for _, cmd := range a.commands {
		if rule := commandRules.MaybeCommand(cmd); rule != nil {
			what := abbreviate(cmd.Words)
			if cmd.NameUnknown() {
				what = cmd.Name
			}
			return askOnce(action.ByInput, what+" would run"+couldMatch+cite(rule), hint)
		}
	}
	if damage := damageIfEmpty(a); damage != "" {
		return askOnce(action.ByInput, damage, hint)
	}
	reads, changes := all.For(action.Read), all.For(action.Read, action.Edit)
	for _, f := range a.files {
		if !f.Unknown || f.Access <= program.List {
			continue
		}
		relevant := reads
		if f.Access.Changes() {
			relevant = changes
		}
		if len(relevant) > 0 {
			reason := "a path that is decided at run time would be opened" + couldMatch + cite(&relevant[0])
			return askOnce(action.ByInput, reason, hint)
		}
	}
	return nil
}
