package gate

// This file finds out what work a line would lose, so that the question about it can say so.
// The answer never decides a verdict, and is worked out only for a line that asks.

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"time"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/git"
)

// The limits on asking git about one line. Beyond them, the answer is "may".
const (
	lossDeadline   = 2 * time.Second
	maxLossQueries = 16
)

// A lossFinder goes through the commands of one line in order.
type lossFinder struct {
	a       *analysis
	ctx     context.Context
	source  Git
	queries int
	// stale are the parts of a repository that earlier commands may have changed, so that git's answer is outdated.
	stale   program.RepoParts
	phrases []string
}

// describeLoss says what the line would lose, as in "drops 1 stash and deletes 2 untracked files", or returns "".
func describeLoss(a *analysis, c *gitCache) string {
	ctx, cancel := context.WithTimeout(c.ctx, lossDeadline)
	defer cancel()
	f := lossFinder{a: a, ctx: ctx, source: c.source}
	for rest := a.commands; len(rest) > 0; {
		count := countAlternatives(rest)
		f.visitAlternatives(rest[:count])
		rest = rest[count:]
	}
	isCertain := func(phrase string) bool { return !strings.HasPrefix(phrase, "may ") }
	slices.SortStableFunc(f.phrases, func(x, y string) int { return trueFirst(isCertain(x), isCertain(y)) })
	return joinPhrases(f.phrases)
}

// countAlternatives returns how many of the first commands are one command, in each folder that it may run in.
func countAlternatives(commands []*effects.Command) int {
	first, count := commands[0], 1
	for count < len(commands) && commands[count].At == first.At && commands[count].Dir != first.Dir {
		count++
	}
	return count
}

// visitAlternatives visits commands of which only one runs. If they lose different things, no count is certain.
func (f *lossFinder) visitAlternatives(commands []*effects.Command) {
	earlier := f.phrases
	var changes program.RepoParts
	var outcomes [][]string
	for _, cmd := range commands {
		f.phrases = nil
		changes |= f.visit(cmd)
		if len(f.phrases) > 0 {
			outcomes = append(outcomes, f.phrases)
		}
	}
	f.stale |= changes
	outcomes = slices.CompactFunc(outcomes, slices.Equal)
	if len(outcomes) > 1 {
		outcomes = [][]string{{"may lose work, depending on the folder that it runs in"}}
	}
	f.phrases = slices.Concat(earlier, slices.Concat(outcomes...))
}

// visit adds what a command loses, and returns what it changes.
func (f *lossFinder) visit(cmd *effects.Command) program.RepoParts {
	redirectsBefore := func(file effects.File) bool { return f.changesWorkspace(file) && file.At.Start < cmd.At.Start }
	if cmd.Git == nil {
		f.addDeletions(cmd)
	} else if len(cmd.Git.Discards) > 0 && slices.ContainsFunc(f.a.fx.Files, redirectsBefore) {
		f.stale |= program.Files
	}
	switch {
	case writesWithGit(cmd):
		changes := program.AllParts &^ cmd.Git.Keeps
		for _, d := range cmd.Git.Discards {
			loss := f.addDiscard(cmd, d)
			if loss.ChangesIgnoreRules || loss.Overwritten > 0 {
				changes |= program.UntrackedFiles
			}
		}
		return changes
	case slices.ContainsFunc(cmd.Touches, f.changesWorkspace):
		return program.Files
	case cmd.Kind == program.Other && len(cmd.Launched) == 0 && !cmd.Utility:
		return program.AllParts
	case cmd.Kind == program.Checker, cmd.Kind == program.Other && len(cmd.Launched) == 0:
		return program.Files
	}
	return 0
}

func (f *lossFinder) changesWorkspace(file effects.File) bool {
	return file.Access.Changes() && (file.Unknown || f.a.places.InWorkspace(file.Path))
}

func (f *lossFinder) ask(dir string, d git.Discard) (loss git.Loss, ok bool) {
	if f.source == nil || f.queries == maxLossQueries {
		return git.Loss{}, false
	}
	f.queries++
	loss, err := f.source.Loss(f.ctx, dir, d)
	return loss, err == nil
}

// addDiscard adds what one discard of a git command loses, and returns git's count of it.
func (f *lossFinder) addDiscard(cmd *effects.Command, d git.Discard) git.Loss {
	dir := repositoryFolder(f.a.places, cmd)
	placeKnown := cmd.Dir != "" && len(cmd.Git.Elsewhere) == 0 && !slices.ContainsFunc(cmd.Variables, movesRepository)
	if tree := cmd.RemovesTree; tree != nil {
		dir, placeKnown = tree.Path, !tree.Unknown
	}
	if placeKnown && f.a.confined && f.a.places.InTmp(dir) {
		return git.Loss{} // that /tmp is the sandbox's own
	}
	if d.Kind == git.Prunes && f.a.confined && runtime.GOOS == "linux" {
		return git.Loss{} // the real objects are read-only there
	}
	if d.TargetMayBePath && d.Kind == git.ChecksOutPaths && len(d.Paths) == 0 && !mayNameFile(dir, d.Target) {
		return git.Loss{}
	}
	stale := f.stale&partsBehind(d) != 0
	widest, known := withoutUnknowns(d)
	// A command that only leaves HEAD, or only unstages, after others loses no more than what those have made.
	staleHides := stale && d.Kind != git.LeavesHead && d.Kind != git.ResetsIndex
	if widest.Kind == git.Unknown || staleHides || (!placeKnown && d.Kind != git.LeavesHead) {
		f.phrases = append(f.phrases, possibleLoss(d))
		return git.Loss{}
	}
	loss, ok := f.ask(dir, widest)
	switch {
	case ok && loss.None():
	case ok && known && placeKnown && !stale && !loss.Unsure:
		f.phrases = append(f.phrases, certainLoss(d, loss)...)
	default:
		f.phrases = append(f.phrases, possibleLoss(d))
	}
	return loss
}

// movesRepository reports whether a variable makes git use another repository, work tree or index.
func movesRepository(variable string) bool {
	return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}, variable)
}

// mayNameFile reports whether a word, as a pathspec, may match a file that is there now.
func mayNameFile(dir, word string) bool {
	return strings.ContainsAny(word, "*?[:"+program.Hole) || exists(effects.Touch(dir, word, program.Stat).Name)
}

// partsBehind returns the parts of a repository on which the count of a discard depends.
func partsBehind(d git.Discard) program.RepoParts {
	switch d.Kind {
	case git.MovesRefs:
		if d.Target == "" && !slices.Contains(d.Names, "HEAD") {
			return program.Refs
		}
		return program.Refs | program.Head
	case git.LeavesHead, git.Amends, git.Rebases, git.Pushes:
		return program.Refs | program.Head
	case git.DropsStashes:
		return program.Stashes
	case git.Cleans:
		return program.UntrackedFiles
	case git.DeletesPaths:
		return program.Files
	case git.ResetsFiles, git.ChecksOutPaths, git.OverwritesFiles, git.ResetsIndex, git.ResetsStaged:
		return program.TrackedFiles
	}
	return program.AllParts
}

// withoutUnknowns returns a discard that git can be asked about, and that loses at least as much as d whatever run
// time decides. Its kind is Unknown if there is none. known is set if it is d itself.
func withoutUnknowns(d git.Discard) (widest git.Discard, known bool) {
	hasHole := func(texts ...string) bool { return strings.Contains(strings.Join(texts, ""), program.Hole) }
	if !hasHole(slices.Concat(d.Names, d.Paths, d.Options)...) && !hasHole(d.Target) {
		return d, true
	}
	switch d.Kind {
	case git.MovesRefs:
		if !hasHole(d.Names...) {
			return git.Discard{Kind: d.Kind, Names: d.Names}, false
		}
	case git.ResetsFiles, git.ChecksOutPaths, git.OverwritesFiles:
		return git.Discard{Kind: git.ResetsFiles}, false
	case git.LeavesHead, git.DropsStashes, git.ExpiresReflogs, git.Prunes, git.ResetsIndex:
		return git.Discard{Kind: d.Kind}, false
	}
	return git.Discard{}, false
}
