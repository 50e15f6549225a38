package action

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A RemoteGrant is what the proxy lets one confined line do on other machines. The proxy adds the
// person's credentials where the grant calls for them, and refuses whatever the grant does not name.
type RemoteGrant struct {
	Git      []GitRemote      `json:"git,omitempty"`
	GitHub   []GitHubAccess   `json:"github,omitempty"`
	Packages []PackageManager `json:"packages,omitempty"`
}

// Placeholder is what a line holds in place of a token.
const Placeholder = "loopsh-placeholder"

// IsZero reports whether the grant lets nothing out.
func (g RemoteGrant) IsZero() bool { return len(g.Git)+len(g.GitHub)+len(g.Packages) == 0 }

// MarshalJSON writes the usual form. Without the method, encoding/json would
// prepare an encoder for each type in a grant whenever it writes a verdict, and most have none.
func (g RemoteGrant) MarshalJSON() ([]byte, error) {
	type fields RemoteGrant
	return json.Marshal(fields(g))
}

// String says for a person what the grant allows, as in "push topic to github.com/acme/app".
func (g RemoteGrant) String() string {
	return strings.Join(slices.Concat(texts(g.Git), texts(g.GitHub), texts(g.Packages)), "; ")
}

func texts[T fmt.Stringer](items []T) []string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = item.String()
	}
	return all
}

// A ReadService is an item of sandbox.network.allowReads. A line that only reads from it has no need.
type ReadService string

// The services.
const (
	GitHubReads  ReadService = "github"
	GitReads     ReadService = "git"
	PackageReads ReadService = "packages"
)

// A Contact sums up like requests that a line made through the proxy.
type Contact struct {
	// Host has the port too, unless that is the usual one.
	Host string `json:"host"`
	// What says what was asked for, as in "fetch acme/app". It is empty for a connection that the proxy did not read.
	What string `json:"what,omitempty"`
	// Refused is the reason, if the proxy did not pass the requests on.
	Refused string `json:"refused,omitempty"`
	Count   int    `json:"count"`
}

func (c Contact) String() string {
	text := "contacted " + c.Host
	if c.Refused != "" {
		text = "refused " + c.Host
	}
	for _, detail := range []string{c.What, c.Refused} {
		if detail != "" {
			text += ": " + detail
		}
	}
	if c.Count > 1 {
		text += fmt.Sprintf(" (%d times)", c.Count)
	}
	return text
}
