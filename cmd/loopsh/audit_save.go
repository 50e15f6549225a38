package main

// This file has the rules that "loopsh audit stats" suggests, and saves them.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/ask"
	"loopsh/gate/audit"
	"loopsh/gate/rules"
	"loopsh/gate/settings"
	"loopsh/install"
	"loopsh/internal/display"
)

// grantFor returns what saving a set of rules adds to the local file. A rule goes into allowConfined if it works
// there. usable is false if a rule would grant the host here and now, whatever its lines needed when they were logged.
func grantFor(ctx context.Context, g gate.Gate, saving audit.Saving) (grant settings.Grant, usable bool) {
	s := g.Settings
	grant.MatchEachCommand = saving.MatchEachCommand && !s.MatchEachCommand
	for _, text := range saving.Rules {
		rule, err := rules.Parse(text, action.Allow, s.Anchors())
		if err != nil {
			return grant, false
		}
		isBash := len(rules.List{rule}.For(action.Bash)) > 0
		var needs action.Needs
		if isBash {
			needs = install.UnconfinedNeeds(ctx, g, rule)
		}
		same := func(other rules.Rule) bool { return other.Text == text }
		confined := isBash && needs == 0 && saving.Confined && s.Undo
		switch {
		case needs.Has(action.Host):
			return grant, false
		case slices.ContainsFunc(s.Allow, same), confined && slices.ContainsFunc(s.AllowConfined, same):
		case confined:
			grant.Confined = append(grant.Confined, text)
		default:
			grant.Rules = append(grant.Rules, text)
		}
	}
	return grant, true
}

// saveGrants shows each grant, and saves those that the person agrees to in the workspace's local file.
func saveGrants(c *cli.Context, s *settings.Settings, grants []settings.Grant) error {
	var chosen settings.Grant
	for _, grant := range grants {
		amendments := grant.Amendments()
		if len(amendments) == 0 {
			continue
		}
		fmt.Println("\nAdds to " + settings.LocalFile + ":")
		printAmendments(amendments, display.PaletteFor(os.Stdout))
		yes, err := c.Bool("yes"), error(nil)
		if !yes {
			yes, err = ask.Confirm("Save this?", false)
		}
		if err != nil {
			return errors.New("cancelled: nothing was saved")
		}
		if yes {
			chosen.Rules = append(chosen.Rules, grant.Rules...)
			chosen.Confined = append(chosen.Confined, grant.Confined...)
			chosen.MatchEachCommand = chosen.MatchEachCommand || grant.MatchEachCommand
		}
	}
	if len(chosen.Amendments()) == 0 {
		fmt.Println("\nNothing to save.")
		return nil
	}
	if err := settings.Save(s.Places, chosen); err != nil {
		return fmt.Errorf("nothing was saved: %w", err)
	}
	fmt.Println("\nSaved in " + display.Printable(s.Places.Root) + "/" + settings.LocalFile + ".")
	return nil
}

// checkSaveFlags returns an error if --save or --yes cannot be used as given.
func checkSaveFlags(c *cli.Context) error {
	switch save := c.Bool("save"); {
	case !save && c.Bool("yes"):
		return misuse(c, errors.New("--yes goes with --save"))
	case !save:
		return nil
	case c.Bool("json"):
		return misuse(c, errors.New("give --save or --json, not both"))
	case c.IsSet("workspace") && c.String("workspace") != ".":
		return misuse(c, errors.New("--save is for the workspace that it is run in"))
	}
	if err := byThePerson(c); err != nil {
		return err
	}
	if !c.Bool("yes") && !atTerminal() {
		return &failure{errors.New("--save needs a terminal to ask about each rule"), "--yes saves all", errorStatus}
	}
	return nil
}
