package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"loopsh/gate/action"
	"loopsh/gate/session"
	"loopsh/gate/settings"
	"loopsh/internal/about"
	"loopsh/internal/display"
	"loopsh/shim"
)

func modeCommand() *cli.Command {
	return &cli.Command{
		Name:      "mode",
		Usage:     "show the modes of the running sessions, or change one",
		UsageText: "loopsh mode [--session ID] [MODE]",
		ArgsUsage: "MODE",
		Description: about.Examples(
			"loopsh mode # list the running sessions",
			"loopsh mode plan # from its next line on, the session may only read",
		),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "session", Usage: "the session's `ID`, if several are running in this workspace"},
		},
		Action: mode,
	}
}

func mode(c *cli.Context) error {
	if _, err := soleArgument(c); err != nil {
		return err
	}
	shell, err := shim.Open(c.Context, shim.Options{Say: say})
	if err != nil {
		return err
	}
	sessions := selectSessions(shell, c.String("session"))
	if c.IsSet("session") && len(sessions) == 0 {
		err := fmt.Errorf("no session is called %q", c.String("session"))
		return &failure{err, "loopsh mode lists the running ones", errorStatus}
	}
	if !c.Args().Present() {
		return showModes(shell, sessions)
	}
	chosen, err := action.ParseMode(c.Args().First())
	if err != nil {
		return misuse(c, err)
	}
	if err := byThePerson(c); err != nil {
		return err
	}
	if len(sessions) == 0 {
		const next = "set defaultMode in the settings, or start the agent with loopsh run --mode"
		return &failure{errors.New("no session is running"), next, errorStatus}
	}
	if len(sessions) > 1 {
		showErr := showModes(shell, sessions)
		err := errors.Join(showErr, errors.New("several sessions are running"))
		return &failure{err, "choose one with loopsh mode --session ID " + string(chosen), errorStatus}
	}
	if shell.Settings.ManagedMode() {
		return errors.New("the mode is fixed by " + settings.ManagedFile)
	}
	if _, err := sessions[0].Update(func(state *session.State) { state.Mode = chosen }); err != nil {
		return err
	}
	fmt.Printf("Session %s is now in %s mode.\n", display.Printable(sessions[0].ID), chosen)
	return nil
}

// selectSessions returns the session with the id; else the one that the environment
// names; else those running in this workspace; else all that are running.
func selectSessions(shell *shim.Shell, id string) []session.Session {
	all := session.All(shell.Settings.Places.State)
	if id != "" {
		return slices.DeleteFunc(all, func(s session.Session) bool { return s.ID != id })
	}
	if shell.Session.Named() {
		return []session.Session{shell.Session}
	}
	all = slices.DeleteFunc(all, func(s session.Session) bool { return !s.Running() })
	here := slices.DeleteFunc(slices.Clone(all), func(s session.Session) bool {
		state, _ := s.Load()
		return state.Workspace != shell.Settings.Places.Root
	})
	if len(here) > 0 {
		return here
	}
	return all
}

func showModes(shell *shim.Shell, sessions []session.Session) error {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if len(sessions) == 0 {
		fmt.Fprintf(out, "No session is running. One started here would be in %s mode.\n", shell.Settings.Mode)
	}
	for _, s := range sessions {
		state, err := s.Load()
		if err != nil {
			return err
		}
		current := cmp.Or(state.Mode, state.LatestMode, shell.Settings.Mode)
		fmt.Fprintf(out, "%s\tsession %s\t%s\n", current, display.Printable(s.ID), display.Printable(state.Workspace))
	}
	return out.Flush()
}
