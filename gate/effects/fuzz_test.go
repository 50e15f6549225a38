package effects_test

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/gate/internal/linetest"
	"loopsh/internal/paths"
	"loopsh/internal/testenv"
)

// FuzzOf checks that the walker skips nothing: each command and each
// redirection that a plain walk of the syntax tree finds is among the effects,
// unless the effects say that some code could not be seen. They must also be well
// formed, and the same each time.
func FuzzOf(f *testing.F) {
	for _, line := range slices.Concat(linetest.Exact, linetest.Tricky) {
		f.Add(line)
	}
	h := testenv.NewHome(f)
	h.Link("shortcut", "src")
	start := effects.Start{Places: h.Places, Dir: h.Root, Environ: []string{"PATH=/usr/bin"}}
	f.Fuzz(func(t *testing.T, line string) {
		fx, err := effects.Of(line, start)
		if err != nil {
			return
		}
		// Beyond the scratch home, a pattern may match other files the second time.
		again, _ := effects.Of(line, start)
		if !strings.ContainsAny(line, "*?[") && !reflect.DeepEqual(fx, again) {
			t.Errorf("%q has other effects the second time", line)
		}
		if wellFormed(t, line, fx) && !strings.Contains(line, "\r") {
			nothingSkipped(t, line, fx)
		}
	})
}

// wellFormed checks what the gate takes for granted, and reports whether all of the line was seen.
func wellFormed(t *testing.T, line string, fx *effects.Effects) (seen bool) {
	seen = fx.Unexamined == nil
	for c := range fx.All() {
		seen = seen && !c.NameUnknown()
		if c.At.Start < 0 || c.At.End < c.At.Start || c.At.End > len(line) || (c.Dir != "" && !filepath.IsAbs(c.Dir)) {
			t.Errorf("%q: a command is at %v, in %q", line, c.At, c.Dir)
		}
		for _, word := range c.Words {
			if word.Known() && strings.Contains(word.Text, program.Hole) {
				t.Errorf("%q: the known word %q has a hole", line, word.Text)
			}
		}
	}
	for _, f := range fx.Touched() {
		if !f.Unknown && (!filepath.IsAbs(f.Path) || strings.Contains(f.Path, program.Hole)) {
			t.Errorf("%q: the known file %q is no path", line, f.Path)
		}
		if seen && !f.Unknown && f.Access == program.Read && paths.Resolve(f.Path) != f.Path {
			t.Errorf("%q: %q is not resolved", line, f.Path)
		}
	}
	return seen
}

func nothingSkipped(t *testing.T, line string, fx *effects.Effects) {
	tree, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	mayContinueComment := strings.Contains(line, "#") && strings.Contains(line, "\\\n") // the parser misreads that
	if err != nil || mayContinueComment {
		return
	}
	plain := func(word *syntax.Word) bool {
		return word.Lit() != "" && strings.Trim(word.Lit(), "abcdefghijklmnopqrstuvwxyz") == ""
	}
	names := map[string]bool{}
	for c := range fx.All() {
		for _, word := range c.Words[:min(3, len(c.Words))] { // "time -p" may be in front
			names[word.Text] = true
		}
	}
	for node := range syntax.Preorder(tree) {
		if decl, ok := node.(*syntax.FuncDecl); ok && decl.Name != nil {
			names[decl.Name.Value] = true
		}
	}
	for node := range syntax.Preorder(tree) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			if len(node.Args) > 0 && plain(node.Args[0]) && !names[node.Args[0].Lit()] {
				t.Errorf("%q: the command %s was skipped", line, node.Args[0].Lit())
			}
		case *syntax.Redirect:
			written := func(f effects.File) bool {
				return f.Access == program.Write && filepath.Base(f.Name) == node.Word.Lit()
			}
			if strings.Contains(node.Op.String(), ">") && plain(node.Word) && !slices.ContainsFunc(fx.Files, written) {
				t.Errorf("%q: the write to %s was skipped", line, node.Word.Lit())
			}
		}
	}
}
