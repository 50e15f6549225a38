package main_test

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

// gitScripts are the scripts that withGitScripts names in git's settings.
var gitScripts = []string{"tools/watch", "tools/hook", "tools/clean", "tools/show", "hooks/post-index-change"}

// withGitScripts returns a workspace in which git runs scripts, each of which makes ~/ran.
func withGitScripts(t *testing.T, git string) testenv.Home {
	if runtime.GOOS != "linux" {
		t.Skip("it is about mounts")
	}
	h := testenv.NewHome(t)
	needsSandbox(t, h)
	for _, name := range gitScripts {
		h.Write(name, "#!/bin/sh\ntouch '"+h.Path("../ran")+"' 2>/dev/null\n")
	}
	out, err := h.Shell(git, `echo '* filter=mine diff=mine' > .gitattributes; git add .env; git commit -qm Secret
		git config core.fsmonitor tools/watch; git config core.hooksPath hooks
		git config hook.mine.command 'sh tools/hook'; git config hook.mine.event post-index-change
		git config filter.mine.clean 'tools/clean; cat'; git config diff.mine.textconv tools/show
		touch -t 200001010000 .env README.md`)
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return h
}

func TestOwnGitCallsRunNoWorkspaceCode(t *testing.T) {
	testenv.EachGit(t, func(t *testing.T, git string) {
		h := withGitScripts(t, git)
		// Git is asked whether it tracks the local file, and is made to overlook the hidden one.
		h.Write(settings.LocalFile, `{"permissions": {"deny": ["Read(./.env)"],
			"allow": ["Bash(git add:*)", "Bash(git restore:*)"]}}`)
		for _, line := range []string{"true", "touch new", "git add new", "git restore README.md", "rm new"} {
			ran(t, sendWith(t, h, line, testenv.PathWith(git)))
			if _, err := os.Stat(h.Path("../ran")); err == nil {
				t.Fatalf("for %q, a script ran outside the sandbox", line)
			}
		}
		if got := ran(t, sendWith(t, h, "git ls-files -t .env", testenv.PathWith(git))); got != "S .env\n" {
			t.Errorf("the hidden file is listed as %q", got)
		}
		if out, err := h.Shell(git, "git status; test -e ../ran"); err != nil {
			t.Errorf("plain git runs no script either: %s", out)
		}
	})
}

func TestScriptsThatGitsSettingsNameAreProtected(t *testing.T) {
	testenv.EachGit(t, func(t *testing.T, git string) {
		h := withGitScripts(t, git)
		h.Write("../elsewhere/git/config", "[core]\npager = tools/missing\n")
		env := []string{testenv.PathWith(git), "XDG_CONFIG_HOME=" + h.Path("../elsewhere")}
		for _, name := range append([]string{"tools/missing"}, gitScripts...) {
			h.Write("edit.sh", "echo planted >> "+name+"; rm -f "+name+"; echo planted > "+name)
			contains(t, sendWith(t, h, "echo planted >> "+name, env...).stderr, name+" is protected")
			sendWith(t, h, "sh edit.sh", env...)
			text, err := os.ReadFile(h.Path(name))
			if strings.Contains(string(text), "planted") || (err != nil) != (name == "tools/missing") {
				t.Errorf("%s holds %q (%v)", name, text, err)
			}
		}
		ran(t, sendWith(t, h, "echo fine > tools/other", env...))
	})
}
