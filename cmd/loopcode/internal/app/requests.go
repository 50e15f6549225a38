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
	// Waiting is unset once the line has been denied. An answer then holds for when it is sent again.
	Waiting bool `json:"waiting"`
	// Until is when it stops waiting, if it does.
	Until time.Time `json:"until,omitzero"`
	// Own is set on those of this page's agent, and Diff is what its edit would change.
	Own  bool   `json:"own"`
	Diff string `json:"diff,omitempty"`
}

// A requestCache reads the board of requests.
type requestCache struct {
	queue ask.Queue

	mu sync.Mutex
	// marked holds the parts of each open request, which take judging to find.
	marked map[string][]shim.Part
}

// list returns the open ones, oldest first. own are the agent's, which it has unredacted.
func (d *requestCache) list(ctx context.Context, own []agent.Question) []request {
	notices := d.queue.Open()
	d.mu.Lock()
	defer d.mu.Unlock()
	known, requests := d.marked, []request{}
	d.marked = map[string][]shim.Part{}
	for _, n := range notices {
		r := request{Request: n.Request, Workspace: n.Workspace, Waiting: n.Waiting()}
		if n.Action == "" {
			r.How = n.Verdict.Confinement()
		}
		switch at := slices.IndexFunc(own, func(q agent.Question) bool { return q.ID == n.ID }); {
		case at >= 0:
			r.Request, r.Own, r.Diff = own[at].Request, true, own[at].Diff
		case n.Client == os.Getpid():
			continue // the agent is about to ask it, with its diff
		case n.Client == 0:
			r.Until = n.Time.Add(ask.Timeout)
		}
		if r.Parts = known[n.ID]; r.Parts == nil {
			r.Parts = shim.Marked(context.WithoutCancel(ctx), n.Workspace, r.Request)
		}
		d.marked[n.ID], requests = r.Parts, append(requests, r)
	}
	return requests
}

type answer struct {
	ID     string
	Choice ask.Choice
	Reason string
}

type answered struct {
	// Receipt says what the answer did.
	Receipt string `json:"receipt"`
}

func (s *Server) answer(_ context.Context, in answer) (answered, error) {
	receipt, err := shim.Answer(s.places, in.ID, ask.Answer{Choice: in.Choice, Reason: in.Reason})
	return answered{receipt.String()}, err
}
