package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"

	"loopsh/internal/lazy"
)

// npmRegistry is the protocol of npm, pnpm, Yarn and Bun.
type npmRegistry struct{}

const npmName = `(?:@[\w~-][\w.~-]*/[\w~-][\w.~-]*|[a-zA-Z0-9][\w.~-]*)`

var (
	npmRead = lazy.Regexp(`^(` + npmName + `(/latest|/\d[\w.+-]*|/-/(@[\w.~-]+/)?[\w.+~-]+\.tgz)?` +
		`|-/package/` + npmName + `/dist-tags)$`)
	npmAudit = lazy.Regexp(`^-/npm/v1/security/(advisories/bulk|audits|audits/quick)$`)
	// npmDownload finds a package's name in the path of its file: by its scope, before "/-/", or before its version.
	npmDownload = lazy.Regexp(`/(@[\w~-][\w.~-]*/[\w~-][\w.~-]*)/|/(` + npmName + `)/-/` +
		`|/([a-zA-Z0-9][\w.~-]*?)-\d+\.\d[^/]*\.tgz$`)
)

func (npmRegistry) reads(method, path string, query url.Values) bool {
	switch {
	case method == http.MethodPost:
		return npmAudit().MatchString(path) && len(query) == 0
	case path == "-/ping":
		return onlyKeys(query, "write")
	case path == "-/v1/search":
		return onlyKeys(query, "text", "size", "from", "quality", "popularity", "maintenance")
	}
	return npmRead().MatchString(path) && len(query) == 0
}

func (npmRegistry) download(ctx context.Context, from *source, wanted *url.URL) *url.URL {
	match := npmDownload().FindStringSubmatch(wanted.Path)
	// On some registries a package's author writes the link, so the token goes only to what is plainly a package.
	isPackage := (isArchive(wanted) && strings.HasSuffix(wanted.Path, ".tgz")) ||
		(from.holds(wanted) && strings.HasPrefix(from.relative(wanted), "download/@")) // GitHub's have no extension
	if match == nil || !isPackage {
		return nil
	}
	page := strings.Replace(cmp.Or(match[1:]...), "/", "%2f", 1)
	return from.findLink(ctx, wanted, page, "application/vnd.npm.install-v1+json, application/json", scanPackument)
}

// scanPackument is a linkScanner for versions.*.dist.tarball. It holds one version in memory at a time.
func scanPackument(page io.Reader, found func(link string) bool) {
	decoder := json.NewDecoder(page)
	// eachMember reads an object, until visit, which has to read the member's value, returns false.
	eachMember := func(visit func(key json.Token) bool) {
		start, err := decoder.Token()
		for more := err == nil && start == json.Delim('{'); more && decoder.More(); {
			key, err := decoder.Token()
			more = err == nil && visit(key)
		}
	}
	eachMember(func(key json.Token) bool {
		if key != "versions" {
			return decoder.Decode(new(json.RawMessage)) == nil
		}
		eachMember(func(json.Token) bool {
			// A struct would also take a field "Dist", which the author can add.
			var version, dist map[string]json.RawMessage
			var link string
			if decoder.Decode(&version) != nil {
				return false
			}
			hasLink := json.Unmarshal(version["dist"], &dist) == nil && json.Unmarshal(dist["tarball"], &link) == nil
			return !hasLink || !found(link)
		})
		return false
	})
}
