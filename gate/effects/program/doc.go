// Package program says what a command does with its arguments: which of them are files, what it needs beyond the
// sandbox, and which other commands it starts. It works on the words alone and never opens a file.
//
//	use := program.Describe(program.Lits([]string{"sort", "-o", "out", "in"}), program.Stdin{})
//	// use.Files: a Write of "out" and a Read of "in"
//
// [Canonicalize] gives the same command in a form that rules can compare, whatever the spelling of its options.
//
// A program that the package does not know is of kind [Other], and each of its arguments may be a path.
//
// # Adding a program
//
// The table_*.go files hold one entry for each program or subcommand. Choose the table by the program's job. Take
// shuf, which prints the lines of a file in random order, and so belongs in table_read_files.go:
//
//	{names: "shuf", kind: Reader, operands: []Access{Read}, permutes: true,
//		flags: "-e -r -z --echo --repeat --zero-terminated", values: "-n -i --head-count --input-range",
//		reads: "--random-source", writes: "-o --output"},
//
// The first line says what the program is: it changes nothing, and reads the files that its operands name. The rest
// sorts the options from its manual by what their values mean. So "shuf -n 3 a" is a Reader of a, and runs without a
// question. "shuf -o b a" writes b, and "shuf --new-option a" might do anything, so both are of kind Other.
//
// A program with subcommands often needs less:
//
//	{names: "twine", ruleOperands: 1, sub: []entry{{names: "upload register", needs: action.Host}}},
//
// entry.go describes every field. What the fields cannot say goes in a function, which the entry names under refine.
// Those functions are in the refine_*.go files, named after the table or the program that they serve.
//
// TestTable checks that a new entry is well formed. Add a line that should be allowed, and one that should not, to
// gate/options_test.go.
package program
