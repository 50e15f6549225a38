package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"loopsh/install/hook"
	"loopsh/internal/about"
	"loopsh/shim"
)

// blockStatus is the only exit status of a hook that stops the call in every agent.
const blockStatus = 2

func hookCommand() *cli.Command {
	agents := strings.Join(hook.Agents(), "|")
	return &cli.Command{
		Name:        "hook",
		Usage:       "answer an agent's hook; run and install set this up",
		UsageText:   "loopsh hook [--shell PATH] " + agents + " < EVENT",
		ArgsUsage:   agents,
		Description: about.Examples("loopsh hook claude < event.json # as the agent calls it"),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "shell", Usage: "hand each of Codex's commands over to the stand-in at `PATH`"},
		},
		Action: func(c *cli.Context) error {
			if c.NArg() != 1 || !slices.Contains(hook.Agents(), c.Args().First()) {
				return misuse(c, errors.New("hook needs one of "+strings.Join(hook.Agents(), ", ")))
			}
			const hint = "the user can look into it with loopsh doctor"
			event, err := readEvent()
			if err == nil {
				err = answerHook(c, event)
			}
			switch {
			case err == nil:
				return nil
			case event.IsReport():
				// With blockStatus, an agent would tell its model that a tool which has worked was refused.
				return &failure{fmt.Errorf("the hook failed: %w", err), hint, errorStatus}
			}
			return &failure{fmt.Errorf("denied: the hook failed: %w", err), hint, blockStatus}
		},
	}
}

func readEvent() (event hook.Event, err error) {
	if shim.FromCommand() {
		return event, errors.New("only the agent may call it, and not one of its commands")
	}
	if err := json.NewDecoder(os.Stdin).Decode(&event); err != nil {
		return event, fmt.Errorf("stdin is not an event in JSON: %w", err)
	}
	return event, nil
}

func answerHook(c *cli.Context, event hook.Event) error {
	config := hook.Config{Agent: c.Args().First(), StandIn: c.String("shell"), Say: say}
	reply, err := hook.Answer(c.Context, config, event)
	if err != nil || reply == (hook.Reply{}) {
		return err
	}
	return jsonLines(os.Stdout).Encode(reply)
}
