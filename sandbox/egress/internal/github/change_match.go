package github

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/githubapi"
)

// A match compares an attempt with one request of the grant.
type match struct {
	*server
	// index is the change's place in the grant.
	index   int
	change  action.GitHubChange
	granted action.GitHubRequest
	attempt *attempt
	// subject is set by check, if the attempt is about an issue or the like.
	subject subject
}

// check says why the attempt is not the granted request, or returns nil.
func (m *match) check() error {
	a := m.attempt
	var implied []githubapi.Input
	var err error
	switch {
	case a.mutation == nil && a.Method == m.granted.Method:
		implied, err = m.checkPath()
	case a.mutation != nil && a.mutation.Name == m.granted.Mutation:
		err = m.checkSelection()
	default:
		err = errNotGranted
	}
	if err != nil {
		return err
	}
	if err := a.readInputs(m.granted.AnyBody); err != nil {
		return err
	}
	a.inputs = append(a.inputs, implied...)
	return m.checkInputs()
}

func (m *match) checkSelection() error {
	if m.granted.Selection != "" && m.granted.Selection != action.InputDigest(m.attempt.mutation.Selection()) {
		return errors.New("it returns other fields than the line shows")
	}
	if beyond := m.mayReturn(m.attempt.request); beyond != "" {
		return errors.New(beyond)
	}
	return nil
}

func (m *match) checkInputs() error {
	for _, input := range m.attempt.inputs {
		covers := func(granted action.GitHubInput) bool {
			return input.Name == granted.Name || (granted.Open && strings.HasPrefix(input.Name, granted.Name+"["))
		}
		if !slices.ContainsFunc(m.granted.Inputs, covers) {
			return fmt.Errorf("it sets %q, which the line does not ask for", input.Name)
		}
	}
	for _, granted := range m.granted.Inputs {
		if !granted.Open && !m.fits(granted, m.attempt.values(granted.Name)) {
			return fmt.Errorf("its %s is not the one that the line gives", granted.Name)
		}
	}
	return nil
}

// fits reports whether an input may have the values.
func (m *match) fits(granted action.GitHubInput, values []string) bool {
	if granted.Kind != action.PlainInput && granted.Kind != action.NamedInput {
		return len(values) == 1 && m.isID(granted.Kind, values[0])
	}
	if len(values) > len(granted.Digests) || (!granted.Optional && len(values) < len(granted.Digests)) {
		return false
	}
	for i, value := range values {
		if granted.Kind == action.NamedInput {
			value = m.nameOf(value)
		}
		digest := action.InputDigest(value)
		if digest != granted.Digests[i] && (!granted.Optional || !slices.Contains(granted.Digests, digest)) {
			return false
		}
	}
	return true
}

// nameOf returns the name of a label or the like in lower case. No argument can hold what it returns for other ids.
func (m *match) nameOf(id string) string {
	node, _ := m.node(id)
	for _, field := range []string{"login", "slug", "name", "title"} {
		if name, has := node.Values[field].(string); has {
			return strings.ToLower(name)
		}
	}
	return "\x00"
}

// isID reports whether an opaque id is what the kind says. It goes by GitHub's answers to this line's queries.
func (m *match) isID(kind action.InputKind, id string) bool {
	if kind == action.CreatedInput {
		created, _ := m.changes.results(m.index)
		return slices.Contains(created, id)
	}
	node, _ := m.node(id)
	if kind != action.RepoInput {
		m.subject = subjectOf(node)
	}
	switch kind {
	case action.RepoInput:
		return m.inRepo(node) && slices.Equal(node.Path, []string{"repository"})
	case action.SubjectInput:
		return m.isSubject(node)
	case action.UnblockedInput:
		state, known := node.Values["mergeStateStatus"].(string)
		return m.isSubject(node) && known && state != "BLOCKED" && state != "BEHIND"
	case action.CommentInput:
		return node.Values["viewerDidAuthor"] == true && m.isOnSubject(node)
	}
	return false
}

func (m *match) inRepo(node githubapi.Node) bool {
	return node.Repo != "" && (m.change.Repo == "" || strings.EqualFold(node.Repo, m.change.Repo))
}

// subjectPaths are the ways in which gh finds a subject. An object that a query reaches in any other way
// could be one that the subject only links to.
var subjectPaths = []string{
	"repository pullRequest", "repository pullRequests nodes", "repository issue", "repository issueOrPullRequest",
	"repository discussion",
}

func (m *match) isSubject(node githubapi.Node) bool {
	if !m.inRepo(node) || node.Number == 0 || !slices.Contains(subjectPaths, strings.Join(node.Path, " ")) {
		return false
	}
	if number, err := strconv.Atoi(m.change.Subject); err == nil {
		return node.Number == number
	}
	// "owner:branch" may be in a fork. A stranger's fork must not pass for a plain "branch".
	if _, branch, inFork := strings.Cut(m.change.Subject, ":"); inFork {
		return node.Values["headRefName"] == branch
	}
	return m.change.Subject == "" ||
		(node.Values["headRefName"] == m.change.Subject && node.Values["isCrossRepository"] == false)
}

// isOnSubject reports whether a node is among the comments of the change's subject.
func (m *match) isOnSubject(comment githubapi.Node) bool {
	path, isComment := strings.CutSuffix(strings.Join(comment.Path, " "), " comments nodes")
	return isComment && slices.Contains(subjectPaths, path) && m.anySubject(func(node githubapi.Node) bool {
		return subjectOf(node) == subjectOf(comment)
	})
}

// anySubject reports whether the line has seen an object that may be the change's subject, and passes the test.
func (m *match) anySubject(test func(githubapi.Node) bool) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, node := range m.nodes {
		if m.isSubject(node) && test(node) {
			return true
		}
	}
	return false
}
