package git_test

import (
	"os"
	"strings"
	"testing"

	"loopsh/internal/git"
	"loopsh/internal/testenv"
)

func TestChangeSettings(t *testing.T) {
	t.Parallel()
	const before = "# mine\n[a]\n\tb = 1\n\tc = 2\n\tc = 3\n"
	change := func(key, old, values string) git.SettingChange {
		return git.SettingChange{Key: key, Old: strings.Fields(old), New: strings.Fields(values)}
	}
	for name, c := range map[string]struct {
		changes    []git.SettingChange
		want, fail string
	}{
		"set, add and unset": {
			changes: []git.SettingChange{change("a.b", "1", "--x y"), change("a.c", "2 3", "")},
			want:    "# mine\n[a]\n\tb = --x\n\tb = y\n",
		},
		"already made": {changes: []git.SettingChange{change("a.b", "0", "1")}, want: before},
		"changed meanwhile": {
			changes: []git.SettingChange{change("a.d", "", "4"), change("a.b", "0", "5")}, want: before, fail: "a.b has been changed",
		},
		"a bad key": {changes: []git.SettingChange{change("a.d", "", "4"), change("a", "", "5")}, want: before, fail: "section"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := testenv.NewHome(t)
			h.Write("config", before)
			err := git.Find(h.Places).ChangeSettings(t.Context(), h.Path("config"), c.changes)
			if (err != nil) != (c.fail != "") || (err != nil && !strings.Contains(err.Error(), c.fail)) {
				t.Errorf("the error is %v", err)
			}
			if _, err := os.Stat(h.Path("config.lock")); err == nil || h.Read("config") != c.want {
				t.Errorf("the lock is left, or the file has %q", h.Read("config"))
			}
		})
	}
}
