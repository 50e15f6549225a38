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

// soleArgument returns a command's one argument, or "". It also sets the flags
// that follow the argument, since urfave/cli stops looking for flags there.
func soleArgument(c *cli.Context) (string, error) {
	for rest := c.Args().Tail(); len(rest) > 0; rest = rest[1:] {
		arg := rest[0]
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		at := slices.IndexFunc(c.Command.Flags, func(f cli.Flag) bool {
			return f != cli.HelpFlag && slices.Contains(f.Names(), name)
		})
		if !strings.HasPrefix(arg, "-") || at < 0 {
			return "", unexpected(c, arg)
		}
		_, isSwitch := c.Command.Flags[at].(*cli.BoolFlag)
		switch {
		case hasValue:
		case isSwitch:
			value = "true"
		case len(rest) == 1:
			return "", misuse(c, fmt.Errorf("%s needs a value", arg))
		default:
			rest = rest[1:]
			value = rest[0]
		}
		if err := c.Set(c.Command.Flags[at].Names()[0], value); err != nil {
			return "", misuse(c, fmt.Errorf("%s: %w", arg, err))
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
