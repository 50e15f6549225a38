package action

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Needs is the set of things that a line requires beyond the plain sandbox.
// In JSON it is a list of names.
type Needs uint8

// The needs that a line can have.
const (
	// Network is the host's network, with credentials still hidden.
	Network Needs = 1 << iota
	// Repo lets the line change the repository. loopsh checks the change, and applies it.
	Repo
	// Host is no confinement at all.
	Host
	// Secrets keeps the workspace's secrets readable to a line that has a way out.
	Secrets
	// Remote lets gh and git reach their servers through the proxy, which holds them to the verdict's RemoteGrant.
	Remote
)

// needNames are in the order of the bits.
var needNames = []string{"network", "repo", "host", "secrets", "remote"}

// ParseNeeds reads names separated by commas or spaces, as in LOOPSH_NEEDS.
func ParseNeeds(list string) (Needs, error) {
	var needs Needs
	for name := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		i := slices.IndexFunc(needNames, func(known string) bool { return strings.EqualFold(name, known) })
		if i < 0 {
			return 0, fmt.Errorf("unknown need %q: use network, remote, repo, secrets or host", name)
		}
		needs |= 1 << i
	}
	return needs, nil
}

// Has reports whether n holds any of other.
func (n Needs) Has(other Needs) bool { return n&other != 0 }

// Names lists the needs in a fixed order. It is never nil.
func (n Needs) Names() []string {
	names := []string{}
	for i, name := range needNames {
		if n.Has(1 << i) {
			names = append(names, name)
		}
	}
	return names
}

func (n Needs) String() string { return strings.Join(n.Names(), ",") }

// MarshalJSON writes the list of names.
func (n Needs) MarshalJSON() ([]byte, error) { return json.Marshal(n.Names()) }

// UnmarshalJSON reads a list of names.
func (n *Needs) UnmarshalJSON(data []byte) (err error) {
	var names []string
	if err := json.Unmarshal(data, &names); err != nil {
		return err
	}
	*n, err = ParseNeeds(strings.Join(names, ","))
	return err
}
