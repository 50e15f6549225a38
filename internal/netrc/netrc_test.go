package netrc

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLookup(t *testing.T) {
	file := filepath.Join(t.TempDir(), "netrc")
	text := "# machine a.example login old password old\nmachine A.example login ann password #one\n" +
		"macdef init\nmachine b.example login macro password macro\n\n" +
		"machine a.example\n  login bob\n  password \"two words\"\nmachine b.example login machine password default\n" +
		"default login anybody password everywhere\n"
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ host, user, want string }{
		{"a.example", "", "ann:#one"},
		{"a.example", "bob", "bob:two words"},
		{"a.example", "cy", ":"},
		{"b.example", "", "machine:default"},
		{"c.example", "", ":"},
	} {
		login, password, ok := Lookup(file, c.host, c.user)
		if got := login + ":" + password; got != c.want || ok != (c.want != ":") {
			t.Errorf("%s@%s: got %s, %t", c.user, c.host, got, ok)
		}
	}
}
