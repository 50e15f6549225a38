package backend

import (
	"errors"

	"loopsh/sandbox/internal/plan"
	"loopsh/sandbox/internal/supervise"
)

// Prove shows that the sandbox works by running it, with a holder or without.
func Prove(tools Tools, holder int) error {
	line, err := Start(tools, holder, OwnNet, nil)
	if err != nil {
		return err
	}
	if err := line.Build(plan.Layout{Tmp: "/tmp"}); err != nil {
		return line.Abandon(err)
	}
	if _, err := supervise.Call(line.child.socket, supervise.Spec{Confined: true}, nil, line.child.begin); err != nil {
		return line.Abandon(err)
	}
	defer line.child.close()
	<-line.child.reaped // so that nothing of it is left
	return nil
}

// Establish sets up the best sandbox that works here. On Linux that has a
// holder, or else a Trouble says why each line gets a sandbox of its own.
func Establish(tools Tools) (*Holder, *Trouble, error) {
	if Seatbelt {
		return nil, nil, Prove(tools, 0)
	}
	const effect = ", so each line gets a fresh sandbox and its background jobs end with it"
	if tools.Nsenter == "" {
		return nil, &Trouble{"nsenter is not installed" + effect, "install util-linux"}, Prove(tools, 0)
	}
	// Doing without lasts for the whole session, so one killed process must not decide it.
	var trouble *Trouble
	for range 3 {
		holder, err := startHolder(tools)
		if err != nil {
			return nil, nil, err
		}
		if trouble, _ = errors.AsType[*Trouble](Prove(tools, holder.PID)); trouble == nil {
			return holder, nil, nil
		}
		holder.Stop()
	}
	return nil, &Trouble{"with nsenter, " + trouble.Cause + effect, trouble.Fix}, Prove(tools, 0)
}
