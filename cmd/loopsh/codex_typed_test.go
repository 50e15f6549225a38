package main_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"loopsh/internal/mockmodel"
)

// typeInto has Codex start a line on a terminal, type the keys and wait for its end.
// It returns all that the model is told.
func (d *driver) typeInto(line string, keys ...string) string {
	d.t.Helper()
	d.shellInput = jsonObject{"tty": true, "yield_time_ms": 1000}
	// Typing nothing waits for more output, or for the end.
	inputs := slices.Concat([]string{line}, keys, []string{"", "", "", ""})
	next := func(results []string) mockmodel.ToolCall {
		if len(results) == 0 {
			return d.shellCall(line)
		}
		session := 0
		if match := regexp.MustCompile(`session ID (\d+)`).FindStringSubmatch(results[0]); match != nil {
			session, _ = strconv.Atoi(match[1])
		}
		input := jsonObject{"session_id": session, "chars": inputs[len(results)], "yield_time_ms": 250}
		if input["chars"] == "" {
			input["yield_time_ms"] = 30_000
		}
		return toolCall("write_stdin", input)
	}
	return strings.Join(d.must(d.converse(len(inputs), next)), "\n")
}

func TestWhatCodexTypesIsJudged(t *testing.T) {
	forEachAgent(t, "codex", func(t *testing.T, d *driver) {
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
