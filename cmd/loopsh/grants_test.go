package main_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"loopsh/gate/audit"
)

// newAgentWithNotes returns an agent whose person has files outside the workspace.
func newAgentWithNotes(t *testing.T) confinedAgent {
	a := newConfinedAgent(t, `{}`)
	a.Write("../notes/a", "milk\n")
	a.Write("../notes/b", "private\n")
	return a
}

// approved sends a line that must ask, says yes, and sends it again. The line must run confined.
func (a confinedAgent) approved(line string, options ...string) outcome {
	a.t.Helper()
	id := requestID(a.t, send(a.t, a.Home, "one", "-c", line))
	ran(a.t, send(a.t, a.Home, "", append([]string{"approve", id}, options...)...))
	got := send(a.t, a.Home, "one", "-c", line)
	rows := slices.DeleteFunc(logged(a.t, a.Home), func(row audit.Row) bool { return row.Tool == audit.Quarantine })
	if !rows[len(rows)-1].Sandboxed {
		a.t.Errorf("%s ran unconfined", line)
	}
	return got
}

// wantFiles checks the real files' text. "" stands for a missing file.
func (a confinedAgent) wantFiles(files map[string]string) {
	a.t.Helper()
	for name, want := range files {
		if got, err := os.ReadFile(a.Path(name)); string(got) != want || (want == "") != os.IsNotExist(err) {
			a.t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
		}
	}
}

func TestGrantedReadShowsOnlyItsPath(t *testing.T) {
	a := newAgentWithNotes(t)
	a.Link("../shortcut", "notes")
	a.Write("peek.sh", `cat "$1"; cat ~/notes/b; echo changed > "$1"; true`)
	for _, line := range []string{`cat ~/notes/a`, `cat ~/shortcut/a`, `cat ../notes/[a]`, `sh peek.sh ~/notes/a`} {
		if got := ran(t, a.approved(line)); got != "milk\n" {
			t.Errorf("%s printed %q", line, got)
		}
	}
	a.wantFiles(map[string]string{"../notes/a": "milk\n"})
	contains(t, ran(t, a.approved(`cd ../notes && ls`)), "a\nb\n")
	contains(t, ran(t, a.approved(`ls ~`)), "notes\n", "work\n")
	contains(t, a.approved(`cat ~/notes/missing`).stderr, "No such file")

	a.Write("later.sh", "cat ~/notes/a")
	if got := send(t, a.Home, "one", "-c", "sh later.sh"); strings.Contains(got.stdout, "milk") {
		t.Error("a grant outlasted its line")
	}
}

func TestGrantedWritesReachTheRealFiles(t *testing.T) {
	a := newAgentWithNotes(t)
	a.Write("../notes/old/x", "x\n")
	for _, line := range []string{
		`echo eggs >> ~/notes/a`, `sed -i s/milk/tea/ ~/notes/a`, `cp ~/notes/a ~/`, `mv ~/notes/a ~/notes/c`,
		`mkdir -p ~/new/deep && echo new > ~/new/deep/x`, `cp -r src ../notes/`, `rm -r ~/notes/old`, `rm ~/notes/b`,
	} {
		ran(t, a.approved(line))
	}
	a.wantFiles(map[string]string{
		"../a": "tea\neggs\n", "../notes/c": "tea\neggs\n", "../new/deep/x": "new\n", "../notes/src/main.js": a.Read("src/main.js"),
		"../notes/a": "", "../notes/b": "", "../notes/old/x": "",
	})
	ran(t, send(t, a.Home, "", "undo"))
	a.wantFiles(map[string]string{"../notes/b": "private\n"})
}

func TestGrantedWriteLeavesItsSiblingsClosed(t *testing.T) {
	a := newAgentWithNotes(t)
	a.Write("build.sh", `cat ~/notes/b; echo lost > ~/notes/b; echo planted > ~/notes/c; echo built`)
	a.approved(`sh build.sh > ~/notes/log`)
	a.wantFiles(map[string]string{"../notes/log": "built\n", "../notes/b": "private\n", "../notes/c": ""})
}

func TestGrantedProtectedFileIsTheOnlyOneThatChanges(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	a.Write(".husky/pre-commit", "old\n")
	a.Write(".husky/pre-push", "old\n")
	a.Write("plant.sh", `echo planted > .husky/pre-push; echo planted > .git/hooks/post-merge; true`)
	a.approved(`echo new > .husky/pre-commit; sh plant.sh`)
	ran(t, a.approved(`echo hook > .git/hooks/pre-commit`))
	ran(t, a.approved(`mkdir -p .vscode && echo {} > .vscode/tasks.json`))
	ran(t, a.approved(`echo 'use nix' > .envrc`))
	a.send(`touch later`, 0, "", "")
	a.wantFiles(map[string]string{
		".husky/pre-commit": "new\n", ".git/hooks/pre-commit": "hook\n", ".vscode/tasks.json": "{}\n", ".envrc": "use nix\n",
		".husky/pre-push": "old\n", ".git/hooks/post-merge": "",
	})
	ran(t, a.approved(`sed -i s/new/newer/ .husky/pre-commit`))
	a.wantFiles(map[string]string{".husky/pre-commit": "newer\n"})
	ran(t, send(t, a.Home, "", "undo"))
	a.wantFiles(map[string]string{".husky/pre-commit": "new\n"})
}

func TestGrantedCredentialIsTheOnlyOneShown(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	a.Write("../.aws/config", "region = north\n")
	a.Write("peek.sh", `cat "$1"; cat ~/.aws/credentials ~/.ssh/id_ed25519 2>/dev/null; true`)
	if got := ran(t, a.approved(`sh peek.sh ~/.aws/config`)); got != "region = north\n" {
		t.Errorf("it printed %q", got)
	}
}

func TestGrantedFolderKeepsItsSecretsFromProjectCode(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	const env = "API_TOKEN=x4fQ9xLm2Zr7Vb8Kd1Tn6\n"
	a.Write("../other/.env", env)
	a.Write("../other/run.sh", "echo API_STARTED; cat .env")
	for _, line := range []string{`cd ../other && sh run.sh`, `grep -rh API_ ../other`} {
		if got := a.approved(line).stdout; !strings.Contains(got, "API_STARTED") || strings.Contains(got, "x4fQ") {
			t.Errorf("%s printed %q", line, got)
		}
	}
	ran(t, a.approved(`cp -r ../other copy`))
	a.wantFiles(map[string]string{"copy/.env": env})
}

func TestAlwaysOnAPathLiftsTheQuestionForItsFolder(t *testing.T) {
	a := newAgentWithNotes(t)
	ran(t, a.approved(`cat ~/notes/a`, "--always"))
	a.send(`cat ~/notes/b`, 0, "private\n", "")
	ran(t, a.approved(`cp README.md ~/notes/`, "--always"))
	a.send(`echo more >> ~/notes/a`, 0, "", "")
	a.wantFiles(map[string]string{"../notes/a": "milk\nmore\n"})
	contains(t, a.Read(".loopcode/settings.local.json"), "Read(~/notes/**)", "Edit(~/notes/**)")
}

func TestGrantIsShownAndItsApprovalBoundToIt(t *testing.T) {
	a := newAgentWithNotes(t)
	a.Link("link", "../notes/a")
	contains(t, ran(t, send(t, a.Home, "", "check", "--json", "-c", "true")), `"grants":[]`)
	id := requestID(t, send(t, a.Home, "one", "-c", "cat link"))
	contains(t, ran(t, send(t, a.Home, "", "approve")), "grants to read "+a.Path("../notes/a"))
	ran(t, send(t, a.Home, "", "approve", id))
	a.send(`rm link`, 0, "", "")
	a.Link("link", "../notes/b")
	requestID(t, send(t, a.Home, "one", "-c", "cat link"))
	contains(t, ran(t, send(t, a.Home, "", "audit", "tail", "--json")), `"grants":[{"path":"`+a.Path("../notes/b")+`","access":"read"}]`)
}

func TestFileOfThePrivateHomeNeedsNoGrant(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	a.Write("tool.sh", "mkdir -p ~/.cache/tool && echo state > ~/.cache/tool/log")
	a.send(`sh tool.sh`, 0, "", "")
	a.send(`cat ~/.cache/tool/log`, 0, "state\n", "")
	a.send(`rm -r ~/.cache/tool`, 0, "", "")
	a.send(`test -e ~/.cache/tool/log`, 1, "", "")
}

func TestWorkTreeBesideNeedsNoGrant(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	a.send(`touch early`, 0, "", "")
	a.Git("worktree", "add", "-q", "../hot")
	a.Write("../hot/fix.sh", "echo fix > README.md")
	a.send(`cd ../hot && sh fix.sh && git status -s README.md`, 0, " M README.md\n", "")
	ran(t, a.approved(`cd ../hot && git commit -qam Fix`))
	contains(t, a.Git("log", "--oneline", "hot"), "Fix")
	ran(t, send(t, a.Home, "", "undo"))
	if log := a.Git("log", "--oneline", "hot"); strings.Contains(log, "Fix") {
		t.Errorf("the commit is still there:\n%s", log)
	}
	ran(t, send(t, a.Home, "", "undo"))
	a.wantFiles(map[string]string{"../hot/README.md": a.Read("README.md")})
}
