package program

import "loopsh/internal/git"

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
	// PrintsBranch is set when the output is the name of the current branch.
	PrintsBranch bool
	// Switches is what the call checks out, in AddsTree if that is set. It need not be a branch.
	Switches *Word
	// NewRef is the full name of a branch or a tag that the call makes.
	NewRef Word

	// Discards are the ways in which the call may lose work.
	Discards []git.Discard
	// Keeps are the parts of the repository that a call which Writes is known to leave as they are.
	Keeps RepoParts

	// Elsewhere are the directories that --git-dir and --work-tree name.
	Elsewhere []Word
	// Creates is the directory in which a repository is made.
	Creates *Word
	// AddsTree is where a linked work tree or a submodule is made, or a tree is moved to.
	// RemovesTree is a linked work tree that is removed, or moved away.
	AddsTree, RemovesTree *Word
	// RemovesSubmodules are the pathspecs under which the folders of submodules are removed or emptied.
	RemovesSubmodules []Word
	// RelativeURL is set when a submodule's address is relative. Git adds it to the address of the repository's
	// remote, and takes it for a path only if there is no remote.
	RelativeURL bool

	// Fetch is set for a call that needs the host only if it fetches from something other than a folder.
	Fetch *git.Fetch
	// Transfer is set for a call that the proxy can serve, if the repository's settings are ordinary.
	Transfer *git.Transfer
	// Merges is set when a call with either may go on to make a commit.
	Merges bool
	// InitsSubmodules is set when the submodules' addresses are copied from .gitmodules to the settings.
	InitsSubmodules bool
	// Redirected is set when git's own options may change which repository it works in, or fetches from.
	Redirected bool
}

// A GitSetting is a change to one of a repository's settings.
type GitSetting struct {
	// Key has its section and its last name in lower case.
	Key string
	// Value is the zero Word if the setting is removed.
	Value Word
}

// RepoParts is a set of the parts of a repository's state.
type RepoParts uint8

// The parts.
const (
	// TrackedFiles are their contents, in the work tree and in the index.
	TrackedFiles RepoParts = 1 << iota
	// UntrackedFiles are which files are untracked or ignored.
	UntrackedFiles
	// Head is which branch is checked out.
	Head
	// Refs are the branches, the tags and the remote-tracking branches.
	Refs
	Stashes

	Files    = TrackedFiles | UntrackedFiles
	AllParts = Files | Head | Refs | Stashes
)

// gitChanges returns the parts that a call which writes to the repository may change.
func gitChanges(c *call) RepoParts {
	movesHead := len(c.operands) > 0 && c.firstOperand() != "HEAD" && c.dashes != 0
	switch c.subcommand {
	case "add", "stage", "rm", "mv", "apply":
		return Files
	case "clean":
		return UntrackedFiles
	case "restore":
		if !c.has("-S --staged -s --source") {
			return TrackedFiles
		}
		return Files
	case "reset":
		if c.has("--hard") && !movesHead {
			return TrackedFiles
		}
		return AllParts &^ Stashes
	case "checkout", "switch":
		if c.subcommand == "checkout" && (c.dashes == 0 || c.firstOperand() == ".") {
			return TrackedFiles
		}
		if c.hasOnly("-q --quiet -f --force --discard-changes") {
			return Files | Head
		}
		return AllParts &^ Stashes
	case "branch", "tag", "fetch", "push":
		return Refs
	case "stash drop", "stash clear":
		return Stashes
	case "stash", "stash push", "stash save", "stash pop", "stash apply":
		return Files | Stashes
	}
	return AllParts
}
