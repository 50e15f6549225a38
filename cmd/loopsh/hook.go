package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"loopsh/install/hook"
	"loopsh/internal/about"
	"loopsh/shim"
)

// blockStatus is the one exit status of a hook after which no agent goes ahead.
const blockStatus = 2

func hookCommand() *cli.Command {
	agents := strings.Join(hook.Agents(), "|")
	return &cli.Command{
		Name:        "hook",
		Usage:       "answer an agent's hook; run and install set this up",
		UsageText:   "loopsh hook [--shell PATH] " + agents + " < EVENT",
		ArgsUsage:   agents,
		Description: about.Examples("loopsh hook claude < event.json # as the agent calls it"),
		Flags:       []cli.Flag{&cli.StringFlag{Name: "shell", Usage: "hand each of Codex's commands over to the stand-in at `PATH`"}},
		Action: func(c *cli.Context) error {
			if c.NArg() != 1 || !slices.Contains(hook.Agents(), c.Args().First()) {
				return misuse(c, errors.New("hook needs one of "+strings.Join(hook.Agents(), ", ")))
			}
			if err := answerHook(c); err != nil {
				return &failure{fmt.Errorf("denied: the hook failed: %w", err), "the user can look into it with loopsh doctor", blockStatus}
			}
			return nil
		},
	}
}

func answerHook(c *cli.Context) error {
	if shim.FromCommand() {
		return errors.New("only the agent may call it, and not one of its commands")
	}
	var event hook.Event
	if err := json.NewDecoder(os.Stdin).Decode(&event); err != nil {
		return fmt.Errorf("stdin is not an event in JSON: %w", err)
	}
	h := hook.Hook{Agent: c.Args().First(), StandIn: c.String("shell")}
	// The hook has to see the folder and the session that the agent's shell will.
	// If a command has removed that folder, the agent starts both in another.
	if !filepath.IsAbs(event.Cwd) {
		event.Cwd = ""
	} else if err := os.Chdir(event.Cwd); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	options := shim.Options{Say: say}
	if variable, ok := map[string]string{"claude": "CLAUDE_CODE_SESSION_ID", "codex": "CODEX_THREAD_ID"}[h.Agent]; ok && event.Session != "" {
		options.AgentEnv = []string{variable + "=" + event.Session}
	}
	var err error
	if h.Shell, err = shim.Open(c.Context, options); err != nil {
		return err
	}
	event.Cwd = cmp.Or(event.Cwd, h.Shell.Dir)
	reply, err := h.Answer(c.Context, event)
	if err != nil || reply == (hook.Reply{}) {
		return err
	}
	return jsonLines(os.Stdout).Encode(reply)
}
