// Package effects works out what a shell line runs, reads, writes and needs, without running any of it.
//
//	fx, err := effects.Of(line, effects.Start{Places: places, Dir: dir, Environ: os.Environ()})
//
// # How the walk works
//
// Of is an abstract interpreter. It goes through the syntax tree in the order in which bash would, but it takes
// every branch, and it records each command instead of running it. A state is what is known of the shell at one
// point: its directory, variables and functions. A branch leads to several states, and the next command is walked
// once in each. So this line gives two commands named cat, one for each file:
//
//	if test -f x; then f=a; else f=b; fi; cat $f
//
// When there are too many states, they are joined into one that knows only what they agree on. A loop is walked
// until it gives no new state. Package program says what each command does with its arguments. Those that are files
// are looked up in the real file system, together with what the line has written so far. The insides of script
// files and of other programs are not examined.
//
// # What unknown means
//
// The result may hold more than bash will do, but never less. So whatever the walk cannot tell, it says:
//
//   - A value that only run time decides, such as an inherited variable, is a program.Word with a hole in it.
//   - An unknown directory is "", and a path that depends on either is a File with Unknown set.
//   - Code that cannot be seen, as in eval "$x", becomes a Command whose name is unknown.
//   - A line that is too complex to follow, or that bash may parse differently, has Unexamined set.
//
// # Files
//
//	effects.go      the entry points and the result
//	parse*.go       from text to a tree, and where the parser and bash disagree
//	walker.go       the interpreter's own data, and the limits on its work
//	state*.go       states, how they are joined, and what assigning a variable does
//	walk_*.go       one kind of syntax each: statements, branches, loops, functions, redirections
//	expand*.go      from a word as written to arguments
//	command*.go     one command: finding its program, describing it, following what it starts
//	builtin*.go     the builtins that change the shell
//	operand.go      from an argument to the files that it names
//	filesystem*.go  the disk as the line will find it
//	stdin*.go       whether what is typed into the running line can become commands
//	declaration.go  the variables and functions that earlier lines left
//	ruletext.go     other texts of the line for deny and ask rules to match
//	chain.go        a flat view of a line that has only simple commands
package effects
