package program

import (
	"runtime"
	"strings"

	"loopsh/gate/action"
)

// An entry is what we know of one program or subcommand. Names and options are
// lists separated by spaces.
type entry struct {
	// names are the programs or subcommands that it describes.
	names string
	// aliases are other names for a single subcommand, which deny rules see through.
	aliases string
	kind    Kind
	needs   action.Needs

	// flags are harmless options without a value. A final "?" lets a short one
	// take a value in the same word, and "-#" stands for the digits. "*" stands
	// for every option that is not listed; without it, an unlisted option costs
	// the call its kind. An entry with no flags has options of unknown form, and
	// they are not unbundled.
	//
	// An option that takes a value on only some systems belongs here or in no
	// list: as one with a value, it would hide the file after it.
	flags string
	// Options with a value: plain, only data, a file read, a file written, and
	// the folder to work in.
	values, data, reads, writes, chdir string
	// pairs are options with two values. The second is a file if the option's name ends in "file".
	pairs string
	// code are options whose value is a program in the entry's own language.
	code string
	// runs are options whose value is a command for the shell.
	runs string
	// unsafe are options that cost the call its kind. A final "=" marks one that takes a value.
	unsafe string
	// offline are options under which the Network need lapses, and online are those that bring it.
	offline, online string

	// synonyms are the names that an option has, joined by "|", as in "--force|-f".
	// Subcommands inherit them. A long name alone lets rules see its abbreviations.
	synonyms string
	// shorthands are options that stand for several, as in "-D=--delete,--force".
	shorthands string
	// wordOptions says that one dash may start a whole word, as in -name, so that rules do not see a bundle there.
	wordOptions bool
	// guarded are options that an allow rule covers only by naming them.
	guarded string
	// canonical rewrites the operands that have several spellings.
	canonical func(*call, *Canonical)

	// operands gives the access to each operand, the last standing for the rest.
	// With none, operands are Named.
	operands []Access
	// sub holds subcommands. Each inherits needs, and an entry called "*" takes those not listed.
	sub []entry
	// wraps says that the operands, after the first skip of them, are a command, and how it is run.
	wraps *Via
	skip  int
	// stops says that options end at the first operand.
	stops bool
	// permutes says that every system's program takes options after operands.
	// Without it, such words count as operands too, as they are to the BSDs.
	permutes bool

	// verbs is how many operands a saved rule keeps. With exact it is the whole line.
	verbs int
	exact bool

	// local lists the first words under which the program has no need, such as
	// "version". Two words are joined by ":".
	local string
	// interprets says that the program runs its standard input, unless it is given code or a script.
	interprets bool

	// packages marks a package manager, for itself and its subcommands.
	packages *manager
	// installs says that packages' own scripts may run.
	installs bool

	// raw replaces the reading of options, for a grammar of its own.
	raw func(*call)
	// globals reads the options in front of a subcommand.
	globals func(*call)
	// refine finishes what the fields above cannot say, when no subcommand takes
	// over. It sees to the operands too, unless the entry lists them.
	refine func(*call)
}

// A manager describes a package manager. See Use.Registry and Use.Config.
type manager struct{ registry, config string }

// bsd says whether the system's own tools may be the BSDs'. Their reading of a
// line is added everywhere, except where it would misjudge common lines for GNU's.
var bsd = runtime.GOOS != "linux"

// Common lists of operands.
var (
	files   = []Access{Read}
	names   = []Access{Stat}
	texts   = []Access{Data}
	plain   = []Access{Value}
	written = []Access{Write}
)

// Values for entry.wraps.
var (
	asWrapper  = Wrapper
	asRunner   = Runner
	asElevator = Elevator
	asLauncher = Launcher
)

func find(table []entry, name string) *entry {
	for i := range table {
		if listed(table[i].names, name) || listed(table[i].aliases, name) {
			return &table[i]
		}
	}
	return nil
}

// listed reports whether word is in a list separated by spaces.
func listed(list, word string) bool {
	for from := 0; word != ""; {
		at := strings.Index(list[from:], word)
		if at < 0 {
			break
		}
		start, end := from+at, from+at+len(word)
		if (start == 0 || list[start-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return !strings.Contains(word, " ")
		}
		from = start + 1
	}
	return false
}
