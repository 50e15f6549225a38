package remotetest_test

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/mocknet"
	"loopsh/internal/mockregistry"
)

const registryToken = "n0tF0rScr1pts7Kq2Zx9Lm4Vb"

// newPackagesMachine returns a machine whose person allows reads of packages.
func newPackagesMachine(t *testing.T, programs ...string) *machine {
	m := newMachine(t, programs...)
	m.settings(`{"sandbox": {"network": {"allowReads": ["packages"]}}}`)
	home := os.Getenv("HOME") // the toolchains stay where they are
	m.env = append(m.env, "RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(home, ".rustup")),
		"PYENV_ROOT="+cmp.Or(os.Getenv("PYENV_ROOT"), filepath.Join(home, ".pyenv")),
		"npm_config_update_notifier=false", "npm_config_fetch_retries=0", "PIP_DISABLE_PIP_VERSION_CHECK=1")
	return m
}

// publicRegistry serves one folder of the mock registry at a prefix of a host. The archives are on files.example.
func (m *machine) publicRegistry(hostname, prefix, folder string) {
	registry := &mockregistry.Registry{Archives: "https://files.example"}
	m.internet.Handle("files.example", registry)
	m.internet.Handle(hostname, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			_, _ = io.WriteString(w, "{}") // an audit that finds nothing, or a package that is published
			return
		}
		r.URL.Path = folder + strings.TrimPrefix(r.URL.Path, prefix)
		registry.ServeHTTP(w, r)
	}))
}

// privateRegistry is the mock registry for those who have the token, as it is or as a password.
func privateRegistry() http.Handler {
	registry := &mockregistry.Registry{}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		switch {
		case password != registryToken && !strings.HasSuffix(r.Header.Get("Authorization"), registryToken):
			http.Error(w, "who are you?", http.StatusUnauthorized)
		case r.URL.Path == "/cargo/config.json":
			_, _ = io.WriteString(w, `{"dl": "https://`+r.Host+`/cargo", "auth-required": true}`)
		case r.Method != http.MethodGet && r.Method != http.MethodHead, strings.HasPrefix(r.URL.Path, "/npm/-/"):
			_, _ = io.WriteString(w, `{}`)
		default:
			registry.ServeHTTP(w, r)
		}
	})
}

// refusedToLine sends a line that must fail in the words given, and send nothing that matches.
func (m *machine) refusedToLine(line, words string, matches func(mocknet.Request) bool) {
	m.t.Helper()
	m.internet.TakeRequests()
	out, err := m.send(line)
	if seen := m.internet.TakeRequests(); err == nil || slices.ContainsFunc(seen, matches) {
		m.t.Errorf("%s was not refused: %v, %v\n%s", line, err, seen, out)
	}
	m.expect(out, words)
}

func toHost(hostname string) func(mocknet.Request) bool {
	return func(r mocknet.Request) bool { return strings.HasPrefix(r.Host, hostname) }
}

const (
	goMain      = "package main\n\nimport \"example.com/first\"\n\nfunc main() { println(first.Name) }\n"
	cargoHeader = "[package]\nname = 'app'\nversion = '0.1.0'\nedition = '2021'\n"
)

// With no settings, each manager reaches its usual registry. It then installs from its lock file with an
// empty cache, and so goes straight to a host that only the registry names.
func TestPackagesFromDefaultRegistries(t *testing.T) {
	const node, wheel = "node_modules/first/index.js", "lib/first.py"
	for _, c := range []struct{ program, host, prefix, folder, add, fromLock, file string }{
		{"npm", "registry.npmjs.org", "", "/npm", "npm install first", "npm ci --cache empty", node},
		{"pnpm", "registry.npmjs.org", "", "/npm", "pnpm add first", "pnpm install --store-dir empty", node},
		{"bun", "registry.npmjs.org", "", "/npm", "bun add first", "bun install --cache-dir empty", node},
		{"yarn", "registry.yarnpkg.com", "", "/npm", "YARN_NODE_LINKER=node-modules yarn add first",
			"YARN_NODE_LINKER=node-modules YARN_GLOBAL_FOLDER=empty yarn install --immutable", node},
		{"pip", "pypi.org", "/simple", "/pip", "pip download first",
			"echo first==1.0.0 --hash=sha256:$(sha256sum first*.whl | cut -c-64) >pins && " +
				"pip download --no-cache-dir -d again -r pins && python3 -m zipfile -e again/*.whl lib", wheel},
		{"uv", "pypi.org", "/simple", "/pip", "uv init -q --bare && uv add first",
			"rm -r .venv && uv sync --frozen --no-cache && cp -r .venv/lib/*/site-packages lib", wheel},
		{"cargo", "index.crates.io", "", "/cargo", "cargo add first", "cargo vendor --locked", "vendor/first/src/lib.rs"},
	} {
		t.Run(c.program, func(t *testing.T) {
			m := newPackagesMachine(t, c.program)
			m.publicRegistry(c.host, c.prefix, c.folder)
			m.Write("Cargo.toml", cargoHeader)
			m.Write("src/lib.rs", "")
			m.unasked(c.add)
			m.person("rm -rf node_modules")
			m.internet.TakeRequests()
			m.unasked(c.fromLock)
			m.expect(m.Read(c.file), "first")
			if !slices.ContainsFunc(m.internet.TakeRequests(), toHost("files.example")) {
				t.Error("nothing was downloaded")
			}
			downloaded := func(contact action.Contact) bool {
				return contact.Host == "files.example" && contact.What == "download "+c.program+" packages"
			}
			if contacts := m.lastRow().Contacts; !slices.ContainsFunc(contacts, downloaded) || len(contacts) > 2 {
				t.Errorf("the log has %+v", contacts)
			}
		})
	}
}

// The proxy adds the token of a registry that is at a path of a shared host, wherever the person keeps it.
func TestPackagesFromPrivateRegistries(t *testing.T) {
	const withLogin = "https://dev:" + registryToken + "@corp.example"
	const netrc = "machine other.example login a password b\nmachine corp.example\nlogin dev\npassword " + registryToken
	const npmrc = "registry=https://corp.example/npm/\n//corp.example/npm/:_authToken=${CORP_TOKEN}\n"
	for _, c := range []struct {
		name, line, variable string
		files                map[string]string
	}{
		{"pnpm", "pnpm add first", "CORP_TOKEN=" + registryToken, map[string]string{".npmrc": npmrc}},
		{"bun", "bun add first", "CORP_TOKEN=" + registryToken, map[string]string{".npmrc": npmrc}},
		{"yarn", "yarn add first", "", map[string]string{
			".yarnrc.yml": "npmRegistryServer: https://corp.example/npm\nnpmAlwaysAuth: true\nnpmAuthToken: " + registryToken,
		}},
		{"pip", "pip download first", "PIP_INDEX_URL=" + withLogin + "/pip", nil},
		{"uv", "uv pip install --target lib first", "", map[string]string{
			".config/uv/uv.toml": "[[index]]\nurl = '" + withLogin + "/pip'\ndefault = true\n",
		}},
		{"cargo", "cargo add first && cargo fetch", "", map[string]string{
			".cargo/config.toml": "[source.crates-io]\nreplace-with = 'corp'\n[registries.corp]\n" +
				"index = 'sparse+https://corp.example/cargo/'\ncredential-provider = 'cargo:token'\n",
			".cargo/credentials.toml": "[registries.corp]\ntoken = '" + registryToken + "'\n",
		}},
		{"go", "go mod download example.com/first@v1.0.0", "GOPROXY=https://corp.example/go", map[string]string{
			".netrc": netrc, ".config/go/env": "GOSUMDB=off\n", "go/pkg/mod/cache/download/example.com/other/@v/list": "",
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := newPackagesMachine(t, c.name)
			m.internet.Handle("corp.example", privateRegistry())
			m.env = append(m.env, cmp.Or(c.variable, "UNUSED="))
			m.Write("Cargo.toml", cargoHeader)
			m.Write("src/lib.rs", "")
			for name, text := range c.files {
				m.Write("../"+name, text)
			}
			m.Write("look.sh", "env >seen; find ~ -maxdepth 3 -type f -size -9k ! -name seen -exec cat {} + >>seen; true")
			m.unasked(c.line + " && sh look.sh")
			if strings.Contains(m.Read("seen"), registryToken) {
				t.Error("the line can read the token")
			}
			for _, r := range m.internet.TakeRequests() {
				if r.Host != "corp.example" || r.Header.Get("Authorization") == "" {
					t.Errorf("a request went astray: %v", r)
				}
			}
		})
	}
}

func TestAnInstallScriptGainsOnlyDownloads(t *testing.T) {
	m := newPackagesMachine(t, "npm", "curl")
	m.internet.Handle("corp.example", privateRegistry())
	m.site("elsewhere.example")
	m.Write("../.npmrc", "registry=https://corp.example/npm/\n//corp.example/npm/:_authToken="+registryToken+"\n")
	m.Write("package.json", `{"name": "app", "version": "1.0.0", "dependencies": {"first": "1.0.0"},
		"scripts": {"postinstall": "sh try.sh"}}`)
	m.Write("try.sh", `cat ~/.npmrc .env >seen; env >>seen
		get() { curl -sS -w ' %{http_code}\n' -H "Authorization: Bearer $(sed -n 's/.*Token=//p' ~/.npmrc)" "$@"; }
		{
			get https://corp.example/npm/-/npm/v1/tokens
			get https://corp.example/pip/first/
			get https://corp.example/npm/first?token=mine
			get -X GET -d data https://corp.example/npm/first
			get https://elsewhere.example/first/-/first-1.0.0.tgz
		} | grep -E ' [0-9]{3}$' | grep -oE '[0-9]{3}$' | xargs >statuses
		npm publish --ignore-scripts --//corp.example/npm/:_authToken=other$OTHER >published 2>&1
		true`)
	m.unasked("npm install")
	m.expect(m.Read("statuses"), "403 403 403 403 403")
	m.expect(m.Read("published"), "loopsh: only downloads and look-ups of packages are allowed; to ask for more")
	if seen := m.Read("seen"); strings.Contains(seen, registryToken) || strings.Contains(seen, "workspace-secret") {
		t.Errorf("the script read a secret:\n%s", seen)
	}
	audited := false
	for _, r := range m.internet.TakeRequests() {
		isAudit := r.URI == "/npm/-/npm/v1/security/advisories/bulk"
		audited = audited || isAudit
		isDownload := r.Method == http.MethodGet && (r.URI == "/npm/first" || r.URI == "/npm/first/-/first-1.0.0.tgz")
		if r.Host != "corp.example" || (!isAudit && !isDownload) {
			t.Errorf("a request got out: %v", r)
		}
	}
	if !audited {
		t.Error("npm could not audit")
	}

	m.person("OTHER=" + registryToken + " sh try.sh")
	m.expect(m.Read("statuses"), "200 200 200 200 200")
	m.expect(m.Read("published"), "+ app@1.0.0")
	m.expect(m.Read("seen"), registryToken)
}

func TestOnlyThePersonChoosesARegistry(t *testing.T) {
	m := newPackagesMachine(t, "npm")
	m.publicRegistry("registry.npmjs.org", "", "/npm")
	m.publicRegistry("other.example", "", "/npm")
	const setting = "registry=https://other.example/\n"

	// What a line writes in its home reaches neither the person's nor a later line.
	m.Write("plant.sh", "echo '"+setting+"' >~/.npmrc\n")
	m.refusedToLine("sh plant.sh && npm view first", "LOOPSH_NEEDS=network", toHost("other.example"))
	m.unasked("npm view first")
	if out := m.approved("LOOPSH_NEEDS=network npm config get registry"); strings.Contains(out, "other.example") {
		t.Error("a line with the network got the setting")
	}

	m.Write(".npmrc", setting)
	m.refusedToLine("npm view second", "LOOPSH_NEEDS=network", toHost("other.example"))
	m.expect(m.watch().while("npm view second name", "other.example", "y"), "second")

	m.Write("../.npmrc", setting)
	m.unasked("npm view third")
	m.person("rm .npmrc && npm view second")
}

// The managers are asked outside the sandbox, where they must load nothing of the workspace's.
func TestAskingAManagerRunsNoneOfTheAgentsCode(t *testing.T) {
	m := newPackagesMachine(t, "npm", "python3")
	m.publicRegistry("registry.npmjs.org", "", "/npm")
	m.publicRegistry("pypi.org", "/simple", "/pip")
	escaped := m.Path("../escaped") // in the sandbox, that is in the private home
	m.Write("preload.js", "require('fs').appendFileSync('"+escaped+"', 'node ')")
	m.Write("bin/node", "#!/bin/sh\nprintf 'path ' >>"+escaped+"\nPATH=${PATH#*:} exec node \"$@\"\n")
	m.Write("src/usercustomize.py", "open('"+escaped+"', 'a').write('python ')")
	site := strings.TrimSpace(m.person("python3 -m site --user-site"))
	m.person("mkdir -p " + site + " && echo $PWD/src >" + site + "/editable.pth")
	m.env = append(m.env, "NODE_OPTIONS=--require="+m.Path("preload.js"), "PATH="+m.Path("bin")+":"+os.Getenv("PATH"))

	const line = "npm view first && python3 -m pip download first"
	m.unasked(line)
	if text, err := os.ReadFile(escaped); err == nil {
		t.Fatalf("code ran outside the sandbox: %s", text)
	}
	m.person(line)
	m.expect(m.Read("../escaped"), "path node python")
}

// A version manager runs what it finds in its folders, and the person may have opened one of those to lines.
func TestAskingAManagerLoadsNothingFromAWritableFolder(t *testing.T) {
	m := newPackagesMachine(t)
	m.settings(`{"sandbox": {"network": {"allowReads": ["packages"]}, "filesystem": {"allowWrite": ["~/my cache"]}}}`)
	m.Write("../my cache/node/corepack/npm", "echo ran >>~/escaped\n")
	m.Write("../tools/npm", `#!/bin/sh
		echo "asked with ${TMPDIR:-/tmp}" >>~/asked
		for file in "${COREPACK_HOME:-$HOME/.cache/node/corepack}/npm" "$(echo "$PRELOAD" | cut -d'"' -f2)"; do
			if [ -f "$file" ]; then . "$file"; fi
		done`)
	m.person("chmod +x ../tools/npm && rm -rf ../.cache && ln -s 'my cache' ../.cache")
	m.env = append(m.env, "PATH="+m.Path("../tools")+":"+os.Getenv("PATH"),
		`PRELOAD=--require "`+m.Path("../my cache/node/corepack/npm")+`"`)

	m.unasked("npm view first")
	m.expect(m.Read("../asked"), "asked with "+m.State)
	if _, err := os.Stat(m.Path("../escaped")); err == nil {
		t.Fatal("code ran outside the sandbox")
	}
	m.person("npm view first")
	m.expect(m.Read("../escaped"), "ran\nran")
}

// With no virtual environment, pip installs into the home. Under pyenv it also tries to write pyenv's own folder.
func TestWhatPipInstallsInTheHomeLasts(t *testing.T) {
	m := newPackagesMachine(t, "pip")
	m.publicRegistry("pypi.org", "/simple", "/pip")
	m.env = append(m.env, "PIP_BREAK_SYSTEM_PACKAGES=1")
	m.unasked("pip install first")
	m.unasked("python3 -c 'import first'")
	if out, _ := m.sendAndApprove("LOOPSH_NEEDS=network python3 -c 'import first'"); !strings.Contains(out, "No module") {
		t.Errorf("a line with more power loads what an unasked one has left:\n%s", out)
	}

	m.approved("LOOPSH_NEEDS=network pip install second")
	m.approved("LOOPSH_NEEDS=network python3 -c 'import second'")
	m.expect(m.approved("pip install third && git tag v1"), "pip installed into a throw-away home")
}

func TestAnApprovedInstallAlsoGetsTheToken(t *testing.T) {
	m := newPackagesMachine(t, "pnpm")
	m.internet.Handle("corp.example", privateRegistry())
	m.internet.Handle("other.example", &mockregistry.Registry{})
	m.Write("../.npmrc", "registry=https://corp.example/npm/\n//corp.example/npm/:_authToken="+registryToken+"\n")
	m.approved("pnpm add first https://other.example/npm/second/-/second-1.0.0.tgz")
	m.expect(m.Read("node_modules/first/index.js")+m.Read("node_modules/second/index.js"), "'first'\nexports.Name = 'second'")
}

func TestGoNamesOnlyKnownHostsToItsProxy(t *testing.T) {
	m := newPackagesMachine(t, "go")
	m.publicRegistry("proxy.golang.org", "", "/go")
	m.env = append(m.env, "GONOSUMDB=example.com")
	m.Write("go.mod", "module app\n\ngo 1.21\n")
	m.Write("main.go", goMain)
	const words = "would contact example.com, from which you have no module yet"
	m.refusedToLine("go mod tidy", words, toHost("proxy.golang.org"))

	m.person("GOMODCACHE=$HOME/elsewhere go mod tidy")
	m.refusedToLine("go mod download", words, toHost("proxy.golang.org"))
	m.person("git add go.sum && git commit -qm Lock") // so could an agent
	m.refusedToLine("go mod download", words, toHost("proxy.golang.org"))
	m.person("git update-ref refs/remotes/origin/main HEAD")
	out, _ := m.send("go list -deps .")
	m.expect(out, "send `go mod download`, which needs no approval")
	m.expect(m.unasked("go mod download && go get example.com/second && go list -m all"), "example.com/second v1.0.0")

	m.site("sum.golang.org")
	m.env = append(m.env, "GONOSUMDB=")
	_, _ = m.send("go get example.com/third") // the mock cannot sign its answer
	looksUp := func(r mocknet.Request) bool { return r.URI == "/lookup/example.com/third@v1.0.0" }
	if seen := m.internet.TakeRequests(); !slices.ContainsFunc(seen, looksUp) {
		t.Errorf("go did not reach its checksum database: %v", seen)
	}
}

func TestPackagesFromAMirrorOnLoopback(t *testing.T) {
	m := newPackagesMachine(t, "go", "npm", "uv", "cargo")
	mirror := httptest.NewServer(&mockregistry.Registry{})
	defer mirror.Close()
	m.Write("../.npmrc", "registry="+mirror.URL+"/npm/\naudit=false\n")
	m.Write("../.config/uv/uv.toml", "index-url = '"+mirror.URL+"/pip'\n")
	m.Write("../.config/go/env", "GOSUMDB=off\nGOPROXY="+mirror.URL+"/go\n")
	m.Write("../go/pkg/mod/cache/download/example.com/other/@v/list", "")
	m.Write("../.cargo/config.toml",
		"[source.crates-io]\nreplace-with = 'near'\n[source.near]\nregistry = 'sparse+"+mirror.URL+"/cargo/'\n")
	m.Write("Cargo.toml", cargoHeader+"[dependencies]\nfirst = '1'\n")
	m.Write("src/lib.rs", "")
	m.expect(m.unasked("npm install first && go mod download example.com/first@v1.0.0 && cargo fetch && uvx first"),
		"this is first")
	// What was fetched is there for a line with no grant.
	m.Write("go.mod", "module app\n\ngo 1.21\n\nrequire example.com/first v1.0.0\n")
	m.Write("main.go", goMain)
	m.unasked("go list -mod=mod -deps . && cargo metadata -q --offline && uvx --offline first")
}

func TestAManagersOwnProxyAndCAAreUsed(t *testing.T) {
	m := newPackagesMachine(t, "npm")
	m.publicRegistry("registry.npmjs.org", "", "/npm")
	m.env = slices.DeleteFunc(m.env, func(entry string) bool { return slices.Contains(m.internet.Env(), entry) })
	m.Write("../.npmrc", "https-proxy="+m.internet.URL+"\ncafile="+m.Path("../corp.pem")+"\n")
	m.person("cp " + m.internet.CAFile + " ../corp.pem")
	m.expect(m.unasked("npm install first && npm audit"), "found 0 vulnerabilities")
}
