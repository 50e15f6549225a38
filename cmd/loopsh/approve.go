package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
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
		UsageText: "loopsh approve [ID [--session | --always | --reads]]",
		Description: about.Examples(
			"loopsh approve # list the open requests",
			"loopsh approve e69992b565 # allow one, once",
			"loopsh approve e69992b565 --always # and save its rule",
		),
		Flags: []cli.Flag{
			about.Switch("session", "allow lines like it for the rest of its session"),
			about.Switch("always", "save the rule for it in the workspace's local settings"),
			about.Switch("reads", "add the services that it reads from to allowReads in your own settings"),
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
	// Each flag has the name of its choice.
	chosen := slices.DeleteFunc([]ask.Choice{ask.Session, ask.Always, ask.Reads}, func(choice ask.Choice) bool {
		return !c.Bool(string(choice))
	})
	switch {
	case len(chosen) > 1:
		return misuse(c, fmt.Errorf("give --%s or --%s, not both", chosen[0], chosen[1]))
	case !c.Args().Present() && len(chosen) > 0:
		return misuse(c, errors.New("approve needs the id of a request"))
	case !c.Args().Present():
		return listRequests()
	case len(chosen) > 0:
		return answerRequest(c, ask.Answer{Choice: chosen[0]})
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
		if request.Offers(ask.Reads) {
			services := display.Printable(request.ReadsText())
			fmt.Printf("  %s --reads adds %s to your allowReads, for every project\n", p.Dim("or   "), services)
		}
		fmt.Println()
	}
	return nil
}
