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

// An invocation is what the arguments ask for.
type invocation struct {
	options           agent.Options
	prompt            string
	headless, version bool
	app, noOpen       bool
	// mode and format are as they were written.
	mode, format string
}

// flags returns every option. Those of app are included, as they may come before the word "app".
func (c *invocation) flags() (*flag.FlagSet, error) {
	set, root := flag.NewFlagSet("loopcode", flag.ContinueOnError), c.definition()
	set.SetOutput(io.Discard)
	for _, f := range slices.Concat(root.Flags, root.Command("app").Flags) {
		if f == cli.HelpFlag || set.Lookup(f.Names()[0]) != nil { // package flag handles --help itself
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
		rest := flags.Args()
		parsed := args[:len(args)-len(rest)]
		if len(rest) == 0 || (len(parsed) > 0 && parsed[len(parsed)-1] == "--") {
			words = append(words, rest...)
			break
		}
		if rest[0] == "app" && len(words) == 0 && !c.app && !c.headless {
			c.app = true
		} else {
			words = append(words, rest[0])
		}
		args = rest[1:]
	}
	c.prompt = strings.Join(words, " ")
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
