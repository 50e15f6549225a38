package repo

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"loopsh/sandbox/undo/internal/snap"
)

// A kind is the sort of thing that a Step is about.
type kind string

// The things in a git directory. The comments say what Name and the Text of a Value hold.
const (
	// kindRepository is the directory itself. It has no name, and any text while it exists.
	kindRepository kind = "repository"
	// kindRef has the full name of a ref, or HEAD. The text is an object's id, or "ref: " and another name.
	kindRef kind = "ref"
	// kindStash is the list of stashes. It has no name. The text has one stashEntry a line, oldest first.
	kindStash kind = "stash"
	// kindIndex has a path in the work tree. The text has one indexEntry a line, as a conflict has several.
	kindIndex kind = "index"
	// kindSetting has the name of a settings file, a space and a key. In the text, a NUL ends each value.
	kindSetting kind = "setting"
	// kindFile has the name of a file in the directory, such as a hook or MERGE_HEAD.
	kindFile kind = "file"
)

// kindObjects says that objects were deleted which the history needs. An archive has them.
const kindObjects kind = "objects"

// kindPush is a kindRef that a push has changed. Undo leaves it, since the push stays too.
const kindPush kind = "push"

// The kinds of step that change nothing, and only carry what undo needs in Saved.
const (
	// kindPack carries the objects that only the old values reach.
	kindPack kind = "pack"
	// kindLFS carries a file of Git LFS that those point to. Its name is that in the directory.
	kindLFS kind = "lfs"
	// kindArchive carries a tar of a directory that was removed, or that lost objects.
	kindArchive kind = "archive"
)

// comparedKinds are in the order in which they are described.
var comparedKinds = []kind{kindRepository, kindRef, kindStash, kindIndex, kindSetting, kindFile}

// A Step is the change of one thing in a git directory. It can be stored as JSON.
type Step struct {
	gitDir
	Kind   kind  `json:"kind"`
	Name   text  `json:"name,omitempty"`
	Before Value `json:"before,omitzero"`
	After  Value `json:"after,omitzero"`
	// Incidental is set on what only goes along with other steps, such as ORIG_HEAD. It is never a conflict.
	Incidental bool `json:"incidental,omitempty"`

	// Gained and Lost count the commits of a ref that has moved. Both are 0 if that is not known.
	Gained int `json:"gained,omitempty"`
	Lost   int `json:"lost,omitempty"`
	// Unpushed are the oldest of the commits that a branch gained and that no remote had then.
	Unpushed []string `json:"unpushed,omitempty"`
	// CheckedOutIn is the work tree that was on this branch afterwards, if one was.
	CheckedOutIn text `json:"checkedOutIn,omitempty"`

	Saved blob `json:"saved,omitzero"`
	// Shallow are the commits in a pack at which a shallow clone's history ends.
	Shallow []string `json:"shallow,omitempty"`
}

// A Value is the state of one thing. The zero value says that it does not exist.
type Value struct {
	Text text `json:"text,omitempty"`
	// Mode is set for a file, with its type. A large file has its contents in Blob, and no Text.
	Mode uint32 `json:"mode,omitempty"`
	Blob blob   `json:"blob,omitzero"`
	// Commit and Subject say which commit a ref led to. They are no part of the value.
	Commit  string `json:"commit,omitempty"`
	Subject text   `json:"subject,omitempty"`
	// Committed says that an index entry was the same as in HEAD's commit. It is no part of the value either.
	Committed bool `json:"committed,omitempty"`
}

func (v Value) exists() bool { return v.Text != "" || v.Mode != 0 }

func (v Value) same(other Value) bool {
	return v.Text == other.Text && v.Mode == other.Mode && v.Blob == other.Blob
}

const symbolicPrefix = "ref: "

// target returns the name of the ref that a symbolic ref leads to, or "".
func (v Value) target() text {
	name, symbolic := strings.CutPrefix(string(v.Text), symbolicPrefix)
	if !symbolic {
		return ""
	}
	return text(name)
}

// object returns the id that a ref holds. It is "" if the ref is missing, symbolic or damaged.
func (v Value) object() string {
	const sha1Length, sha256Length = 40, 64
	id := string(v.Text)
	if (len(id) != sha1Length && len(id) != sha256Length) || strings.Trim(id, "0123456789abcdef") != "" {
		return ""
	}
	return id
}

// A key identifies the thing that a step is about.
type key struct {
	dir  text
	kind kind
	name text
}

func (s Step) key() key { return key{s.Dir, s.Kind, s.Name} }

// branchKey is the key of a branch in the step's repository.
func (s Step) branchKey(name text) key { return key{s.common().Dir, kindRef, name} }

func (s Step) carries() bool { return s.Kind == kindPack || s.Kind == kindLFS || s.Kind == kindArchive }
func (s Step) changes() bool { return !s.Before.same(s.After) }
func (s Step) creates() bool { return s.Kind == kindRepository && s.changes() && s.After.exists() }
func (s Step) removes() bool { return s.Kind == kindRepository && s.changes() && s.Before.exists() }
func (s Step) isHead() bool  { return s.Kind == kindRef && s.Name == "HEAD" }

// stages reports whether the step made an index entry differ from HEAD's commit.
func (s Step) stages() bool { return s.Kind == kindIndex && !s.After.Committed && !s.After.flagged() }

// flagged reports whether an index entry has a flag, such as intent-to-add.
func (v Value) flagged() bool {
	return slices.ContainsFunc(v.indexEntries(), func(e indexEntry) bool { return len(e.flags) > 0 })
}

// needsArchive reports whether the undo of the step takes an archive of its directory.
func (s Step) needsArchive() bool { return s.removes() || (s.Kind == kindObjects && s.Before.exists()) }

// visible reports whether a person would call the step a change.
func (s Step) visible() bool { return s.changes() && !s.Incidental }

// isRefUnder reports whether the step is about a ref whose name has a prefix.
func (s Step) isRefUnder(prefix string) bool {
	return s.Kind == kindRef && strings.HasPrefix(string(s.Name), prefix)
}

const branchPrefix, tagPrefix, remotePrefix = "refs/heads/", "refs/tags/", "refs/remotes/"

// yields reports whether a later change by someone else simply stays, where it would otherwise be a conflict.
// An editor fetches in the background, and a remote-tracking ref holds nobody's work.
func (s Step) yields() bool { return s.Incidental || s.isRefUnder(remotePrefix) }

// reversed returns the step that takes this one back.
func (s Step) reversed() Step {
	s.Before, s.After = s.After, s.Before
	s.Gained, s.Lost = s.Lost, s.Gained
	s.Unpushed = nil
	return s
}

// Contents returns what the Store must keep for some steps to be undone, with the sizes.
func Contents(steps []Step) iter.Seq2[snap.Sum, int64] {
	var blobs []blob
	for _, s := range steps {
		blobs = append(blobs, s.Before.Blob, s.After.Blob, s.Saved)
	}
	return eachBlob(blobs)
}

// tidy sorts steps, and drops those of each repository in which nothing visible changes.
// Steps that only carry contents keep their order.
func tidy(steps []Step) []Step {
	changed := map[gitDir]bool{}
	for _, s := range steps {
		changed[s.common()] = changed[s.common()] || s.visible()
	}
	steps = slices.DeleteFunc(steps, func(s Step) bool { return !changed[s.common()] })
	if len(steps) == 0 {
		return nil
	}
	slices.SortStableFunc(steps, func(a, b Step) int {
		order := cmp.Compare(slices.Index(comparedKinds, a.Kind), slices.Index(comparedKinds, b.Kind))
		return cmp.Or(cmp.Compare(a.Dir, b.Dir), order, cmp.Compare(a.Name, b.Name))
	})
	return steps
}

// where returns the steps that match.
func where(steps []Step, match func(Step) bool) []Step {
	var found []Step
	for _, s := range steps {
		if match(s) {
			found = append(found, s)
		}
	}
	return found
}

func ofKind(steps []Step, k kind) []Step {
	return where(steps, func(s Step) bool { return s.Kind == k })
}

// groupBy splits steps by their directory, or by their repository's. A directory comes before those in it.
func groupBy(steps []Step, dirOf func(Step) text) [][]Step {
	sorted := slices.Clone(steps)
	slices.SortStableFunc(sorted, func(a, b Step) int { return cmp.Compare(dirOf(a), dirOf(b)) })
	var groups [][]Step
	start := 0
	for i := range sorted {
		if i+1 == len(sorted) || dirOf(sorted[i+1]) != dirOf(sorted[i]) {
			groups = append(groups, sorted[start:i+1:i+1])
			start = i + 1
		}
	}
	return groups
}

func ownDir(s Step) text    { return s.Dir }
func commonDir(s Step) text { return s.common().Dir }
