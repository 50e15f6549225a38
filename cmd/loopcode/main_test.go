package main_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"loopsh/cmd/loopcode/internal/agent/agenttest"
	"loopsh/cmd/loopcode/internal/model"
	"loopsh/gate/ask"
	"loopsh/internal/mockmodel"
)

func TestMain(m *testing.M) { agenttest.Main(m) }

var say, bash, call = mockmodel.Say, mockmodel.Bash, mockmodel.Call

// finish runs a command that must end with a status.
func finish(t testing.TB, cmd *exec.Cmd, status int) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%q: %v, not status %d\n%s%s", cmd.Args, err, status, &out, &errs)
	}
	return out.String(), errs.String()
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("there is no %q in:\n%s", part, text)
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestHeadlessDeniesAndNamesTheRules(t *testing.T) {
	steps := []mockmodel.Step{
		call("Write", `{"file_path": "it's.txt", "content": "x"}`), bash("git commit --allow-empty -m Empty"),
		say("That is all."),
	}
	b := agenttest.New(t, steps...)
	leave, err := ask.QueueIn(b.State).RegisterApprover() // as loopsh watch does
	check(t, err)
	defer leave()
	stdout, stderr := finish(t, b.Command("loopcode", "-p", "Go"), 0)
	if stdout != "That is all.\n" || len(ask.QueueIn(b.State).Unanswered()) > 0 {
		t.Errorf("it printed %q; or a request is on the board", stdout)
	}
	contains(t, stderr, "denied: git commit", "nobody to ask", "--allow 'Bash(git commit:*)' would cover it")

	var result struct {
		Outcome, Result string
		Denials         []struct{ Rules []string }
	}
	run := func(args ...string) {
		b.Model.Expect(steps...)
		args = append([]string{"-p", "Go", "--output-format", "json"}, args...)
		stdout, _ := finish(t, b.Command("loopcode", args...), 0)
		check(t, json.Unmarshal([]byte(stdout), &result))
	}
	run()
	if len(result.Denials) != 2 || result.Outcome != "finished" || result.Result != "That is all." {
		t.Fatalf("got %+v", result)
	}
	asked := fmt.Sprint(result.Denials)
	run("--mode", "dontAsk")
	if fmt.Sprint(result.Denials) != asked {
		t.Errorf("dontAsk names %v, not %s", result.Denials, asked)
	}
	b.Write("../ci.json", fmt.Sprintf(`{"permissions": {"allow": [%q]}}`, result.Denials[1].Rules[0]))
	run("--allow", result.Denials[0].Rules[0], "--settings", "../ci.json")
	if len(result.Denials) > 0 || b.Read("it's.txt") != "x" {
		t.Errorf("with the rules that it named, got %+v", result)
	}
	contains(t, b.Git("log"), "Empty")
}

func TestHeadlessPrintsAWholeAnswerAndNoFalseHint(t *testing.T) {
	b := agenttest.New(t,
		bash("TOKEN=hunter2 LOOPSH_NEEDS=host sh x"), mockmodel.Step{Text: "One ", TooLong: true},
		mockmodel.Step{Text: "dropped", Drop: true}, say("and two."),
	)
	stdout, stderr := finish(t, b.Command("loopcode", "-p", "Go"), 0)
	if stdout != "One and two.\n" || strings.Contains(stderr, "--allow") {
		t.Errorf("got %q and %q", stdout, stderr)
	}
}

func TestThePromptComesFromArgumentsOrStdin(t *testing.T) {
	b := agenttest.New(t)
	for _, c := range []struct{ args, stdin, want string }{
		{"-p two --mode plan words", "", "two words"},
		{"-p -- --odd --words", "", "--odd --words"},
		{"-p", "\ufeffpiped\r\n", "piped"},
		{"", "piped", "piped"},
		{"-p explain", "a log", "explain\n\n<stdin>\na log\n</stdin>"},
	} {
		b.Model.Expect(say("Yes."))
		cmd := b.Command("loopcode", strings.Fields(c.args)...)
		cmd.Stdin = strings.NewReader(c.stdin)
		finish(t, cmd, 0)
		if messages := b.Model.Last().Messages; messages[len(messages)-1].Text != c.want {
			t.Errorf("%+v gave %+v", c, messages)
		}
	}
}

func TestFailuresSayWhatToDo(t *testing.T) {
	b := agenttest.New(t, mockmodel.Step{Status: http.StatusNotFound, Text: "no such \x1b[2Jmodel"})
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"-p", 2, "there is no prompt"},
		{"-p x --mode fast", 2, "unknown mode"},
		{"-p x --output-format xml", 2, "text or json"},
		{"-p x --verbose", 2, "loopcode --help"},
		{"--mode plan app x", 2, "app takes no prompt"},
		{"-p x --no-open", 2, "goes with app"},
		{"auto-review", 2, "defaults"},
		{"-p x --allow Bash(ls", 1, "no closing parenthesis"},
		{"-p x --settings none.json", 1, "none.json"},
		{"-p x --continue", 1, "no conversation to continue"},
		{"-p x", 1, `no such \x1b[2Jmodel; check model.provider`},
	} {
		_, stderr := finish(t, b.Command("loopcode", strings.Fields(c.args)...), c.status)
		contains(t, stderr, c.want)
	}
	b.Write("../.loopcode/settings.json", "")
	stdout, stderr := finish(t, b.Command("loopcode", "-p", "x", "--output-format", "json"), 1)
	contains(t, stderr, model.ErrNotConfigured.Error())
	contains(t, stdout, `"outcome":"failed"`, "no model is configured")
}

func TestHelpAndVersion(t *testing.T) {
	b := agenttest.New(t)
	for args, want := range map[string]string{
		"--help": "loopcode -p 'Fix the tests'", "-p x -h": "--output-format FORMAT",
		"app --help":         "loopcode app --no-open",
		"auto-review --help": "loopcode auto-review defaults  #", "--version": "loopcode version ",
	} {
		stdout, _ := finish(t, b.Command("loopcode", strings.Fields(args)...), 0)
		contains(t, stdout, want)
	}
}

func TestAutoReviewDefaultsAreLoopshs(t *testing.T) {
	b := agenttest.New(t)
	ours, _ := finish(t, b.Command("loopcode", "auto-review", "defaults"), 0)
	if theirs, _ := finish(t, b.Command("loopsh", "auto-review", "defaults"), 0); ours != theirs || ours == "" {
		t.Errorf("got %q", ours)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatal("it never came about that " + what)
		}
	}
}

func TestTheSessionEndsWithLoopcodeAndTheConversationDoesNot(t *testing.T) {
	cases := map[syscall.Signal]string{
		syscall.SIGINT: "interrupted by the user", syscall.SIGKILL: "check before you repeat it",
	}
	for signal, want := range cases {
		b := agenttest.New(t, bash("touch started; sleep 1000"), say("Back."))
		cmd := b.Command("loopcode", "-p", "The task")
		check(t, cmd.Start())
		eventually(t, "the line started", func() bool { _, err := os.Stat(b.Path("started")); return err == nil })
		check(t, cmd.Process.Signal(signal))
		if err := cmd.Wait(); signal == syscall.SIGINT && cmd.ProcessState.ExitCode() != 130 {
			t.Errorf("it ended with %v", err)
		}
		eventually(t, "the sandbox ended", func() bool {
			left, _ := os.ReadDir(filepath.Join(b.State, "sandboxes"))
			return len(left) == 0
		})
		finish(t, b.Command("loopcode", "--continue", "-p", "Go on"), 0)
		contains(t, b.Model.Last().Body, "The task", want, "Go on")
	}
}

func TestTheProgramsAreOutOfTheAgentsReach(t *testing.T) {
	b := agenttest.New(t, bash("echo x >> bin/agent"), bash("./spoil.sh"), bash("bin/agent -p x"), say("No."))
	b.Write("bin/loopsh", "#!/bin/sh\necho planted\n")
	b.Write("spoil.sh", "#!/bin/sh\nrm -f bin/agent || echo kept\n")
	data, err := os.ReadFile(agenttest.Program(t, "loopcode"))
	check(t, err)
	check(t, os.WriteFile(b.Path("bin/agent"), data, 0o755))
	run := func(path string, status int) (stderr string) {
		cmd := b.Command("loopcode", "-p", "Go", "--mode", "bypassPermissions")
		cmd.Path, cmd.Env = b.Path("bin/agent"), append(cmd.Env, "PATH="+b.Path("bin")+":"+path)
		_, stderr = finish(t, cmd, status)
		return stderr
	}
	contains(t, run("/nonexistent", 1), "where the agent could change it")
	run(filepath.Dir(agenttest.Program(t, "loopsh"))+":"+os.Getenv("PATH"), 0)
	for i, want := range []string{"protected", "kept", "denied"} {
		contains(t, b.Model.Last().Results()[i], want)
	}
}

func TestLoopshCarriesNoSDKOrUI(t *testing.T) {
	deps, _ := finish(t, exec.CommandContext(t.Context(), "go", "list", "-deps", "loopsh/cmd/loopsh"), 0)
	contains(t, deps, "loopsh/gate\n")
	for _, heavy := range []string{"anthropic", "openai", "charm", "loopcode"} {
		if strings.Contains(deps, heavy) {
			t.Errorf("loopsh depends on %s", heavy)
		}
	}
}
