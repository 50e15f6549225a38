package remotetest_test

import "testing"

func TestALineThatSetsUpItsOwnPush(t *testing.T) {
	m := newGitMachine(t)
	m.overHTTPS()
	m.approved("git switch -qc a && git commit -q --allow-empty -m A && git tag v1 && git push -qu origin HEAD v1")
	m.expectRemote("v1", m.local("a"))
	m.approved(`git worktree add -q w && cd w && git commit -q --allow-empty -m W && git push origin "$(git branch --show-current)"`)
	m.expectRemote("w", m.local("w"))
	m.approved("git clone -q " + m.prefix + "acme/app.git copy && cd copy && git fetch origin main:other")
	m.approved("git remote add pay " + m.prefix + "acme/payroll.git && git fetch -q pay")
	m.expect(m.unasked("git ls-remote pay"), "refs/heads/main")
	m.approved("git push --dry-run origin HEAD:dry")
	m.expectRemote("dry", "")

	m.env = append(m.env, "LOOPSH_MODE=plan")
	m.expect(m.unasked("git ls-remote origin | cut -f2"), "refs/heads/w")
}

func TestARuleGivesAPlantedRemoteNoCredential(t *testing.T) {
	m := newGitMachine(t)
	m.overHTTPS()
	m.settings(`{"permissions": {"allow": ["Bash(git -C planted ls-remote)"]}}`)
	m.Write("plant.sh", "git init -q planted; git -C planted remote add origin "+m.prefix+"acme/payroll.git\n")
	m.unasked("sh plant.sh")
	out, err := m.send("git -C planted ls-remote")
	if err == nil {
		t.Fatalf("the private repository was read:\n%s", out)
	}
	m.expect(out, "LOOPSH_NEEDS=remote")
	m.expect(m.approved("LOOPSH_NEEDS=remote git -C planted ls-remote"), "refs/heads/main")
	m.expect(m.person("git -C planted ls-remote"), "refs/heads/main")
}
