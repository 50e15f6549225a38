package app

import (
	"context"

	"loopsh/gate/action"
	"loopsh/shim"
)

// An explanation is the verdict on a line that was only typed.
type explanation struct {
	action.Verdict
	Parts []shim.Part `json:"parts"`
	How   string      `json:"how"`
	Hint  string      `json:"hint"`
	// Reviewable is set when the reviewer would be asked before the person.
	Reviewable bool `json:"reviewable"`
}

// explain judges as the agent's next line would be. It comes as the person types, so it spares the reviewer.
func (s *Server) explain(ctx context.Context, in struct{ Line string }) (explanation, error) {
	shell, err := openShell(ctx, "")
	if err != nil {
		return explanation{}, err
	}
	g, _ := shell.Gate() // the status tells of a missing sandbox
	a := shell.Action(shim.Call{Line: in.Line})
	v := g.Judge(ctx, a)
	return explanation{v, shim.Split(in.Line, g.Risky(ctx, a)), v.Confinement(), v.Hint, v.Reviewable}, nil
}
