package main

import (
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"loopsh/gate/action"
	"loopsh/gate/rules"
)

func TestEveryExampleParses(t *testing.T) {
	root := new(invocation).definition()
	for _, c := range append(root.Subcommands, root) {
		for example := range strings.SplitSeq(c.Description, "\n") {
			line, _, _ := strings.Cut(example, "\t#")
			_, rest, found := strings.Cut(line, c.HelpName)
			args, err := shell.Fields(strings.TrimPrefix(c.HelpName, "loopcode")+rest, nil)
			if !found || err != nil {
				t.Fatalf("%q is not an example of %s: %v", line, c.HelpName, err)
			}
			if c.Name == "auto-review" { // it is run by TestAutoReviewDefaultsAreLoopshs
				if !slices.Equal(args, []string{"auto-review", "defaults"}) {
					t.Errorf("%s: %q", line, args)
				}
				continue
			}
			got, err := parse(args)
			if err != nil || got.app != (c.Name == "app") || got.headless != (got.prompt != "") {
				t.Errorf("%s: %+v, %v", line, got, err)
			}
			for _, rule := range got.options.Allow {
				if _, err := rules.Parse(rule, action.Allow, rules.Anchors{}); err != nil {
					t.Errorf("%s: %v", line, err)
				}
			}
		}
	}
}

func TestARuleIsTakenWhole(t *testing.T) {
	want := []string{"Bash(cut -d, -f1:*)", "Read(a)"}
	got, err := parse([]string{"--allow", want[0], "go", "-allow=" + want[1]})
	if err != nil || !slices.Equal(got.options.Allow, want) {
		t.Errorf("%+v, %v", got, err)
	}
}
