package effects

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// This file gathers the texts that deny and ask rules see besides a command's own words.

// spellScript adds the ways in which a rule may write the path of a script that c runs.
func (w *walker) spellScript(c *Command, words []program.Word) {
	if len(words) == 0 || !words[0].Known() || c.Dir == "" {
		return
	}
	path := w.real(absolute(c.Dir, words[0].Text))
	names := []string{path, filepath.Base(path), w.places.Display(path)}
	if paths.Within(w.places.Root, path) {
		names = append(names, "./"+w.places.Display(path))
	}
	for _, name := range names {
		spelled := append([]program.Word{c.Words[0], program.Lit(name)}, words[1:]...)
		if c.Spellings = append(c.Spellings, spelled[1:]); len(words) < len(c.Words) {
			c.Spellings = append(c.Spellings, spelled) // behind its interpreter
		}
	}
}

// spellPaths adds a spelling in which each file has its plainest path, so that
// "cd ~ && cat .netrc" is also "cat ~/.netrc", and "cat ./.env" is "cat .env".
func (w *walker) spellPaths(c *Command) {
	if c.Dir == "" {
		return
	}
	paths := map[string]string{}
	for _, f := range c.Files {
		text := f.Word.Text
		if !f.Word.Known() || f.InRepo || (f.Access == program.Named && !strings.ContainsAny(text, "./")) {
			continue
		}
		if path := w.plainPath(c.Dir, text); path != text {
			paths[text] = path
		}
	}
	if len(paths) == 0 {
		return
	}
	spelled := slices.Clone(c.Words)
	for i := 1; i < len(spelled); i++ {
		if path, ok := paths[spelled[i].Text]; ok {
			spelled[i] = program.Lit(path)
		}
	}
	c.Spellings = append(c.Spellings, spelled)
}

// plainPath returns a path from the top of the workspace, or the absolute path of a file outside it.
func (w *walker) plainPath(dir, name string) string {
	path := filepath.Clean(absolute(dir, name))
	if path == w.places.Root {
		return "."
	}
	return strings.TrimPrefix(path, w.places.Root+"/")
}

// mention records a variable or a redirection, for the line and for the commands of the current statement.
func (w *walker) mention(text string) {
	w.mentioned = append(w.mentioned, text)
	if !w.seenMentions[text] {
		w.seenMentions[text] = true
		w.Mentions = append(w.Mentions, text)
	}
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

func (s script) masked() string {
	text := []byte(s.text)
	mask := func(from, to syntax.Pos) {
		for at := from.Offset(); at < to.Offset() && int(at) < len(text); at++ {
			if strings.IndexByte("|&;<>()`\n", text[at]) >= 0 {
				text[at] = program.Blank[0]
			}
		}
	}
	for _, stmt := range s.stmts {
		for node := range nodes(stmt) {
			switch node.(type) {
			case *syntax.SglQuoted, *syntax.Lit:
				mask(node.Pos(), node.End())
			}
		}
	}
	return restore(string(text))
}
