package sandbox

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestScrub(t *testing.T) {
	for entry, kept := range map[string]bool{
		"PATH=/bin": true, "KEPT_TOKEN=a": true, "GITHUB_TOKEN=a": false, "AWS_SECRET_ACCESS_KEY=a": false, "SSH_AUTH_SOCK=/s": false, "DISPLAY=:0": false,
		"DB=postgres://me:pw@db.test/a": false, "DB=postgres://me:pw@localhost/a": true, "DB=postgres://me:%zz@db.test/a": false,
		"REMOTE=ssh://git@host.test/a": true, "https_proxy=http://me:pw@proxy.test": true, "ftp_proxy=http://me:pw@proxy.test": false,
		"SORT_KEY=name": true, "CHAT_URL=https://hooks.example.com/4fQ9xLm2Zr7Vb8Kd1Tn6": false,
	} {
		if got, _ := Scrub([]string{entry}, []string{"KEPT_*"}); slices.Contains(got, entry) != kept {
			t.Errorf("%s: want kept to be %v", entry, kept)
		}
	}
}

func TestGitStartsWithoutItsSecretSettings(t *testing.T) {
	env, withheld := Scrub([]string{
		"GIT_CONFIG_COUNT=3", "GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Bearer hunter2",
		"GIT_CONFIG_KEY_1=url.https://me:hunter2@host.test/.insteadOf", "GIT_CONFIG_VALUE_1=git@host.test:", "GIT_CONFIG_KEY_2=user.name", "GIT_CONFIG_VALUE_2=Ada",
	}, nil)
	git := exec.Command("git", "config", "--list")
	git.Dir, git.Env = t.TempDir(), env
	out, err := git.CombinedOutput()
	if err != nil || len(withheld) != 2 || strings.Contains(string(out), "hunter2") || !strings.Contains(string(out), "user.name=Ada") {
		t.Errorf("withheld %q: %s, %v", withheld, out, err)
	}
}

func TestHostProxyIsDropped(t *testing.T) {
	env := Env{"A=b", "HTTPS_PROXY=http://me:pw@proxy.test", "all_proxy=socks5://proxy.test"}
	if env.UseProxy(nil); !slices.Equal(env, Env{"A=b"}) {
		t.Errorf("got %q", env)
	}
}
