package gate

import (
	"os"
	"path/filepath"
	"slices"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/git"
)

// addDeletions adds the changed and untracked files that a command such as rm deletes in the workspace.
// It speaks only of those that are there now, and not of what the line itself makes first.
func (f *lossFinder) addDeletions(cmd *effects.Command) {
	deleted := f.deletedBy(cmd)
	vague := func(file effects.File) bool { return file.Unknown || file.Filter.Narrowed }
	sure := f.stale&program.Files == 0 && !slices.ContainsFunc(deleted, vague)
	specs := map[string][]string{}
	for _, file := range deleted {
		path := knownPath(file)
		top := git.Top(filepath.Dir(path))
		if slices.Contains(f.a.places.Workspace(), path) {
			top = git.Top(path)
		}
		if top != "" {
			specs[top] = append(specs[top], ":(literal)"+path)
		}
	}
	var sum git.Loss
	failed := false
	for top := range specs {
		loss, ok := f.ask(top, git.Discard{Kind: git.DeletesPaths, Paths: specs[top]})
		failed = failed || !ok || loss.Unsure
		sum.Changed += loss.Changed
		sum.Untracked += loss.Untracked
		sum.Repositories += loss.Repositories
	}
	d := git.Discard{Kind: git.DeletesPaths}
	if failed || (!sure && !sum.None()) {
		f.phrases = append(f.phrases, possibleLoss(d))
		return
	}
	f.phrases = append(f.phrases, certainLoss(d, sum)...)
}

// deletedBy returns what a command deletes of the workspace as it is now. A move deletes nothing.
func (f *lossFinder) deletedBy(cmd *effects.Command) (deleted []effects.File) {
	moved := map[string]bool{}
	for _, target := range cmd.Touches {
		moved[target.From] = true
	}
	for _, file := range cmd.Touches {
		if file.Access != program.Delete || !f.a.places.InWorkspace(knownPath(file)) || moved[file.Path] {
			continue
		}
		info, err := os.Lstat(knownPath(file))
		if err == nil && (!info.IsDir() || file.Tree || file.Unknown) {
			deleted = append(deleted, file)
		}
	}
	return deleted
}
