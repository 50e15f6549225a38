package app

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/gate/ask"
	"loopsh/shim"
)

// A request is a question to the person, from any session.
type request struct {
	ask.Request
	Workspace string `json:"workspace"`
	// Parts are the line, with what is risky marked.
	Parts []shim.Part `json:"parts"`
	How   string      `json:"how"`
	// Waiting is false once the line has given up and been denied. An answer then applies if it is sent again.
	Waiting bool `json:"waiting"`
	// Until is when it stops waiting, if it does.
	Until time.Time `json:"until,omitzero"`
	// Own is set if it comes from this page's agent. Diff is then what its edit would change.
	Own  bool   `json:"own"`
	Diff string `json:"diff,omitempty"`
}

// A markCache holds the marked parts of each open request's line, by id. Finding them means judging the line.
type markCache struct {
	mu    sync.Mutex
	parts map[string][]shim.Part
}

// requests returns the open requests, oldest first. The agent's own are shown unredacted.
func (s *Server) requests(ctx context.Context) []request {
	own := s.conv.questions()
	open := s.queue.Unanswered()
	s.marks.mu.Lock()
	defer s.marks.mu.Unlock()
	cached := s.marks.parts
	s.marks.parts = map[string][]shim.Part{}
	requests := []request{}
	for _, p := range open {
		r := request{Request: p.Request, Workspace: p.Workspace, Waiting: p.Waiting(), Parts: cached[p.ID]}
		if p.Action == "" {
			r.How = p.Verdict.Confinement()
		}
		at := slices.IndexFunc(own, func(q agent.Question) bool { return q.ID == p.ID })
		switch {
		case at >= 0:
			r.Request, r.Own, r.Diff = own[at].Request, true, own[at].Diff
		case p.Client == os.Getpid():
			continue // the agent is about to ask it, with its diff
		case p.Client == 0:
			r.Until = p.Time.Add(ask.Timeout)
		}
		if r.Parts == nil {
			r.Parts = shim.MarkRisky(context.WithoutCancel(ctx), s.agent.ShimOptions(p.Workspace), r.Request)
		}
		s.marks.parts[p.ID] = r.Parts
		requests = append(requests, r)
	}
	return requests
}

type answer struct {
	ID     string
	Choice ask.Choice
	Reason string
}

type answered struct {
	// Confirmation says what the answer did.
	Confirmation string `json:"receipt"`
}

func (s *Server) answer(_ context.Context, in answer) (answered, error) {
	confirmation, err := shim.Answer(s.places, in.ID, ask.Answer{Choice: in.Choice, Reason: in.Reason})
	return answered{confirmation.String()}, err
}
