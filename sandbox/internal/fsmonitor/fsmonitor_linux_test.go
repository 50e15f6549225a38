package fsmonitor_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/paths"
	"loopsh/sandbox/internal/fsmonitor"
)

// A watched is a folder with a monitor that has been asked once.
type watched struct {
	t       *testing.T
	root    string
	monitor fsmonitor.Monitor
	token   fsmonitor.Token
}

func watch(t *testing.T, script string) *watched {
	w := &watched{t: t, root: paths.Resolve(t.TempDir()) + "/tree"}
	t.Cleanup(w.monitor.Close)
	if err := os.Mkdir(w.root, 0o755); err != nil {
		t.Fatal(err)
	}
	w.reports(script, "unknown")
	return w
}

// reports runs a script, and checks the next answer.
func (w *watched) reports(script, want string) {
	w.t.Helper()
	cmd := exec.CommandContext(w.t.Context(), "sh", "-ec", script)
	cmd.Dir = w.root
	if out, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	answer := w.monitor.Changes(fsmonitor.Query{Trees: []string{w.root}, Since: w.token})
	w.token = answer.Now
	got := strings.ReplaceAll(strings.Join(answer.Paths, " "), w.root+"/", "")
	if !answer.Known {
		got = "unknown"
	}
	if got != want {
		w.t.Errorf("after %q: got %q, want %q", script, got, want)
	}
}

func TestReportsEachChangeOnce(t *testing.T) {
	w := watch(t, "mkdir -p a/b .git; touch a/b/f")
	w.reports("echo 1 >a/b/f; touch .git/index", "a/b/f")
	w.reports("cat a/b/f", "")
	w.reports("mkdir -p new/deep; touch new/deep/f", "new")
	w.reports("chmod +x new/deep/f", "new/deep/f")
	w.reports("mv new a/moved", "a/moved new")
	w.reports("rm a/moved/deep/f", "a/moved/deep/f")
	w.reports("mv ../tree ../old; mkdir ../tree", "unknown")
	w.reports("touch f", "f")
}

func TestAlwaysReportsWhatItDoesNotWatch(t *testing.T) {
	w := watch(t, "mkdir node_modules; touch node_modules/.package-lock.json")
	w.reports("true", "node_modules")
	w.reports("rm -r node_modules", "node_modules")
	w.reports("true", "")
}

func TestSeesWritesThroughHardLinks(t *testing.T) {
	w := watch(t, "touch linked plain; ln linked ../outside")
	w.reports("echo 1 >>../outside", "linked")
	w.reports("ln plain second", "unknown")
	w.reports("echo 1 >>second", "plain second")
}

func TestSeesWritesThroughAMapping(t *testing.T) {
	w := watch(t, "head -c 8192 /dev/zero >db; for i in $(seq 100); do echo $i >$i; done")
	file, err := os.OpenFile(w.root+"/db", os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	mapped, err := unix.Mmap(int(file.Fd()), 0, 8192, unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Munmap(mapped) }()
	time.Sleep(20 * time.Millisecond) // a file's clock is coarse
	mapped[0] = 1
	w.reports("true", "db")
}

func TestAnswersForAnotherMonitorsToken(t *testing.T) {
	w := watch(t, "true")
	var late fsmonitor.Monitor
	defer late.Close()
	trees, early := []string{w.root}, w.token
	w.reports("touch before", "before")
	w.token = late.Changes(fsmonitor.Query{Trees: trees}).Now
	w.reports("touch after", "after")
	if late.Changes(fsmonitor.Query{Trees: trees, Since: early}).Known {
		t.Error("it answered for a time before it began")
	}
	w.token.Clock = "another boot"
	w.reports("true", "unknown")
}

func TestAFloodOfChangesIsNeverCutShort(t *testing.T) {
	w := watch(t, "touch 0 1")
	for i := range 40_000 {
		if err := os.Chmod(fmt.Sprint(w.root, "/", i%2), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(w.root+"/last", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	answer := w.monitor.Changes(fsmonitor.Query{Trees: []string{w.root}, Since: w.token})
	if answer.Known && !slices.Contains(answer.Paths, w.root+"/last") {
		t.Errorf("%+v", answer)
	}
}
