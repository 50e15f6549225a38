// Package manual writes man pages and shell completions from a program's command definitions.
//
//	go run -tags manual ./cmd/loopsh FOLDER VERSION DATE
//
// Only a build with that tag links it, so the programs carry none of it. The
// completions are static: they never start the program, for which a word that it
// does not know is a script to run.
package manual

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"text/template"

	"github.com/urfave/cli/v2"
)

//go:embed templates
var templates embed.FS

// A Program is what a manual is made from.
type Program struct {
	// Root has the commands. The ArgsUsage of each is the placeholder of its first
	// operand, followed by " ARG…" if all that comes after is for another program.
	Root *cli.Command
	// Values gives the words that a placeholder, such as AGENT, stands for. One in
	// lower case stands for itself, with "|" between its choices.
	Values map[string][]string
	// Schema, if set, is the path of the JSON Schema to make the page on settings from.
	Schema string
}

// A page is what the templates are given.
type page struct {
	Name, Version, Date string
	// Commands has the program first.
	Commands []command
	Offers   []completion
	Settings []setting
}

// Main writes the manual into the folder that the arguments name, laid out as share is, and exits.
func (p Program) Main() {
	err := errors.New("the arguments are FOLDER VERSION DATE")
	if len(os.Args) == 4 {
		err = p.write(os.Args[1], page{Name: p.Root.Name, Version: os.Args[2], Date: os.Args[3]})
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "the manual of %s: %v\n", p.Root.Name, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func (p Program) write(share string, data page) error {
	data.Commands = describe(p.Root, p.Root.Name)
	data.Offers = p.completions(data.Commands)
	files := map[string]string{
		data.Name + ".1": "man/man1/" + data.Name + ".1",
		"bash":           "bash-completion/completions/" + data.Name,
		"zsh":            "zsh/site-functions/_" + data.Name,
		"fish":           "fish/vendor_completions.d/" + data.Name + ".fish",
	}
	all, err := template.New("").Funcs(functions).ParseFS(templates, "templates/*")
	if err != nil {
		return err
	}
	if p.Schema != "" {
		files["settings.5"] = "man/man5/" + data.Name + "-settings.5"
		data.Settings, err = readSchema(p.Schema)
		if err != nil {
			return err
		}
	}
	for name, path := range files {
		var text bytes.Buffer
		if err := all.ExecuteTemplate(&text, name+".tmpl", data); err != nil {
			return err
		}
		path = filepath.Join(share, path)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, text.Bytes(), 0o644))
		if err != nil {
			return err
		}
	}
	return nil
}
