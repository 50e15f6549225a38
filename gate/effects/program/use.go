package program

import "loopsh/gate/action"

// A Use is what one call of a program does.
type Use struct {
	// Name is the program with its subcommands, as in "npm install".
	Name string
	Kind Kind
	// Doubt says why a program that is usually harmless is of kind Other in this call.
	Doubt string
	// Unsure is set when a word that is unknown until run time could change what the call does.
	Unsure bool
	// Utility is set for git and the file tools, which run none of the project's code.
	Utility bool
	// RunsAnything is set when an argument lets the call run or delete anything, as find -delete and git -c do.
	RunsAnything bool
	// Irreversible is a word of the call, such as a subcommand, with which it destroys what undo cannot restore.
	// An allow rule covers the call only if it has that word.
	Irreversible string
	// ControlsLoopsh is set when the call would change loopsh's own settings or answer its questions.
	ControlsLoopsh bool

	Needs action.Needs
	// Hostnames are where the call connects to. It is empty if the words do not say.
	Hostnames []string
	// Registry is a word in the hostname of a package manager's registry, such as "pypi".
	Registry string
	// Installs is set when the install scripts of packages may run.
	Installs bool
	// Fetches is the Node package that a runner such as npx downloads unless the project has it.
	Fetches string

	// Dirs are directories that the program changes to before anything else.
	Dirs  []Word
	Files []Operand
	// MakesSiblings is set when files that no word names may be made beside those that are written, such as backups.
	MakesSiblings bool
	// Git is set for every call of git, and for other programs that change the repository.
	Git *GitUse
	// GH is set for a call of gh that the proxy can serve.
	GH *GHCall
	// MayWriteRepository is set when a call that works on a service may also change local branches or remotes.
	MayWriteRepository bool
	// Output is what the call prints, without final newlines, as far as that is known.
	Output Word

	Launches []Launch
	// Script is the file that an interpreter is given, followed by its arguments.
	Script []Word
	// TakesInput is set when standard input becomes commands or their arguments, as for xargs or a bare bash.
	TakesInput bool
	// Interprets is set when standard input is code in the program's own language, as for psql or a bare python.
	Interprets bool

	// Spellings are other ways to write the same call, which deny rules must also be tried on.
	Spellings [][]Word
	// Blanked is the call with each Data argument replaced by Blank. It ends at the name of a launched command.
	Blanked []Word
	// Prefix is how many leading words a saved rule keeps, or 0 if the rule must be exact.
	Prefix int
}

// Blank replaces data in Use.Blanked.
const Blank = "\x01"

// A Kind says how harmless a call is known to be.
type Kind uint8

// The kinds. The zero value promises nothing.
const (
	// Other may do anything.
	Other Kind = iota
	// Reader reads the files that it names and changes nothing.
	Reader
	// Inspector changes nothing, but sees more than the files that it names, as ps does.
	Inspector
	// Editor makes simple changes to the files that it names, as mkdir and cp do.
	Editor
	// Checker is an ordinary test, lint or type-check run of the project.
	Checker
)

// An Access is what a command does with an argument.
type Access uint8

// The kinds of access. Those from Named on are to files, and those from Write on change them.
const (
	// Data is free text, such as a message or a pattern.
	Data Access = iota
	// Value is neither a file nor free text, such as a branch's name.
	Value
	// Named may be a path, and its use is unknown.
	Named
	// Stat looks at a name and its metadata.
	Stat
	// List reads the names in a directory.
	List
	// Read reads contents.
	Read
	// Search reads contents in order to show them, through a whole tree.
	Search
	// Write creates or changes.
	Write
	// Chmod changes mode or owner.
	Chmod
	// Delete removes, or moves away.
	Delete
)

// Changes reports whether the access alters the file.
func (a Access) Changes() bool { return a >= Write }

// An Operand is a word that names a file.
type Operand struct {
	Word   Word
	Access Access
	// Tree is set when the access is recursive. It then reaches everything under the directory that passes Filter.
	Tree   bool
	Filter Filter
	// KeepsContent is set on a write that leaves the file's contents in place, such as an append.
	KeepsContent bool
	// Sources are copied, moved or linked to the operand, or into it if it is a directory.
	Sources []Word
	// Symlink is set when the operand becomes a symbolic link to each source.
	Symlink bool
	// Tilde is set when the program may itself expand a leading "~/".
	Tilde bool
	// InRepo is set when the path is relative to the top of the repository.
	InRepo bool
}

// A Filter says which files a recursive access reaches.
type Filter struct {
	// Include and Exclude are patterns for base names. In Exclude, a final slash means a directory, and a leading
	// slash means the top level only.
	Include, Exclude []string
	// Ignores is set when hidden and git-ignored files are skipped.
	Ignores bool
	// Tracked is set when only the files that git tracks are visited.
	Tracked bool
	// Follows is set when symlinks are followed.
	Follows bool
	// Narrowed is set when only some files are selected, whether or not the patterns can say which.
	Narrowed bool
}

// A Launch is a command or a script that a program starts.
type Launch struct {
	Via  Via
	Args []Word
	// Script, if set, is shell text, and Args are its $0, $1 and so on.
	Script *Word
	// Env holds NAME=value words, and bare names that are unset.
	Env []Word
	// Dir, if not empty, is where it starts.
	Dir Word
	// Options are the shell's own, such as "-e".
	Options []string
}

// A Via is the way in which one command starts another.
type Via uint8

// The ways of starting a command.
const (
	// Launcher decides itself what to run, or how often: find -exec, xargs, bash -c.
	Launcher Via = iota
	// Wrapper runs the rest of its arguments as they are: timeout, nice, env.
	Wrapper
	// Runner runs the rest of its arguments in an environment of its own: npx, uv run.
	Runner
	// Elevator runs the rest of its arguments as another user: sudo.
	Elevator
)
