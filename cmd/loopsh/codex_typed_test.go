package main_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// typingDriver runs the driver with a model that starts its first command, and types the others into it.
const typingDriver = `
import re, runpy, sys

driver = runpy.run_path(sys.argv.pop(1))
next_call = driver["Script"].advance

def advance(script, results, offered):
    call = next_call(script, results, offered)
    if call is None or call is script.calls[0]:
        return call
    session = re.search(r"session ID (\d+)", script.results[script.calls[0].id])
    keys = call.arguments["cmd"]
    wait = 250 if keys else 30_000
    arguments = {"session_id": int(session[1]) if session else 0, "chars": keys, "yield_time_ms": wait}
    return driver["Call"](call.id, "write_stdin", arguments)

driver["Script"].advance = advance
sys.exit(driver["main"]())
`

// typeInto has Codex start a line on a terminal, type the keys and wait for its end.
// It returns all that the model is told.
func (d *drive) typeInto(line string, keys ...string) string {
	d.t.Helper()
	args := []string{
		"-c", typingDriver, driver(), "codex", "--json", "--workspace", d.Root, "--home", d.Home.Home,
		"--timeout", fmt.Sprint(patience.Seconds()), "--tool-arg", "tty=true", "--tool-arg", "yield_time_ms=1000",
	}
	waits := make([]string, 4)
	for _, text := range slices.Concat([]string{line}, keys, waits) {
		args = append(args, "--command", text)
	}
	cmd := exec.CommandContext(d.t.Context(), "python3", slices.Concat(args, []string{"--"}, d.launcher)...)
	var out, said bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &said
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // on which it ends the agent
	var results []string
	if err := cmd.Run(); err != nil || json.Unmarshal(out.Bytes(), &results) != nil {
		d.t.Fatalf("driving Codex: %v\n%s\n%s", err, &out, &said)
	}
	return strings.Join(results, "\n")
}

func TestWhatCodexTypesIsJudged(t *testing.T) {
	forEachAgent(t, "codex", func(t *testing.T, d *drive) {
		const loop = "for i in 1 2; do\n\techo $name$i >> ran\ndone"
		told := d.typeInto("bash", "cd src; name=nope\n", "touch $name\n", loop+"\n", "exit 7\n")
		d.told(told, "denied: touch nope matches Bash(touch nope)")
		d.told(told, "exited with code 7")
		want := []string{"allow bash", "allow cd src; name=nope", "deny touch $name", "allow " + loop, "allow exit 7"}
		if got := decisions(t, d.Home); !slices.Equal(got, want) || d.Read("src/ran") != "nope1\nnope2\n" {
			t.Errorf("the log has %q, and the model was told:\n%s", got, told)
		}
		absent(t, d.Home, "src/nope")

		d.told(d.typeInto("timeout 60 /bin/sh", "touch nope\n", "exit\n"), "may run what is typed into it")
		absent(t, d.Home, "nope")
	})
}
