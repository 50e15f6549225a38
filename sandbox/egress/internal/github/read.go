package github

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"loopsh/internal/githubapi"
)

// maxRequests is how many reads a line may send before the person is asked. It is twice what GitHub allows in an hour.
const maxRequests = 10_000

const wayForward = "to ask for that, put LOOPSH_NEEDS=remote before the line"

// read serves a request that changes nothing.
func (s *server) read(w http.ResponseWriter, r *request) {
	read := s.classify(r)
	what := describe(r, read)
	if !s.access.AnyRead {
		missing, err := s.firstRefused(r.Context(), read)
		switch {
		case err != nil:
			s.fail(w, r, what, err)
			return
		case missing != "":
			s.refuseRead(w, r, what, missing)
			return
		case read.Public:
			s.searchPublic(w, r, what)
			return
		}
	}
	s.pass(w, r, what)
}

func (s *server) refuseRead(w http.ResponseWriter, r *request, what, missing string) {
	s.refuse(w, r, what, "this line may not "+missing+"; "+wayForward)
}

func (s *server) classify(r *request) githubapi.Read {
	switch {
	case r.upload:
		return githubapi.Read{Beyond: r.URL.EscapedPath()}
	case r.operation == nil:
		return githubapi.REST(r.target())
	case len(s.access.Changes) > 0:
		return r.operation.ReadToChange()
	}
	return r.operation.Read()
}

// mayReturn says why a mutation's result may not be read, or returns "".
func (s *server) mayReturn(r *request) string {
	beyond := s.classify(r).Beyond
	if beyond == "" || s.access.AnyRead {
		return ""
	}
	return "this line may not read " + beyond + "; " + wayForward
}

// firstRefused asks the person about each part of a read that the grant does not cover.
// It returns the first that they do not allow, as in "read the private repository acme/payroll", or "".
func (s *server) firstRefused(ctx context.Context, read githubapi.Read) (string, error) {
	var questions []string
	if s.requests.Add(1) > maxRequests {
		questions = append(questions, fmt.Sprintf("send more than %d requests", maxRequests))
	}
	if read.Beyond != "" {
		questions = append(questions, "read "+read.Beyond)
	}
	repos := slices.Clone(read.Repos)
	for _, id := range read.Nodes {
		node, known := s.node(id)
		if !known || node.Foreign {
			questions = append(questions, "read objects by ids that its own queries did not return")
			continue
		}
		repos = append(repos, node.Repo)
	}
	if read.RepoID != "" {
		repos = append(repos, read.RepoID)
	}
	for _, question := range questions {
		if !s.line.Ask(ctx, s.access.Host, question) {
			return question, nil
		}
	}
	for _, repo := range repos {
		question, err := s.questionAbout(ctx, repo, read.Answer)
		if err != nil || question != "" && !s.line.Ask(ctx, s.access.Host, question) {
			return question, err
		}
	}
	return "", nil
}

// searchPublic sends a search with no token, so that it finds only what is public.
// GitHub wants a login for some searches, and after a few in a minute. The person is then asked.
func (s *server) searchPublic(w http.ResponseWriter, r *request, what string) {
	response, err := s.line.Trusted.RoundTrip(outgoing(r.Request))
	if err != nil {
		s.fail(w, r, what, err)
		return
	}
	if response.StatusCode == http.StatusOK || response.StatusCode == http.StatusUnprocessableEntity {
		s.answer(w, r, what+" (public only)", response)
		return
	}
	response.Body.Close()
	const question = "search all your repositories, and GitHub refuses this search with no login"
	if !s.line.Ask(r.Context(), s.access.Host, "search all your repositories") {
		s.refuseRead(w, r, what, question)
		return
	}
	s.pass(w, r, what)
}

// describe returns a few words for the log. Like requests get the same words.
func describe(r *request, read githubapi.Read) string {
	segments := strings.Split(r.path, "/")
	repos := strings.Join(slices.Compact(slices.Sorted(slices.Values(read.Repos))), ", ")
	switch {
	case r.operation != nil:
		return strings.TrimSpace("query " + repos)
	case segments[0] == "search" && repos != "":
		return "search " + repos
	case repos != "":
		segments = segments[:min(len(segments), 4)]
	case read.RepoID != "":
		segments = segments[:min(len(segments), 3)]
	default:
		segments = segments[:min(len(segments), 2)]
	}
	return "read /" + strings.Join(segments, "/")
}

// node returns an object that was in the answer to one of this line's queries.
func (s *server) node(id string) (githubapi.Node, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	node, known := s.nodes[id]
	return node, known
}

// noteNodes remembers the objects in a GraphQL answer. A later answer only adds to what is known of one.
func (s *server) noteNodes(operation *githubapi.Operation, answer []byte) {
	var decoded struct{ Data map[string]any }
	if githubapi.DecodeJSON(answer, &decoded) != nil {
		return
	}
	found := operation.Nodes(decoded.Data, s.node)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, node := range found {
		maps.DeleteFunc(node.Values, isLongText)
		earlier, known := s.nodes[node.ID]
		if known && (node.Foreign || !earlier.Foreign && node.Number == 0) {
			node, earlier = earlier, node
		}
		values := map[string]any{}
		maps.Copy(values, earlier.Values)
		maps.Copy(values, node.Values)
		node.Values = values
		s.nodes[node.ID] = node
	}
}

// isLongText finds the values that are too long to be names, and not worth their memory.
func isLongText(_ string, value any) bool {
	text, _ := value.(string)
	return len(text) > 300
}
