package main_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"loopsh/internal/process"
	"loopsh/internal/testenv"
)

var killWithin = flag.Duration("kill.within", 120*time.Millisecond, "the longest time that loopsh runs before a kill")

// TestKillsAtRandomMomentsLoseNothing kills loopsh or its daemon during lines, and loopsh during undos.
// The seed picks the lines and the victims. Where a kill strikes also depends on the machine.
func TestKillsAtRandomMomentsLoseNothing(t *testing.T) {
	t.Parallel()
	needsSandbox(t, testenv.NewHome(t))
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	for seed := *rewindSeed; seed < *rewindSeed+*rewindSeeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			k := killer{gitHome: newGitHome(t, git), random: rand.New(rand.NewPCG(seed, 0))}
			k.workAndRewind()
		})
	}
}

// A killer runs loopsh, and kills it or the session's daemon.
type killer struct {
	gitHome
	random *rand.Rand
}

func (k killer) workAndRewind() {
	k.must(`mkdir many; for n in $(seq 30); do echo $n > many/$n; done`)
	start := k.state()
	k.approved("echo first > first")
	first := logged(k.t, k.Home)[0].ID
	rewind := []string{"undo", "--since", first, "--between-lines"}
	for n := range 12 {
		// The tag makes each line ask, so that it runs only when it is sent again.
		line := fmt.Sprintf("sed -i 's/$/%d/' many/*; git tag -f last; %s", n, randomOperation(k.random))
		k.t.Log(line)
		out, _ := k.call(binary, "-c", line)
		request := regexp.MustCompile(`loopsh approve (\w+)`).FindStringSubmatch(out)
		if request == nil {
			k.t.Fatalf("it did not ask: %s", out)
		}
		k.call(binary, "approve", request[1])
		k.strike(k.random.IntN(3) == 0, "-c", line)
		k.checkRepository()
		switch k.random.IntN(4) {
		case 0:
			k.strike(false, "undo")
		case 1:
			k.strike(false, rewind...)
		}
		k.checkRepository()
	}
	out, ok := k.call(binary, rewind...)
	if !ok && !strings.Contains(out, "no change") {
		list, _ := k.call(binary, "diff", "--list")
		k.t.Fatalf("%s\n%s", out, list)
	}
	sameState(k.t, "after the undo", k.state(), start)
}

// strike starts loopsh. After a random time it kills that process, or else the daemon.
func (k killer) strike(daemon bool, args ...string) {
	cmd := command(k.t, k.Home, binary, args...)
	cmd.Env = append(cmd.Env, "LOOPSH_SESSION=agent")
	if err := cmd.Start(); err != nil {
		k.t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	delay := time.Duration(k.random.Int64N(int64(*killWithin)))
	select {
	case err := <-ended:
		k.t.Logf("%.20q ended within %v: %v", args, delay, err)
		return
	case <-time.After(delay):
	}
	if daemon {
		k.killDaemon()
	} else {
		_ = cmd.Process.Kill() // it may just have ended
	}
	k.t.Logf("%.20q after %v, daemon killed: %v: %v", args, delay, daemon, <-ended)
}

// killDaemon kills the daemon that this home's session has recorded, if it runs.
func (k killer) killDaemon() {
	_ = filepath.WalkDir(k.State, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "processes.json" {
			return nil //nolint:nilerr // the daemon changes its folder meanwhile
		}
		var recorded struct{ Daemon process.ID }
		text, _ := os.ReadFile(path)
		if json.Unmarshal(text, &recorded) == nil && recorded.Daemon.Alive() {
			_ = syscall.Kill(recorded.Daemon.PID, syscall.SIGKILL)
		}
		return nil
	})
}

// checkRepository fails if the repository is damaged, or its index has a file that git is told not to look at.
func (k killer) checkRepository() {
	k.t.Helper()
	k.must("git fsck --no-dangling --no-progress")
	if marked := k.must(`git ls-files -v | grep -v '^[HM] ' || true`); marked != "" {
		k.t.Fatalf("the index has marks:\n%s", marked)
	}
}
