package git_test

import (
	"slices"
	"testing"

	"loopsh/internal/git"
	"loopsh/internal/testenv"
)

func TestPlainSettings(t *testing.T) {
	t.Parallel()
	for s, want := range map[git.Setting]bool{
		{Key: "core.filemode", Value: "true"}:                        true,
		{Key: "remote.a.b.url", Value: "ssh://[::1]/a.git"}:          true,
		{Key: "remote.origin.url", Value: "ext::sh run"}:             false,
		{Key: "branch.main.remote", Value: "-oProxyCommand=run"}:     false,
		{Key: "remote.origin.uploadpack", Value: "run"}:              false,
		{Key: "submodule.lib.update", Value: "!run"}:                 false,
		{Key: "submodule.lib.update", Value: "rebase"}:               true,
		{Key: "filter.lfs.clean", Value: "git-lfs clean -- %f"}:      true,
		{Key: "filter.lfs.clean", Value: "git-lfs clean -- %f; run"}: false,
		{Key: "remote.pushdefault", Value: "ext::run"}:               false,
		{Key: "core.hookspath", Value: "hooks"}:                      false,
		{Key: "includeif.onbranch:user.name", Value: "more.config"}:  false,
	} {
		if s.Plain() != want {
			t.Errorf("%v: plain is %t", s, !want)
		}
	}
}

func TestSettingsSurviveBeingWritten(t *testing.T) {
	t.Parallel()
	want := git.Settings{
		{Key: "user.name", Value: "A \"b\" \\\n[core]\n\tpager = run # ;"},
		{Key: `remote.A "b"].\.url`, Value: " spaced "},
	}
	got, err := git.Find(testenv.NewHome(t).Places).ParseSettings(t.Context(), want.Text())
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}
