package git_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"loopsh/internal/paths"
	"loopsh/internal/testenv"
)

// controls returns those in the working tree, with a slash after each folder.
func (f fixture) controls() string {
	c := f.Controls(f.t.Context(), f.repo("."))
	files := c.Files
	for _, folder := range c.Folders {
		files = append(files, folder+"/")
	}
	var names []string
	for _, path := range files {
		if paths.Within(f.Root, path) && !paths.Within(f.Path(".git"), path) {
			names = append(names, f.Display(path))
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

func TestControls(t *testing.T) {
	f := newFixture(t, "git")
	f.Write("tools/run", "#!/bin/sh\n")
	f.Write("my tools/sign", "#!/bin/sh\n")
	f.Link("bin", "tools")
	f.Link("hooks/pre-commit", "../src/main.js")
	for _, c := range [][3]string{
		{"core.fsmonitor", "tools/watch", "tools/watch"},
		{"core.fsmonitor", "true", ""},
		{"core.hooksPath", "hooks", "hooks/, hooks/pre-commit, src/main.js"},
		{"core.hooksPath", "~/work/missing", "missing/"},
		{"core.sshCommand", "sh tools/ssh -v", "tools/ssh"},
		{"core.editor", "code --wait", ""},
		{"include.path", "../tools/git.conf", "tools/git.conf"},
		{"init.templateDir", "~/work/t", "t/config, t/hooks/"},
		{"gpg.program", f.Path("my tools/sign"), "my, my tools/sign"},
		{"hook.a.command", `"./my tools/lint" package.json > hook.log`, "my tools/lint"},
		{"hook.a.command", `"$(git rev-parse --show-toplevel)/tools/lint"`, "tools/lint"},
		{"hook.a.command", `CI=1 $HOME/work/lint`, "lint"},
		{"hook.a.command", `cd tools && ./lint`, "lint, tools/lint"},
		{"hook.a.command", `timeout 5 tools/run src/data`, "tools/run"},
		{"hook.a.command", `env A=1 tools/lint`, "tools/lint"},
		{"hook.a.command", `. tools/env; npm test`, "tools/env"},
		{"hook.a.command", `eslint src/ README.md`, ""},
		{"hook.a.command", `node src`, ""},
		{"hook.a.command", `bin/run`, "bin, tools/run"},
		{"filter.a.clean", "python3.12 -u strip %f", "strip"},
		{"filter.a.smudge", "python -m tools.fill", "tools/fill.py, tools/fill/__main__.py"},
		{"filter.a.process", "git-lfs filter-process", ""},
		{"diff.a.textconv", "awk -f show.awk", "show.awk"},
		{"diff.external", "node --require=./a.cjs b.js", "a.cjs, b.js"},
		{"merge.a.driver", "uv run merge.py %O %A %B", "merge.py"},
		{"mergetool.a.path", "tools/merge", "tools/merge"},
		{"pager.diff", "tools/paint | less", "tools/paint"},
		{"credential.https://example.com.helper", "!tools/token", "tools/token"},
		{"credential.helper", "cloud.sh", ""},
		{"alias.a", `!f() { bash -ec 'true && tools/release "$1"'; }; f`, "tools/release"},
		{"alias.a", `!cat package.json >> .gitignore; rm -rf build/out`, ""},
		{"alias.a", `log origin/main..HEAD`, ""},
		{"alias.a", `diff -- setup.py tools/run`, ""},
		{"alias.a", `!npm version patch && git add index.js && vim main.go`, ""},
		{"alias.a", `!bun test && perl -ne print notes`, ""},
		{"alias.a", `!deno run mod.ts`, "mod.ts"},
		{"alias.a", `rebase -x tools/run`, "tools/run"},
		{"alias.a", `!sh -e check src/main.js`, "check"},
		{"submodule.a.update", "!./update", "update"},
		{"commit.template", "README.md", ""},
		{"branch.main.merge", "refs/heads/main", ""},
	} {
		f.Git("config", c[0], c[1])
		if got := f.controls(); got != c[2] {
			t.Errorf("%s = %s: got %q, want %q", c[0], c[1], got, c[2])
		}
		f.Git("config", "--unset", c[0])
	}
}

func TestControlsOutlastWhatALineCanChange(t *testing.T) {
	testenv.EachGit(t, func(t *testing.T, program string) {
		f := newFixture(t, program)
		f.sh(`git config core.fsmonitor ./watch; git config includeIf.onbranch:other.path more
			git config -f .git/more core.pager ./page; echo damaged > .git/HEAD`)
		if got := f.controls(); got != "page, watch" {
			t.Errorf("with a damaged HEAD: %q", got)
		}
		f.sh(`echo '[' >> .git/config`)
		if got := f.controls(); got != "page, watch" {
			t.Errorf("with settings that cannot be read: %q", got)
		}
	})
}

func TestControlsAskGitOnlyAfterAChange(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.Program = f.Path("../counting-git")
	f.Write("../counting-git", "#!/bin/sh\necho >> ~/calls\n"+testenv.PathWith("/usr/bin/git")+" exec git \"$@\"\n")
	f.Git("config", "include.path", "more")
	for stuck := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		f.Write("../calls", "")
		f.controls()
		if f.Read("../calls") == "" {
			break
		}
		if time.Now().After(stuck) {
			t.Fatal("git is asked every time")
		}
	}
	f.Write(".git/more", "[core]\npager = ./page\n")
	if got := f.controls(); got != "page" {
		t.Errorf("after an included file has appeared: %q", got)
	}
}
