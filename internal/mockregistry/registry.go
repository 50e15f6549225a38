// Package mockregistry serves small packages to real package managers, so that tests need no internet.
//
// It has the packages first, second and third, at version 1.0.0, under /go, /npm, /pip, /cargo and /maven.
// Each gives its own name: as a constant called Name or NAME, or for Maven as the resource NAME.txt.
package mockregistry

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// A Registry is an http.Handler. Its zero value is ready to use.
type Registry struct {
	// Maven is a local repository whose files are served under /maven too, or is empty.
	Maven string
	// Archives, if set, is the URL of another server of this Registry. The indexes then link to that one.
	Archives string

	mu        sync.Mutex
	downloads map[string]int
}

// Downloads returns how often a package's archive has been fetched.
func (r *Registry) Downloads(name string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.downloads[name]
}

func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	base, path := "http://"+request.Host, request.URL.Path
	if request.TLS != nil {
		base = "https://" + request.Host
	}
	for _, name := range []string{"first", "second", "third"} {
		body, ok := files(name, cmp.Or(r.Archives, base))[path]
		if !ok {
			continue
		}
		archive := strings.HasPrefix(body, "PK") || strings.HasPrefix(body, "\x1f\x8b")
		if archive && request.Method == http.MethodGet {
			r.count(name)
		}
		w.Header().Set("Cache-Control", "max-age=3600")
		_, _ = io.WriteString(w, body) // the client reports a broken connection
		return
	}
	if r.Maven == "" {
		http.NotFound(w, request)
		return
	}
	http.StripPrefix("/maven", http.FileServer(http.Dir(r.Maven))).ServeHTTP(w, request)
}

func (r *Registry) count(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.downloads == nil {
		r.downloads = map[string]int{}
	}
	r.downloads[name]++
}

// files returns what the registry has of one package, by path. Its links start with base.
func files(name, base string) map[string]string {
	fill := strings.NewReplacer("PKG", name, "BASE", base).Replace
	pack := func(archive func(map[string]string) string, files map[string]string) string {
		filled := map[string]string{}
		for path, text := range files {
			filled[fill(path)] = fill(text)
		}
		return archive(filled)
	}
	module := pack(zipped, map[string]string{
		"example.com/PKG@v1.0.0/go.mod":  "module example.com/PKG\n",
		"example.com/PKG@v1.0.0/name.go": "package PKG\n\nconst Name = `PKG`\n",
	})
	tgz := pack(tarball, map[string]string{
		"package/package.json": `{"name": "PKG", "version": "1.0.0"}`,
		"package/index.js":     "exports.Name = 'PKG'\n",
	})
	wheel := pack(zipped, map[string]string{
		"PKG.py":                               "NAME = 'PKG'\n\ndef main():\n    print('this is', NAME)\n",
		"PKG-1.0.0.dist-info/METADATA":         "Metadata-Version: 2.1\nName: PKG\nVersion: 1.0.0\n",
		"PKG-1.0.0.dist-info/WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"PKG-1.0.0.dist-info/entry_points.txt": "[console_scripts]\nPKG = PKG:main\n",
		"PKG-1.0.0.dist-info/RECORD":           "",
	})
	crate := pack(tarball, map[string]string{
		"PKG-1.0.0/Cargo.toml": "[package]\nname = 'PKG'\nversion = '1.0.0'\n",
		"PKG-1.0.0/src/lib.rs": `pub const NAME: &str = "PKG";`,
	})
	jar := pack(zipped, map[string]string{"PKG.txt": "PKG"})
	indexPath := name[:2] + "/" + name[2:4] + "/" + name

	return map[string]string{
		fill("/go/example.com/PKG/@v/list"):        "v1.0.0\n",
		fill("/go/example.com/PKG/@v/v1.0.0.info"): `{"Version": "v1.0.0"}`,
		fill("/go/example.com/PKG/@v/v1.0.0.mod"):  fill("module example.com/PKG\n"),
		fill("/go/example.com/PKG/@v/v1.0.0.zip"):  module,

		fill("/npm/PKG"):                 fmt.Sprintf(fill(npmIndex), sha1.Sum([]byte(tgz))),
		fill("/npm/PKG/-/PKG-1.0.0.tgz"): tgz,

		fill("/pip/PKG/"):                       fmt.Sprintf(fill(pipIndex), sha256.Sum256([]byte(wheel))),
		fill("/pip/PKG-1.0.0-py3-none-any.whl"): wheel,

		"/cargo/config.json":              fill(`{"dl": "BASE/cargo"}`),
		"/cargo/" + indexPath:             fmt.Sprintf(fill(cargoIndex), sha256.Sum256([]byte(crate))),
		fill("/cargo/PKG/1.0.0/download"): crate,

		fill("/maven/com/example/PKG/1.0.0/PKG-1.0.0.pom"): fill(pom),
		fill("/maven/com/example/PKG/1.0.0/PKG-1.0.0.jar"): jar,
	}
}

const (
	npmIndex = `{"name": "PKG", "dist-tags": {"latest": "1.0.0"}, "time": {"1.0.0": "2020-01-01T00:00:00.000Z"},
		"versions": {"1.0.0": {"name": "PKG", "version": "1.0.0",
		"dist": {"tarball": "BASE/npm/PKG/-/PKG-1.0.0.tgz", "shasum": "%x"}}}}`
	pipIndex   = `<html><a href="BASE/pip/PKG-1.0.0-py3-none-any.whl#sha256=%x">PKG-1.0.0-py3-none-any.whl</a></html>`
	cargoIndex = `{"name": "PKG", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%x"}`
	pom        = `<project><modelVersion>4.0.0</modelVersion>
		<groupId>com.example</groupId><artifactId>PKG</artifactId><version>1.0.0</version></project>`
)

// tarball and zipped pack files in order, so that checksums stay the same. Writing to memory cannot fail.
func tarball(files map[string]string) string {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name]))})
		_, _ = io.WriteString(archive, files[name])
	}
	_ = archive.Close()
	_ = compressed.Close()
	return out.String()
}

func zipped(files map[string]string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, _ := archive.Create(name)
		_, _ = io.WriteString(file, files[name])
	}
	_ = archive.Close()
	return out.String()
}
