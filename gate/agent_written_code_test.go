package gate_test

import (
	"os"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/paths"
	"loopsh/internal/testenv"
)

// expectIn is expect for a line that is sent from a folder, named from the top of the workspace.
func expectIn(t *testing.T, h testenv.Home, s setting, dir string, want action.Decision, lines ...string) {
	t.Helper()
	g := s.gate(t, h)
	for _, line := range lines {
		v := g.Judge(t.Context(), action.Action{Tool: action.Bash, Input: line, Dir: h.Path(dir)})
		if v.Decision != want {
			t.Errorf("%q in %s: %s (%s), want %s", line, dir, v.Decision, v.Reason, want)
		}
	}
}

func exactly(lines ...string) setting {
	return confined.with("allow", `"Bash(`+strings.Join(lines, `)", "Bash(`)+`)"`)
}

func TestRuleDoesNotCoverTheAgentsRepository(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Git("init", "-q", "--bare", "bare.git")
	h.Git("init", "-q", "node_modules/p")
	h.Git("init", "-q", "module")
	h.Write("pointer", "gitdir: bare.git\n")
	s := confined.with("allow", `"Bash(git push:*)", "Bash(git clone:*)", "Bash(gh pr view:*)", "Bash(git fetch)"`)
	expect(t, h, s, ask, "git push ./bare.git", "git push bare main", "git push --repo=bare", "git push file://$PWD/bare.git", "git push pointer",
		"git push node_modules/p", "git -C bare.git push", "git clone --template src https://example.com/x", "git push planted::x", "git push planted://x")
	expect(t, h, s, allow, "git push", "git push origin src", "git push origin HEAD:old")
	named := confined.with("allow", `"Bash(git push git@example.com:a/b:*)", "Bash(git push https://example.com/a:*)"`)
	expect(t, h, named, allow, "git push git@example.com:a/b main", "git push https://example.com/a main")
	// The workspace's own hooks would run on the host.
	expect(t, h, s, ask, "git push module", "git push ./module", "git push -o x", "git push --signed")
	h.Git("remote", "add", "origin", "../up.git")
	for _, dir := range []string{"bare.git", "node_modules/p"} {
		h.Git("-C", dir, "remote", "add", "origin", "../up.git")
	}
	for dir, want := range map[string]action.Decision{"bare.git": ask, "bare.git/refs": ask, "node_modules/p": ask, "module": allow, "src": allow} {
		expectIn(t, h, s, dir, want, "git push", "git fetch")
	}
	if v := judge(t, confined.gate(t, h), "git push bare"); !strings.Contains(v.Reason, "bare.git, whose hooks") {
		t.Errorf("the person is told only: %s", v.Reason)
	}
}

func TestRuleDoesNotCoverARepositoryThatTheLineMakes(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Git("init", "-q", "--bare", "ready")
	s := setting{sandbox: true, user: `{"permissions": {"matchEachCommand": true, "allow": ["Bash(git push:*)"]}}`}
	expect(t, h, s, ask, "mv ready b && git push b", "ln -s ready b && git push b", "cp -r ready b && git -C b push", "echo 'gitdir: ready' > b && git push b",
		"cp ready/HEAD src && git -C src push")
	expect(t, h, s, allow, "cp -r src copy && git push origin main", "git push > log")
}

func TestOrdinaryGitWorkIsNotTakenForAgentCode(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Git("init", "-q", "--bare", "ready")
	lines := []string{"git log -S Foo::bar > ~/found", "git grep std::vector -- src && gh pr view"}
	expect(t, h, exactly(lines...), allow, lines...)
	s := setting{sandbox: true, user: `{"permissions": {"matchEachCommand": true, "allow": ["Bash(git worktree add:*)", "Bash(git push:*)"]}}`}
	expect(t, h, s, allow, "git worktree add .worktrees/topic -b topic")
	expect(t, h, s, ask, "git -C ready worktree add x", "cp -r ready b && git -C b worktree add .", "git worktree add b && git push b",
		"echo x > src/HEAD && git -C src worktree add HEAD", "echo x > b && git --git-dir=b worktree add b")
}

func TestRuleDoesNotCoverTheAgentsTool(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	lines := []string{"gh extension list | head", "gh pr list", "python x.py > ~/out"}
	expect(t, h, exactly(lines...), allow, lines...)
	h.Write(".venv/bin/python", "#!/bin/sh\n")
	h.Write(".venv/bin/head", "#!/bin/sh\n")
	expect(t, h, exactly(lines...), ask, lines[0])
	if err := os.Rename(h.Path(".venv/bin/head"), h.Path(".venv/bin/gh")); err != nil {
		t.Fatal(err)
	}
	expect(t, h, exactly(lines...), ask, lines[:2]...)
	expect(t, h, exactly(lines...), allow, lines[2])
}

func TestArgumentsAddNoHostToARuleForASubcommand(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	s := confined.with("allow", `"Bash(mvn test:*)", "Bash(git commit:*)", "Bash(git branch:*)", "Bash(gradle:*)", "Bash(mvn clean deploy:*)", "Bash(git merge -S:*)"`)
	expect(t, h, s, ask, "mvn test deploy", "timeout 9 mvn test deploy", "git commit -S -m x")
	expect(t, h, s, allow, "mvn test -q", "git commit -m x", "git branch -d old", "gradle build publish", "mvn clean deploy -q", "git merge -S main")
	h.Git("config", "commit.gpgsign", "true")
	expect(t, h, s, allow, "git commit -m x", "git commit -S -m x")
}

func TestLinkIntoProcIsNotFollowedAsOurOwn(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Link("here", "/proc/self/cwd")
	if got := paths.Resolve(h.Path("here") + "/../../../etc"); got != "/proc/self/etc" {
		t.Error(got)
	}
}
