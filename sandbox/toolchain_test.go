package sandbox

import (
	"cmp"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/testenv"
)

// toolchainFixture returns a fixture whose workspace is a copy of a project in
// testdata, and whose scratch home can use this machine's version managers.
func toolchainFixture(t *testing.T, project string) *fixture {
	t.Parallel()
	if testing.Short() {
		t.Skip("builds real projects")
	}
	f := newFixture(t)
	f.outside(`rm -r src package.json`)
	check(os.CopyFS(f.Root, os.DirFS(filepath.Join("testdata", project))))
	for name, folder := range map[string]string{"RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv"} {
		f.setenv(name + "=" + cmp.Or(os.Getenv(name), filepath.Join(must(os.UserHomeDir()), folder)))
	}
	f.setenv("JAVA_HOME="+os.Getenv("JAVA_HOME"), "GOTOOLCHAIN=local", "npm_config_update_notifier=false")
	return f
}

// homeListing describes every file in home but the workspace's and loopsh's own.
func (f *fixture) homeListing() string {
	return f.outside(`cd; find . \( -path ./work -o -path ./.local \) -prune -o -type f -exec cksum {} + | sort`)
}

// builds runs line confined, and checks that home is as it was.
func (f *fixture) builds(line, want string) {
	f.t.Helper()
	before := f.homeListing()
	f.Policy.Reach.Programs = strings.Fields(line) // which include those that the gate would find
	if out := f.run("exec 2>&1; " + line); !strings.Contains(out, want) || strings.Contains(strings.ToLower(out), "read-only") {
		f.t.Errorf("%s printed, without %q or with a complaint:\n%s", line, want, out)
	}
	if f.homeListing() != before {
		f.t.Errorf("%s changed home", line)
	}
}

// throughProxy returns a fixture whose lines may reach the registry in a test, and nothing else.
func (f *fixture) throughProxy() *fixture {
	return f.with(Policy{Domains: action.Domains{"example.com"}})
}

func TestToolchainC(t *testing.T) {
	f := toolchainFixture(t, "c")
	need(t, "cc")
	need(t, "make")
	f.builds(`make test`, "passed")
}

func TestToolchainGo(t *testing.T) {
	f := toolchainFixture(t, "go")
	need(t, "go")
	r := newRegistry(f)
	f.outside(r.local + `go get example.com/first@v1.0.0`)
	f.builds(`go test ./...`, "ok")
	// A second module is fetched in the sandbox, after which both are there offline.
	f.throughProxy().builds(r.remote+`go get example.com/second@v1.0.0`, "added")
	f.Write("second.go", "package sum\n\nimport _ \"example.com/second\"\n")
	f.builds(`go test ./...`, "ok")
}

func TestToolchainNode(t *testing.T) {
	f := toolchainFixture(t, "node")
	need(t, "npm")
	r := newRegistry(f)
	f.Write("../.npmrc", "fund=false\n")
	f.outside(r.local + `npm install --ignore-scripts first`)
	f.builds(`npm test`, "pass 1")
	f.throughProxy().builds(r.remote+`npm install --ignore-scripts second`, "added 1")

	// The packages' install script prints whatever secret it can read.
	f.Policy = Policy{Needs: action.Network, Reach: action.Reach{HideSecretsIn: []string{f.Root}}}
	install := r.local + `rm -r node_modules package-lock.json; npm install --foreground-scripts`
	if out := f.run(install); !strings.Contains(out, "script ran") || strings.Contains(out, "home-private-key") || strings.Contains(out, "workspace-secret") {
		t.Errorf("confined, the install printed:\n%s", out)
	}
	if out := f.outside(install); !strings.Contains(out, "home-private-key") || !strings.Contains(out, "workspace-secret") {
		t.Errorf("even unconfined, the install printed no secret:\n%s", out)
	}
}

func TestToolchainPython(t *testing.T) {
	f := toolchainFixture(t, "python")
	if exec.Command(need(t, "python3"), "-c", "import pytest, ensurepip").Run() != nil {
		testenv.Lacks(t, "a python3 with pytest and venv")
	}
	r := newRegistry(f)
	f.builds(`python3 -m venv --system-site-packages .venv`, "")
	f.throughProxy().builds(r.remote+`.venv/bin/pip install first`, "Successfully installed")
	f.builds(`source .venv/bin/activate; python -m pytest`, "1 passed")
}

func TestToolchainRust(t *testing.T) {
	f := toolchainFixture(t, "rust")
	need(t, "cargo")
	r := newRegistry(f)
	f.outside(r.local + `cargo fetch`)
	f.builds(r.local+`cargo test --lib`, "1 passed")

	f.outside(`rm Cargo.lock`)
	f.throughProxy().builds(r.remote+`cargo add --registry test second && cargo fetch`, "second")
	f.builds(r.remote+`cargo test --lib`, "1 passed")
	// What the person fetched is in the workspace's own store too.
	f.outside(`rm Cargo.lock; sed -i.old /second/d Cargo.toml`)
	f.builds(r.local+`cargo build --offline`, "Finished")
}

func TestToolchainMaven(t *testing.T) {
	f := toolchainFixture(t, "java")
	need(t, "mvn")
	fetched := cmp.Or(os.Getenv("LOOPSH_TEST_MAVEN_REPO"), filepath.Join(must(os.UserHomeDir()), ".m2/repository"))
	if !exists(filepath.Join(fetched, "org/apache/maven/surefire/surefire-junit4/3.2.5")) {
		testenv.Lacks(t, "what `mvn test` fetches for sandbox/testdata/java, in "+fetched)
	}
	f.Link("../.m2/repository", fetched)
	f.builds(`mvn -B -o test`, "Tests run: 1, Failures: 0")
}

func TestToolchainGitThroughProxy(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.outside(`git clone -q --bare . ~/served; git -C ~/served update-server-info`)
	port := f.serveTLS(http.FileServer(http.Dir(f.Path("../served"))))
	f.throughProxy().builds(`git ls-remote https://example.com:`+port+`/`, "refs/heads/main")
}

func TestCachesBelongToTheWorkspace(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Write("../.cache/ms-playwright/browser", "installed\n")
	f.expect(`cd "$XDG_CACHE_HOME"; echo kept > file; cat ms-playwright/browser; ! touch ms-playwright/browser 2>/dev/null`, "installed\n")
	if exists(f.Path("../.cache/file")) {
		t.Error("the host's cache was written")
	}
	f.Session.Dir += "-later"
	f.startAgent()
	f.expect(`cat "$XDG_CACHE_HOME/file"`, "kept\n")
	f.Root = f.Path("src")
	f.expect(`test ! -e "$XDG_CACHE_HOME/file"`, "")
}
