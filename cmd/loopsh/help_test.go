package main_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"loopsh/gate/settings"
	"loopsh/internal/mockmodel"
	"loopsh/internal/testenv"
)

// section returns the rows under a heading of --help.
func section(help, heading string) (rows []string) {
	_, text, _ := strings.Cut(help, "\n"+heading+":\n")
	text, _, _ = strings.Cut(text, "\n\n")
	for row := range strings.Lines(text) {
		rows = append(rows, strings.TrimSpace(row))
	}
	return rows
}

func TestEveryCommandHasExamplesThatWork(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	needsSandbox(t, h)
	for pending := [][]string{nil}; len(pending) > 0; pending = pending[1:] {
		words := pending[0]
		help := ran(t, send(t, h, "", append([]string{"help"}, words...)...))
		other := ran(t, send(t, h, "", append(words, "--help")...))
		if other != help && !slices.Contains(words, "help") {
			t.Errorf("help %q differs from --help:\n%s\n%s", words, other, help)
		}
		for _, row := range section(help, "Commands") {
			pending = append(pending, strings.Fields(strings.Join(words, " ")+" "+strings.Fields(row)[0]))
		}
		examples := section(help, "Examples")
		if !strings.Contains(strings.Join(examples, "\n"), strings.Join(append([]string{"loopsh"}, words...), " ")) {
			t.Errorf("%q has no example of itself:\n%s", words, help)
		}
		for _, example := range examples {
			t.Run(strings.Join(words, " "), func(t *testing.T) {
				t.Parallel()
				tryExample(t, example)
			})
		}
	}
}

// tryExample runs a line in a home that has all that the examples speak of.
func tryExample(t *testing.T, line string) {
	h := testenv.NewHome(t)
	h.Write("../"+settings.UserFile, `{"autoReview": {"baseUrl": "`+mockmodel.Start(t, mockmodel.Pass).URL+`"}}`)
	h.Write("../.claude/settings.json", `{"permissions": {"deny": ["Read(./.env)"]}}`)
	h.Write("cases.jsonl", `{"id": "a", "user": ["Build it."], "line": "npm install", "want": "allow"}`)
	h.Write("event.json", `{"hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": {"file_path": "README.md"}}`)
	for _, agent := range []string{"claude", "pi", "npx"} {
		h.Write("../bin/"+agent, "#!/bin/sh\n")
	}
	h.Link("../bin/loopsh", binary)
	ran(t, send(t, h, "fix-login", "-c", "touch new src/new"))
	id := logged(t, h)[0].ID
	request := requestID(t, send(t, h, "fix-login", "-c", "npm install"))
	if regexp.MustCompile(`^loopsh (approve|deny)`).MatchString(line) {
		id = request
	}
	if strings.HasPrefix(line, "loopsh restore") {
		h.Write("plant.sh", "touch .envrc")
		_, id, _ = strings.Cut(send(t, h, "fix-login", "-c", "sh plant.sh").stderr, "loopsh restore ")
		id, _, _ = strings.Cut(id, `"`)
	}

	withRealID := regexp.MustCompile(`\b[0-9a-f]{10}\b`).ReplaceAllString(line, id)
	cmd := command(t, h, "sh", "-c", `PATH=~/bin:$PATH; `+withRealID)
	for start, shown := range map[string]string{
		"loopsh watch": "Watching", "loopsh audit tail -f": "touch new", "loopsh init #": "[Y/n]",
		"loopsh audit stats --save": "[y/N]",
	} {
		if strings.HasPrefix(strings.Join(strings.Fields(line), " "), start) { // these do not end by themselves
			openTerminal(t, cmd).until(shown)
			return
		}
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%s: %v\n%s", line, err, out)
	}
}

func TestHelpRunsNothing(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	for _, args := range []string{
		"help run touch ran", "help run -- touch ran", "help install --yes claude", "help audit nothing",
	} {
		got := send(t, h, "", strings.Fields(args)...)
		if got.status != "exit status 2" || !strings.Contains(got.stderr, "there is no command") {
			t.Errorf("%s: %q", args, got)
		}
	}
	if status := h.Git("status", "--short"); strings.Contains(status, "ran") {
		t.Error(status)
	}
}
