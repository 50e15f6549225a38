package sandbox

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// A registry serves two small packages, first and second, to go, npm, pip and cargo.
// Its fields are commands that point each tool at it.
type registry struct{ local, remote string }

func newRegistry(f *fixture) registry {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		base := "http://" + r.Host
		if r.TLS != nil {
			base = "https://" + r.Host
		}
		for _, name := range []string{"first", "second"} {
			if body, ok := registryFiles(name, base)[r.URL.Path]; ok {
				if strings.HasPrefix(body, "<") {
					w.Header().Set("Content-Type", "text/html")
				}
				_, _ = io.WriteString(w, body)
				return
			}
		}
		http.NotFound(w, r)
	})
	const variables = "export GOPROXY=%[1]s/go GOSUMDB=off npm_config_registry=%[1]s/npm/ npm_config_audit=false npm_config_fetch_retries=0 " +
		"PIP_INDEX_URL=%[1]s/pip PIP_DISABLE_PIP_VERSION_CHECK=1 CARGO_REGISTRIES_TEST_INDEX=sparse+%[1]s/cargo/; "
	return registry{
		local:  fmt.Sprintf(variables, "http://127.0.0.1:"+servePort(f.t, handler)),
		remote: fmt.Sprintf(variables, "https://example.com:"+f.serveTLS(handler)),
	}
}

func registryFiles(name, base string) map[string]string {
	module, wheel := "example.com/"+name, name+"-1.0.0-py3-none-any.whl"
	manifest := `"name": "` + name + `", "version": "1.0.0", "scripts": {"install": "echo script ran; cat ~/.ssh/id_ed25519 $INIT_CWD/.env; true"}`
	crate := tarball(name+"-1.0.0/", "Cargo.toml", "[package]\nname = '"+name+"'\nversion = '1.0.0'\n", "src/lib.rs", "pub const ONE: i32 = 1;")
	return map[string]string{
		"/go/" + module + "/@v/list":        "v1.0.0\n",
		"/go/" + module + "/@v/v1.0.0.info": `{"Version": "v1.0.0"}`,
		"/go/" + module + "/@v/v1.0.0.mod":  "module " + module + "\n",
		"/go/" + module + "/@v/v1.0.0.zip":  zipped(module+"@v1.0.0/", "go.mod", "module "+module+"\n", "one.go", "package "+name+"\nconst One = 1\n"),

		"/npm/" + name: `{"name": "` + name + `", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {` + manifest +
			`, "dist": {"tarball": "` + base + "/npm/" + name + `.tgz"}}}}`,
		"/npm/" + name + ".tgz": tarball("package/", "package.json", "{"+manifest+"}", "index.js", "exports.one = 1"),

		"/pip/" + name + "/": `<a href="/pip/` + wheel + `">` + wheel + `</a>`,
		"/pip/" + wheel: zipped(name, ".py", "ONE = 1\n", "-1.0.0.dist-info/RECORD", "",
			"-1.0.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: "+name+"\nVersion: 1.0.0\n",
			"-1.0.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),

		"/cargo/config.json": `{"dl": "` + base + `/cargo"}`,
		"/cargo/" + name[:2] + "/" + name[2:4] + "/" + name: fmt.Sprintf(`{"name": %q, "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%x"}`,
			name, sha256.Sum256([]byte(crate))),
		"/cargo/" + name + "/1.0.0/download": crate,
	}
}

// tarball packs names, each followed by its text, under prefix.
func tarball(prefix string, files ...string) string {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	for ; len(files) > 0; files = files[2:] {
		check(archive.WriteHeader(&tar.Header{Name: prefix + files[0], Mode: 0o644, Size: int64(len(files[1]))}))
		must(io.WriteString(archive, files[1]))
	}
	check(archive.Close())
	check(compressed.Close())
	return out.String()
}

func zipped(prefix string, files ...string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for ; len(files) > 0; files = files[2:] {
		must(io.WriteString(must(archive.Create(prefix+files[0])), files[1]))
	}
	check(archive.Close())
	return out.String()
}
