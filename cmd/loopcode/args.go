package main

import (
	"errors"
	"flag"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/gate/action"
)

// A invocation is what the arguments ask for.
type invocation struct {
	options                   agent.Options
	prompt                    string
	headless, asJSON, version bool
	app, noOpen               bool
	// mode and format are as they were written.
	mode, format string
}

// flags returns every option, as those of app may come before that word. Package flag knows --help itself.
func (c *invocation) flags() (*flag.FlagSet, error) {
	set, root := flag.NewFlagSet("loopcode", flag.ContinueOnError), c.definition()
	set.SetOutput(io.Discard)
	for _, f := range slices.Concat(root.Flags, root.Command("app").Flags) {
		if f == cli.HelpFlag || set.Lookup(f.Names()[0]) != nil {
			continue
		}
		if err := f.Apply(set); err != nil {
			return nil, err
		}
	}
	return set, nil
}

// parse takes options before and after the words of the prompt, up to "--".
func parse(args []string) (invocation, error) {
	var c invocation
	flags, err := c.flags()
	if err != nil {
		return c, err
	}
	var words []string
	for len(args) > 0 {
		if err := flags.Parse(args); err != nil {
			return c, err
		}
		rest, taken := flags.Args(), 1
		if read := len(args) - len(rest); len(rest) == 0 || (read > 0 && args[read-1] == "--") {
			taken = len(rest)
		} else if rest[0] == "app" && len(words) == 0 && !c.app && !c.headless {
			c.app, args = true, rest[1:]
			continue
		}
		words, args = append(words, rest[:taken]...), rest[taken:]
	}
	c.prompt, c.asJSON = strings.Join(words, " "), c.format == "json"
	switch {
	case c.format != "" && !slices.Contains(formats, c.format):
		err = errors.New("--output-format is text or json")
	case c.format != "" && !c.headless:
		err = errors.New("--output-format goes with -p")
	case c.noOpen && !c.app:
		err = errors.New("--no-open goes with app")
	case c.mode != "":
		c.options.Mode, err = action.ParseMode(c.mode)
	}
	return c, err
}
