package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"loopsh/gate/ask"
	"loopsh/internal/about"
	"loopsh/internal/display"
	"loopsh/shim"
)

func approveCommand() *cli.Command {
	return &cli.Command{
		Name:      "approve",
		Usage:     "allow a line that waits, or that was denied with nobody to ask; with no id, list them",
		UsageText: "loopsh approve [ID [--session | --always]]",
		Description: about.Examples(
			"loopsh approve # list the open requests",
			"loopsh approve e69992b565 # allow one, once",
			"loopsh approve e69992b565 --always # and save its rule",
		),
		Flags: []cli.Flag{
			about.Switch("session", "allow lines like it for the rest of its session"),
			about.Switch("always", "save the rule for it in the workspace's local settings"),
		},
		Action: approve,
	}
}

func denyCommand() *cli.Command {
	return &cli.Command{
		Name:        "deny",
		Usage:       "refuse a request, with a reason for the agent if you like",
		UsageText:   "loopsh deny ID [REASON…]",
		Description: about.Examples("loopsh deny e69992b565 'Use the vendored copy' # the agent is given the reason"),
		Action: func(c *cli.Context) error {
			if !c.Args().Present() {
				return misuse(c, errors.New("deny needs the id of a request"))
			}
			return answerRequest(c, ask.Answer{Choice: ask.Deny, Reason: strings.Join(c.Args().Tail(), " ")})
		},
	}
}

func approve(c *cli.Context) error {
	if _, err := soleArgument(c); err != nil {
		return err
	}
	switch session, always := c.Bool("session"), c.Bool("always"); {
	case session && always:
		return misuse(c, errors.New("give --session or --always, not both"))
	case !c.Args().Present() && (session || always):
		return misuse(c, errors.New("approve needs the id of a request"))
	case !c.Args().Present():
		return listRequests()
	case session:
		return answerRequest(c, ask.Answer{Choice: ask.Session})
	case always:
		return answerRequest(c, ask.Answer{Choice: ask.Always})
	}
	return answerRequest(c, ask.Answer{Choice: ask.Once})
}

func answerRequest(c *cli.Context, answer ask.Answer) error {
	if err := byThePerson(c); err != nil {
		return err
	}
	places, err := shim.Places()
	if err != nil {
		return err
	}
	confirmation, err := shim.Answer(places, c.Args().First(), answer)
	if err != nil {
		return &failure{err, "loopsh approve lists the open requests", errorStatus}
	}
	fmt.Println(confirmation)
	return nil
}

func listRequests() error {
	places, err := shim.Places()
	if err != nil {
		return err
	}
	open := ask.QueueIn(places.State).Unanswered()
	if len(open) == 0 {
		fmt.Println("No request is open.")
	}
	p := display.PaletteFor(os.Stdout)
	for _, request := range open {
		state := "denied at " + request.Time.Local().Format(time.TimeOnly)
		if request.Action == ask.Restore {
			state = p.Yellow("set aside") + " at " + request.Time.Local().Format(time.TimeOnly)
		} else if request.Waiting() {
			state = p.Yellow("waiting")
		}
		id := p.Bold(display.Printable(request.ID))
		fmt.Printf("%s  %s, session %s\n", id, state, display.Printable(request.Session))
		fmt.Print(ask.Describe(request.Request, p))
		if rules := request.Rules(ask.Always); len(rules) > 0 {
			fmt.Printf("  %s %s\n", p.Dim("rule "), display.Printable(strings.Join(rules, ", ")))
		}
		fmt.Println()
	}
	return nil
}
