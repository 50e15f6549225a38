package agent_test

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/cmd/loopcode/internal/agent/agenttest"
	"loopsh/cmd/loopcode/internal/model"
	"loopsh/gate/ask"
	"loopsh/internal/display"
	"loopsh/sandbox/undo"
)

func TestAFailingTestIsFixedCommittedAndUndone(t *testing.T) {
	const broken = "#!/bin/sh\necho $(($1 - $2))\n"
	steps := []step{
		bash("./test.sh"),
		call("Grep", `{"pattern": "\\$1 - "}`),
		call("Read", `{"file_path": "src/add.sh"}`),
		call("Edit", `{"file_path": "src/add.sh", "old_string": "$1 - $2", "new_string": "$1 + $2"}`),
		bash("./test.sh"),
		bash("git commit -am 'Add, and do not subtract'"),
		say("Fixed."), say("As you wish."),
	}
	inEachWire(t, steps, func(t *testing.T, b *bench) {
		b.Write("src/add.sh", broken)
		b.Write("test.sh",
			"#!/bin/sh\ntouch ~/escaped 2>/dev/null\n[ $(src/add.sh 2 3) = 5 ] || { echo FAIL; exit 1; }\necho PASS\n")
		b.Git("add", "src", "test.sh")
		b.Git("commit", "-m", "Break it")
		b.Send("Fix the failing test, and commit")
		edit := answer(t, b, ask.Answer{Choice: ask.Once})
		has(t, edit.Diff, "-echo $(($1 - $2))", "+echo $(($1 + $2))")
		has(t, ask.Describe(edit.Request, display.Palette{}), "Edit(src/add.sh)", "!unconfined")
		has(t, answer(t, b, ask.Answer{Choice: ask.Always}).Line, "git commit")
		agenttest.Await[agent.TurnEnded](b)
		told(t, b, "FAIL\n", "src/add.sh", "$1 - $2", "src/add.sh", "PASS", "1 file changed")
		has(t, b.Git("show"), "do not subtract", "+echo $(($1 + $2))")
		has(t, b.Read(".loopcode/settings.local.json"), "Bash(git commit:*)")
		if _, err := os.Stat(b.Path("../escaped")); err == nil {
			t.Error("the test ran unconfined")
		}

		must(t, takeBack(t, b.Agent, ""))
		has(t, agenttest.Await[agent.Undone](b).Summary, "git commit", "branch main moved back 1 commit")
		has(t, b.Git("show"), "Break it")
		diff, err := b.Agent.Diff(t.Context(), edit.ID)
		must(t, errors.Join(err, takeBack(t, b.Agent, "")))
		has(t, diff, "+++ b/src/add.sh\n", "+echo $(($1 + $2))")
		if undone := agenttest.Await[agent.Undone](b); undone.Row != edit.ID || b.Read("src/add.sh") != broken {
			t.Errorf("after %+v the file holds %q", undone, b.Read("src/add.sh"))
		}
		b.Turn("I took it back")
		has(t, prompt(b), "took a change back", "M src/add.sh")
		log, err := b.Command("loopsh", "audit", "tail", "--json").Output()
		must(t, err)
		has(t, string(log), "./test.sh", "Read(src/add.sh)", "Edit(src/add.sh)", "git commit", "loopsh undo "+edit.ID)
	})
}

func takeBack(t *testing.T, a *agent.Agent, row string) error {
	_, err := a.Undo(t.Context(), row)
	return err
}

func TestWhatALineChangesComesAsADiff(t *testing.T) {
	b := agenttest.New(t, bash("echo one >> README.md; echo TOKEN=new-secret | sh -c 'cat > .e''nv.local'; exit 1"),
		bash("echo two >> README.md"), bash("ls"), bash("seq 100000 > long.txt"),
		call("Bash", `{"command": "echo later > job.txt", "background": true}`),
		call("Job", `{"id": 1, "wait": 100000}`), done)
	b.Configure(model.Messages, `"defaultMode": "bypassPermissions"`)
	a := b.Open(attended)
	b.Turn("Go")
	if len(agenttest.All[agent.JobEnded](b)) == 0 {
		agenttest.Await[agent.JobEnded](b)
	}
	ended := agenttest.All[agent.ToolEnded](b)
	has(t, ended[0].Diff, "+one\n", ".env.local", "!new-secret", "!change "+ended[0].Row)
	has(t, ended[3].Diff, "+1\n", "# cut short", "!+100000\n")
	has(t, agenttest.All[agent.JobEnded](b)[0].Diff, "+later")
	whole, err := a.Diff(t.Context(), ended[3].Row)
	must(t, err)
	has(t, whole, "+100000\n")
	if _, err := a.Diff(t.Context(), ended[2].Row); !errors.Is(err, undo.ErrNoChange) || ended[2].Diff != "" {
		t.Errorf("ls has the diff %q, and %v", ended[2].Diff, err)
	}
	has(t, fmt.Sprint(takeBack(t, a, ended[0].Row)), "README.md has changed", "first undo "+ended[1].Row)
	must(t, errors.Join(takeBack(t, a, ended[1].Row), takeBack(t, a, ended[0].Row)))
	has(t, b.Read("README.md"), "# Example", "!one")
}
