package github

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"loopsh/gate/action"
	"loopsh/internal/githubapi"
)

// changeState is what the line has changed so far. Changes are known by their index in the grant.
type changeState struct {
	mu sync.Mutex
	// used counts the requests that are under way or that GitHub may have carried out.
	used map[permit]int
	// created has the ids of what each change has made, and finished the pull requests that it has merged or closed.
	created, finished map[int][]string
	// subjects are those that each change has been about. Where any one will do, its first request picks it.
	subjects map[int][]subject
}

// A subject is an issue, a pull request or a discussion.
type subject struct {
	repo   string
	number int
}

func subjectOf(node githubapi.Node) subject { return subject{strings.ToLower(node.Repo), node.Number} }

// A permit is one request of one of the grant's changes, by their indexes.
type permit struct{ change, request int }

// take uses a permit once, on a subject unless that is zero. The two counts are the change's and the request's.
func (c *changeState) take(p permit, on subject, changes, requests int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.used == nil {
		c.used, c.created, c.finished = map[permit]int{}, map[int][]string{}, map[int][]string{}
		c.subjects = map[int][]subject{}
	}
	if changes != action.AnyNumber && requests != action.AnyNumber && c.used[p] >= changes*requests {
		return errUsedUp
	}
	if earlier := c.subjects[p.change]; on != (subject{}) && !slices.Contains(earlier, on) {
		if len(earlier) == changes {
			return errUsedUp
		}
		c.subjects[p.change] = append(earlier, on)
	}
	c.used[p]++
	return nil
}

func (c *changeState) giveBack(attempts ...*attempt) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, a := range attempts {
		c.used[a.permit]--
	}
}

// results returns what a change has created and finished so far.
func (c *changeState) results(change int) (created, finished []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.created[change], c.finished[change]
}

// A changeAnswer has the parts of GitHub's answer, to REST or GraphQL, that say what a request did.
type changeAnswer struct {
	ID     any
	Data   map[string]any
	Errors []struct {
		Type string
		Path []any
	}
}

// turnedDown reports whether a mutation was certainly not carried out. An error further down, in what the mutation
// returns, comes after the change, and a line can cause one at will.
func (answer changeAnswer) turnedDown(mutation *githubapi.Field) bool {
	for _, e := range answer.Errors {
		if len(e.Path) == 1 && e.Path[0] == mutation.Key && answer.Data[mutation.Key] == nil {
			return slices.Contains([]string{"UNPROCESSABLE", "FORBIDDEN", "NOT_FOUND", "STALE_DATA"}, e.Type)
		}
	}
	return false
}

// noteOutcome gives back the permits of attempts that GitHub turned down, and reports whether it turned down all.
// After any other failure, such as a timeout, the change may have been made.
func (s *server) noteOutcome(attempts []*attempt, status int, body []byte) (refused bool) {
	var answer changeAnswer
	_ = githubapi.DecodeJSON(body, &answer) // an answer of another shape says nothing
	refused = true
	for _, a := range attempts {
		redirected := status == http.StatusMovedPermanently || status == http.StatusTemporaryRedirect
		if status/100 == 4 || redirected || (a.mutation != nil && answer.turnedDown(a.mutation)) {
			s.changes.giveBack(a)
			continue
		}
		refused = false
		if status/100 == 2 {
			s.changes.noteDone(a, answer)
		} else if a.upload {
			s.changes.giveBack(a) // gh tries again, and a release cannot have two files of one name
		}
	}
	return refused
}

func (c *changeState) noteDone(a *attempt, answer changeAnswer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := a.permit.change
	switch {
	case a.mutation == nil:
		if a.Method == http.MethodPost && !a.upload && answer.ID != nil {
			c.created[at] = append(c.created[at], fmt.Sprint(answer.ID))
		}
	case strings.HasPrefix(a.mutation.Name, "create"):
		alone := githubapi.Operation{Mutation: true, Fields: []*githubapi.Field{a.mutation}}
		noEarlier := func(string) (githubapi.Node, bool) { return githubapi.Node{}, false }
		for _, node := range alone.Nodes(answer.Data, noEarlier) {
			if len(node.Path) == 2 { // as in createIssue.issue
				c.created[at] = append(c.created[at], node.ID)
			}
		}
	case a.mutation.Name == "mergePullRequest" || a.mutation.Name == "closePullRequest":
		if len(answer.Errors) == 0 {
			c.finished[at] = append(c.finished[at], a.values("input[pullRequestId]")...)
		}
	}
}
