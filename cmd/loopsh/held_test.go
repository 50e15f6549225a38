package main_test

import (
	"regexp"
	"strings"
	"testing"
)

// heldID returns the id under which a line's changes were held back.
func heldID(t *testing.T, got outcome) string {
	t.Helper()
	ids := regexp.MustCompile(`held back .*loopsh restore ([0-9a-f]+)`).FindAllStringSubmatch(got.stderr, -1)
	if len(ids) != 1 {
		t.Fatalf("not one question: %q", got)
	}
	return ids[0][1]
}

// The script does what husky 9 does: it gives up quietly if it cannot set core.hooksPath.
func TestHooksOfAnInstallWorkAfterOneYes(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	needsPrograms(t, "npm")
	a.Write("package.json", `{"scripts": {"prepare": "sh node_modules/husky/install"}}`)
	a.Write("node_modules/husky/install", `git config core.hooksPath .husky/_ 2>/dev/null || exit 0
		mkdir -p .husky/_; echo '*' > .husky/_/.gitignore; echo 'sh .husky/pre-commit' > .husky/_/pre-commit; chmod +x .husky/_/*`)
	a.Write(".husky/pre-commit", "echo refused >&2; exit 1\n")
	commit := func() error { return command(t, a.Home, "git", "commit", "--allow-empty", "-m", "Next").Run() }

	const wayForward = "LOOPSH_NEEDS=repo npm run prepare"
	wantHint(t, "an install", a.approved("LOOPSH_NEEDS=network npm run prepare"), "run `"+wayForward+"`")
	id := heldID(t, a.approved(wayForward))
	contains(t, ran(t, send(t, a.Home, "", "approve")), "│ core.hookspath = .husky/_\n", "│ .husky/_/pre-commit\n")
	if err := commit(); err != nil {
		t.Fatalf("the hook ran before the yes: %v", err)
	}
	contains(t, ran(t, send(t, a.Home, "", "approve", id)), "Applied core.hookspath = .husky/_, .husky/_/.gitignore")
	if commit() == nil {
		t.Error("the hook does not run")
	}
	if again := a.approved(wayForward); strings.Contains(again.stderr, "held back") {
		t.Errorf("asked again: %q", again)
	}
}

func TestRestoreAppliesHeldChangesTogether(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	a.Write(".envrc", "mine\n")
	a.Write("plant.sh", `echo new | tee .envrc .git/hooks/pre-push; git config alias.x "$(printf '!a\n\033\377')"`)
	id := heldID(t, a.approved("LOOPSH_NEEDS=repo sh plant.sh"))
	a.wantFiles(map[string]string{".envrc": "mine\n", ".git/hooks/pre-push": ""})
	contains(t, ran(t, send(t, a.Home, "", "restore")), id, `alias.x = !a\n\x1b\xff (in ~/work/.git/config)`, "hooks/pre-push, ~/work/.envrc")
	contains(t, send(t, a.Home, "", "restore", ".envrc").stderr, "together with other changes")
	contains(t, send(t, a.Home, "", "restore", id, "--to", "x").stderr, "only in their own places")

	contains(t, ran(t, send(t, a.Home, "", "restore", id)), "Applied alias.x", "set aside in turn")
	a.wantFiles(map[string]string{".envrc": "new\n", ".git/hooks/pre-push": "new\n"})
	if value, _ := command(t, a.Home, "git", "config", "alias.x").Output(); string(value) != "!a\n\x1b\xff\n" {
		t.Errorf("the alias is %q", value)
	}
	ran(t, send(t, a.Home, "", "restore", ".envrc"))
	a.wantFiles(map[string]string{".envrc": "mine\n"})
}

func TestUndoOfASwitchRestoresProtectedFiles(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	const branches = `mkdir .husky; echo one | tee .mcp.json .husky/a; git add .mcp.json .husky; git commit -qm One
		git switch -qc other; echo two | tee .mcp.json .husky/b; git add .husky; git commit -qam Two; git switch -q -`
	if out, err := a.Shell("git", branches); err != nil {
		t.Fatal(out)
	}
	ran(t, a.approved("git switch -q other"))
	a.wantFiles(map[string]string{".mcp.json": "two\n", ".husky/b": "two\n"})
	ran(t, send(t, a.Home, "", "undo"))
	a.wantFiles(map[string]string{".mcp.json": "one\n", ".husky/b": ""})
}
