package main_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

// bothWays runs a test with lines confined and unconfined. Every line is allowed.
func bothWays(t *testing.T, test func(*testing.T, testenv.Home)) {
	t.Parallel()
	for name, enabled := range map[string]bool{"confined": true, "unconfined": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := testenv.NewHome(t)
			if enabled {
				needsSandbox(t, h)
			}
			const text = `{"defaultMode": "bypassPermissions", "sandbox": {"enabled": %v}}`
			h.Write("../"+settings.UserFile, fmt.Sprintf(text, enabled))
			test(t, h)
		})
	}
}

// An outcome is all that a caller can see of a call.
type outcome struct{ stdout, stderr, status string }

func observe(cmd *exec.Cmd, stdin string) outcome {
	var stdout, stderr strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	err := cmd.Run()
	return outcome{stdout.String(), stderr.String(), fmt.Sprint(err)}
}

func TestBehavesAsBash(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		h.Write("script.sh", "echo \"$0 ${BASH_SOURCE[0]} $# $1\"\ncat\nexit 3\n")
		for _, args := range [][]string{
			{"-c", "echo out; echo err >&2; exit 7"}, {"-c", "od -c"}, {"-c", `printf '[%s]' "$0" "$@"`, "name", "a b", "", "-x"}, {"-c", "echo $0; pwd"},
			{"-c", "no-such-program"}, {"-c", "./README.md"}, {"-c", ""}, {"-c", "yes | head -1; echo ${PIPESTATUS[@]}"}, {"-c", "kill -TERM $$"}, {"-c", "kill -KILL $$"},
			{"-ec", "false; echo no"}, {"-c", "-o", "pipefail", "false | true"}, {"-x", "-c", "--", "true"}, {"-uc", "echo $UNSET"}, {"script.sh", "one", "two"},
		} {
			want := observe(command(t, h, "bash", args...), "in\x00put\n")
			if got := observe(command(t, h, binary, args...), "in\x00put\n"); got != want {
				t.Errorf("%q:\nloopsh %q\nbash   %q", args, got, want)
			}
		}
		if got := observe(command(t, h, binary, "-s", "x"), "v=$1\necho $v\n"); got != (outcome{"x\n", "", "<nil>"}) {
			t.Errorf("commands on stdin: %q", got)
		}
	})
}

func TestSignalReachesTheLine(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
			if signal.Ignored(sig) {
				continue // bash cannot trap what its caller ignored
			}
			line := fmt.Sprintf("trap 'echo caught; exit 9' %d; echo ready; while :; do sleep 0.02; done", sig)
			cmd := command(t, h, binary, "-c", line)
			pipe, _ := cmd.StdoutPipe()
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			out := bufio.NewReader(pipe)
			ready, _ := out.ReadString('\n')
			_ = cmd.Process.Signal(sig)
			caught, _ := out.ReadString('\n')
			if err := cmd.Wait(); ready+caught != "ready\ncaught\n" || cmd.ProcessState.ExitCode() != 9 {
				t.Errorf("%v: %q, %v", sig, ready+caught, err)
			}
		}
	})
}

func TestOnlyTheJudgedLineRuns(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		for _, name := range []string{"../.bashrc", "../.bash_profile", "start.sh"} {
			h.Write(name, "echo start-up file\n")
		}
		h.Write("bin/bash", "#!/bin/sh\necho planted bash\n")
		h.Write("elsewhere/src/x", "")
		cmd := command(t, h, binary, "-lc", "cd src; ls")
		cmd.Env = append(cmd.Env, "BASH_ENV=start.sh", "BASH_FUNC_ls%%=() { echo function; }", "CDPATH=elsewhere",
			"PATH="+h.Path("bin")+":"+os.Getenv("PATH"))
		if got := observe(cmd, ""); got != (outcome{"main.js\n", "", "<nil>"}) {
			t.Errorf("%q", got)
		}
	})
}

func TestDecisionIsLoggedBeforeTheLineStarts(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		cmd := command(t, h, binary, "-c", "echo started; cat")
		stdin, _ := cmd.StdinPipe()
		stdout, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		_, _ = bufio.NewReader(stdout).ReadString('\n')
		if rows := logged(t, h); len(rows) != 1 || rows[0].Decision != action.Allow || rows[0].Exit != nil {
			t.Errorf("while it runs: %+v", rows)
		}
		stdin.Close()
		if err := cmd.Wait(); err != nil || logged(t, h)[0].Exit == nil {
			t.Errorf("afterwards: %v, %+v", err, logged(t, h))
		}
	})
}

func TestFiftyWritersLoseAndMixNothing(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Write("../"+settings.UserFile, `{"sandbox": {"enabled": false}}`)
	line := func(i int) string {
		return fmt.Sprintf("exit %d # %s", i, strings.Repeat(fmt.Sprintf("%02d ", i), 20_000))
	}
	var writers sync.WaitGroup
	for i := range 50 {
		writers.Go(func() { _ = command(t, h, binary, "-c", line(i)).Run() })
	}
	writers.Wait()
	seen := map[int]bool{}
	for _, row := range logged(t, h) {
		if row.Exit == nil || row.Line != line(*row.Exit) {
			t.Fatalf("row %s is not whole: %.40q", row.ID, row.Line)
		}
		seen[*row.Exit] = true
	}
	if lines := strings.Count(h.Read("../.local/state/loopsh/audit.jsonl"), "\n"); len(seen) != 50 || lines != 100 {
		t.Errorf("%d rows in %d lines", len(seen), lines)
	}
}

func TestInteractiveShellKeepsItsClient(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		reports, err := os.Create(h.Path("../reports"))
		if err != nil {
			t.Fatal(err)
		}
		defer reports.Close()
		cmd := command(t, h, binary, "-i")
		cmd.Env = append(cmd.Env, "PLAIN_NAME=the key", `LOOPSH_HOST={"keyVariable": "PLAIN_NAME"}`)
		cmd.ExtraFiles = []*os.File{reports}
		if got := observe(cmd, "echo \"[$PLAIN_NAME]\"\n"); got.stdout != "[]\n" {
			t.Errorf("the client's key was not withheld: %+v", got)
		}
		if got := h.Read("../reports"); !strings.Contains(got, `"decided"`) {
			t.Errorf("the client was told %q", got)
		}
	})
}
