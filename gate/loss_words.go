package gate

import (
	"slices"
	"strings"

	"loopsh/internal/display"
	"loopsh/internal/git"
)

// certainLoss says in phrases, such as "drops 1 stash", what git has counted.
func certainLoss(d git.Discard, loss git.Loss) (phrases []string) {
	add := func(verb string, count int, noun string) {
		if count > 0 {
			phrases = append(phrases, verb+" "+display.Count(count, noun))
		}
	}
	if loss.Commits > 0 {
		phrases = append(phrases, lostCommits(d, loss))
	}
	add("drops", loss.Stashes, "stash")
	if d.Kind == git.ResetsIndex {
		add("discards the staged version of", loss.Changed, "file")
	} else {
		add("discards uncommitted changes in", loss.Changed, "file")
	}
	add("overwrites", loss.Overwritten, "untracked file")
	add("deletes", loss.Untracked, "untracked file")
	add("deletes", loss.Ignored, "ignored file")
	add("deletes", loss.Repositories, "nested repository")
	return phrases
}

func lostCommits(d git.Discard, loss git.Loss) string {
	commits, are := display.Count(loss.Commits, "commit"), " are "
	if loss.Commits == 1 {
		are = " is "
	}
	switch {
	case d.Kind == git.Amends || d.Kind == git.Rebases:
		return "rewrites " + commits + " that" + are + "already pushed"
	case d.Kind == git.Pushes:
		return "drops " + commits + " from " + someNames(loss.Refs)
	case d.Kind == git.ExpiresReflogs:
		return "drops " + commits + " that" + are + "only in the reflog"
	case d.Kind == git.Prunes:
		return "deletes " + commits + " that nothing refers to"
	case d.Kind == git.LeavesHead:
		return "leaves behind " + commits + " that" + are + "on no branch"
	case strings.HasPrefix(d.Names[0], git.TagPrefix):
		verb, noun := "deletes", " the tag "
		if d.Target != "" {
			verb = "moves"
		}
		if len(loss.Refs) > 1 {
			noun = " the tags "
		}
		return verb + noun + someNames(loss.Refs) + ", whose " + commits + are + "on no branch"
	}
	return "drops " + commits + " that" + are + "on no other branch"
}

// possibleLoss is the phrase for a discard that git could not count.
func possibleLoss(d git.Discard) string {
	switch d.Kind {
	case git.MovesRefs, git.LeavesHead:
		return "may drop commits that are on no other branch"
	case git.Amends, git.Rebases:
		return "may rewrite commits that are already pushed"
	case git.Pushes:
		return "may drop commits from the remote"
	case git.DropsStashes:
		return "may drop stashes"
	case git.ExpiresReflogs:
		return "may drop stashes, or commits that are only in the reflog"
	case git.Prunes:
		return "may delete commits that nothing refers to"
	case git.ResetsFiles, git.ChecksOutPaths, git.OverwritesFiles, git.ResetsStaged:
		return "may discard uncommitted changes"
	case git.ResetsIndex:
		return "may discard the staged versions of files"
	case git.Cleans:
		return "may delete untracked files"
	case git.DeletesPaths:
		return "may delete untracked or changed files"
	}
	return "may drop commits or discard uncommitted changes"
}

// someNames lists the first few of the names.
func someNames(names []string) string {
	const maxNames = 3
	if more := len(names) - maxNames; more > 0 {
		names = append(slices.Clip(names[:maxNames]), display.Count(more, "other"))
	}
	return joinPhrases(names)
}

// joinPhrases makes a list such as "a, b and c" of the different phrases.
func joinPhrases(phrases []string) string {
	var list []string
	for _, phrase := range phrases {
		if !slices.Contains(list, phrase) {
			list = append(list, phrase)
		}
	}
	if len(list) < 2 {
		return strings.Join(list, "")
	}
	return strings.Join(list[:len(list)-1], ", ") + " and " + list[len(list)-1]
}
