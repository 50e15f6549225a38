package program

import (
	"runtime"
	"strings"

	"loopsh/gate/action"
)

// An entry describes one program or subcommand. Only names is required. The package comment has an example.
//
// Unless its comment says otherwise, each string is a list of words separated by white space. Entries are plain
// literals so that the compiler lays the tables out, and they cost nothing at start-up.
type entry struct {
	// What the command is.

	// names are the programs or subcommands that the entry describes, in lower case.
	names string
	// aliases are other names for a single subcommand. A deny rule for its main name matches them too.
	aliases string
	// kind is how harmless an ordinary call is. A Reader runs without a question, so read its GNU and BSD manuals.
	kind Kind
	// needs is what every call needs beyond the sandbox. Subcommands inherit it.
	needs action.Needs
	// noNeeds lists the first arguments that cancel the needs, such as "version". Two words are joined by ":".
	noNeeds string
	// registry marks a package manager, with a word from its registry's hostname. Subcommands inherit it.
	// paths.DownloadCredentials lists the credential files for each such word.
	registry string
	// installs says that the install scripts of packages may run.
	installs bool
	// interprets says that the program runs its standard input, unless it is given code or a script.
	interprets bool

	// Its operands, which are the arguments that are not options.

	// operands gives the access to each operand, the last one standing for the rest: {Read, Write} for uniq.
	// Without it, operands are Named.
	operands []Access
	// sub holds the subcommands. An entry named "*" takes those that are not listed.
	sub []entry
	// wraps says that the operands are a command, and how it is run. skip is how many operands come before that
	// command: 1 for "timeout 5 make".
	wraps *Via
	skip  int
	// optionsFirst says that options end at the first operand. sub and wraps imply it.
	optionsFirst bool
	// permutes says that the program takes options after operands on every system, as GNU getopt does. Without it,
	// such words count as operands too, which they are on the BSDs.
	permutes bool

	// Its options. One that is in none of these lists makes the call's kind Other.

	// flags are harmless options without a value. Three forms are special:
	//
	//	-i?  may have a value in the same word, as in -i.bak
	//	-#   any digit, as in "head -5"
	//	*    every option that is not listed
	//
	// If flags is empty, the program's option syntax is unknown: -abc is one option and not three, and an unlisted
	// option leaves the kind alone.
	//
	// An option that takes a value on only some systems belongs here or in no list. Listed as taking one, it would
	// hide the file after it.
	flags string
	// values take a harmless value, such as a count.
	values string
	// data take free text, such as a message or a pattern, which the wildcards of deny rules do not look into.
	data string
	// code take a program in the interpreter's own language.
	code string
	// pairs take two values. The second is a file to read if the option's name ends in "file".
	pairs string
	// reads and writes take the name of a file, and chdir that of the directory to work in.
	reads, writes, chdir string
	// runs take a shell command, which is then judged too.
	runs string
	// unsafe make the call's kind Other. A final "=" marks one that takes a value.
	unsafe string
	// offline are flags that cancel the Network need, and online are flags that add it.
	offline, online string

	// How rules see it.

	// synonyms are groups of names for one option, as in "--force|-f". A rule that has one name matches them all.
	// A long name alone lets rules match its abbreviations. Subcommands inherit synonyms.
	synonyms string
	// shorthands are options that stand for several, as in "-D=--delete,--force".
	shorthands string
	// singleDash says that long options have one dash, as in -name, so that rules do not split them into letters.
	singleDash bool
	// guarded are options that an allow rule covers only if it names them.
	guarded string
	// irreversible are the subcommands, and words in their place, that destroy what undo cannot restore. An allow
	// rule covers one only if it names it. A final "*" stands for any ending.
	irreversible string
	// ruleOperands is how many operands go into the rule that "always" saves: 1 for Bash(make test:*).
	ruleOperands int
	// exactRule says that no prefix is safe to save, so "always" saves the whole line.
	exactRule bool
	// canonical rewrites operands that have several spellings. See canonical_programs.go.
	canonical func(*call, *Canonical)

	// Code, for what the fields above cannot say.

	// parser replaces all parsing of options and operands, for a program with a grammar of its own, such as find.
	parser func(*call)
	// globals runs once the options in front of a subcommand have been parsed.
	globals func(*call)
	// refine runs once options and operands have been parsed, unless a subcommand's entry takes over. If the entry
	// has no operands field, refine must record the operands itself.
	refine func(*call)
}

// Values for entry.wraps to point at.
var (
	asWrapper  = Wrapper
	asRunner   = Runner
	asElevator = Elevator
	asLauncher = Launcher
)

// bsd says whether the system's tools may be the BSD versions. Most differences from GNU are allowed for on every
// system. This is for the few where that would misjudge common lines on Linux.
var bsd = runtime.GOOS != "linux"

// tables returns all the tables. A program is in only one, so their order does not matter.
func tables() [][]entry {
	return [][]entry{
		readers, searchers, editors, wrappers, interpreters, gitTable,
		packageManagers, buildTools, networkClients, forgeClients, cloudClients, systemTools,
	}
}

// lookup returns a program's entry, or an empty one. It ignores case, as macOS does. It also ignores a version, as in
// python3.12, and a variant, as in mkfs.ext4.
func lookup(name string) *entry {
	name = strings.ToLower(name)
	unversioned := strings.TrimRight(name, digits+".")
	family, _, _ := strings.Cut(name, ".")
	for _, candidate := range []string{name, unversioned, family + ".*"} {
		for _, table := range tables() {
			// Only the exact name makes a program harmless: "cat2" is not cat.
			if e := find(table, candidate); e != nil && (candidate == name || e.kind == Other || e.kind == Checker) {
				return e
			}
		}
	}
	return &entry{}
}

// find returns the entry of table that has the name or alias, or nil.
func find(table []entry, name string) *entry {
	for i := range table {
		if listed(table[i].names, name) || listed(table[i].aliases, name) {
			return &table[i]
		}
	}
	return nil
}

// listed reports whether word is in a list separated by white space. It runs for every entry and option, so it does
// not split the list.
func listed(list, word string) bool {
	for from := 0; word != ""; {
		at := strings.Index(list[from:], word)
		if at < 0 {
			break
		}
		start, end := from+at, from+at+len(word)
		if (start == 0 || list[start-1] <= ' ') && (end == len(list) || list[end] <= ' ') {
			return !strings.ContainsAny(word, " \t\n")
		}
		from = start + 1
	}
	return false
}
