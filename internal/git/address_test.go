package git

import "testing"

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]Address{
		"https://GitHub.com/acme/app.git":       {"https", "", "github.com", "", "/acme/app.git", ""},
		"http://dev:secret@[::1]:8080/a%20b/":   {"http", "dev", "::1", "8080", "/a b/", ""},
		"git@github.com:acme/app.git":           {"ssh", "git", "github.com", "", "acme/app.git", "git@github.com"},
		"Work:/srv/it's.git":                    {"ssh", "", "work", "", "/srv/it's.git", "Work"},
		"git+ssh://git@example.com:2222/~dev/a": {"ssh", "git", "example.com", "2222", "~dev/a", "git@example.com"},

		"../up.git": {}, "./a:b": {}, "file:///srv/a": {}, "git://example.com/a": {}, "ext::sh -c id": {},
		"ssh://-oProxyCommand=id/a": {}, "-oProxyCommand=id:a": {}, "-l@host:a": {}, "host:-a": {}, "a$(id):b": {},
		"https://example.com/a/../b": {}, "https://example.com/a?b": {}, "https://example.com/a%0ahost=b": {},
	} {
		if got, ok := ParseAddress(text); got != want || ok != (want != Address{}) {
			t.Errorf("%s: got %+v, %t", text, got, ok)
		}
	}
}
