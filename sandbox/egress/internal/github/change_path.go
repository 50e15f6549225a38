package github

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/githubapi"
	"loopsh/internal/lazy"
)

var placeholder = lazy.Regexp(`\{[a-z]+\}`)

// checkPath says why a REST request's path is not the granted one. It also returns the inputs that the path implies.
func (m *match) checkPath() ([]githubapi.Input, error) {
	sent, err := url.PathUnescape(m.attempt.path)
	if err != nil || path.Clean("/"+sent) != "/"+sent { // gh escapes some slashes, so one could hide ".."
		return nil, errNotGranted
	}
	repo, sent := cutRepo(sent)
	grantedRepo, pattern := cutRepo(m.granted.Path)
	found := fill(pattern, sent)
	if found == nil || !m.isRepo(grantedRepo, repo) {
		return nil, errNotGranted
	}
	var implied []githubapi.Input
	for i, name := range placeholder().FindAllString(pattern, -1) {
		fits, value := true, found[i+1]
		switch name {
		case action.PathAny, action.PathRest:
		case action.PathCreated:
			fits = m.isID(action.CreatedInput, value)
		case action.PathPull:
			fits = m.anySubject(func(pull githubapi.Node) bool {
				m.subject = subjectOf(pull)
				return m.isIn(pull, repo) && strconv.Itoa(pull.Number) == value
			})
		case action.PathHead:
			fits, err = m.isFinishedHead(repo, value)
		case action.PathRelease:
			fits, err = m.isRelease(repo, value)
		case action.PathWorkflow:
			fits, err = m.isWorkflow(repo, value)
		case action.PathAsset:
			var file string
			file, err = m.assetName(repo, value)
			fits, implied = file != "", append(implied, githubapi.Input{Name: name, Value: file})
		default:
			fits = false
		}
		if err != nil {
			return nil, fmt.Errorf("cannot look up what it would change: %w", err)
		}
		if !fits {
			return nil, errors.New("it is about something else than the line names")
		}
	}
	return implied, nil
}

// cutRepo splits a path after its repository, which is "owner/name", a number, or "" for a path with none.
func cutRepo(path string) (repo, rest string) {
	segments := strings.Split(path, "/")
	switch {
	case segments[0] == "repos" && len(segments) >= 3:
		return segments[1] + "/" + segments[2], strings.Join(segments[3:], "/")
	case segments[0] == "repositories" && len(segments) >= 2:
		return segments[1], strings.Join(segments[2:], "/")
	}
	return "", path
}

// fill returns the text and then what it has for each of the pattern's placeholders, or nil if it does not match.
func fill(pattern, text string) []string {
	literals := placeholder().Split(pattern, -1)
	var expression strings.Builder
	for i, name := range placeholder().FindAllString(pattern, -1) {
		group := `([0-9]+)`
		switch name {
		case action.PathAny:
			group = `([^/]*)`
		case action.PathRest, action.PathHead:
			group = `(.*)`
		}
		expression.WriteString(regexp.QuoteMeta(literals[i]) + group)
	}
	compiled, err := regexp.Compile("^" + expression.String() + regexp.QuoteMeta(literals[len(literals)-1]) + "$")
	if err != nil {
		return nil
	}
	return compiled.FindStringSubmatch(text)
}

// isRepo reports whether a path's repository is the granted one. After a rename, GitHub sends gh to its number.
func (m *match) isRepo(granted, sent string) bool {
	switch {
	case granted == "" || sent == "":
		return granted == sent
	case strings.Contains(granted, action.PathAny):
		return githubapi.ValidRepo(sent) && fill(strings.ToLower(granted), strings.ToLower(sent)) != nil
	case strings.EqualFold(granted, sent):
		return true
	}
	facts, err := m.facts(m.attempt.Context(), granted, withToken)
	return err == nil && facts.is(sent)
}

// lookUp gets a path under a repository that cutRepo has returned.
func (m *match) lookUp(repo, path string, into any) error {
	return m.get(m.attempt.Context(), withToken, repoPath(repo)+"/"+path, into)
}

// isFinishedHead reports whether a branch is that of a pull request which the change has merged or closed,
// or that of the one that the line names, if it was merged before.
// A fork's branch does not count, since the repository may have its own of that name.
func (m *match) isFinishedHead(repo, branch string) (bool, error) {
	_, finished := m.changes.results(m.index)
	number := 0
	found := m.anySubject(func(pull githubapi.Node) bool {
		number = pull.Number
		done := slices.Contains(finished, pull.ID) || (m.change.Subject != "" && pull.Values["state"] == "MERGED")
		return done && m.isIn(pull, repo) && pull.Values["headRefName"] == branch
	})
	if !found {
		return false, nil
	}
	// Not every version of gh asks whether the pull request is from a fork.
	var pull struct{ Head, Base struct{ Repo repoFacts } }
	err := m.lookUp(repo, "pulls/"+strconv.Itoa(number), &pull)
	return pull.Head.Repo.ID != "" && pull.Head.Repo.ID == pull.Base.Repo.ID, err
}

// isIn reports whether a subject is in the repository of a path. Both are in the change's, if that is known.
func (m *match) isIn(subject githubapi.Node, repo string) bool {
	return m.change.Repo != "" || strings.EqualFold(subject.Repo, repo)
}

func (m *match) isWorkflow(repo, id string) (bool, error) {
	wanted := m.change.Subject
	if wanted == "" || wanted == id {
		return true, nil
	}
	var workflow struct{ Name, Path string }
	err := m.lookUp(repo, "actions/workflows/"+id, &workflow)
	return strings.EqualFold(workflow.Name, wanted) || path.Base(workflow.Path) == path.Base(wanted), err
}

type release struct {
	Tag    string `json:"tag_name"`
	Assets []struct {
		ID   json.Number
		Name string
	}
}

func (m *match) isRelease(repo, id string) (bool, error) {
	if m.change.Subject == "" {
		return true, nil
	}
	var found release
	err := m.lookUp(repo, "releases/"+id, &found)
	return found.Tag == m.change.Subject, err
}

// assetName returns the name of a file of the change's release, or "" if the id is not of one.
func (m *match) assetName(repo, id string) (string, error) {
	tag, releases := m.change.Subject, make([]release, 1)
	if tag == "" || m.lookUp(repo, "releases/tags/"+url.PathEscape(tag), &releases[0]) != nil {
		// A draft cannot be had by its tag. Drafts come first in the list.
		if err := m.lookUp(repo, "releases?per_page=100", &releases); err != nil {
			return "", err
		}
	}
	for _, r := range releases {
		for _, asset := range r.Assets {
			if string(asset.ID) == id && (tag == "" || r.Tag == tag) {
				return asset.Name, nil
			}
		}
	}
	return "", nil
}
