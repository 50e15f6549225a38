package main

import (
	"cmp"
	"os"

	"github.com/urfave/cli/v2"

	"loopsh/gate/ask"
	"loopsh/internal/about"
	"loopsh/shim"
)

func watchCommand() *cli.Command {
	return &cli.Command{
		Name:        "watch",
		Usage:       "answer the requests of every session as they come, in this terminal",
		UsageText:   "loopsh watch",
		Description: about.Examples("loopsh watch # beside the agent, in a second terminal"),
		Before:      func(c *cli.Context) error { return cmp.Or(noArguments(c), byThePerson(c)) },
		Action:      withShell(watch),
	}
}

func watch(_ *cli.Context, shell *shim.Shell) error {
	places := shell.Settings.Places
	return ask.Watcher{
		Queue: ask.QueueIn(places.State),
		Answer: func(id string, answer ask.Answer) (ask.Confirmation, error) {
			return shim.Answer(places, id, answer)
		},
		Notify: func(r ask.Request) { ask.Notify(places, os.Environ(), r) },
	}.Watch(os.Stdin)
}
