package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"loopsh/gate/settings"

	"github.com/urfave/cli/v2"

	"loopsh/gate/action"
	"loopsh/gate/review"
	"loopsh/gate/session"
	"loopsh/install"
	"loopsh/internal/about"
	"loopsh/internal/paths"
	"loopsh/shim"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "start an agent with loopsh as its only shell",
		UsageText: "loopsh run [--mode MODE] [--task TEXT] [--as AGENT] -- AGENT [ARG…]",
		ArgsUsage: "AGENT ARG…",
		Description: about.Examples(
			"loopsh run -- claude # or codex, gemini, qwen, opencode, pi",
			"loopsh run --mode auto --task 'Fix the tests' -- pi # a reviewer model answers for you",
			"loopsh run --as gemini -- npx @google/gemini-cli # an agent behind another command",
		),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "mode", Usage: "start the session in `MODE`: " + about.Modes()},
			&cli.StringFlag{Name: "task", Usage: "record `TEXT` as what you asked the agent to do"},
			&cli.StringFlag{
				Name: "as", Usage: "treat the program as `AGENT`, when it has another name or starts that agent",
			},
		},
		Action: runAgent,
	}
}

func runAgent(c *cli.Context) error {
	if !c.Args().Present() {
		return misuse(c, errors.New("run needs an agent to start, as in: loopsh run -- claude"))
	}
	request := install.Request{Command: c.Args().Slice(), As: c.String("as")}
	if name := os.Getenv("LOOPSH_MODE"); name != "" || c.IsSet("mode") {
		if c.IsSet("mode") {
			name = c.String("mode")
		}
		mode, err := action.ParseMode(name)
		if err != nil {
			return misuse(c, err)
		}
		request.Mode = mode
	}
	launch, err := prepareLaunch(c, request)
	if refusal, ok := errors.AsType[*install.Refusal](err); ok {
		return &failure{refusal, refusal.Fix, errorStatus}
	} else if errors.Is(err, install.ErrNoProgram) {
		return &failure{err, "loopsh doctor lists the agents that it finds", notFoundStatus}
	} else if err != nil {
		return err
	}
	for _, note := range launch.Notes {
		say(note)
	}
	if err := startSession(c.Context, launch); err != nil {
		return err
	}
	result, err := launch.Run()
	if err != nil {
		return err
	}
	endSession(c.Context, launch, result)
	result.Exit()
	return nil
}

// prepareLaunch opens a new session for the agent, in the workspace around the current folder.
func prepareLaunch(c *cli.Context, request install.Request) (*install.Launch, error) {
	if shim.FromCommand() {
		return nil, errors.New("an agent's command cannot start a session of its own")
	}
	// An unused session id keeps the session of the user's own shell from deciding the workspace.
	options := shim.Options{SessionID: fmt.Sprint("starting-", os.Getpid()), Mode: request.Mode, Say: say}
	shell, err := shim.Open(c.Context, options)
	if err != nil {
		return nil, err
	}
	request.Places, request.Dir = shell.Settings.Places, shell.Dir
	launch, err := install.Prepare(c.Context, request)
	if err != nil {
		return nil, err
	}
	if err := openSession(c, shell, launch); err != nil {
		launch.Discard()
		return nil, err
	}
	return launch, nil
}

// openSession records the agent's session, so that "loopsh mode" finds it before the agent has sent a line.
// before is the shell without the agent's own limits.
func openSession(c *cli.Context, before *shim.Shell, launch *install.Launch) error {
	places := before.Settings.Places
	s := session.WithID(places.State, launch.Session)
	s.Owner = os.Getpid()
	_, err := s.Update(func(state *session.State) {
		state.Workspace = places.Root
		state.LatestMode = before.Settings.Mode
		state.Limits = launch.Limits
		state.UnseenEdits = true
		state.ReportsCalls = !launch.UnseenEdits
	})
	if err == nil && c.String("task") != "" {
		err = s.AddMessage(c.String("task"))
	}
	if err != nil {
		return fmt.Errorf("the session cannot be recorded: %w", err)
	}
	shell := before
	if len(launch.Limits) > 0 {
		options := shim.Options{SessionID: launch.Session, Mode: before.Settings.Mode, Say: say, Workspace: places.Root}
		shell, err = shim.Open(c.Context, options)
		if err != nil {
			return err
		}
		if err := checkLimits(before, shell); err != nil {
			return err
		}
	}
	// The person is warned now, since a notice from the agent's shell would reach only the model.
	launch.Notes = slices.Concat(startupWarnings(shell), limitNotes(before.Settings, shell.Settings), launch.Notes)
	if pointer := initPointer(c, before.Settings); pointer != "" {
		launch.Notes = append(launch.Notes, pointer)
	}
	return nil
}

func startupWarnings(shell *shim.Shell) (notes []string) {
	s := shell.Settings
	if s.Broken != nil {
		notes = append(notes, "every line will ask until this is mended: "+s.Broken.Error())
	} else if len(s.AllWarnings()) > 0 {
		notes = append(notes, "the settings have warnings, which loopsh doctor lists")
	}
	if _, unavailable := shell.Gate(); unavailable != nil {
		notes = append(notes, "the sandbox is unavailable: "+unavailable.Error())
	}
	if root := s.Places.Root; paths.Within(root, s.Places.Home) {
		notes = append(notes, "commands cannot write in "+root+" without asking: start the agent in a project's folder")
	}
	if _, err := review.New(s, os.Getenv); err != nil && s.Mode == action.Auto {
		notes = append(notes, "there is no reviewer, so auto mode asks you in its place: "+err.Error())
	}
	return notes
}

// checkLimits fails if the agent's limits cannot be enforced here. before is the shell without them.
func checkLimits(before, shell *shim.Shell) error {
	const lost = "the agent would lose a limit, so it was not started: "
	if broken := shell.Settings.Broken; broken != nil && before.Settings.Broken == nil {
		return &install.Refusal{Cause: lost + broken.Error(), Fix: "correct that entry"}
	}
	for _, limits := range shell.Settings.Limits {
		if limits.Sandbox == nil {
			continue
		}
		if _, unavailable := shell.Gate(); unavailable != nil {
			cause := fmt.Sprintf("loopsh's sandbox cannot take the place of %s: %v", limits.Source, unavailable)
			return &install.Refusal{
				Cause: lost + cause,
				Fix:   "make the sandbox work, as loopsh doctor describes, or switch the agent's own off",
			}
		}
	}
	return nil
}

// limitNotes says whose limits hold, and which of loopsh's own settings they narrow.
func limitNotes(before, after *settings.Settings) (notes []string) {
	for _, limits := range after.Limits {
		if note := "this session keeps the limits of " + limits.Source; !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	for _, setting := range []struct {
		key  string
		same bool
	}{
		{"sandbox.enabled", before.Sandbox.Enabled == after.Sandbox.Enabled},
		{"sandbox.network.enabled", before.Sandbox.Network == after.Sandbox.Network},
		{"sandbox.network.allowedDomains", containsAll(after.Sandbox.Domains, before.Sandbox.Domains)},
		{"sandbox.network.allowReads", containsAll(after.Sandbox.Reads, before.Sandbox.Reads)},
		{"sandbox.network.allowLocalPorts", containsAll(after.Sandbox.LocalPorts, before.Sandbox.LocalPorts)},
		{"sandbox.filesystem.allowWrite", containsAll(after.Places.AllowWrite, before.Places.AllowWrite)},
		{"additionalDirectories", containsAll(after.Places.Additional, before.Places.Additional)},
	} {
		if !setting.same {
			notes = append(notes, "loopsh's "+setting.key+" counts only as far as the agent's own sandbox allows")
		}
	}
	return notes
}

func containsAll[T comparable](list, items []T) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !slices.Contains(list, item) })
}
