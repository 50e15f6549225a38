package gate_test

import (
	"fmt"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/testenv"
)

// expectSources checks the grants of lines, which are judged and not run. "host" stands for a line that is not confined,
// and "remote" for one that goes through the proxy.
func expectSources(t *testing.T, h testenv.Home, want map[string]string) {
	t.Helper()
	g := confined.gate(t, h)
	for line, grants := range want {
		v := judge(t, g, line)
		got := strings.ReplaceAll(fmt.Sprint(v.Grants), h.Home, "~")
		if !v.Sandboxed {
			got = "host"
		}
		if v.Needs.Has(action.Remote) {
			got = "remote"
		}
		if got != grants || v.Decision != ask || (v.Sandboxed && v.Needs&^action.Remote != action.Repo) {
			t.Errorf("%q: %q, want %q; %s (%s), needs %s", line, got, grants, v.Decision, v.Reason, v.Needs)
		}
	}
}

func TestAFetchFromAFolderIsConfined(t *testing.T) {
	t.Parallel()
	h := repositoryWith(t, `git clone -q --bare . ../up.git; git clone -q . ../other; git clone -q -s . ../borrower
		git remote add origin ../up; git remote add url "file://$HOME/other"; ln -s other ../link`)
	expectSources(t, h, map[string]string{
		`git fetch`:                      "read ~/up.git",
		`git pull --rebase origin main`:  "read ~/up.git",
		`git fetch --depth 1 url`:        "read ~/other/.git",
		`git -C src pull ../other main`:  "read ~/other/.git",
		`git fetch --all --prune`:        "read ~/other/.git, read ~/up.git",
		`git switch topic && git pull`:   "read ~/other/.git, read ~/up.git",
		`git stash && git pull && ls`:    "read ~/up.git",
		`git submodule add ../other lib`: "read ~/other",

		`git fetch missing`: "remote", `git fetch ../link`: "host", `git fetch ../borrower`: "host", `git fetch "$R"`: "host",
		`git pull -S`: "host", `git fetch --multiple origin url`: "host", `git fetch --upload-pack=x`: "host",
		`git -c remote.origin.url=a:b fetch`: "host", `GIT_DIR=../other/.git git fetch`: "host", `git push`: "host",
		`git remote set-url origin a:b && git fetch`: "remote", `git fetch && git push`: "host",
	})

	ruled := confined.with("allow", `"Bash(git pull:*)", "Bash(git stash && git fetch)"`)
	expect(t, h, ruled, allow, `git pull`, `git stash && git fetch`)
	expect(t, h, ruled, ask, `git pull && npm test`)
	ruled.user = `{"permissions": {"allow": ["Bash(git pull:*)"], "deny": ["Read(~/up.git/**)"]}}`
	expect(t, h, ruled, deny, `git pull`)

	h.Git("config", "commit.gpgsign", "true")
	h.Git("config", "url./elsewhere/.insteadOf", "file://")
	expectSources(t, h, map[string]string{`git fetch`: "read ~/up.git", `git pull`: "host", `git fetch url`: "host"})
}

func TestSubmodulesThatNeedNoRemoteAreConfined(t *testing.T) {
	t.Parallel()
	h := repositoryWith(t, `git config --global protocol.file.allow always
		for name in inner lib far; do git clone -q . ../$name; done
		(cd ../lib; git remote rm origin; git submodule -q add ../inner; git commit -qm Inner)
		git submodule -q add ../lib; git submodule -q add ../far; git commit -qm Submodules
		git submodule -q deinit lib; rm -rf .git/modules/lib`)
	expectSources(t, h, map[string]string{
		`git submodule update`:                                       "",
		`git submodule update --init far`:                            "",
		`git -C src submodule update --init`:                         "read ~/lib/.git",
		`git submodule init && git submodule update`:                 "read ~/lib/.git",
		`git -c protocol.file.allow=always submodule update --init`:  "read ~/lib/.git",
		`git submodule update --init --recursive --depth 1 --jobs 2`: "read ~/inner/.git, read ~/lib/.git",

		`git submodule update --remote`: "host", `git switch topic && git submodule update`: "host",
		`sed -i s/a/b/ .gitmodules; git submodule update --init`: "host", `git pull ../far`: "host",
	})

	toNetwork := func(config string) {
		h.Write(config, "[remote \"origin\"]\nurl = https://example.invalid/a\n"+h.Read(config))
	}
	recorded := h.Read(".git/index")
	h.Git("update-index", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",far")
	expectSources(t, h, map[string]string{`git submodule update`: "read ~/far/.git"})
	toNetwork(".git/modules/far/config")
	toNetwork(".git/config")
	expectSources(t, h, map[string]string{`git submodule update`: "remote"})
	h.Write(".git/index", recorded)
	expectSources(t, h, map[string]string{
		`git submodule update`: "", `git submodule update --init`: "remote", `git submodule add ../inner`: "remote",
		`git fetch`: "remote",
	})
}
