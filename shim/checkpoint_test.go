package shim_test

import (
	"os"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/sandbox/undo"
	"loopsh/shim"
)

func TestEditsAreCheckpointed(t *testing.T) {
	h := newHome(t, `{"defaultMode": "bypassPermissions"}`)
	h.Write(".gitignore", "dist\n")
	h.Write("dist/ignored", "old\n")
	h.Write("../outside", "old\n")
	sh, err := shim.Open(t.Context(), shim.Options{Say: func(notice string) { t.Error(notice) }})
	if err != nil {
		t.Fatal(err)
	}
	edit := func(name string) audit.Row {
		row, err := sh.Do(t.Context(), action.Action{Tool: action.Edit, Input: name, Dir: h.Root}, func() error {
			h.Write(name, "new\n")
			h.Write("bystander", name)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		return row
	}
	for name, shown := range map[string]string{
		"README.md": "README.md", "dist/ignored": "dist/ignored",
		"../outside": "~/outside", "new/folder/file": "new/folder/file",
	} {
		before, _ := os.ReadFile(h.Path(name))
		row := edit(name)
		logged, err := audit.In(h.State).Find(row.ID)
		if err != nil || len(logged.Changed) != 1 || logged.Changed[0].Path != shown || len(row.Changed) != 1 {
			t.Fatalf("%s: %+v, %v", name, logged, err)
		}
		if _, err := sh.Undo(undo.Selection{ID: row.ID}, undo.Options{}, nil); err != nil {
			t.Fatal(err)
		}
		if after, _ := os.ReadFile(h.Path(name)); string(after) != string(before) {
			t.Errorf("%s is %q", name, after)
		}
	}
	if _, err := os.Stat(h.Path("new")); err == nil {
		t.Error("the new folders are still there")
	}
	if row := edit("../.aws/config"); !strings.Contains(row.Unsaved, "credential store") || row.Changed != nil {
		t.Errorf("%+v", row)
	}
}
