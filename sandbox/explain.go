package sandbox

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"loopsh/gate/action"
	"loopsh/internal/fsutil"
	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/supervise"
)

// hint says what the sandbox had to do with a failure.
func (r *run) hint(result Result, outcome supervise.Outcome) Hint {
	// git only warns, and exits 0, when it cannot replace a file.
	if result.Code == 0 && r.line.Needs.Has(action.Repo) && bytes.Contains(outcome.Output, []byte("unable to unlink")) {
		const text = "git could not update a protected file, so its work is half done; " +
			"run it again with LOOPSH_NEEDS=host in front"
		return Hint{Text: text, SuggestsNeed: true}
	}
	if result.Code == 0 || result.Signal != 0 {
		return Hint{}
	}
	failure := Failure{
		Line: r.line, Plan: r.daemon.Plan(), Stderr: string(outcome.Output), Refusal: r.refusal, Withheld: r.withheld,
		Foreign:   foreign,
		Exists:    func(path string) bool { _, err := os.Lstat(path); return err == nil },
		Listening: func(port uint16) bool { return slices.Contains(egress.Listening(os.Getpid()), port) },
	}
	if found := failure.Hint(); found.Text != "" {
		return found
	}
	if outcome.Observed || r.line.Reach.ReadOnly || !r.firstUnexplained() {
		return Hint{}
	}
	return General
}

func foreign(path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		info, err = os.Lstat(filepath.Dir(path))
	}
	return os.Geteuid() == 0 && err == nil && !fsutil.Mine(info)
}

func (r *run) firstUnexplained() bool {
	return os.Mkdir(filepath.Join(r.daemon.Folder(), "hinted"), 0o700) == nil
}
