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

// soleArgument returns a command's one argument, or "".
func soleArgument(c *cli.Context) (string, error) {
	args, err := operands(c, c.Args().Slice())
	switch {
	case err != nil || len(args) == 0:
		return "", err
	case len(args) > 1:
		return "", unexpected(c, args[1])
	}
	return args[0], nil
}

// operands returns those of a command's arguments that are not flags. It sets the
// flags that follow the first operand, since urfave/cli stops looking for flags there.
func operands(c *cli.Context, args []string) (found []string, err error) {
	for rest := args; len(rest) > 0; rest = rest[1:] {
		arg := rest[0]
		if len(found) == 0 || !strings.HasPrefix(arg, "-") {
			found = append(found, arg)
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		at := slices.IndexFunc(c.Command.Flags, func(f cli.Flag) bool {
			return f != cli.HelpFlag && slices.Contains(f.Names(), name)
		})
		if at < 0 {
			return nil, unexpected(c, arg)
		}
		_, isSwitch := c.Command.Flags[at].(*cli.BoolFlag)
		switch {
		case hasValue:
		case isSwitch:
			value = "true"
		case len(rest) == 1:
			return nil, misuse(c, fmt.Errorf("%s needs a value", arg))
		default:
			rest = rest[1:]
			value = rest[0]
		}
		if err := c.Set(c.Command.Flags[at].Names()[0], value); err != nil {
			return nil, misuse(c, fmt.Errorf("%s: %w", arg, err))
		}
	}
	return found, nil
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
