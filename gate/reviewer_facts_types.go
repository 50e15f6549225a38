package gate

import (
	"loopsh/gate/action"
	"loopsh/internal/git"
)

// Facts are what the gate has found out about an action. No field holds the contents of a file.
type Facts struct {
	// Why is the gate's reason for not settling the action itself.
	Why       string `json:"whyNotSettled"`
	Workspace string `json:"workspace"`
	// Loss says what work the line would lose, as in "drops 3 commits that are on no other branch".
	Loss string `json:"wouldLose,omitempty"`
	// Runs says how far a line is confined, and Needs and Grants what it is given beyond the plain sandbox.
	Runs         string         `json:"runs,omitempty"`
	Needs        action.Needs   `json:"needs,omitempty"`
	Grants       []action.Grant `json:"grants,omitempty"`
	Commands     []CommandFacts `json:"commands,omitempty"`
	Paths        []PathFacts    `json:"paths,omitempty"`
	Destinations []Destination  `json:"destinations,omitempty"`
	// Remotes are those of the workspace's repository.
	Remotes []string `json:"repositoryRemotes,omitempty"`
	// Unknown says what only run time decides.
	Unknown []string `json:"unknown,omitempty"`
	// Omitted counts the items that were cut from the lists.
	Omitted int `json:"factsOmitted,omitempty"`
}

// CommandFacts describe a command that a line visibly runs.
type CommandFacts struct {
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
	InTmp       Region = "tmp"
	InHome      Region = "home, outside the workspace"
	InSystem    Region = "outside the workspace"
)

// A FileKind says what is at a path.
type FileKind string

// The kinds. File is anything but a folder, a symlink included.
const (
	File    FileKind = "file"
	Folder  FileKind = "folder"
	Missing FileKind = "missing"
)

// PathFacts describe a file or folder that the action names.
type PathFacts struct {
	// Path has its symlinks resolved, and Link is the name that led to it, if that differs.
	Path   string `json:"path"`
	Link   string `json:"viaLink,omitempty"`
	Access string `json:"access"`
	Region Region `json:"where"`
	// Recursive is set when the access goes through all that is under it.
	Recursive bool     `json:"recursive,omitempty"`
	Sensitive bool     `json:"mayHoldSecrets,omitempty"`
	Kind      FileKind `json:"is,omitempty"`
	// Files counts those in a folder that is changed recursively, as "12" or "over 1000".
	Files string           `json:"files,omitempty"`
	Git   []git.FileStatus `json:"git,omitempty"`
}

// A Destination is a machine or a bucket that the action names.
type Destination struct {
	Name     string `json:"name"`
	Loopback bool   `json:"loopback,omitempty"`
	// Listed is set when an item of the trusted environment names it. The reviewer reads what the item says.
	Listed bool `json:"namedInTrustedEnvironment"`
}

// MaxFacts is how many items of each list the reviewer is shown.
const MaxFacts = 24
