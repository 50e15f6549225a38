package effects

import (
	"iter"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// Start is the state in which bash begins the line.
type Start struct {
	Places paths.Places
	Dir    string
	// Environ is the environment. The value of PATH tells project code from installed programs, and the names tell
	// what is exported. The walk takes the other values as unknown.
	Environ []string
	// Args are $0, $1 and so on, and Options are bash's own, such as "-e".
	Args, Options []string
	// Exported holds the NAME=value words that earlier lines put in Environ, and the names that they unset.
	Exported []string
	// Declarations define the other variables and the functions of earlier lines. Each comes from Declaration.
	Declarations []string
	// OpenInput is set when the caller can write to the line's standard input while it runs.
	OpenInput bool
}

// Effects is all that a line may do.
type Effects struct {
	// Commands are those that the line's own shell runs, substitutions and
	// function bodies included. One that may run in several states appears once for each.
	Commands []*Command
	// Files are those that redirections and [[ ]] touch.
	Files []File
	// Matches are what its globs find outside the workspace, whether or not a command then opens it.
	Matches []File
	// PathFolders are the absolute folders that it plainly puts on PATH.
	PathFolders []string
	// Doubts describe features of the line that are not known to be harmless.
	Doubts []string
	// Simple is set when the line is one command, with no redirection or substitution.
	Simple bool
	// Unexamined says why part of the line was not examined, such as a syntax error or too much work.
	// If it is set, the line may do more than the other fields say.
	Unexamined error
	// ForkBomb is set when a function starts copies of itself, with no end in sight, in the background or in a pipe.
	ForkBomb bool
	// TestsWritable is set when the line may test whether a file is writable, as "test -w" and "find -writable"
	// do, and as code that cannot be seen might. A read-only mount would change the answer.
	TestsWritable bool
	// ControlVariable names a variable that controls loopsh, if the line sets or unsets one.
	ControlVariable string
	// Shell is the interactive shell that the line ends in, if the input is open and loopsh can take its place.
	Shell *action.InteractiveShell
	// RunsInput is set when an open input may become commands in any other way.
	RunsInput bool
	// EarlierFunction names a function of Start.Declarations that the line calls.
	EarlierFunction string
	// Mentions are texts for deny and ask rules to match: the variables that the line expands or assigns,
	// and its redirections. Each has a space in front, as it would after a command: " $NAME", " NAME=", " > file".
	Mentions []string
	// Chain is set when the line is only simple commands, joined by pipes, "&&", "||" or ";".
	Chain []ChainCommand

	// scripts are the line and the shell texts in it.
	scripts []script
}

// A Command is one run of a program or a builtin.
type Command struct {
	program.Use
	// Words are its arguments after expansion. The first is unknown when the program is.
	Words []program.Word
	// Source is its text as written, or "" if another command launched it.
	Source string
	// At is the part of the line that leads to it: its own text, or that of the eval or the wrapper.
	At Span
	// Assigned holds the NAME=value words in front of it.
	Assigned []program.Word
	// Mentions are the part of Effects.Mentions that is in its statement, and any code on its standard input.
	Mentions []string
	// Variables names those that the line has exported to it and that may change what it does.
	// Where the names cannot be told, it has a phrase such as "what env.sh sets".
	Variables []string
	// DeclaredNeeds are the needs that LOOPSH_NEEDS asks for.
	DeclaredNeeds action.Needs
	// Dir is its working directory, or "" if that is unknown.
	Dir string
	// Background is set when it is part of a background job.
	Background bool
	// ProjectCode is set when its name resolves into a directory that confined commands can write.
	ProjectCode bool
	// Touches are the files that its arguments name: Use.Files, resolved.
	Touches []File
	// Creates is the directory in which git makes a repository.
	Creates *File
	// RemovesTree is the linked work tree that git removes, or moves away.
	RemovesTree *File
	// Repos are the directories whose repositories the command writes, as far as they are known. The first is the
	// one that it creates or works in.
	Repos []string
	// Upstream are the commands before it in a pipeline.
	Upstream []*Command
	// Launched are the commands that it starts.
	Launched []*Command
	// Via is how it was started, if it is among another's Launched.
	Via program.Via
	// Turn is the same for the commands that stand for one run, as reached along different branches.
	Turn uint64
	// Repeats is set when run time decides how often it runs, as in a while loop or under xargs.
	Repeats bool

	// expands names the variables that its statement expands.
	expands []string
	// redirectsOutput is set when its statement redirects output to a file.
	redirectsOutput bool
}

// A File is one access to a path.
type File struct {
	// Name is the path as written, made absolute, and Path is where it leads.
	// If the file is Unknown, both are only the likeliest reading.
	Name, Path string
	// Under is the directory that an Unknown path visibly starts in, if any.
	Under  string
	Access program.Access
	// Unknown is set when run time decides the path, and Many if it may then be several.
	Unknown, Many bool
	// KeepsContent is set on a write that loses nothing of what the file holds, such as an append.
	KeepsContent bool
	// MakesSiblings is set on a write by a program that may make other files beside Path.
	MakesSiblings bool
	// Tree is set when the access is to everything under Path that passes Filter.
	Tree   bool
	Filter program.Filter
	// From is the tree that is copied or moved to Path, or that Path becomes a link to.
	From string
	// WholeDir is set when the file comes from a pattern, such as "dir/*", that takes all of this directory.
	WholeDir string
	// At is the part of the line that a redirection is in. Other files have none.
	At Span
}

// A Span is a part of a line, as offsets in bytes.
type Span struct{ Start, End int }

// Of returns a line's effects. It fails only for a line past MaxBytes or MaxDepth.
func Of(line string, start Start) (*Effects, error) {
	script, err := parse(line)
	if err != nil {
		return nil, err
	}
	script.outermost = true
	w := newWalker(start)
	s := w.initialState(start.Dir, start.Args)
	w.setEnv(&s, program.Lits(start.Exported))
	earlier := w.declareEarlier(&s, start.Declarations)
	if start.OpenInput {
		w.input.streams = map[*Command]streams{}
	}
	w.runShell(script, s, start.Options)

	fx := &w.Effects
	fx.Unexamined = w.unexamined
	fx.Chain = script.chain()
	if at := slices.IndexFunc(earlier, func(f *function) bool { return f.called }); at >= 0 {
		fx.EarlierFunction = earlier[at].name
	}
	fx.Simple = script.simple() && fx.EarlierFunction == ""
	if start.OpenInput {
		fx.takeFinalShell(script)
		fx.RunsInput = w.input.runsInput(fx, script.text, start.Environ)
	}
	return fx, nil
}

// OfCommand returns the effects of a program that is started with args, by no shell.
func OfCommand(args []string, start Start) *Effects {
	w := newWalker(start)
	w.invoke(w.initialState(start.Dir, nil), invocation{args: program.Lits(args)})
	w.Simple = true
	w.Unexamined = w.unexamined
	return &w.Effects
}

// All yields every command, each followed by those that it launches.
func (fx *Effects) All() iter.Seq[*Command] { return withLaunched(fx.Commands) }

func withLaunched(commands []*Command) iter.Seq[*Command] {
	return func(yield func(*Command) bool) { visitCommands(commands, yield) }
}

func visitCommands(commands []*Command, yield func(*Command) bool) bool {
	for _, c := range commands {
		if !yield(c) || !visitCommands(c.Launched, yield) {
			return false
		}
	}
	return true
}

// Touched returns every file that the line touches.
func (fx *Effects) Touched() []File {
	var files []File
	for c := range fx.All() {
		files = append(files, c.Touches...)
	}
	return append(files, fx.Files...)
}

// NameUnknown reports whether the program is not known until run time.
func (c *Command) NameUnknown() bool { return !c.Words[0].Known() }

// WithoutInheritedVariables returns a copy of c whose Variables, and those of
// what it launches, leave out what earlier commands of the line have exported.
func (c *Command) WithoutInheritedVariables() *Command {
	inherited := slices.DeleteFunc(slices.Clone(c.Variables), c.Assigns)
	return c.withoutVariables(inherited)
}

func (c *Command) withoutVariables(names []string) *Command {
	clone := *c
	clone.Variables = slices.DeleteFunc(slices.Clone(c.Variables), func(name string) bool {
		return slices.Contains(names, name) && !c.Assigns(name)
	})
	clone.Launched = nil
	for _, inner := range c.Launched {
		clone.Launched = append(clone.Launched, inner.withoutVariables(names))
	}
	return &clone
}

// Assigns reports whether name is assigned in front of the command.
func (c *Command) Assigns(name string) bool {
	return slices.ContainsFunc(c.Assigned, func(word program.Word) bool {
		return strings.HasPrefix(word.Text, name+"=")
	})
}
