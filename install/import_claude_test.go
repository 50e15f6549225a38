package install

import (
	"strings"
	"testing"
)

func TestImportTreatsATrackedLocalFileAsTheProjects(t *testing.T) {
	for target, tracked := range map[string]bool{".loopcode/settings.local.json": false, ".loopcode/settings.json": true} {
		f := newFixture(t)
		f.Write(".claude/settings.local.json", `{"permissions": {"allow": ["Bash(make:*)"]}}`)
		if tracked {
			f.Git("add", "-f", ".claude")
		}
		imported, err := ImportClaude(t.Context(), f.Places)
		if err != nil {
			t.Fatal(err)
		}
		f.apply(&imported.Plan, nil)
		if !strings.Contains(f.Read(target), "Bash(make:*)") {
			t.Errorf("%s has %s", target, f.Read(target))
		}
	}
}

func TestImportDoesNotFollowAProjectsSymlink(t *testing.T) {
	f := newFixture(t)
	f.Write(".claude/settings.json", `{"permissions": {"allow": ["Bash(make:*)"]}}`)
	f.Link(".loopcode", "../.loopcode")
	_, err := ImportClaude(t.Context(), f.Places)
	wantError(t, err, "leads through a symlink")
}
