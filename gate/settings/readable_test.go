package settings_test

import (
	"slices"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

func TestReadableIsWhatAllowReadAndNarrowRulesName(t *testing.T) {
	h := testenv.NewHome(t)
	h.Link("data", "../private")
	h.Write(userFile, `{
		"permissions": {"allow": ["Read", "Read(**)", "Read(~/**)", "Read(//**/*.md)", "Read(~/docs/**)", "Read(./data/**)", "Edit(~/out/**)"]},
		"sandbox": {"filesystem": {"allowRead": [".", "~/notes"]}}}`)
	h.Write(settings.ProjectFile, `{"sandbox": {"filesystem": {"allowRead": ["~/wanted"]}}}`)
	shown := func() []string {
		readable := load(t, h).Readable()
		return slices.DeleteFunc([]string{"a.md", "docs/a", "notes/a", "out/a", "private/a", "wanted/a"}, func(name string) bool {
			return !readable.Covers(h.Path("../" + name))
		})
	}
	if got := shown(); !slices.Equal(got, []string{"docs/a", "notes/a"}) {
		t.Errorf("before trust: %q", got)
	}
	must(t, load(t, h).Trust())
	if got := shown(); !slices.Equal(got, []string{"docs/a", "notes/a", "wanted/a"}) {
		t.Errorf("after trust: %q", got)
	}
}

func TestDevicesWaitForTrustAndMustBeKnown(t *testing.T) {
	h := testenv.NewHome(t)
	h.Write(settings.ProjectFile, `{"sandbox": {"devices": ["gpu"]}}`)
	if got := load(t, h).Sandbox.Devices; len(got) > 0 {
		t.Errorf("before trust: %q", got)
	}
	must(t, load(t, h).Trust())
	h.Write(userFile, `{"sandbox": {"devices": ["webcam"]}}`)
	s := load(t, h)
	if !slices.Equal(s.Sandbox.Devices, []action.Device{action.GPU}) || !strings.Contains(strings.Join(s.Warnings, ""), `unknown device "webcam"`) {
		t.Errorf("%q, with the warnings %q", s.Sandbox.Devices, s.Warnings)
	}
}

func TestWorkTreesShareTrustInTheSameEntries(t *testing.T) {
	h := testenv.NewHome(t)
	h.Write(settings.ProjectFile, `{"permissions": {"allow": ["Bash(npm ci)"]}}`)
	h.Git("add", settings.ProjectFile)
	h.Git("commit", "-qm", "Add settings")
	h.Git("worktree", "add", "-q", "../hot")
	linked := h
	linked.Root = h.Path("../hot")
	if got := texts(load(t, linked).Allow); got != "" {
		t.Errorf("before trust: %s", got)
	}
	must(t, load(t, h).Trust())
	if got := texts(load(t, linked).Allow); got != "Bash(npm ci)" {
		t.Errorf("after trust in the main tree: %s", got)
	}
	linked.Write(settings.ProjectFile, `{"permissions": {"allow": ["Bash"]}}`)
	if got := texts(load(t, linked).Allow); got != "" {
		t.Errorf("after a change: %s", got)
	}
}
