package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"loopsh/internal/about"
	"loopsh/internal/display"
	"loopsh/internal/paths"
	"loopsh/sandbox"
	"loopsh/shim"
)

func restoreCommand() *cli.Command {
	return &cli.Command{
		Name:      "restore",
		Usage:     "bring back a file, hook or git setting that the sandbox set aside; with no argument, list them",
		UsageText: "loopsh restore [ID | PATH] [--to PATH]",
		ArgsUsage: "FILE",
		Description: about.Examples(
			"loopsh restore # list what has been set aside",
			"loopsh restore .envrc # bring back the latest from that path",
			"loopsh restore e69992b565 --to envrc.txt # put one somewhere else",
		),
		Flags:  []cli.Flag{&cli.StringFlag{Name: "to", Usage: "put it at `PATH`, and not where it was"}},
		Action: restore,
	}
}

func restore(c *cli.Context) error {
	wanted, err := soleArgument(c)
	if err != nil {
		return err
	}
	listing := !c.Args().Present()
	if listing && c.IsSet("to") {
		return misuse(c, errors.New("--to needs the id or the path of what to restore"))
	}
	if err := byThePerson(c); err != nil {
		return err
	}
	places, err := shim.Places()
	if err != nil {
		return err
	}
	all, err := sandbox.QuarantineIn(places.State).List()
	if err != nil {
		return err
	}
	if listing {
		listQuarantine(places, all)
		return nil
	}

	entry, err := findQuarantined(all, wanted)
	if err != nil {
		return err
	}
	path, err := destination(entry, c.String("to"))
	if err != nil {
		return err
	}
	displaced, err := shim.Restore(places, entry, path)
	if err == nil && entry.Held.Empty() {
		fmt.Println("Restored " + display.Printable(places.Display(path)))
	} else if err == nil {
		fmt.Println("Applied " + strings.Join(entry.Held.Describe(places), ", "))
	}
	if displaced != nil {
		fmt.Println("What was there has been set aside in turn, as " + displaced.ID)
	}
	return err
}

// findQuarantined returns the entry with an id, or else the latest from a path.
func findQuarantined(all []sandbox.Quarantined, wanted string) (sandbox.Quarantined, error) {
	path, err := lastNameUnresolved(wanted)
	if err != nil {
		return sandbox.Quarantined{}, err
	}
	for _, entry := range slices.Backward(all) {
		if entry.ID == wanted || entry.Path == path {
			return entry, nil
		}
		if !entry.Held.HasFile(path) {
			continue
		}
		if len(entry.Held.Files)+len(entry.Held.Settings) == 1 {
			return entry, nil
		}
		err := fmt.Errorf("%q was held back together with other changes", wanted)
		hint := "loopsh restore lists them, and loopsh restore " + entry.ID + " applies them all"
		return sandbox.Quarantined{}, &failure{err, hint, errorStatus}
	}
	err = fmt.Errorf("nothing that was set aside has the id or the path %q", wanted)
	return sandbox.Quarantined{}, &failure{err, "loopsh restore lists what there is", errorStatus}
}

// destination returns where an entry goes. As with mv, a folder given in to is where it goes into.
func destination(entry sandbox.Quarantined, to string) (string, error) {
	switch {
	case !entry.Held.Empty() && to != "":
		err := fmt.Errorf("%s holds changes, which apply only in their own places", entry.ID)
		return "", &failure{err, "its files can be copied from " + entry.Kept, errorStatus}
	case !entry.Held.Empty():
		return "", nil
	case to == "" && entry.Path == "":
		err := fmt.Errorf("there is no record of where %s was", entry.ID)
		return "", &failure{err, "say where it goes: loopsh restore " + entry.ID + " --to PATH", errorStatus}
	case to == "":
		return entry.Path, nil
	case paths.IsFolder(to):
		return lastNameUnresolved(to + "/" + filepath.Base(entry.Kept))
	}
	return lastNameUnresolved(to)
}

// lastNameUnresolved makes path absolute, and follows the symlinks in all of it but its last name.
func lastNameUnresolved(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	return filepath.Join(paths.Resolve(filepath.Dir(absolute)), filepath.Base(absolute)), err
}

func listQuarantine(places paths.Places, all []sandbox.Quarantined) {
	if len(all) == 0 {
		fmt.Println("Nothing has been set aside.")
	}
	p := display.PaletteFor(os.Stdout)
	for _, entry := range all {
		from := places.Display(entry.Path)
		if !entry.Held.Empty() {
			from = strings.Join(entry.Held.Describe(places), ", ")
		} else if entry.Path == "" {
			from = filepath.Base(entry.Kept) + ", from an unknown folder"
		}
		when := entry.Time.Local().Format(time.DateTime)
		fmt.Printf("%s  %s  %s\n", p.Bold(display.Printable(entry.ID)), when, display.Printable(from))
		fmt.Printf("  %s %s\n", p.Dim("now at"), display.Printable(places.Display(entry.Kept)))
	}
}
