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
		Flags:  []cli.Flag{&cli.StringFlag{Name: "session", Usage: "the session's `ID`, if several are running in this workspace"}},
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
	sessions := meantSessions(shell, c.String("session"))
	if c.IsSet("session") && len(sessions) == 0 {
		return &failure{fmt.Errorf("no session is called %q", c.String("session")), "loopsh mode lists the running ones", errorStatus}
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
		return &failure{errors.New("no session is running"), "set defaultMode in the settings, or start the agent with loopsh run --mode", errorStatus}
	}
	if len(sessions) > 1 {
		return &failure{errors.Join(showModes(shell, sessions), errors.New("several sessions are running")), "choose one with loopsh mode --session ID " + string(chosen), errorStatus}
	}
	if shell.Settings.ManagedMode() {
		return errors.New("the mode is fixed by " + settings.ManagedFile)
	}
	if _, err := sessions[0].Update(func(m *session.State) { m.Mode = chosen }); err != nil {
		return err
	}
	fmt.Printf("Session %s is now in %s mode.\n", display.Printable(sessions[0].ID), chosen)
	return nil
}

// meantSessions returns the session with the id; else the one that the environment
// names; else those running in this workspace; else all that are running.
func meantSessions(shell *shim.Shell, id string) []session.Session {
	all := session.All(shell.Settings.Places.State)
	if id != "" {
		return slices.DeleteFunc(all, func(s session.Session) bool { return s.ID != id })
	}
	if shell.Session.Named() {
		return []session.Session{shell.Session}
	}
	all = slices.DeleteFunc(all, func(s session.Session) bool { return !s.Running() })
	here := slices.DeleteFunc(slices.Clone(all), func(s session.Session) bool {
		memory, _ := s.Load()
		return memory.Workspace != shell.Settings.Places.Root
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
		memory, err := s.Load()
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\tsession %s\t%s\n", cmp.Or(memory.Mode, memory.Latest, shell.Settings.Mode), display.Printable(s.ID), display.Printable(memory.Workspace))
	}
	return out.Flush()
}
