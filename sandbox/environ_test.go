package sandbox

import (
	"slices"
	"testing"
)

func TestScrub(t *testing.T) {
	for entry, kept := range map[string]bool{
		"PATH=/bin": true, "KEPT_TOKEN=a": true, "GITHUB_TOKEN=a": false, "AWS_SECRET_ACCESS_KEY=a": false, "SSH_AUTH_SOCK=/s": false, "DISPLAY=:0": false,
		"DB=postgres://me:pw@db.test/a": false, "DB=postgres://me:pw@localhost/a": true, "DB=postgres://me:%zz@db.test/a": false,
		"REMOTE=ssh://git@host.test/a": true, "https_proxy=http://me:pw@proxy.test": true,
	} {
		if got, _ := Scrub([]string{entry}, []string{"KEPT_*"}); slices.Contains(got, entry) != kept {
			t.Errorf("%s: want kept to be %v", entry, kept)
		}
	}
}

func TestHostProxyIsDropped(t *testing.T) {
	env := Env{"A=b", "HTTPS_PROXY=http://me:pw@proxy.test", "all_proxy=socks5://proxy.test"}
	if env.UseProxy(""); !slices.Equal(env, Env{"A=b"}) {
		t.Errorf("got %q", env)
	}
}
