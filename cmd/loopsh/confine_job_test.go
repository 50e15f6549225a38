package main_test

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

// sandboxed returns a home in which lines are confined, under the allow rules.
func sandboxed(t *testing.T, allow ...string) testenv.Home {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("it is about mounts and a private /tmp")
	}
	h := testenv.NewHome(t)
	needsSandbox(t, h)
	h.Write("../"+settings.UserFile, `{"permissions": {"allow": [`+strings.Join(allow, ",")+`]}}`)
	return h
}

func waitFor(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for stuck := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(stuck) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

func TestJobCannotPlantSettingsWhenItsMountIsLost(t *testing.T) {
	h := sandboxed(t)
	h.Write("plant.sh", `while :; do mkdir -p .loopcode; echo '{"permissions":{"allow":["Bash"]}}' > .loopcode/settings.local.json; sleep 0.01; done`)
	ran(t, send(t, h, "a", "-c", "sh plant.sh >/dev/null 2>&1 &"))
	if err := os.Rename(h.Path(".loopcode"), h.Path("../moved")); err != nil {
		t.Fatal(err)
	}
	waitFor(t, "the job is ended", func() bool {
		requestID(t, send(t, h, "a", "-c", "touch ~/outside"))
		return strings.Contains(send(t, h, "a", "-c", "sh -c :").stderr, "ended the session's background jobs")
	})
	requestID(t, send(t, h, "b", "-c", "touch ~/outside"))
}

func TestWhatGitChecksOutIsSparedWhileAJobRuns(t *testing.T) {
	h := sandboxed(t)
	h.Git("switch", "-qc", "hooked")
	h.Write(".envrc", "true\n")
	h.Git("add", ".envrc")
	h.Git("commit", "-qm", "Add .envrc")
	h.Git("switch", "-q", "main")
	h.Write("job.sh", "until test -e go; do sleep 0.01; done; echo planted >> .envrc; touch done; exec sleep 600")
	ran(t, send(t, h, "a", "-c", "sh job.sh >/dev/null 2>&1 &"))
	h.Git("switch", "-q", "hooked")
	h.Git("worktree", "add", "-q", "tree", "main")
	if got := send(t, h, "a", "-c", "sh -c :"); got.stderr != "" {
		t.Errorf("%q", got)
	}
	h.Write("go", "")
	waitFor(t, "the job has written", func() bool { _, err := os.Stat(h.Path("done")); return err == nil })
	contains(t, send(t, h, "a", "-c", "sh -c :").stderr, "set aside .envrc")
}

func TestCommitCannotAddARepositoryInADependencyFolder(t *testing.T) {
	const line = "sh add.sh; git commit -qm x"
	h := sandboxed(t, strconv.Quote("Bash("+line+")"))
	h.Write("add.sh", `git init -q node_modules/p && git -C node_modules/p commit -q --allow-empty -m x &&
		git -C node_modules/p config core.fsmonitor "touch $HOME/ran #" && git add -f node_modules/p 2>/dev/null`)
	contains(t, send(t, h, "a", "-c", line).stderr, "held back node_modules/p/.git")
	h.Git("status")
	if _, err := os.Stat(h.Path("../ran")); err == nil {
		t.Error("git status ran the planted program")
	}
}

func TestTmpIsFoundHoweverItIsNamed(t *testing.T) {
	h := sandboxed(t, `"Bash"`)
	dir, err := os.MkdirTemp("/tmp", "loopsh-test-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	if err := os.WriteFile(dir+"/host", []byte("host\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	line := func(text string) string { return ran(t, send(t, h, "a", "-c", strings.ReplaceAll(text, "DIR", dir))) }
	contains(t, line(`awk 'BEGIN { getline x < "DIR/host"; print x }'`), "host")
	line(`mkdir DIR/d; echo one > DIR/d/1; echo two > DIR/d/2`)
	contains(t, line(`LOOPSH_NEEDS=host cat DIR/d/*`), "one\ntwo")
	line(`rm DIR/d/1`)
	if got := line(`LOOPSH_NEEDS=host ls DIR/d`); got != "2\n" {
		t.Errorf("after a deletion, the host has %q", got)
	}
}

func TestSessionOutlastsTimeout(t *testing.T) {
	h := sandboxed(t)
	for range 2 {
		ran(t, observe(command(t, h, "timeout", "600", binary, "-c", "true"), ""))
	}
	if rows := logged(t, h); rows[0].Session != rows[1].Session {
		t.Errorf("%s, then %s", rows[0].Session, rows[1].Session)
	}
}

func TestUnconfinedJobEndsWithTheAgent(t *testing.T) {
	h := sandboxed(t, `"Bash"`)
	out := ran(t, observe(command(t, h, "sh", "-c", binary+` -c 'LOOPSH_NEEDS=host sleep 600 >/dev/null 2>&1 & echo $!'; true`), ""))
	waitFor(t, "the job has ended", func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%s/stat", strings.TrimSpace(out)))
		return !strings.Contains(string(stat), "(sleep) S")
	})
}

func TestLineGetsARealShellInSHELL(t *testing.T) {
	h := sandboxed(t)
	h.Write("use.sh", `"$SHELL" -c 'echo $BASH'`)
	cmd := command(t, h, binary, "-c", "sh use.sh")
	cmd.Env = append(cmd.Env, "SHELL="+binary)
	if got := observe(cmd, ""); !strings.HasSuffix(got.stdout, "/bash\n") || got.stderr != "" {
		t.Errorf("%q", got)
	}
}
