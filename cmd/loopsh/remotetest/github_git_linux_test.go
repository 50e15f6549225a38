package remotetest_test

import (
	"os/exec"
	"strings"
	"testing"

	"loopsh/internal/mockgithub"
	"loopsh/internal/testenv"
)

// newGHGitMachine has acme/app on github.com, both for git and for gh. Pull request 12 is of its branch "topic".
func newGHGitMachine(t *testing.T) (*gitMachine, *mockgithub.Server) {
	m := newGitMachine(t, "gh")
	hub := mockgithub.New(t, m.internet, "github.com")
	hub.Token = gitPassword
	m.env = append(m.env, "GH_TELEMETRY=0", "GH_NO_UPDATE_NOTIFIER=1")
	m.internet.Handle("github.com", m.host)
	m.Write("../.config/gh/hosts.yml", hub.Login())
	m.Git("config", "--global", "credential.helper", "!gh auth git-credential")
	m.addOrigin("https://github.com/")
	m.person(`git commit -q --allow-empty -m Topic
		git push -q origin HEAD:refs/heads/topic HEAD:refs/pull/12/head
		git update-ref -d refs/remotes/origin/topic; git reset -q --hard HEAD~`)
	m.settings(`{"sandbox": {"network": {"allowReads": ["git", "github"]}}}`)
	return m, hub
}

func TestGHChecksOutAPullRequest(t *testing.T) {
	m, _ := newGHGitMachine(t)
	m.approved("gh pr checkout 12")
	m.expectRemote("topic", m.local("HEAD"))
	m.expect(m.person("git rev-parse --abbrev-ref @{upstream}"), "origin/topic")
}

func TestGHFindsItsServerBehindSSHsNames(t *testing.T) {
	m := newGitHubReader(t, "github.com")
	ssh, err := exec.LookPath("ssh")
	if err != nil {
		testenv.Lacks(t, "ssh")
	}
	// ssh finds home by the user's id, so it has to be told of this one's settings.
	m.Write("../.ssh/config", "Host Work\nHostName github.com\nHost lab\nHostName gitlab.example\n")
	m.Write("../bin/ssh", "#!/bin/sh\nexec "+ssh+" -F "+m.Path("../.ssh/config")+` "$@"`)
	m.env = append(m.env, testenv.PathWith(m.Path("../bin/ssh")))
	const line = "gh repo view --json nameWithOwner"

	m.person("chmod +x ../bin/ssh; git remote set-url origin ssh://git@ssh.github.com:443/acme/app.git")
	m.expect(m.sameAsOutside(line), "acme/app")
	m.person("git remote add upstream git@Work:acme/parent.git")
	m.expect(m.sameAsOutside(line), "acme/parent")
	m.person("git remote set-url upstream git@lab:acme/parent.git; git remote set-url origin Work:acme/app")
	m.expect(m.sameAsOutside(line), "acme/app")

	m.Write("version.sh", "ssh -V")
	m.expect(m.unasked(line+" && sh version.sh"), "OpenSSH")
}

func TestGHChecksOutAPullRequestFromAFork(t *testing.T) {
	m, hub := newGHGitMachine(t)
	hub.Values["isCrossRepository"], hub.Values["headRepositoryOwner.login"] = true, "guest"
	m.approved("gh pr checkout 12")
	m.expectRemote("topic", m.local("HEAD"))
	m.expect(m.person("git config branch.topic.remote; git config branch.topic.merge"), "origin\nrefs/pull/12/head")

	// The line does not show the fork's address, so it is for the person to make that the branch's remote.
	hub.Values["maintainerCanModify"] = true
	m.expect(m.approved("gh pr checkout 12 -b theirs"), "held back branch.theirs.remote = https://github.com/guest/")
}

func TestGHMergesAndDeletesTheLocalBranch(t *testing.T) {
	m, hub := newGHGitMachine(t)
	m.person("gh pr checkout 12; git push -q origin topic:main; git update-ref refs/remotes/origin/main main")
	hub.TakeSeen()
	m.approved("gh pr merge 12 --merge --delete-branch")
	m.expect(strings.Join(hub.TakeSeen(), "\n"), "DELETE /repos/acme/app/git/refs/heads")
	m.expectRemote("main", m.local("HEAD"))
	if branches := m.person("git branch"); branches != "* main\n" {
		t.Errorf("the branches are\n%s", branches)
	}
}
