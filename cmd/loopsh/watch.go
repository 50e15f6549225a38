package main

import (
	"cmp"
	"context"
	"html"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/urfave/cli/v2"

	"loopsh/gate/ask"
	"loopsh/internal/about"
	"loopsh/internal/display"
	"loopsh/internal/paths"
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

func watch(c *cli.Context, shell *shim.Shell) error {
	places := shell.Settings.Places
	return ask.Watcher{
		Queue: ask.QueueIn(places.State),
		Answer: func(id string, answer ask.Answer) (ask.Confirmation, error) {
			return shim.Answer(places, id, answer)
		},
		Notify: func(r ask.Request) { go notify(c.Context, places, r) },
	}.Watch(os.Stdin)
}

// notify sends a desktop notification, if there is a program for it.
// The line is passed as an argument, and is never part of a script.
func notify(ctx context.Context, places paths.Places, r ask.Request) {
	const title, maxRunes = "loopsh: allow this line?", 200
	line := []rune(display.Printable(r.Line))
	body := string(line[:min(len(line), maxRunes)])
	program := "notify-send"
	args := []string{"--app-name=loopsh", "--", title, html.EscapeString(body)} // it takes markup
	if runtime.GOOS == "darwin" {
		program = "osascript"
		const script = "display notification (item 2 of argv) with title (item 1 of argv)"
		args = []string{"-e", "on run argv", "-e", script, "-e", "end run", title, body}
	}
	if path, err := places.LookPath(program); err == nil {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		_ = exec.CommandContext(ctx, path, args...).Run() // the bell has rung in any case
	}
}
