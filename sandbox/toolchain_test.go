package sandbox

import (
	"cmp"
	"net/http"
	"os"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/mockregistry"
)

// Each tool has its own way of finding a proxy. cmd/loopsh/toolchaintest has the other tests of real tools.
func TestToolchainsFetchThroughProxy(t *testing.T) {
	t.Parallel()
	for program, line := range map[string]string{
		"go":      `go mod init sum && GOPROXY=$url/go GOSUMDB=off go get example.com/first@v1.0.0`,
		"npm":     `npm install --registry $url/npm/ --no-audit --no-update-notifier --fetch-retries 0 first`,
		"python3": `python3 -m pip download --disable-pip-version-check --index-url $url/pip first`,
		"cargo": `export CARGO_REGISTRIES_TEST_INDEX=sparse+$url/cargo/
			cargo init -q --lib && cargo add --registry test first && cargo fetch`,
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			need(t, program)
			f := newFixture(t)
			f.setenv("RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), os.Getenv("HOME")+"/.rustup"))
			var registry mockregistry.Registry
			f.setenv("url=https://example.com:" + f.serveTLS(&registry))
			f.with(Policy{Domains: action.Domains{"example.com"}}).run(line)
			if registry.Downloads("first") == 0 {
				t.Error("the package was not fetched")
			}
		})
	}
}

func TestGitFetchesThroughProxy(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.outside(`git clone -q --bare . ~/served; git -C ~/served update-server-info`)
	port := f.serveTLS(http.FileServer(http.Dir(f.Path("../served"))))
	out := f.with(Policy{Domains: action.Domains{"example.com"}}).run(`git ls-remote https://example.com:` + port + `/`)
	if !strings.Contains(out, "refs/heads/main") {
		t.Errorf("git printed %q", out)
	}
}
