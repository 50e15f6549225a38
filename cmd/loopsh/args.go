package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"loopsh/shim"
)

func unexpected(c *cli.Context, arg string) error {
	return misuse(c, fmt.Errorf("unexpected argument %q", arg))
}

// noArguments returns an error if the command was given any arguments.
func noArguments(c *cli.Context) error {
	if c.Args().Present() {
		return unexpected(c, c.Args().First())
	}
	return nil
}

// soleArgument returns a command's one argument, or "". It also sets the boolean
// flags that follow the argument, since urfave/cli stops looking for flags there.
func soleArgument(c *cli.Context) (string, error) {
	for _, arg := range c.Args().Tail() {
		at := slices.IndexFunc(c.Command.Flags, func(f cli.Flag) bool {
			_, isSwitch := f.(*cli.BoolFlag)
			return isSwitch && f != cli.HelpFlag && slices.Contains(f.Names(), strings.TrimLeft(arg, "-"))
		})
		if !strings.HasPrefix(arg, "-") || at < 0 {
			return "", unexpected(c, arg)
		}
		if err := c.Set(c.Command.Flags[at].Names()[0], "true"); err != nil {
			return "", err
		}
	}
	return c.Args().First(), nil
}

// byThePerson returns an error if an agent's line has started this command, in the sandbox or out of it.
func byThePerson(c *cli.Context) error {
	if shim.InsideLine() || shim.Confined() {
		err := fmt.Errorf("%s cannot be used by a line that loopsh runs", c.Command.HelpName)
		return &failure{err, "only the user may do this, in a terminal of their own", shim.RefusedStatus}
	}
	return nil
}

// withShell returns an action that opens the shell of the current folder and session, and passes it to do.
func withShell(do func(*cli.Context, *shim.Shell) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		shell, err := shim.Open(c.Context, shim.Options{Say: say})
		if err != nil {
			return err
		}
		return do(c, shell)
	}
}
