package repo

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/display"
	"loopsh/internal/lazy"
	"loopsh/internal/paths"
)

// maxListed is how many names one sentence lists.
const maxListed = 5

// Describe returns sentences that tell a person what some steps did. They are safe to print.
// They give no setting's value, since that can be a credential.
func Describe(steps []Step, places paths.Places) []string {
	var sentences []string
	for _, group := range groupBy(where(steps, Step.visible), ownDir) {
		dir := group[0].gitDir
		place := places.Display(string(cmp.Or(dir.Top, dir.Dir)))
		if whole := ofKind(group, kindRepository); len(whole) > 0 {
			sentences = append(sentences, dir.noun()+" "+place+" "+verb(whole[0], "created", "removed"))
			continue
		}
		own := slices.Concat(
			describeRefs(group), describeStash(ofKind(group, kindStash)), describeIndex(group),
			describeOperation(group), describeSettings(ofKind(group, kindSetting)),
			describeFiles(ofKind(group, kindFile)),
		)
		for _, s := range ofKind(group, kindObjects) {
			own = append(own, "objects that the history needs were "+verb(s, "put back", "deleted"))
		}
		for _, sentence := range own {
			if !dir.isWorkspaces(places) {
				sentence = "in " + place + ": " + sentence
			}
			sentences = append(sentences, sentence)
		}
	}
	for i, sentence := range sentences {
		sentences[i] = display.Printable(sentence)
	}
	return sentences
}

// isWorkspaces reports whether the directory is that of the workspace itself, or has its branches.
func (d gitDir) isWorkspaces(places paths.Places) bool {
	return d.Top != "" && (paths.Within(string(d.Top), places.Root) || string(d.Top) == places.MainTree)
}

func (d gitDir) noun() string {
	if d.Main != "" {
		return "work tree"
	}
	return "repository"
}

// suffix tells a linked work tree or a submodule from the main repository, where the workspace is not known.
func (d gitDir) suffix() string {
	if filepath.Base(string(d.Dir)) == ".git" {
		return ""
	}
	return " in " + display.Printable(filepath.Base(string(cmp.Or(d.Top, d.Dir))))
}

// subject names the thing that a step is about. It is safe to print.
func (s Step) subject() string {
	name := string(s.Name)
	switch s.Kind {
	case kindRepository:
		return "the " + s.noun() + " " + display.Printable(string(cmp.Or(s.Top, s.Dir)))
	case kindRef, kindPush:
		name = refNoun(s.Name) + refName(s.Name)
	case kindStash:
		name = "the stash"
	case kindIndex:
		name = "the staged " + name
	case kindSetting:
		name = "the setting " + s.settingKey()
	default:
		name = ".git/" + name
	}
	return display.Printable(name) + s.suffix()
}

// verb says whether a step made, removed or changed its thing.
func verb(s Step, made, removed string) string {
	switch {
	case !s.Before.exists():
		return made
	case !s.After.exists():
		return removed
	}
	return "changed"
}

// list joins the first few of some names.
func list(names []string) string {
	text := display.Printable(strings.Join(names[:min(len(names), maxListed)], ", "))
	if len(names) > maxListed {
		text += fmt.Sprintf(" and %d more", len(names)-maxListed)
	}
	return text
}

// summarize returns one sentence for each verb that the steps have, such as "2 files staged: a, b".
func summarize(steps []Step, noun string, nameAndVerb func(Step) (name, verb string)) []string {
	var verbs, sentences []string
	names := map[string][]string{}
	for _, s := range steps {
		name, verb := nameAndVerb(s)
		if names[verb] == nil {
			verbs = append(verbs, verb)
		}
		names[verb] = append(names[verb], name)
	}
	for _, verb := range verbs {
		count := display.Count(len(names[verb]), noun)
		sentences = append(sentences, fmt.Sprintf("%s %s: %s", count, verb, list(names[verb])))
	}
	return sentences
}

func describeStash(steps []Step) []string {
	var sentences []string
	for _, s := range steps {
		only := func(verb string, these, others []stashEntry) {
			for _, e := range slices.Backward(these) {
				if !hasStash(others, e.id) && e.logged() {
					sentences = append(sentences, "stash "+verb+": "+cmp.Or(e.message, short(e.id)))
				}
			}
		}
		only("dropped", s.Before.stashEntries(), s.After.stashEntries())
		only("added", s.After.stashEntries(), s.Before.stashEntries())
		if len(sentences) == 0 {
			sentences = append(sentences, "the list of stashes changed")
		}
	}
	return sentences
}

func describeIndex(steps []Step) []string {
	// An entry that only follows HEAD to another commit is no news.
	staged := where(ofKind(steps, kindIndex), func(s Step) bool { return !s.Before.Committed || !s.After.Committed })
	if len(staged) == 0 && len(ofKind(steps, kindIndex)) == len(steps) {
		return []string{"the index changed"}
	}
	return summarize(staged, "file", func(s Step) (string, string) { return string(s.Name), indexVerb(s) })
}

func indexVerb(s Step) string {
	old, now := s.Before.indexEntries(), s.After.indexEntries()
	inConflict := func(entries []indexEntry) bool { return len(entries) > 0 && entries[0].stage != "0" }
	switch {
	case inConflict(now):
		return "in conflict"
	case inConflict(old):
		return "no longer in conflict"
	case s.After.Committed && !s.Before.Committed:
		return "no longer staged"
	case len(now) == 0:
		return "removed from the index"
	case now[0].onlyIntended():
		return "marked " + intentToAdd
	case len(old) == 0, old[0].id != now[0].id, old[0].mode != now[0].mode, old[0].onlyIntended():
		return "staged"
	case len(now[0].flags) > 0:
		return "marked " + strings.Join(now[0].flags, " and ")
	}
	return "no longer marked " + strings.Join(old[0].flags, " or ")
}

// operations maps the file or ref that marks an unfinished operation to its name.
var operations = []struct{ mark, name string }{
	{"rebase-merge/head-name", "a rebase"}, {"rebase-apply/rebasing", "a rebase"}, {"rebase-apply/applying", "git am"},
	{"MERGE_HEAD", "a merge"}, {"CHERRY_PICK_HEAD", "a cherry-pick"}, {"REVERT_HEAD", "a revert"},
	{"BISECT_START", "a bisection"},
}

func (s Step) isOperation() bool {
	return (s.Kind == kindFile || s.Kind == kindRef) && isOperationFile(string(s.Name))
}

func describeOperation(steps []Step) []string {
	steps = where(steps, Step.isOperation)
	var sentences []string
	for _, operation := range operations {
		for _, s := range steps {
			if string(s.Name) == operation.mark && s.Before.exists() != s.After.exists() {
				sentences = append(sentences, operation.name+" was "+verb(s, "started and is not finished", "ended"))
			}
		}
	}
	if len(sentences) == 0 && len(steps) > 0 {
		return []string{"the state of an unfinished merge, rebase or the like changed"}
	}
	return sentences
}

// userInfo matches the name and password in a URL, which a key such as url.BASE.insteadof can hold.
var userInfo = lazy.Regexp(`://[^/]*@`)

func (s Step) settingKey() string {
	_, key := s.setting()
	return userInfo().ReplaceAllString(key, "://")
}

func describeSettings(steps []Step) []string {
	return summarize(steps, "setting", func(s Step) (string, string) {
		return s.settingKey(), verb(s, "added", "removed")
	})
}

func describeFiles(steps []Step) []string {
	var hooks, others []Step
	for _, s := range steps {
		switch {
		case s.isOperation():
		case strings.HasPrefix(string(s.Name), "hooks/"):
			hooks = append(hooks, s)
		default:
			others = append(others, s)
		}
	}
	sentences := summarize(hooks, "hook", func(s Step) (string, string) {
		return strings.TrimPrefix(string(s.Name), "hooks/"), verb(s, "added", "removed")
	})
	for _, s := range others {
		sentences = append(sentences, ".git/"+string(s.Name)+" "+verb(s, "added", "removed"))
	}
	return sentences
}
