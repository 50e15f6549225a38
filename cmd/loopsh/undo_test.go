package main_test

import (
	"bufio"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"loopsh/gate/audit"
	"loopsh/internal/testenv"
)

func succeeds(t testing.TB, h testenv.Home, program string, args ...string) string {
	t.Helper()
	got := observe(command(t, h, program, args...), "")
	if got.status != "<nil>" {
		t.Fatalf("%q: %q", args, got)
	}
	return got.stdout
}

func TestGitAppliesADiffInReverse(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		h.Write("dos", "a\r\n\xe9\r\n")
		h.Git("add", ".")
		succeeds(t, h, binary, "-c", `printf 'b\r\n' >>dos; printf x >'a b'; echo y >é; chmod +x README.md
			rm src/main.js; ln -s dos link; touch empty; echo z >'q"'`)
		h.Write("../patch", succeeds(t, h, binary, "diff"))
		h.Git("apply", "-R", "../patch")
		if left := h.Git("diff", "--name-only") + h.Git("ls-files", "--others", "--exclude-standard"); left != "" {
			t.Errorf("these still differ:\n%s", left)
		}
	})
}

func TestUndoesALineWhoseLoopshWasKilled(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		cmd := command(t, h, binary, "-c", "rm README.md; echo gone; read")
		stdin, _ := cmd.StdinPipe()
		defer stdin.Close()
		stdout, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		bufio.NewScanner(stdout).Scan()
		_ = cmd.Process.Signal(syscall.SIGKILL)
		_ = cmd.Wait()
		succeeds(t, h, binary, "undo")
		if h.Read("README.md") != "# Example\nmain\n" {
			t.Error("it did not come back")
		}
		if row := logged(t, h)[0]; !slices.Equal(row.Changed, []audit.File{{Path: "README.md", Op: "deleted"}}) {
			t.Errorf("the log has %+v", row)
		}
	})
}

func TestWorkAfterAKilledLineIsUndoneOnlyByName(t *testing.T) {
	h := testenv.NewHome(t)
	h.Write("../.loopcode/settings.json", `{"permissions": {"allow": ["Bash"]}}`)
	cmd := command(t, h, binary, "-c", "rm README.md; echo gone; read")
	stdin, _ := cmd.StdinPipe()
	defer stdin.Close()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	bufio.NewScanner(stdout).Scan()
	_ = cmd.Process.Signal(syscall.SIGKILL)
	_ = cmd.Wait()
	h.Write("mine.txt", "mine")
	out, err := command(t, h, binary, "undo").CombinedOutput()
	id := logged(t, h)[0].ID
	if err == nil || !strings.Contains(string(out), id) || h.Read("mine.txt") != "mine" {
		t.Fatalf("%v: %s", err, out)
	}
	succeeds(t, h, binary, "undo", id)
	if h.Read("README.md") != "# Example\nmain\n" {
		t.Error("it did not come back")
	}
}

func TestUndoesWhatAJobDidAfterItsLine(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		for _, name := range []string{"go", "done"} {
			if err := syscall.Mkfifo(h.Path(name), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		succeeds(t, h, binary, "-c", "(cat go; rm -r src; echo >done) >/dev/null 2>&1 &")
		h.Write("go", "")
		h.Read("done")
		list := strings.Fields(succeeds(t, h, binary, "diff", "--list"))
		if len(list) < 2 || !strings.HasPrefix(list[1], "job-") {
			t.Fatalf("%q", list)
		}
		succeeds(t, h, binary, "undo", list[1])
		if _, err := os.Stat(h.Path("src/main.js")); err != nil {
			t.Error(err)
		}
	})
}
