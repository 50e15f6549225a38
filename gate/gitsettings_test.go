package gate_test

import (
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/testenv"
)

func TestGitsSettingsMakeNoReadRunProjectCode(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]action.Decision{
		"core.hooksPath=.githooks":                ask,
		"core.hooksPath=~/work/.githooks":         ask,
		"core.hooksPath=.husky/_":                 allow,
		"core.hooksPath=src":                      allow,
		"core.fsmonitor=.githooks/watch":          ask,
		"core.fsmonitor=true":                     allow,
		"diff.notebook.textconv=python -m strip":  ask,
		"diff.external=npx differ":                ask,
		"filter.x.clean=sh src/main.js":           ask,
		"filter.lfs.process=git-lfs filter-files": allow,
		"core.pager=less -R":                      allow,
		"pager.diff=node src/main.js":             ask,
		"include.path=../tools/git.conf":          ask,
		"include.path=../.gitconfig":              allow,
	} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			h := testenv.NewHome(t)
			for _, name := range []string{".githooks/post-index-change", ".husky/_/pre-commit", "tools/git.conf", ".gitconfig"} {
				h.Write(name, "#!/bin/sh\n")
			}
			key, value, _ := strings.Cut(setting, "=")
			h.Git("config", key, value)
			expect(t, h, bare, want, "git status", "cd src && git log --oneline")
			expect(t, h, bare, allow, "cat README.md")
			expect(t, h, confined, allow, "git status")
		})
	}
}

func TestLineCannotSupplyTheHookOfItsOwnRead(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Git("config", "core.hooksPath", "hooks")
	edits := setting{mode: action.AcceptEdits}
	expect(t, h, edits, ask, "cp -r src hooks && git status", "cp src/main.js hooks/post-index-change; git status")
	expect(t, h, edits, allow, "cp -r src copy && git status")

	h.Git("config", "--unset", "core.hooksPath")
	h.Link(".git/hooks/post-index-change", "../../src/main.js")
	expect(t, h, bare, ask, "git status")
}

func TestScriptsThatGitsSettingsNameAreProtected(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Write("tools/lint", "#!/bin/sh\n")
	h.Git("config", "hook.lint.command", "tools/lint README.md")
	h.Git("config", "filter.x.clean", "sh missing/main.js")
	h.Git("config", "core.hooksPath", "/dev/null")
	h.Git("init", "-q", "inner")
	h.Git("-C", "inner", "config", "core.fsmonitor", "./watch")
	for _, sandbox := range []bool{true, false} {
		edits := setting{mode: action.AcceptEdits, sandbox: sandbox}
		expect(t, h, edits, ask, "echo x > tools/lint", "cp README.md tools/lint", "mv tools old", "rm -r tools",
			"mkdir missing; echo x > missing/main.js", "cp -r src missing", "echo x > inner/watch")
		expect(t, h, edits, allow, "cat tools/lint > /dev/null", "echo x > tools/other", "echo x >> README.md",
			"mkdir missing")
	}
}
