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
	// npmTarball matches the usual end of such a path.
	npmTarball = lazy.Regexp(`/` + npmName + `/-/` + npmName + `-\d+\.\d[\w.+-]*\.tgz$`)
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

// serves reports whether an address that reads like a look-up is one. A token may be for more than a registry, as one
// for "//gitlab.example/api/v4/" is, and "user" is then no package. So an implied registry must answer npm's ping,
// unless the package has a scope, which no other page is named like.
func (s *source) serves(ctx context.Context, address *url.URL) bool {
	if !s.implied || strings.HasPrefix(s.relative(address), "@") {
		return true
	}
	if _, known := s.lookedUp.Load(npmRegistry{}); known {
		return true
	}
	const maxSize = 64 << 10
	page, _ := s.lookUp(ctx, "-/ping", "application/json")
	if page == nil {
		return false
	}
	defer page.Close()
	answers := json.NewDecoder(io.LimitReader(page, maxSize)).Decode(new(struct{})) == nil
	if answers {
		s.lookedUp.Store(npmRegistry{}, true)
	}
	return answers
}

func (npmRegistry) download(ctx context.Context, from *source, wanted *url.URL) *url.URL {
	match := npmDownload().FindStringSubmatch(wanted.Path)
	if match == nil || !isTarball(from, wanted) {
		return nil
	}
	page := strings.Replace(cmp.Or(match[1:]...), "/", "%2f", 1)
	return from.findLink(ctx, wanted, page, "application/vnd.npm.install-v1+json, application/json", scanPackument)
}

// isTarball reports whether an address is plainly a package's file. On some registries the package's author writes
// the link, and could aim the token at anything else on the host, such as the archive of a private repository.
func isTarball(from *source, address *url.URL) bool {
	isTgz := isArchive(address) && strings.HasSuffix(address.Path, ".tgz")
	switch {
	case !from.hasOrigin(address):
		return isTgz
	case from.holds(address) && strings.HasPrefix(from.relative(address), "download/@"):
		return true // GitHub's have no extension
	case from.holds(address) && !from.implied:
		return isTgz
	}
	return isTgz && npmTarball().MatchString(address.Path)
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
