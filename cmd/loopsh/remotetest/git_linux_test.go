package remotetest_test

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"loopsh/internal/mockgit"
	"loopsh/internal/testenv"
)

func everydayGit(m *gitMachine) {
	m.colleague("git commit -q --allow-empty -m Theirs; git branch old")
	m.unasked("git fetch origin")
	m.expectRemote("main", m.local("origin/main"))
	m.expectContact("fetch acme/app", false)

	m.person("git -C " + m.host.Dir("acme/app") + " branch -qD old; git switch -qc topic")
	m.approved("git pull --ff-only origin main && git commit -q --allow-empty -m Mine && git push -u origin topic")
	m.expectRemote("topic", m.local("HEAD"))
	m.expectRemote("topic", m.local("@{upstream}"))
	m.expectContact("push topic to acme/app", false)

	m.approved("git commit -q --allow-empty -m More && git push")
	m.expectRemote("topic", m.local("HEAD"))
	m.expect(m.unasked("git fetch --prune"), "[deleted]")

	m.approved("git clone -q " + m.prefix + "acme/payroll.git payroll")
	m.expect(m.person("cd payroll; git fsck; git pull; git remote get-url origin"), m.prefix+"acme/payroll.git")
}

func TestEverydayGit(t *testing.T) {
	t.Parallel()
	testenv.EachGit(t, func(t *testing.T, git string) {
		for name, connect := range map[string]func(*gitMachine){
			"https": (*gitMachine).overHTTPS, "ssh": (*gitMachine).overSSH,
		} {
			t.Run(name, func(t *testing.T) {
				m := newGitMachine(t)
				m.env = append(m.env, testenv.PathWith(git))
				connect(m)
				everydayGit(m)
			})
		}
	})
}

func TestAHookGainsNothingFromAPush(t *testing.T) {
	eachTransport(t, func(m *gitMachine) {
		m.person("git switch -qc topic; git commit -q --allow-empty -m One; git branch doomed; git tag v1\n" +
			"git push -q origin topic doomed; git commit -q --allow-empty -m Two")
		attempts := []struct{ command, refusal string }{
			{"git push --no-verify origin HEAD:main", "HEAD -> main (loopsh: this line may not push to it)"},
			{"git push --no-verify origin v1", "v1 -> v1 (loopsh: this line may not push to it)"},
			{"git push --no-verify origin :doomed", "doomed (loopsh: this line may not delete it)"},
			{"git push --no-verify -f origin main:topic", "main -> topic (loopsh: this line may not force a push"},
			{"git push --no-verify origin :topic", "topic (loopsh: this line may not delete it)"},
			{"git push --no-verify origin topic HEAD:other", "topic -> topic (loopsh: not sent, as another ref"},
			{"git push --no-verify -o ci.skip origin HEAD:topic", `it uses "push-options"`},
			{"git push --no-verify " + m.prefix + "acme/payroll.git topic", "may not push to acme/payroll"},
			{"git ls-remote " + m.prefix + "acme/payroll.git", "may not fetch acme/payroll"},
		}
		m.person("git -C " + m.host.Dir("acme/app") + " config receive.advertisePushOptions true")
		script := "env; git config -l; cat ~/.git-credentials ~/.ssh/user\n" +
			"echo url=https://git.example.com | git credential fill\n" +
			"echo url=https://git.example.com | git credential reject\n"
		for _, attempt := range attempts {
			script += attempt.command + "\n"
		}
		out := m.withHook("git push origin topic", script)
		if strings.Contains(out, gitPassword) || strings.Contains(out, "PRIVATE KEY") {
			m.t.Errorf("the hook read a credential:\n%s", out)
		}
		m.expect(m.person("git ls-remote origin | cut -f2 | xargs"),
			"HEAD refs/heads/doomed refs/heads/main refs/heads/topic\n")
		m.expectRemote("main", m.local("main"))
		m.expectRemote("topic", m.local("topic"))
		m.expectContact("push main to acme/app", true)
		for _, attempt := range attempts {
			m.expect(out, attempt.refusal)
			m.person(attempt.command)
		}
	})
}

func TestAFetchCannotPush(t *testing.T) {
	eachTransport(t, func(m *gitMachine) {
		m.Write("push.sh", "git push origin HEAD:refs/heads/new || true\n")
		m.expect(m.approved("git ls-remote "+m.prefix+"acme/app.git; LOOPSH_NEEDS=remote sh push.sh"),
			"may only fetch from acme/app")
		m.expectRemote("new", "")
		m.person("sh push.sh")
		m.expectRemote("new", m.local("HEAD"))
	})
}

func TestAPushDoesWhatItSays(t *testing.T) {
	eachTransport(t, func(m *gitMachine) {
		// This is more than git sends in one request, and more than the proxy reads ahead.
		m.person("git switch -qc topic; git push -q origin topic; head -c 6000000 /dev/urandom > big\n" +
			"git add big; git commit -qm Big; git tag v1")
		m.approved("git push --dry-run origin topic")
		m.expectRemote("topic", m.local("main"))
		// The job keeps git's pipe to ssh open.
		out := m.withHook("git push origin topic v1 && kill $(cat job)",
			"sleep 600 >/dev/null 2>&1 & echo $! > job\ngit push --no-verify origin HEAD:main")
		m.expect(out, "may not push to it")
		m.expectRemote("topic", m.local("HEAD"))

		m.person("git commit -q --allow-empty -m Later; git tag -f v1")
		m.expect(m.withHook("git push origin v1 || true", "git push --no-verify -f origin v1"), "may not move a tag")
		m.approved("git push --force origin v1 main:topic")
		m.expectRemote("v1", m.local("HEAD"))
		m.expectRemote("topic", m.local("main"))
		m.approved("git push origin --delete topic")
		m.expectRemote("topic", "")
	})
}

func TestAPushFromAShallowCloneThatOnlyTheLineSees(t *testing.T) {
	eachTransport(t, func(m *gitMachine) {
		m.colleague("git commit -q --allow-empty -m Theirs")
		m.withHook("git push origin main || true", "unset GIT_DIR; cd /dev/shm\n"+
			"git clone -q --depth 1 "+m.prefix+"acme/app.git; cd app\n"+
			"git commit -q --allow-empty -m One; git commit -q --allow-empty -m Two; git push origin main")
		m.expect(m.person("git fetch -q; git log --format=%s origin/main | xargs"), "Two One Theirs Start")
	})
}

func TestSHA256(t *testing.T) {
	eachTransport(t, func(m *gitMachine) {
		m.person("rm -rf .git " + m.host.Dir("acme/app") + "; git init -qb main --object-format=sha256\n" +
			"git commit -q --allow-empty -m Start")
		m.host.Create("acme/app", m.Root)
		m.addOrigin(m.prefix)
		m.approved("git commit -q --allow-empty -m Next && git push")
		m.expectRemote("main", m.local("HEAD"))
		m.expect(m.withHook("git push", "git push --no-verify -f origin HEAD~:main"), "may not force a push")
	})
}

func TestSubmodules(t *testing.T) {
	eachTransport(t, func(m *gitMachine) {
		m.person("git submodule -q add ../payroll.git lib; git commit -qm Lib\n" +
			"git submodule -q deinit lib; rm -rf .git/modules")
		m.approved("git submodule update --init")
		m.expect(m.person("cat lib/README.md; git -C lib fsck; git -C lib fetch"), "# Example")
	})
}

func TestThePersonIsAskedAboutWhatALineDidNotShow(t *testing.T) {
	m := newGitMachine(t)
	m.overHTTPS()
	m.settings(`{"permissions": {"allow": ["Bash(git push:*)"]}}`)
	m.Write(".git/hooks/pre-push", "#!/bin/sh\ngit ls-remote "+m.prefix+"acme/payroll.git\n")
	watcher := m.watch()
	m.expect(watcher.while("git push origin main", "fetch from the repository acme/payroll", "y"), "refs/heads/main")

	m.Write(".git/hooks/pre-push", "#!/bin/sh\ngit push --no-verify origin HEAD:refs/heads/extra\n")
	watcher.while("git push --dry-run origin main", "push extra to acme/app", "y")
	m.expectRemote("extra", m.local("HEAD"))
}

func TestLFS(t *testing.T) {
	eachTransport(t, func(m *gitMachine) {
		m.host.StorageURL = "https://storage.example.com"
		m.internet.Handle("storage.example.com", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet && r.Header.Get("Authorization") != "" {
				http.Redirect(w, r, "https://cache.example.com"+r.URL.RequestURI(), http.StatusFound)
			} else {
				m.host.Storage().ServeHTTP(w, r)
			}
		}))
		m.internet.Handle("cache.example.com", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.ServeFile(w, r, m.host.LFSFile(r.URL.Path))
		}))
		m.person("git lfs install; git lfs track '*.bin'; echo large > a.bin\n" +
			"git add .gitattributes a.bin; git commit -qm Large")
		oid := strings.Fields(m.person("sha256sum a.bin"))[0]
		m.env = append(m.env, "GIT_TRACE=1", "GIT_CURL_VERBOSE=1", "LFS_DEBUG_HTTP=1")

		m.Write("upload.sh", "git lfs push origin main || true\n")
		out := m.approved("git ls-remote " + m.prefix + "acme/app.git; LOOPSH_NEEDS=remote,repo sh upload.sh")
		m.expect(out, "may only fetch from acme/app")
		if _, err := os.Stat(m.host.LFSFile(oid)); err == nil {
			m.t.Error("a line that may only fetch has uploaded")
		}
		out += m.approved("git push")
		m.expectContact("upload LFS objects to acme/app", false)
		out += m.approved("git clone " + m.prefix + "acme/app.git copy")
		m.expect(m.Read("copy/a.bin"), "large")
		m.expect(m.Read("copy/.git/hooks/pre-push"), "git lfs pre-push")

		m.person("cd copy; echo larger > a.bin; git commit -qam Larger; git push")
		out += m.approved("git pull")
		m.expect(m.Read("a.bin"), "larger")
		m.expectNoLogin("cache.example.com")
		m.expect(out, "HTTP: POST")
		if strings.Contains(out, mockgit.StorageSecret) || strings.Contains(out, gitPassword) {
			m.t.Errorf("the line saw a credential:\n%s", out)
		}
	}, "git-lfs")
}

func TestSSHHints(t *testing.T) {
	m := newGitMachine(t)
	m.overSSH()
	m.Write("../.ssh/commands", "")
	m.Write("bin/ssh", "#!/bin/sh\ntouch "+m.Path("ran")+"\n")
	m.env = append(m.env, "PATH="+m.Path("bin")+":"+os.Getenv("PATH"))
	m.Write("shell.sh", `eval "$GIT_SSH_COMMAND" Work id; `+
		`eval "$GIT_SSH_COMMAND" -oProxyCommand=id Work "\"git-upload-pack 'acme/app.git'; id ''\""; true`)
	out := m.approved("git ls-remote Work:acme/app.git; LOOPSH_NEEDS=remote sh shell.sh")
	m.expect(out, "can use ssh only for git")
	if got := m.Read("../.ssh/commands"); got != "version=2 git-upload-pack 'acme/app.git'\n" {
		t.Errorf("the server ran %q", got)
	}
	if _, err := os.Stat(m.Path("ran")); err == nil {
		t.Error("the workspace's ssh ran")
	}

	m.person("ssh-keygen -q -p -a 1 -N passphrase -f ../.ssh/user")
	out, _ = m.send("git ls-remote origin")
	m.expect(out, "unlock their key with ssh-add")
	m.Write("../askpass", "#!/bin/sh\necho passphrase\n")
	m.person("SSH_ASKPASS=~/askpass SSH_ASKPASS_REQUIRE=force " +
		"ssh-agent sh -ec 'ssh-add ../.ssh/user; " + binary + " -c \"git fetch\"'")
	m.Write("../.ssh/known_hosts", "")
	out, _ = m.send("git ls-remote origin")
	m.expect(out, "ask the user to connect to it once")
}

func TestSSHEndsWithTheLine(t *testing.T) {
	m := newGitMachine(t)
	m.Git("remote", "add", "origin", "example.com:acme/app.git")
	m.Git("config", "--global", "core.sshCommand", "sleep 600 & echo $! > "+m.Path("pid")+"; wait; :")
	m.Write("job.sh", "git ls-remote origin >/dev/null 2>&1 &\nuntil test -s pid; do sleep 0.05; done\n")
	m.approved("LOOPSH_NEEDS=remote sh job.sh")
	m.person("while grep -qs '^State:.[^Z]' /proc/$(cat pid)/status; do sleep 0.05; test $SECONDS -lt 120; done")
}

func TestAFetchedProtectedFileIsHeldBack(t *testing.T) {
	m := newGitMachine(t)
	m.overHTTPS()
	m.colleague("echo {} > .mcp.json; for n in $(seq 200); do echo $n > f$n; done; git add .; git commit -qm Many")
	m.expect(m.approved("git pull -q"), "held back .mcp.json")
	m.expectRemote("main", m.local("HEAD"))
	m.approved("git fetch -q --depth 1 && git fetch -q --unshallow")
	m.person("git fsck; test ! -e .mcp.json; test ! -e .git/shallow; git rev-parse HEAD~")
}

func TestACommitDoesNotRevertWhatIsHeldBack(t *testing.T) {
	m := newGitMachine(t)
	m.overHTTPS()
	m.person("mkdir .husky; echo old | tee .envrc .husky/pre-commit; git add .; git commit -qm Old; git push -q")
	m.colleague("mkdir .vscode .claude; echo {} | tee .mcp.json .husky/pre-commit .vscode/tasks.json .claude/settings.json\n" +
		"git rm -q .envrc; git add .; git commit -qm New")
	out := m.approved("git pull -q")
	m.expect(out, "which is nothing to stage")
	m.expect(m.approved("echo more >> README.md; git commit -qam Mine; git add -A"), ".envrc is in git's index again")
	m.expect(m.person("git diff --cached --name-only origin/main | xargs -d '\\n' echo :"), ": .envrc README.md\n")

	m.person(binary + " restore " + regexp.MustCompile(`loopsh restore (\w+)`).FindStringSubmatch(out)[1])
	m.person(`git rm -q --cached .envrc; test -z "$(git status -s; git ls-files -t | grep ^S)"`)
}

func TestAJobKeepsTheNetworkAndLosesTheGrant(t *testing.T) {
	m := newGitMachine(t, "curl")
	m.overHTTPS()
	m.site("10.0.0.1") // the mock of the person's proxy answers for it
	m.Write("job.sh", `(until [ -e go ]; do sleep 0.05; done
		curl -sS http://10.0.0.1/; git ls-remote origin; touch done) > job.txt 2>&1 &`)
	m.expect(m.approved("git ls-remote origin && LOOPSH_NEEDS=network sh job.sh"), "refs/heads/main")
	out := m.unasked("touch go; until [ -e done ]; do sleep 0.05; done; cat job.txt")
	m.expect(out, "this is 10.0.0.1")
	m.expect(out, "fatal: ")
}

func TestAKilledPushSendsNothingLater(t *testing.T) {
	m := newGitMachine(t)
	m.overHTTPS()
	m.settings(`{"permissions": {"allow": ["Bash(git push:*)"]}}`)
	m.Write(".git/hooks/pre-push", "#!/bin/sh\necho $https_proxy > draft; mv draft address; sleep 600\n")
	const push = "git push --no-verify origin HEAD:refs/heads/new"
	m.Write("reuse.sh", "https_proxy=$(cat address) GIT_SSL_NO_VERIFY=1 "+push+" || true\n")
	m.person(binary + " -c 'git push origin HEAD:new' >/dev/null 2>&1 &\n" +
		"until [ -e address ]; do sleep 0.05; test $SECONDS -lt 120; done; kill -9 $!; wait $! || true")
	m.expect(m.unasked("sh reuse.sh"), "403")
	m.expectRemote("new", "")
	m.person(push)
}

func TestUndoKnowsAConfinedFetchFromAPush(t *testing.T) {
	m := newGitMachine(t)
	m.overHTTPS()
	m.colleague("git commit -q --allow-empty -m Theirs")
	m.approved("git pull -q")
	m.person(binary + " undo")
	if m.local("HEAD") == m.host.Ref("acme/app", "main") {
		t.Error("the pull was not undone")
	}
	m.approved("git pull -q && git commit -q --allow-empty -m Mine && git push -q")
	m.expect(m.person(binary+" diff"), "pushed to origin/main")
	out, _ := m.run(binary, "undo", "--dry-run")
	m.expect(out, "the push to origin/main cannot be taken back")
	m.expectRemote("main", m.local("origin/main"))
}
