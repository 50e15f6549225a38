package main

import (
	"errors"
	"flag"
	"io"
	"strings"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/gate/action"
)

const help = `loopcode is a coding agent whose every action passes loopsh.

Usage:
  loopcode [options] [PROMPT]       work in the terminal
  loopcode -p [options] [PROMPT]    do one task with nobody to ask, and print the answer
  loopcode app [options]            work, and supervise any agent under loopsh, in the browser
  loopcode auto-review defaults     show the policy of auto mode's reviewer

Options:
  -p, --print               take the prompt from PROMPT or stdin; with both, stdin is material for it
  --output-format FORMAT    text or json, with -p
  --mode MODE               default, plan, acceptEdits, auto, dontAsk or bypassPermissions
  --allow RULE              allow for this session, as in 'Bash(npm test:*)'; may be repeated
  --settings FILE           read this settings file too
  -c, --continue            take up the workspace's latest conversation
  --no-open                 with app: print the link, and open no browser
  -h, --help, --version
`

// A call is what the arguments ask for.
type call struct {
	options                   agent.Options
	prompt                    string
	headless, asJSON, version bool
	app, noOpen               bool
}

// parse takes options before and after the words of the prompt, up to "--".
func parse(args []string) (call, error) {
	var c call
	flags := flag.NewFlagSet("loopcode", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&c.noOpen, "no-open", false, "")
	flags.BoolVar(&c.headless, "p", false, "")
	flags.BoolVar(&c.headless, "print", false, "")
	flags.BoolVar(&c.options.Continue, "c", false, "")
	flags.BoolVar(&c.options.Continue, "continue", false, "")
	flags.BoolVar(&c.version, "version", false, "")
	flags.StringVar(&c.options.SettingsFile, "settings", "", "")
	flags.Func("allow", "", func(rule string) error {
		c.options.Allow = append(c.options.Allow, rule)
		return nil
	})
	mode, format := flags.String("mode", "", ""), flags.String("output-format", "", "")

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
	c.prompt, c.asJSON = strings.Join(words, " "), *format == "json"
	var err error
	switch {
	case *format != "" && *format != "text" && !c.asJSON:
		err = errors.New("--output-format is text or json")
	case *format != "" && !c.headless:
		err = errors.New("--output-format goes with -p")
	case c.noOpen && !c.app:
		err = errors.New("--no-open goes with app")
	case *mode != "":
		c.options.Mode, err = action.ParseMode(*mode)
	}
	return c, err
}
