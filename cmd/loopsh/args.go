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

// noArguments refuses the words that a command has no use for.
func noArguments(c *cli.Context) error {
	if c.Args().Present() {
		return unexpected(c, c.Args().First())
	}
	return nil
}

// soleArgument returns a command's one argument, if it has any, and takes the
// switches that follow it, where urfave/cli no longer looks for them.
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

// byThePerson refuses a command that an agent's line has started, in the sandbox or out of it.
func byThePerson(c *cli.Context) error {
	if shim.Nested() || shim.Confined() {
		return &failure{fmt.Errorf("%s cannot be used by a line that loopsh runs", c.Command.HelpName), "only the user may do this, in a terminal of their own", shim.RefusedStatus}
	}
	return nil
}
