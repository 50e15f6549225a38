package main_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"loopsh/internal/testenv"
)

// withReleasedStore returns a home with the log and the store that commit 498705b wrote for these lines:
//
//	echo two >> notes.txt; rm -r src; chmod +x tool
//	echo wrong > notes.txt
//	loopsh undo
//	echo three >> notes.txt; ln -s notes.txt link
//
// Only the workspace's path is changed, and the times in the records' names, lest they be pruned for their age.
func withReleasedStore(t *testing.T) testenv.Home {
	h := testenv.NewHome(t)
	released := os.DirFS("testdata/store-498705b")
	err := fs.WalkDir(released, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(released, name)
		if record, ok := strings.CutPrefix(name, "changes/"); ok {
			_, rest, _ := strings.Cut(record, ".")
			name = fmt.Sprintf("changes/%019d.%s", time.Now().UnixNano(), rest)
		}
		if name != "audit.jsonl" {
			name = filepath.Join("undo", h.Key(), name)
		}
		h.Write("../.local/state/loopsh/"+name, strings.ReplaceAll(string(data), "WORKSPACE", h.Root))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	succeeds(t, h, "sh", "-ec", `umask 022; printf 'one\ntwo\nthree\n' >notes.txt; echo run >tool; chmod +x tool
		rm -r src; ln -s notes.txt link`)
	return h
}

func TestUndoesWhatTheReleaseStored(t *testing.T) {
	t.Parallel()
	for name, calls := range map[string][][]string{
		"line by line": {{"undo"}, {"undo"}},
		"by session":   {{"undo", "--session", "old"}},
		"since a line": {{"undo", "--since", "99a998a300"}},
	} {
		t.Run(name, func(t *testing.T) {
			h := withReleasedStore(t)
			succeeds(t, h, "env", "LOOPSH_MODE=bypassPermissions", binary, "-c", "touch new")
			succeeds(t, h, binary, "undo")
			if list := succeeds(t, h, binary, "diff", "--list"); !strings.Contains(list, "(undone by 5ea04cc31e)") {
				t.Errorf("the list is\n%s", list)
			}
			for _, args := range calls {
				succeeds(t, h, binary, args...)
			}
			got := succeeds(t, h, "sh", "-c", "cat notes.txt src/gone.txt; test ! -x tool && test ! -L link && test ! -e new")
			if got != "one\nold\n" {
				t.Errorf("the files hold %q", got)
			}
		})
	}
}
