// Command loopcode is a coding agent whose every action passes loopsh.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"

	"github.com/mattn/go-isatty"
	"github.com/urfave/cli/v2"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/cmd/loopcode/internal/tui"
	"loopsh/gate/review"
	"loopsh/internal/about"
	"loopsh/sandbox"
	"loopsh/shim"
)

func main() {
	sandbox.Init(shim.ReportQuarantined)
	os.Exit(reportError(run(context.Background(), os.Args[1:])))
}

func run(ctx context.Context, args []string) error {
	if len(args) > 0 && args[0] == "auto-review" {
		return autoReview(ctx, args[1:])
	}
	c, err := parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp) && c.app:
		return help(c.definition().Command("app"))
	case errors.Is(err, flag.ErrHelp):
		return help(c.definition())
	case err != nil:
		return usageError(err)
	case c.version:
		_, err = fmt.Println("loopcode version", about.Version())
		return err
	case c.app:
		return serveApp(ctx, c)
	case c.headless || !isTerminal(os.Stdin):
		return headless(ctx, c)
	}
	return interactive(ctx, c)
}

func interactive(ctx context.Context, c invocation) error {
	if !isTerminal(os.Stdout) || os.Getenv("TERM") == "dumb" {
		return usageError(errors.New("stdout is not a terminal that can be drawn on: give a prompt with -p"))
	}
	c.options.Attended = true
	a, err := agent.Open(ctx, c.options)
	if err != nil {
		return err
	}
	defer a.Close()
	return tui.Run(ctx, a, c.prompt)
}

func autoReview(ctx context.Context, args []string) error {
	if slices.Contains(args, "--help") || slices.Contains(args, "-h") {
		return help(new(invocation).definition().Command("auto-review"))
	}
	if !slices.Equal(args, []string{"defaults"}) {
		return usageError(errors.New("auto-review takes one word: defaults"))
	}
	shell, err := shim.Open(ctx, shim.Options{Say: say})
	if err != nil {
		return err
	}
	for _, warning := range shell.Settings.Warnings {
		say("warning: " + warning)
	}
	if shell.Settings.Broken != nil {
		return shell.Settings.Broken
	}
	_, err = os.Stdout.WriteString(review.DescribePolicy(shell.Settings))
	return err
}

func help(c *cli.Command) error {
	cli.HelpPrinter(os.Stdout, about.Layout, c)
	return nil
}

func isTerminal(file *os.File) bool { return isatty.IsTerminal(file.Fd()) }
