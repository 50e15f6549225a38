package effects

// This file gathers the texts that deny and ask rules match besides a command's own words.

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
)

// addScriptSpellings adds the ways in which a rule may write the path of a script that c runs.
// words are the script and its arguments.
func (w *walker) addScriptSpellings(c *Command, words []program.Word) {
	if len(words) == 0 || !words[0].Known() || c.Dir == "" {
		return
	}
	path := w.fs.resolve(absolute(c.Dir, words[0].Text))
	names := []string{path, filepath.Base(path), w.places.Display(path)}
	if w.places.TreeOf(path) != "" {
		inTree := w.plainPath(c.Dir, path)
		names = append(names, inTree, "./"+inTree)
	}
	for _, name := range names {
		withInterpreter := append([]program.Word{c.Words[0], program.Lit(name)}, words[1:]...)
		c.Spellings = append(c.Spellings, withInterpreter[1:])
		if len(words) < len(c.Words) {
			c.Spellings = append(c.Spellings, withInterpreter)
		}
	}
}

// addPathSpelling adds a spelling in which each file has its plainest path, so that
// "cd ~ && cat .netrc" is also "cat ~/.netrc", and "cat ./.env" is "cat .env".
func (w *walker) addPathSpelling(c *Command) {
	if c.Dir == "" {
		return
	}
	plain := map[string]string{}
	for _, f := range c.Files {
		text := f.Word.Text
		if !f.Word.Known() || f.InRepo || (f.Access == program.Named && !strings.ContainsAny(text, "./")) {
			continue
		}
		if path := w.plainPath(c.Dir, text); path != text {
			plain[text] = path
		}
	}
	if len(plain) == 0 {
		return
	}
	spelled := slices.Clone(c.Words)
	for i := 1; i < len(spelled); i++ {
		if path, ok := plain[spelled[i].Text]; ok {
			spelled[i] = program.Lit(path)
		}
	}
	c.Spellings = append(c.Spellings, spelled)
}

// plainPath returns a path from the top of its work tree, or the absolute path of a file outside it.
func (w *walker) plainPath(dir, name string) string {
	path := filepath.Clean(absolute(dir, name))
	switch tree := w.places.TreeOf(path); tree {
	case "":
		return path
	case path:
		return "."
	default:
		return strings.TrimPrefix(path, tree+"/")
	}
}

// mentions are the variables and redirections of one statement.
type mentions struct {
	// texts are in the form of Effects.Mentions.
	texts []string
	// variables names those that are expanded.
	variables []string
	// outputFile is set when output is redirected to a file.
	outputFile bool
}

// mention records a text for the rules, both for the line and for the commands of the current statement.
func (w *walker) mention(text string) {
	w.mentioned.texts = append(w.mentioned.texts, text)
	if !w.seenMentions[text] {
		w.seenMentions[text] = true
		w.Mentions = append(w.Mentions, text)
	}
}

// mentionVariable records that a variable is expanded.
func (w *walker) mentionVariable(name string) {
	w.mentioned.variables = append(w.mentioned.variables, name)
	w.mention(" $" + name)
}

// mentionRedirection records a redirection with each way of writing its operator and its target.
func (w *walker) mentionRedirection(dir string, op syntax.RedirOperator, target program.Word) {
	if target.Text == "/dev/null" {
		return
	}
	operators := []string{">"}
	switch op {
	case syntax.RdrIn, syntax.DplIn:
		operators = []string{"<"}
	case syntax.RdrInOut:
		operators = []string{"<", ">"}
	case syntax.AppOut, syntax.AppAll:
		operators = []string{">", ">>"}
	}
	w.mentioned.outputFile = w.mentioned.outputFile || slices.Contains(operators, ">")
	targets := []string{target.Text}
	if dir != "" && target.Known() {
		targets = slices.Compact(append(targets, w.plainPath(dir, target.Text)))
	}
	for _, operator := range operators {
		for _, name := range targets {
			w.mention(" " + operator + " " + name)
		}
	}
}

// Texts yields the text of the line and of each script in it, such as that of
// bash -c. An operator that is only text, because it is quoted, is blanked out.
func (fx *Effects) Texts() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, s := range fx.scripts {
			if !yield(strings.TrimSpace(s.masked())) {
				return
			}
		}
	}
}

// masked returns the script's text with program.Blank for each operator that is quoted or escaped.
func (s script) masked() string {
	text := []byte(s.text)
	for at := range s.literalOffsets {
		if strings.IndexByte("|&;<>()`\n", text[at]) >= 0 {
			text[at] = program.Blank[0]
		}
	}
	return restoreCR(string(text))
}
