package paths_test

import (
	"os"
	"strings"
	"testing"

	"loopsh/internal/paths"
	"loopsh/internal/testenv"
)

// The workspace lies under folders whose names would matter inside it.
var places = paths.Places{Home: "/h", Root: "/h/secrets/.codex/w", State: "/h/state", Own: []string{"/opt/loopsh"}}

// sorts checks a test on names, those before the bar passing and those after it not.
func sorts(t *testing.T, test func(string) bool, names string) {
	t.Helper()
	yes, no, _ := strings.Cut(names, "|")
	for want, list := range map[bool]string{true: yes, false: no} {
		for name := range strings.FieldsSeq(list) {
			if test(strings.Replace(name, "W/", places.Root+"/", 1)) != want {
				t.Errorf("%s: want %v", name, want)
			}
		}
	}
}

func TestSensitive(t *testing.T) {
	sorts(t, places.Sensitive, `W/.env W/a/.env.production W/.ENV W/secrets/a W/a/id_rsa W/tls.key W/privkey.pem /h/.aws/config /h/.AWS/config
		/h/.config/gh/hosts.yml /h/.bash_history /h/state/audit.jsonl /proc/1/environ /etc/shadow /h/.m2/settings.xml /h/.gradle/gradle.properties
		W/.envrc W/.envrc.local W/.dev.vars W/.dev.vars.staging W/prod.env W/.env~ W/.env-prod W/.npmrc W/a/.yarnrc.yml W/.pypirc W/.netrc W/.git-credentials W/.pgpass
		W/terraform.tfstate W/terraform.tfstate.backup W/terraform.tfstate.1700000000.backup W/prod.tfvars W/a.auto.tfvars.json W/service-account.json W/serviceAccountKey.json
		W/client_secret_1.apps.json W/credentials.json W/kubeconfig W/dev.kubeconfig W/.kube/config W/config/secrets.yml W/.streamlit/secrets.toml W/.aws/credentials W/AuthKey_A.p8
		| W/main.go W/.env.example W/.env.local.template W/.env/bin/python W/secrets.md W/id_rsa.pub W/cacert.pem /h/.awsome /h/.config/git/config
		W/example.env W/.dev.vars.example W/terraform.tfvars.example W/secrets.sample.yml W/env.go W/.environment W/credentials.go W/kubeconfig.go W/main.tf W/config.json W/tokens.json`)
}

func TestProtected(t *testing.T) {
	sorts(t, places.Protected, `W/.git W/a/.git/hooks/x W/.Git/config W/a/.loopcode W/.claude/settings.local.json W/.vscode/tasks.json W/opencode.json
		/h/.bashrc /h/.config/git/config /h/state/x /opt/loopsh /etc/loopcode/managed-settings.json
		| W/main.go W/.github/x W/.gitignore W/.gitattributes W/.vscode W/.vscode/settings.json W/.claude/commands/x.md W/a.git /opt/loopsh2`)
}

func TestGlob(t *testing.T) {
	sorts(t, paths.Glob("/w/**/.env").Covers, `/w/.env /w/a/b/.env /w/.env/x | /w/.envrc /x/.env`)
	sorts(t, paths.Literal("/w/[id]*").Covers, `/w/[id]* /w/[id]*/x | /w/i /w/[id]x`)
	for glob, want := range map[paths.Glob][2]string{"/w/a/**": {"/w/a", ""}, `/w/\[x\]/*.c`: {"/w/[x]", "*.c"}, "/**/.env": {"/", "**/.env"}, `/w/a\\b`: {`/w/a\b`, ""}} {
		if base, pattern := glob.Split(); [2]string{base, pattern} != want {
			t.Errorf("%s splits into %q and %q, want %q", glob, base, pattern, want)
		}
	}
}

func TestHomeIsNeverWritable(t *testing.T) {
	p := paths.Places{Home: "/tmp/h", Root: "/tmp/h", Additional: []string{"/", "/tmp/h/lib"}}
	sorts(t, p.Writable, `/tmp/h/lib/x | /tmp/h/x /etc/x`)
	sorts(t, p.InTmp, `/tmp/x /tmp/h2 | /tmp/h/x /tmp/h/lib/x /tmpx`)
}

func TestResolve(t *testing.T) {
	h := testenv.NewHome(t)
	h.Link("deep", "../.ssh")
	h.Link("dangling", "../new/file")
	h.Link("loop", "loop")
	for name, want := range map[string]string{"deep/../x": "../x", "dangling": "../new/file", "missing/../deep/k": "../.ssh/k", "loop": "loop"} {
		if got := paths.Resolve(h.Root + "/" + name); got != h.Path(want) {
			t.Errorf("%s resolves to %s, want %s", name, got, h.Path(want))
		}
	}
}

func TestLookPathPassesOverTheWorkspace(t *testing.T) {
	h := testenv.NewHome(t)
	h.Write("bin/bash", "#!/bin/sh\n")
	h.Link("../bin/bash", h.Path("bin/bash"))
	t.Setenv("PATH", "bin:"+h.Path("bin")+":"+h.Path("../bin")+":"+os.Getenv("PATH"))
	t.Chdir(h.Root)
	if path, err := h.LookPath("bash"); err != nil || paths.Within(h.Home, path) {
		t.Errorf("found %s, %v", path, err)
	}
}

func TestTheKeyOfStoredStateStays(t *testing.T) {
	if got, want := (paths.Places{Root: "/work"}).Key(), "0c9a453fad615c83"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
