// Package program says what a program does with its arguments: which are files,
// what it needs, and what else it starts. It touches no file itself.
//
//	use := program.Describe(args, stdin)
//
// The knowledge is a table with one entry for each program or subcommand, in the
// table_*.go files. To teach it a new program, add an entry:
//
//	{names: "tac", kind: Reader, flags: "-b -r --before --regex", values: "-s --separator", operands: files},
//
// A program with no entry is of kind Other, and each argument that looks like a
// path counts as named.
package program

import (
	"path"
	"slices"
	"strings"

	"loopsh/gate/action"
)

// A Kind is how far a command can be vouched for.
type Kind uint8

// The kinds. The zero value vouches for nothing.
const (
	// Other may do anything.
	Other Kind = iota
	// Reader reads the files that it names and changes nothing.
	Reader
	// Inspector changes nothing, but sees more than the files that it names.
	Inspector
	// Editor makes plain edits to the files that it names.
	Editor
	// Checker is a plain test, lint or type-check run of the project.
	Checker
)

// An Access is what a command does to a file.
type Access uint8

// The kinds of access.
const (
	// Data is an argument that is only text, such as a message or a pattern.
	Data Access = iota
	// Value is an argument that is neither a file nor mere text.
	Value
	// Named is an argument that may be a path, of unknown use.
	Named
	// Stat looks at a name and its metadata.
	Stat
	// List reads the names in a folder.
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
	// Tree is set when the access goes through everything under a folder that
	// passes Filter.
	Tree   bool
	Filter Filter
	// Keeps is set on a write that loses nothing of what the file holds, as an append.
	Keeps bool
	// Sources are copied, moved or linked to the operand, or into it if it is a folder.
	Sources []Word
	// Symlink is set when the operand becomes a symbolic link to each source.
	Symlink bool
	// Tilde is set when the program may itself expand a leading "~/".
	Tilde bool
	// InRepo is set when the path starts at the top of the repository.
	InRepo bool
}

// A Filter narrows a walk of a tree. The patterns are for base names. Among
// those to exclude, a final slash means a folder, and a leading one the top level.
type Filter struct {
	Include, Exclude []string
	// Ignores is set when hidden and git-ignored files are passed over.
	Ignores bool
	// Tracked is set when only the files that git tracks are visited.
	Tracked bool
	// Follows is set when symlinks are followed.
	Follows bool
	// Narrowed is set when some test picks among the files, in the patterns or beyond them.
	Narrowed bool
}

// A Via is the way in which one command starts another.
type Via uint8

// The ways of starting a command.
const (
	// Launcher decides itself what to run, or how often: find -exec, xargs, bash -c.
	Launcher Via = iota
	// Wrapper runs the rest of its arguments as they are: timeout, nice, env.
	Wrapper
	// Runner runs the rest of its arguments in a setting of its own: npx, uv run.
	Runner
	// Elevator runs the rest of its arguments as another user: sudo.
	Elevator
)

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

// A GitUse is what a git command does to a repository.
type GitUse struct {
	// Writes is set when refs, the index or the work tree change.
	Writes bool
	// Configures is set when the user's settings for git change.
	Configures bool
	// Creates is the folder in which a repository or a work tree is made.
	Creates *Word
	// Commits is set when a commit is made, which the user's settings may sign.
	Commits bool
	// Updates is set when files in the work tree are brought to the state of
	// Revisions, or of HEAD: those under Paths, or all if there are none.
	Updates          bool
	Revisions, Paths []Word
	// PrintsTop is set when all that it prints is the top folder of the work tree.
	PrintsTop bool
	// Cleans is set when untracked files are removed, and CleansIgnored when ignored ones are too.
	Cleans, CleansIgnored bool
	// AllTrees is set when it writes to the files of every work tree, or drops those that it cannot find.
	AllTrees bool
	// Starts is the point at which a branch may be made, which git then tracks
	// if it belongs to a remote.
	Starts *Word
}

// A Use is what one call of a program does.
type Use struct {
	// Name is the program with its subcommands, as in "npm install".
	Name string
	Kind Kind
	// Utility is set for git and the tools that work on files, which run no code of the project's.
	Utility bool
	// Doubt says why a program that is usually harmless is not so in this call.
	Doubt string
	Needs action.Needs
	// Hostnames are all that the Network need is for, or empty if they cannot be told.
	Hostnames []string
	// Registry is a word found in the host name of a package manager's registry.
	Registry string
	// Installs is set when packages' own scripts may run. Config lists the files
	// in home that the package manager must see.
	Installs bool
	Config   []string
	// Fetches is the Node package that a runner such as npx downloads unless the project has it.
	Fetches string
	// Dirs are folders that the program changes to before anything else.
	Dirs     []Word
	Files    []Operand
	Launches []Launch
	// Acts is set when the program applies an action to whatever it finds, as find -delete does.
	Acts bool
	// Unsure is set when an unknown word could change what the call does.
	Unsure bool
	// TakesInput is set when the call makes commands, or their arguments, of its standard input.
	TakesInput bool
	// Controls is set when the call operates loopsh's own controls.
	Controls bool
	// Git is set for every call of git.
	Git *GitUse
	// Script is the file that an interpreter is given, with its arguments.
	Script []Word
	// Interprets is set when the program takes its standard input for code, as psql and a bare python do.
	Interprets bool
	// Spellings are other ways to write the same call, which deny rules must see.
	Spellings [][]Word
	// Blanked is the call with each argument that is only data replaced by Blank.
	Blanked []Word
	// Prefix is how many leading words a saved rule keeps, or 0 if it must be exact.
	Prefix int
	// Output is what the call prints, less final newlines, as far as it is known.
	Output Word
}

// Blank replaces data in Use.Blanked.
const Blank = "\x01"

// Stdin is what a command's standard input is known to be.
type Stdin struct {
	// Fed is set when it comes from a pipe, a file or a here-document.
	Fed  bool
	Text Word
}

// Describe says what the command args does. args[0] must be known.
func Describe(args []Word, stdin Stdin) Use { return describeCall(args, stdin).Use }

func describeCall(args []Word, stdin Stdin) *call {
	name := path.Base(args[0].Text)
	c := &call{args: args, stdin: stdin, next: 1}
	c.Use = Use{Name: name, Blanked: slices.Clone(args), Prefix: 1, Output: Unknown(Single)}
	if verb, ok := strings.CutPrefix(name, "git-"); ok && find(gitCommands, verb) != nil {
		c.Launches = []Launch{{Args: slices.Concat([]Word{Lit("git"), Lit(verb)}, args[1:])}}
		c.entries = []*entry{{}}
		return c
	}
	e := lookup(name)
	if e.names != "" {
		c.Name = strings.ToLower(name)
	}
	c.Utility = find(readers, name) == e || find(searchers, name) == e || find(editors, name) == e || name == "git"
	if c.describe(e); c.Kind == Checker {
		c.keepPlain()
	}
	return c
}

func tables() [][]entry {
	return [][]entry{readers, searchers, editors, wrappers, gitTable, packageManagers, buildTools, services}
}

// lookup finds a program's entry. Case does not matter, as macOS ignores it,
// and neither does a version, as in python3.12, or a variant, as in mkfs.ext4.
func lookup(name string) *entry {
	name = strings.ToLower(name)
	family, _, _ := strings.Cut(name, ".")
	for _, candidate := range []string{name, strings.TrimRight(name, "0123456789."), family + ".*"} {
		for _, table := range tables() {
			if e := find(table, candidate); e != nil {
				if candidate != name && e.kind != Other && e.kind != Checker {
					break // "cat2" is not cat
				}
				return e
			}
		}
	}
	return &entry{}
}
