package remotetest_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"loopsh/internal/mocknet"
	"loopsh/internal/mockregistry"
)

// A token whose key names no registry of the person's may be for one that a project names, or for a whole API.
func TestATokenGoesOnlyToPackages(t *testing.T) {
	m := newPackagesMachine(t, "npm", "curl")
	m.internet.Handle("corp.example", privateRegistry())
	m.internet.Handle("forge.example", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/-/ping") {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, `{"private": true}`)
	}))
	m.Write("../.npmrc", "//corp.example/npm/:_authToken="+registryToken+"\n//forge.example/api/:_authToken=wide\n")
	m.Write(".npmrc", "registry=https://corp.example/npm/\n")
	m.Write("try.sh", `get() { curl -so /dev/null -w '%{http_code} ' "$@"; }
		get https://forge.example/api/user
		get https://forge.example/api/projects/7
		get -H "Authorization: Bearer other-`+registryToken+`" https://corp.example/npm/second`)

	m.expect(m.unasked("npm install --no-audit first && sh try.sh"), "403 403 403")
	for _, r := range m.internet.TakeRequests() {
		if !strings.HasSuffix(r.URI, "/-/ping") && !strings.HasPrefix(r.URI, "/npm/first") {
			t.Errorf("a request got out: %v", r)
		}
	}
	m.expect(m.person("sh try.sh"), "200 200 200")
}

func TestARedirectedDownloadLeavesTheTokenBehind(t *testing.T) {
	m := newPackagesMachine(t, "npm", "curl")
	m.internet.Handle("storage.example", &mockregistry.Registry{})
	registry := privateRegistry()
	m.internet.Handle("corp.example", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			http.Redirect(w, r, "https://storage.example"+r.URL.Path, http.StatusFound)
			return
		}
		registry.ServeHTTP(w, r)
	}))
	m.Write("../.npmrc", "registry=https://corp.example/npm/\n//corp.example/npm/:_authToken="+registryToken+"\n")
	m.Write("try.sh", "curl -so /dev/null -w 'status %{http_code}' https://storage.example/npm/second")

	m.expect(m.unasked("npm install --no-audit first && sh try.sh"), "status 403")
	m.expect(m.Read("node_modules/first/index.js"), "first")
	elsewhere := slices.DeleteFunc(m.internet.TakeRequests(), func(r mocknet.Request) bool { return r.Host == "corp.example" })
	if len(elsewhere) != 1 || elsewhere[0].Header.Get("Authorization") != "" {
		t.Errorf("the other host got %v", elsewhere)
	}
	m.expect(m.person("sh try.sh"), "status 200")
}
