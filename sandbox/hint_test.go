package sandbox

import (
	"os"
	"strings"
	"testing"

	"loopsh/gate/action"
)

func TestHints(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	f.Write("a/.envrc", "")
	f.Policy = Policy{Hidden: f.globs([]string{".env"}), ReadOnly: f.globs([]string{"package.json"})}
	f.setenv("PORT="+servePort(t, greeter), "T="+hostTmp(t), "API_TOKEN=x")
	f.outside(`touch $T`)
	for line, want := range map[string]string{
		`touch ~/file`:                    "a write to ~/file, outside the workspace; add its folder to sandbox.filesystem.allowWrite, or put LOOPSH_NEEDS=host",
		`echo a > ../file`:                "a write to ~/file",
		`git commit -m a --allow-empty`:   "LOOPSH_NEEDS=repo",
		`git config a.b c`:                ".git/config is protected, and read-only in the sandbox; put LOOPSH_NEEDS=host",
		`echo a > a/.envrc`:               "a/.envrc is protected",
		`mv a b`:                          "a holds a protected or hidden file",
		`sed -i s/a/b/ package.json`:      "under an Edit deny",
		`echo a > package.json`:           "package.json is read-only by an Edit deny",
		`cat .env`:                        ".env is hidden by a Read deny",
		`cat ~/.aws/credentials`:          "~/.aws/credentials is hidden",
		`curl -sS http://nowhere.invalid`: "the sandbox has no network; put LOOPSH_NEEDS=network",
		`curl -sS localhost:$PORT`:        "sandbox.network.allowLocalPorts",
		`cat $T`:                          "a /tmp of its own",
		`: "${API_TOKEN:?}"`:              "API_TOKEN looks secret",

		`false`: "", `cat missing`: "", `cat /tmp/no/such/file`: "", `touch ~/file; true`: "", `curl -sS localhost:` + freePort(): "",
		`touch mine; chmod 0 mine; cat mine`: "",
	} {
		if got := f.try(line).Result.Hint; !strings.Contains(got, want) || (want == "") != (got == "") {
			t.Errorf("%s:\n got %q\nwant %q", line, got, want)
		}
	}
}

func TestHintFromAFile(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	log := must(os.Create(f.Path("../log")))
	defer log.Close()
	for _, c := range [][2]string{{`touch ~/file`, "allowWrite"}, {`false`, ""}} {
		s := f.shell(c[0])
		s.Stdout, s.Stderr = log, log
		check(s.Start())
		if got := s.wait().Result.Hint; !strings.Contains(got, c[1]) || (c[1] == "") != (got == "") {
			t.Errorf("%s: got %q", c[0], got)
		}
	}
}

func TestGeneralHintComesOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, c := range []struct {
		policy Policy
		want   string
	}{{Policy{Needs: action.Host}, ""}, {Policy{Reach: action.Reach{ReadOnly: true}}, ""}, {Policy{}, General.Text}, {Policy{}, ""}} {
		s := f.with(c.policy).shell(`false`)
		s.Stderr = s.Stdout
		check(s.Start())
		if got := s.wait().Result.Hint; got != c.want {
			t.Errorf("%+v: got %q", c.policy, got)
		}
	}
}
