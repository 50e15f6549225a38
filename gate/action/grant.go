package action

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// A Grant adds one real path to the sandbox of one line. If the path is a folder, all in it is added.
type Grant struct {
	// Path is absolute, and has no symlink before its last name. It need not exist.
	Path   string `json:"path"`
	Access Access `json:"access"`
}

// MaxSiblings is how many entries of a folder a sandbox can show beside a file that is granted for writing.
const MaxSiblings = 500

// An Access is what a line may do with a granted path.
type Access string

// The two kinds of access. Writing includes reading.
const (
	ReadAccess  Access = "read"
	WriteAccess Access = "write"
)

// Grants are those of one line, sorted by path. In JSON they are always a list.
type Grants []Grant

// MarshalJSON writes [] for none.
func (gs Grants) MarshalJSON() ([]byte, error) { return json.Marshal(append([]Grant{}, gs...)) }

// Writes reports whether any of the grants is for writing.
func (gs Grants) Writes() bool {
	return slices.ContainsFunc(gs, func(g Grant) bool { return g.Access == WriteAccess })
}

// String lists every grant for a person, as in "write /a, read /b". Writes come first.
func (gs Grants) String() string {
	var items []string
	for _, access := range []Access{WriteAccess, ReadAccess} {
		for _, g := range gs {
			if g.Access != access {
				continue
			}
			if strings.ContainsAny(g.Path, ` ,"`) {
				g.Path = strconv.Quote(g.Path) // so that one path cannot pass for two
			}
			items = append(items, string(access)+" "+g.Path)
		}
	}
	return strings.Join(items, ", ")
}

// A Device is a kind of hardware that confined lines may use.
type Device string

// GPU is every graphics card and compute accelerator.
const GPU Device = "gpu"
