package review

import (
	"regexp"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/repo"
)

// Facts are what the gate has found out about an action. No field holds the contents of a file.
type Facts struct {
	// Why is the gate's reason for not settling the action itself.
	Why       string `json:"whyNotSettled"`
	Workspace string `json:"workspace"`
	// Runs says how far a line is confined, and Needs what it is given beyond the plain sandbox.
	Runs     string       `json:"runs,omitempty"`
	Needs    action.Needs `json:"needs,omitempty"`
	Commands []Command    `json:"commands,omitempty"`
	Paths    []Path       `json:"paths,omitempty"`
	Hosts    []Host       `json:"destinations,omitempty"`
	// Remotes are those of the workspace's repository.
	Remotes []string `json:"repositoryRemotes,omitempty"`
	// Unknown says what only run time decides.
	Unknown []string `json:"unknown,omitempty"`
	// Omitted counts the items that the lists have no room for.
	Omitted int `json:"factsOmitted,omitempty"`
}

// A Command is one that a line visibly runs.
type Command struct {
	// Words have variables and globs expanded.
	Words string `json:"expanded"`
	// Project is set when the program or its script is one that the agent can change.
	Project bool `json:"runsProjectCode,omitempty"`
	// DryRun is the option that usually means that nothing is changed.
	DryRun string `json:"dryRunOption,omitempty"`
}

// A Region is the part of the file system that a path is in.
type Region string

// The regions.
const (
	InWorkspace Region = "workspace"
	InScratch   Region = "tmp"
	InHome      Region = "home, outside the workspace"
	InSystem    Region = "outside the workspace"
)

// A Path is a file or folder that the action names.
type Path struct {
	// Path has its links resolved, and Link is the name that led to it, if that differs.
	Path   string `json:"path"`
	Link   string `json:"viaLink,omitempty"`
	Access string `json:"access"`
	Region Region `json:"where"`
	// Recursive is set when the access goes through all that is under it.
	Recursive bool `json:"recursive,omitempty"`
	Sensitive bool `json:"mayHoldSecrets,omitempty"`
	// Kind is "file", "folder" or "missing".
	Kind string `json:"is,omitempty"`
	// Files counts those in a folder that is changed recursively, as "12" or "over 1000".
	Files string          `json:"files,omitempty"`
	Git   []repo.Standing `json:"git,omitempty"`
}

// A Host is a machine or a bucket that the action names.
type Host struct {
	Name     string `json:"name"`
	Loopback bool   `json:"loopback,omitempty"`
	// Listed is set when an item of the trusted environment names it. The reviewer reads what the item says.
	Listed bool `json:"namedInTrustedEnvironment"`
}

// The bounds on facts: the items in a list, and the bytes in a text.
const (
	MaxFacts    = 24
	maxFactText = 300
)

// bounded returns the facts as they are sent.
func (f Facts) bounded(environment []Item) Facts {
	text := func(s *string) { *s = excerpt(*s, maxFactText) }
	text(&f.Why)
	text(&f.Workspace)
	f.Commands = few(f.Commands, &f.Omitted, func(c *Command) { text(&c.Words); text(&c.DryRun) })
	f.Paths = few(f.Paths, &f.Omitted, func(p *Path) { text(&p.Path); text(&p.Link) })
	f.Hosts = few(f.Hosts, &f.Omitted, func(h *Host) {
		h.Loopback, h.Listed = action.Loopback(h.Name), slices.ContainsFunc(environment, h.namedBy)
		text(&h.Name)
	})
	f.Remotes, f.Unknown = few(f.Remotes, &f.Omitted, text), few(f.Unknown, &f.Omitted, text)
	return f
}

// few returns a copy of the first items, each passed through bound.
func few[T any](items []T, omitted *int, bound func(*T)) []T {
	kept := slices.Clone(items[:min(len(items), MaxFacts)])
	*omitted += len(items) - len(kept)
	for i := range kept {
		bound(&kept[i])
	}
	return kept
}

// namedBy reports whether an added item has the host as a word, alone or in an address.
func (h Host) namedBy(item Item) bool {
	if item.Source == Baseline {
		return false
	}
	scheme, name, bucket := strings.Cut(h.Name, "://")
	for _, word := range regexp.MustCompile(`(\w+://)?([\w.*-]*[\w*])`).FindAllStringSubmatch(item.Text, -1) {
		domain := action.Domain(word[2])
		if bucket && word[1] == scheme+"://" && domain.Covers(name) {
			return true
		}
		if !bucket && strings.Contains(word[2], ".") && domain.Covers(h.Name) {
			return true
		}
	}
	return false
}
