package shim

import (
	"context"

	"loopsh/gate/action"
	"loopsh/sandbox"
)

// Serve answers a call of the shell as an agent makes it. An error is a *Refusal.
func (sh *Shell) Serve(ctx context.Context, call Call) (sandbox.Result, error) {
	return sh.Run(ctx, call)
}

func findBash(places action.Places) (string, error) { return places.LookPath("bash") }
