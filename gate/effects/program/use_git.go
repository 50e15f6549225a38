package program

// A GitUse is what a command does to a git repository.
type GitUse struct {
	// Writes is set when refs, the index, the settings or the work tree change.
	Writes bool
	// Configures is set for git config, when it changes anything.
	Configures bool
	// Settings are those of the repository that the words set or remove, and that can run code or name a remote.
	// For git config they are all that the words name.
	Settings []GitSetting
	// Commits is set when a commit or a tag is made, which git may be configured to sign.
	Commits bool
	// PrintsTop is set when the only output is the top directory of the work tree.
	PrintsTop bool

	// Elsewhere are the directories that --git-dir and --work-tree name.
	Elsewhere []Word
	// Creates is the directory in which a repository is made.
	Creates *Word
	// AddsTree is where a linked work tree is made, or moved to. RemovesTree is one that is removed, or moved away.
	AddsTree, RemovesTree *Word
	// RelativeURL is set when a submodule's address is relative. Git adds it to the address of the repository's
	// remote, and takes it for a path only if there is no remote.
	RelativeURL bool
}

// A GitSetting is a change to one of a repository's settings.
type GitSetting struct {
	// Key has its section and its last name in lower case.
	Key string
	// Value is the zero Word if the setting is removed.
	Value Word
}
