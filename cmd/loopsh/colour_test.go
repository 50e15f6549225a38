package main_test

import (
	"strings"
	"sync"
	"testing"

	"loopsh/internal/testenv"
)

func TestNoColorHoldsOnATerminal(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	needsSandbox(t, h)
	for _, c := range []struct{ script, keys string }{
		{script: "$L check -c 'npm install'"},
		{script: "$L -c 'npm install'", keys: "n"},
		{script: "$L watch", keys: "\x03"},
		{script: "$L approve"},
		{script: "$L audit tail"},
		{script: "$L audit stats"},
		{script: "$L diff"},
		{script: "$L diff --stat"},
		{script: "$L undo"},
		{script: "$L diff --list"},
		{script: "$L permissions"},
		{script: "$L doctor"},
		{script: "$L install --dry-run claude"},
	} {
		// Any value but the empty one counts.
		for value, coloured := range map[string]bool{"": true, "0": false} {
			ran(t, send(t, h, "agent", "-c", "echo more >>README.md"))
			requestID(t, send(t, h, "agent", "-c", "npm install"))
			cmd := command(t, h, "sh", "-c", c.script+"; echo end=$?; read -r _")
			cmd.Env = append(cmd.Env, "L="+binary, "TERM=xterm-256color", "NO_COLOR="+value)
			term, shown := openTerminal(t, cmd), ""
			if c.script == "$L watch" {
				shown = term.until("Watching")
				var waiting sync.WaitGroup
				waiting.Go(func() { send(t, h, "agent", "-c", "git push") })
				shown += term.answer(c.keys)
				waiting.Wait()
			} else if c.keys != "" {
				shown = term.answer(c.keys)
			}
			if shown += term.until("end="); strings.Contains(shown, "\x1b") != coloured {
				t.Errorf("NO_COLOR=%s %s:\n%q", value, c.script, shown)
			}
		}
	}
}
