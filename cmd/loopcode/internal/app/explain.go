package app

import (
	"context"

	"loopsh/gate/action"
	"loopsh/shim"
)

// An explanation is the verdict on a line that the person typed to try the rules. The line does not run.
type explanation struct {
	action.Verdict
	Parts []shim.Part `json:"parts"`
	How   string      `json:"how"`
	Hint  string      `json:"hint"`
	// Reviewable is set when the reviewer would be asked before the person.
	Reviewable bool `json:"reviewable"`
}

// explain judges a line as if the agent sent it. It is called as the person types, so it does not ask the reviewer.
func (s *Server) explain(ctx context.Context, in struct{ Line string }) (explanation, error) {
	shell, err := s.openShell(ctx, "")
	if err != nil {
		return explanation{}, err
	}
	g, _ := shell.Gate() // the status reports a missing sandbox
	a := shell.Action(shim.Call{Line: in.Line})
	v := g.Judge(ctx, a)
	return explanation{v, shim.SplitRisky(in.Line, g.Risky(ctx, a)), v.Confinement(), v.Hint, v.Reviewable}, nil
}
