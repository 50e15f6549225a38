package action

// Reach is what the gate saw in a line that the sandbox has to know. All
// paths are absolute, and all but some Reads in /tmp have their symlinks resolved.
type Reach struct {
	// Reads and Writes are the files and folders that the line names. They need
	// not exist, and a path whose use is unclear counts as read.
	Reads, Writes []string
	// Symlinks lie outside the workspace, on the way to paths that the line names. Without
	// them, the line would not find a granted or shown path by the name that it uses.
	Symlinks []string
	// HideSecretsIn are folders in which opening a file that holds secrets must fail.
	HideSecretsIn []string
	// SkipSecretsIn are folders whose secrets a search passes over without an error. It is only
	// for a line that is ReadOnly. Where both lists cover a file, HideSecretsIn holds.
	SkipSecretsIn []string
	// VisibleSecrets are sensitive paths that stay readable all the same: those the
	// line names and, with the Secrets need, the credentials of a package manager that it runs.
	VisibleSecrets []string
	// Repos are the folders whose repositories the line writes or creates, whether or not it is confined.
	// One may lie below the top of its work tree.
	Repos []string
	// RemovedTrees are the work trees and submodules that git is told to remove or move as a whole.
	RemovedTrees []string
	// GitSettings are the repository's settings that the line visibly changes, so that a yes to the line covers them.
	GitSettings []GitSetting
	// Programs are the base names of the programs that the line visibly runs, sorted and without repeats.
	Programs []string
	// ReadOnly is set when the line must not change the workspace at all.
	ReadOnly bool
	// KnownProgramsOnly is set when the line visibly runs nothing but git, gh and the system's file tools.
	KnownProgramsOnly bool
	// SystemToolsOnly is set when the line is unconfined or has a write grant, and is meant to run only
	// the system's tools. Those must not find their helpers where the agent can write.
	SystemToolsOnly bool
}

// A GitSetting is a change to a repository's configuration.
type GitSetting struct {
	// Repo is the entry of Reach.Repos whose repository is changed.
	Repo string
	// Key has its section and its last name in lower case, as in "remote.origin.url".
	Key string
	// Value is empty if the line removes the setting, or if AnyValue is set.
	Value string
	// AnyValue is set if only run time decides the value.
	AnyValue bool
}
