package repo

import (
	"fmt"
	"strings"

	"loopsh/internal/display"
)

// maxRefs is how many refs of one sort get a sentence each. A fetch can change hundreds.
const maxRefs = 10

func short(id string) string { return id[:min(len(id), 7)] }

// refName returns the name by which a person knows a ref.
func refName(name text) string {
	for _, prefix := range []string{branchPrefix, tagPrefix, remotePrefix} {
		if rest, found := strings.CutPrefix(string(name), prefix); found {
			return display.Printable(rest)
		}
	}
	return display.Printable(string(name))
}

// refNoun returns the word that goes before a refName, with its space, or "".
func refNoun(name text) string {
	switch {
	case strings.HasPrefix(string(name), branchPrefix):
		return "branch "
	case strings.HasPrefix(string(name), tagPrefix):
		return "tag "
	}
	return ""
}

// commit names the commit that a ref led to, as in "1a2b3c4 Fix x".
func (v Value) commit() string {
	id := v.Commit
	if id == "" {
		id = string(v.Text)
	}
	return display.Printable(strings.TrimSpace(short(id) + " " + string(v.Subject)))
}

// position names a ref's value: another ref, or a commit.
func (v Value) position() string {
	if v.target() != "" {
		return refName(v.target())
	}
	return v.commit()
}

func describeRefs(steps []Step) []string {
	var sentences []string
	var tags, remotes []Step
	for _, s := range steps {
		switch {
		case s.Kind == kindPush:
			const pushed = "pushed to %s, now at %s (undo does not take a push back)"
			sentences = append(sentences, fmt.Sprintf(pushed, refName(s.Name), s.After.commit()))
		case s.isRefUnder(tagPrefix):
			tags = append(tags, s)
		case s.isRefUnder(remotePrefix):
			remotes = append(remotes, s)
		case s.Kind == kindRef && !s.isOperation():
			sentences = append(sentences, describeRef(s))
		}
	}
	sentences = append(sentences, describeMany(tags, "tag")...)
	return append(sentences, describeMany(remotes, "remote-tracking branch")...)
}

func describeMany(steps []Step, noun string) []string {
	if len(steps) > maxRefs {
		return summarize(steps, noun, func(s Step) (string, string) {
			return refName(s.Name), verb(s, "created", "deleted")
		})
	}
	var sentences []string
	for _, s := range steps {
		sentences = append(sentences, describeRef(s))
	}
	return sentences
}

func describeRef(s Step) string {
	name, from, to := refNoun(s.Name)+refName(s.Name), s.Before.position(), s.After.position()
	switch {
	case !s.Before.exists():
		return fmt.Sprintf("%s created at %s", name, to)
	case !s.After.exists():
		return fmt.Sprintf("%s deleted (was %s)", name, from)
	case s.Before.target() != "" && s.After.target() == "":
		return fmt.Sprintf("%s detached from %s, at %s", name, from, to)
	case s.After.target() != "":
		return fmt.Sprintf("%s switched from %s to %s", name, from, to)
	}
	var how string
	switch gained, lost := display.Count(s.Gained, "commit"), display.Count(s.Lost, "commit"); {
	case s.Gained > 0 && s.Lost > 0:
		how = "lost " + lost + " and gained " + gained + ","
	case s.Gained > 0:
		how = "moved forward " + gained + ","
	case s.Lost > 0:
		how = "moved back " + lost + ","
	default:
		how = "moved"
	}
	return fmt.Sprintf("%s %s from %s to %s", name, how, from, to)
}
