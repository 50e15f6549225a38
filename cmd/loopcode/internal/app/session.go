package app

import (
	"context"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/shim"
)

// A status is what the page always shows of the agent's session.
type status struct {
	Session   string       `json:"session"`
	Workspace string       `json:"workspace"`
	Home      string       `json:"home"`
	Model     string       `json:"model"`
	Mode      action.Mode  `json:"mode"`
	Modes     []modeOption `json:"modes"`
	// Each of these three says what is wrong, or is empty.
	NoSandbox  string          `json:"noSandbox"`
	NoModel    string          `json:"noModel"`
	NoReviewer string          `json:"noReviewer"`
	Settings   settings.Report `json:"settings"`
}

// A modeOption is an entry of the mode picker.
type modeOption struct {
	Mode    action.Mode `json:"mode"`
	Summary string      `json:"summary"`
	Offered bool        `json:"offered"`
}

func (s *Server) status(ctx context.Context) status {
	from := s.agent.Status(ctx)
	out := status{
		Session: from.Session, Workspace: from.Workspace, Home: s.places.Home, Model: from.Model, Mode: from.Mode,
		NoSandbox: from.NoSandbox, NoModel: from.NoModel, NoReviewer: from.NoReviewer,
		Settings: s.agent.Settings(ctx).Report(),
	}
	for _, mode := range action.Modes() {
		out.Modes = append(out.Modes, modeOption{mode, mode.Summary(), from.Offers(mode)})
	}
	return out
}

func (s *Server) setMode(ctx context.Context, in struct{ Mode action.Mode }) (status, error) {
	err := s.agent.SetMode(ctx, in.Mode)
	return s.status(ctx), err
}

func (s *Server) send(_ context.Context, in struct{ Text string }) error {
	return s.agent.Send(in.Text)
}

func (s *Server) stop(context.Context, empty) error {
	s.agent.Interrupt()
	return nil
}

func (s *Server) clear(context.Context, empty) error { return s.agent.Clear() }

// trust takes the entries that the page showed, so that a file which has changed since is not trusted unseen.
func (s *Server) trust(ctx context.Context, in struct{ Entries []settings.Entry }) error {
	return s.agent.Trust(ctx, in.Entries)
}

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
