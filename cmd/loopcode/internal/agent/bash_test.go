package agent_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/cmd/loopcode/internal/agent/agenttest"
	"loopsh/cmd/loopcode/internal/model"
	"loopsh/gate/action"
	"loopsh/gate/ask"
)

func TestBashReportsAsAShellDoes(t *testing.T) {
	b := agenttest.New(t, bash("echo out; echo err >&2; exit 3"), bash("true"), bash(`printf 'caf\xe9\0!'`),
		bash("cat; echo read"), bash("cat .env"),
		bash("-x"), bash("exec 'bash' -c 'echo $0'"), bash("echo "+strings.Repeat("x", 200_000)), done)
	b.Open(agent.Options{})
	b.Turn("Go")
	told(t, b, "out\nerr\n(exit status 3)", "(no output)", "caf\uFFFD\uFFFD!", "read", "loopsh: denied",
		"-x: command not found", "bash", "under 128 KiB")
}

func TestAFloodOfOutputIsBounded(t *testing.T) {
	b := agenttest.New(t, bash("echo first; yes é | head -c 100000000; echo last"), done)
	b.Open(attended)
	b.Turn("Go")
	result, streamed := b.Model.Last().Results()[0], ""
	for _, e := range agenttest.All[agent.Output](b) {
		streamed += e.Text
	}
	has(t, result, "first\né\n", "99970011 bytes left out", "last\n")
	if len(result) > 31_000 || len(streamed) > 1<<20 || !strings.HasPrefix(streamed, "first") ||
		!strings.HasSuffix(streamed, "last\n") {
		t.Errorf("the model got %d bytes, and the face %d", len(result), len(streamed))
	}
}

func TestALineIsStopped(t *testing.T) {
	forever := bash("echo waiting; sleep 1000")
	forever.Calls = append(forever.Calls, bash("touch never.txt").Calls...)
	b := agenttest.New(t,
		call("Bash", `{"command": "sleep 1000", "timeout": 100}`), forever, bash("ls; pgrep -c sleep"), done,
	)
	b.Open(attended)
	b.Send("Go")
	agenttest.Await[agent.Output](b)
	b.Agent.Interrupt()
	agenttest.Await[agent.TurnEnded](b)
	b.Turn("What is left?")
	told(t, b, "timed out after 100ms", "waiting\n(interrupted by the user)", "not run", "src\n0\n")
	has(t, b.Model.Last().Results()[3], "!never.txt")
}

func TestThePersonsTimeIsNotTheLines(t *testing.T) {
	const timeout = 3 * time.Second
	b := agenttest.New(t,
		call("Bash", fmt.Sprintf(`{"command": "echo ran", "timeout": %d}`, timeout.Milliseconds())), done,
	)
	b.Configure(model.Messages, `"permissions": {"ask": ["Bash(echo:*)"]}`)
	b.Open(attended)
	b.Send("Go")
	q := agenttest.Await[agent.Question](b)
	time.Sleep(timeout + timeout/10)
	must(t, b.Agent.Answer(q.ID, ask.Answer{Choice: ask.Once}))
	agenttest.Await[agent.TurnEnded](b)
	told(t, b, "ran\n")
}

func TestTheFolderCarriesOverInTheWorkspace(t *testing.T) {
	b := agenttest.New(t,
		bash("cd src"), bash("ls"), bash("cd /tmp"), bash("cat ../.env"), bash("mkdir e"), bash("cd e"), done,
	)
	b.Open(attended)
	b.Configure(model.Messages, `"permissions": {"deny": ["Read(./.env)"]}`)
	b.Turn("Go")
	told(t, b, "Bash is now in "+b.Path("src"), "main.js", "Bash stays in "+b.Path("src"), "denied", "",
		"Bash is now in")
	must(t, os.RemoveAll(b.Path("src")))
	b.Model.Expect(bash("touch lost.txt"), bash("ls"), done)
	b.Turn("Go on")
	results := b.Model.Last().Results()
	has(t, results[6], "nothing ran")
	has(t, results[7], "README.md", "!lost.txt")
}

func TestJobs(t *testing.T) {
	background := func(line string) step {
		return call("Bash", fmt.Sprintf(`{"command": %q, "background": true}`, line))
	}
	b := agenttest.New(t,
		background("until [ -e /tmp/go ]; do sleep 0.05; done; echo went; exit 4"), background("git push"),
		background("sleep 1000"),
		call("Job", `{"id": 1}`), bash("(while echo noise; do sleep 0.01; done) & touch /tmp/go"),
		call("Job", `{"id": 1, "wait": 100000}`),
		call("Job", `{"id": 2, "stop": true}`), call("Job", `{"id": 3}`),
		background("touch /tmp/up; sleep 1000"), bash("until [ -e /tmp/up ]; do sleep 0.05; done"), done)
	a := b.Open(agent.Options{})
	b.Turn("Go")
	told(t, b, "job 1", "denied", "job 2", "job 1 is running", "", "went\n(job 1 ended with status 4)", "job 2 ended",
		"no job 3", "job 3", "")
	a.Close()
	out, err := b.Command("loopsh", "audit", "tail", "-n", "2", "--json").Output()
	must(t, err)
	has(t, string(out), `"exit":143`)
}

func TestALineGetsNeitherKeyNorReports(t *testing.T) {
	const line = `env; echo '{"dir": "/"}' >&3`
	for _, variable := range []string{"ANTHROPIC_API_KEY", "PLAIN_NAME"} {
		t.Run(variable, func(t *testing.T) {
			b := agenttest.New(t,
				bash(line), bash("LOOPSH_NEEDS=host bash -c '"+strings.ReplaceAll(line, "'", "")+"'"), done,
			)
			t.Setenv(variable, "the-models-key")
			if variable == "PLAIN_NAME" {
				b.Configure(model.Messages, `"model": {"apiKeyEnv": "PLAIN_NAME"}`)
			}
			b.Open(agent.Options{Mode: action.BypassPermissions})
			b.Turn("Go")
			told(t, b, "LOOPSH_CONFINED", "!LOOPSH_CONFINED")
			for _, result := range b.Model.Last().Results() {
				has(t, result, "HOME=", "!the-models-key", "!LOOPSH_HOST", "Bad file descriptor")
			}
			has(t, b.Model.Last().Header.Get("Authorization"), "the-models-key")
		})
	}
}

func TestAnEditLeavesAProtectedFileClosedToJobs(t *testing.T) {
	b := agenttest.New(t, call("Bash", `{"command": "./job.sh", "background": true}`),
		bash("until [ -e started ]; do sleep 0.05; done"),
		call("Read", `{"file_path": ".envrc"}`), call("Write", `{"file_path": ".envrc", "content": "new\n"}`),
		bash("touch edited"), call("Job", `{"id": 1, "wait": 100000}`), call("Job", `{"id": 1, "stop": true}`), done)
	b.Write(".envrc", "the old text\n")
	b.Write("job.sh", "#!/bin/sh\ntouch started\nuntil [ -e edited ]; do sleep 0.05; done\necho planted >> .envrc\n")
	b.Open(attended)
	b.Send("Go")
	answer(t, b, ask.Answer{Choice: ask.Once})
	agenttest.Await[agent.TurnEnded](b)
	if got := b.Read(".envrc"); got != "new\n" {
		t.Errorf("the file holds %q", got)
	}
	has(t, b.Model.Last().Results()[6], "nothing was stopped")
}
