package sandbox

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/fsutil"
	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/supervise"
)

// hint says what the sandbox had to do with a failure.
func (r *run) hint(result Result, outcome supervise.Outcome) Hint {
	// git only warns, and exits 0, when it cannot replace a file.
	if result.Code == 0 && r.line.Needs.Has(action.Repo) && bytes.Contains(outcome.Stderr, []byte("unable to unlink")) {
		const text = "git could not update a protected file, so its work is half done; " +
			"run it again with LOOPSH_NEEDS=host in front"
		return Hint{Text: text, SuggestsNeed: true}
	}
	if result.Code == 0 || result.Signal != 0 {
		return Hint{}
	}
	failure := Failure{
		Line: r.line, Layout: r.plan.Layout, Stderr: string(outcome.Stderr), Refusal: r.refusal, Withheld: r.withheld,
		Foreign:   foreign,
		Exists:    func(path string) bool { _, err := os.Lstat(path); return err == nil },
		Listening: func(port uint16) bool { return slices.Contains(egress.Listening(os.Getpid()), port) },
	}
	if found := failure.Hint(); found.Text != "" {
		return found
	}
	seen := outcome.Watched && !strings.Contains(r.script(), "2>&1")
	if seen || r.line.Reach.ReadOnly || !r.firstUnexplained() {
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
	return os.Mkdir(filepath.Join(r.keeper.Folder(), "hinted"), 0o700) == nil
}

// unseen warns a line that runs git of the changes that git left out.
func (r *run) unseen() []string {
	if !slices.Contains(r.line.Reach.Programs, "git") {
		return nil
	}
	var notes []string
	for _, path := range r.plan.Unseen {
		name := r.line.Places.Display(path)
		notes = append(notes, name+" has changes, but is hidden from this line, so git passed over it")
	}
	return notes
}
