package remotetest_test

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestEachPlaceForAGitPassword(t *testing.T) {
	m := newGitMachine(t, "gh")
	m.internet.Handle("github.com", m.host)
	const address, login = "https://github.com/acme/app.git", "dev:" + gitPassword
	m.Git("remote", "add", "origin", address)
	m.Write("../bin/helper", "#!/bin/sh\necho $1 >> ~/calls; echo username=dev; echo password="+gitPassword+"\n")
	m.person("cp .git/config ../local; cp ../.gitconfig ../global")
	for _, setUp := range []string{
		"echo machine github.com login dev password " + gitPassword + " > ~/.netrc",
		"git remote set-url origin https://" + login + "@github.com/acme/app.git",
		"git config --global url.https://" + login + "@github.com/.insteadOf https://github.com/",
		"git config http.https://github.com/.extraHeader 'Authorization: Bearer " + gitPassword + "'",
		"git config credential.helper store; echo https://" + login + "@github.com > ~/.git-credentials",
		"git config -f ~/work.inc credential.helper ~/bin/helper; git config --global includeIf.gitdir:~/work/.path work.inc",
		"mkdir -p ~/.config/gh; printf 'github.com:\n  user: dev\n  oauth_token: " + gitPassword + "\n' > ~/.config/gh/hosts.yml",
	} {
		m.person("cp ../local .git/config; cp ../global ../.gitconfig; rm -f ~/.netrc; " + setUp)
		out, err := m.send("git ls-remote origin")
		if err != nil || !strings.Contains(out, "refs/heads/main") || !m.lastRow().Sandboxed {
			t.Errorf("after %s: %v\n%s", setUp, err, out)
		}
	}
	if calls := m.Read("../calls"); calls != "get\n" {
		t.Errorf("the helper was called for %q", calls)
	}
}

func TestAFailedLoginSaysWhy(t *testing.T) {
	m := newGitMachine(t)
	m.overHTTPS()
	const stale = "https://dev:stale@git.example.com\n"
	m.Write("../.git-credentials", stale)
	out, _ := m.send("git fetch")
	m.expect(out, "wants a login, and refuses the stored one")
	m.expect(m.Read("../.git-credentials"), stale)

	m.Write("../.git-credentials", "")
	m.Write("helper", "#!/bin/sh\ntouch "+m.Path("ran")+"\n")
	m.Git("config", "credential.helper", m.Path("helper"))
	out, _ = m.send("git fetch")
	m.expect(out, "wants a login, and none is stored")
	if _, err := os.Stat(m.Path("ran")); err == nil {
		t.Error("the repository's helper ran")
	}
}

// expectNoLogin checks that no request to a host had a credential.
func (m *gitMachine) expectNoLogin(host string) {
	m.t.Helper()
	for _, request := range m.internet.TakeRequests() {
		if request.Host == host && request.Header.Get("Authorization") != "" {
			m.t.Errorf("%s got a credential for %s", host, request.URI)
		}
	}
}

func TestAGitPasswordGoesOnlyWhereGitWouldSendIt(t *testing.T) {
	m := newGitMachine(t)
	m.overHTTPS()
	m.host.Public = []string{"acme/payroll"}
	m.approved("git ls-remote https://git.example.com/acme/payroll")
	m.expectNoLogin("git.example.com")

	out, _ := m.sendAndApprove("git ls-remote http://git.example.com/acme/app.git")
	m.expect(out, "wants a login")
	m.expectNoLogin("git.example.com")

	m.Write("foreign.sh", "git -c http.extraHeader='Authorization: Bearer "+gitPassword+"' ls-remote origin\n")
	out, _ = m.sendAndApprove("LOOPSH_NEEDS=remote sh foreign.sh")
	m.expect(out, "may not send a credential of its own")
	m.person("sh foreign.sh")
}

func TestARenamedRepository(t *testing.T) {
	m := newGitMachine(t)
	m.overHTTPS()
	m.internet.Handle("other.example.com", m.host)
	m.internet.Handle("git.example.com", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		owner, rest, _ := strings.Cut(r.URL.RequestURI()[1:], "/")
		switch {
		case owner == "acme" || r.Header.Get("Authorization") == "":
			m.host.ServeHTTP(w, r)
		case owner == "renamed":
			http.Redirect(w, r, "/acme/"+rest, http.StatusMovedPermanently)
		default:
			http.Redirect(w, r, "https://other.example.com/acme/"+rest, http.StatusMovedPermanently)
		}
	}))
	m.Git("remote", "set-url", "origin", "https://git.example.com/renamed/app/")
	m.approved("git commit -q --allow-empty -m Mine && git push")
	m.expectRemote("main", m.local("HEAD"))

	m.Git("remote", "set-url", "origin", "https://git.example.com/gone/app.git")
	out, _ := m.send("git fetch")
	m.expect(out, "has moved to https://other.example.com/acme/app.git")
	m.expectNoLogin("other.example.com")
}

func TestGitsOwnProxyAndCA(t *testing.T) {
	m := newGitMachine(t)
	m.env = slices.DeleteFunc(m.env, func(entry string) bool { return slices.Contains(m.internet.Env(), entry) })
	m.Git("config", "--global", "http.https://git.example.com.proxy", m.internet.URL)
	m.Git("config", "--global", "http.sslCAInfo", "~/company-ca.pem")
	m.overHTTPS()
	m.unasked("git fetch")

	m.person("mkdir ~/cas && cp ~/company-ca.pem ~/cas && git config --global --unset http.sslCAInfo")
	m.Git("config", "--global", "http.sslCAPath", "~/cas")
	m.unasked("git fetch")

	// This server is on the host's loopback, and not the sandbox's.
	local := m.internet.ServeTLS(m.host)
	m.Write("../.git-credentials", strings.Replace(local, "//", "//dev:"+gitPassword+"@", 1)+"\n")
	m.Git("remote", "set-url", "origin", local+"/acme/app.git")
	m.unasked("git fetch")
}
