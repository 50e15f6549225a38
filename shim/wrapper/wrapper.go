// Package wrapper finds the model's own command in the text that an agent hands its shell.
//
//	switch w := wrapper.Read(line); w.Kind {
//	case wrapper.Housekeeping: // run nothing
//	default: // judge and run w.Command
//	}
//
// No part of a wrapper is ever run, so text that imitates one gains nothing: all
// but the command is dropped, and the command is judged like any other.
package wrapper

import (
	"path/filepath"
	"strings"
)

// A Kind is what a text turned out to be.
type Kind uint8

// The kinds. Housekeeping is an agent's survey of its shell, which holds no command of the model's.
const (
	Bare Kind = iota
	Housekeeping
	Claude
	Codex
	Gemini
)

// A Wrapped is a command, with what its wrapper would have done for the agent.
type Wrapped struct {
	Kind    Kind
	Command string
	// Report is the file that the agent reads afterwards: Claude Code's for the
	// working folder, Gemini CLI's for background jobs. It lies in a temporary
	// folder, under a name that only that agent uses.
	Report string
}

// Read takes a text apart. One that is no known wrapper is its own command.
func Read(text string) Wrapped {
	for _, read := range []func(string) (Wrapped, bool){readClaude, readGemini, readCodex} {
		if w, ok := read(text); ok {
			return w
		}
	}
	if claudeHousekeeping(text) || codexHousekeeping(text) {
		return Wrapped{Kind: Housekeeping}
	}
	return Wrapped{Command: text}
}

// readClaude goes by the tail, "eval WORD [< /dev/null] && pwd -P >| FILE", since the head varies.
func readClaude(text string) (Wrapped, bool) {
	const saveFolder = " && pwd -P >| "
	at := strings.LastIndex(text, saveFolder)
	if at < 0 {
		return Wrapped{}, false
	}
	file := Words(text[at+len(saveFolder):])
	if len(file) != 1 || !named(filepath.Base(file[0]), "claude-", "-cwd") || !temporary(filepath.Dir(file[0])) {
		return Wrapped{}, false
	}
	command := wordsAfter("&& "+strings.TrimSuffix(text[:at], " < /dev/null"), "&& eval ", 1)
	if command == nil {
		return Wrapped{}, false
	}
	return Wrapped{Claude, command[0], file[0]}, true
}

func claudeHousekeeping(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), `\builtin echo '--- claude-code-snapshot-started ---'`) ||
		(strings.HasPrefix(text, `{ 'eval' 'case ":${LD_LIBRARY_PATH`) && strings.HasSuffix(text, "; } && env"))
}

func readGemini(text string) (Wrapped, bool) {
	const (
		options = "shopt -u promptvars nullglob extglob nocaseglob dotglob; "
		opening = "\n(\n  trap 'jobs -p > \"$_bgpids_file\"' EXIT\n"
		closing = "\n)\n__code=$?\nexit $__code"
	)
	text, ok := strings.CutPrefix(text, options)
	if !ok {
		return Wrapped{}, false
	}
	rest, assigns := strings.CutPrefix(text, "_bgpids_file=")
	file, rest, _ := readWord(rest)
	rest, opens := strings.CutPrefix(rest, opening)
	command, closes := strings.CutSuffix(rest, closing)
	if !assigns || !opens || !closes {
		return Wrapped{Kind: Gemini, Command: text}, true
	}
	if folder := filepath.Dir(file); filepath.Base(file) != "bgpids.tmp" || !named(filepath.Base(folder), "gemini-shell-", "") || !temporary(filepath.Dir(folder)) {
		file = ""
	}
	return Wrapped{Gemini, command, file}, true
}

// Handover returns the line with which any shell hands command, unread, to the shell at path.
func Handover(path, command string) string { return "exec " + Quote(path) + " -c " + Quote(command) }

// readCodex takes the snapshot wrapper, which ends in a Handover, or a Handover to a stand-in alone.
func readCodex(text string) (Wrapped, bool) {
	snapshot := strings.HasPrefix(text, "__CODEX_SNAPSHOT_") || (strings.HasPrefix(text, "if . '") && strings.Contains(text, "/shell_snapshots/"))
	var words []string
	if snapshot {
		words = wordsAfter(text, "\nexec ", 3)
	} else if rest, ok := strings.CutPrefix(text, "exec "); ok {
		words = Words(rest)
	}
	if len(words) != 3 || words[1] != "-c" || (!snapshot && filepath.Base(words[0]) != StandIn) {
		return Wrapped{}, false
	}
	if inner, ok := readCodex(words[2]); ok && snapshot {
		return inner, true
	}
	return Wrapped{Kind: Codex, Command: words[2]}, true
}

// StandIn is the name under which agents are given loopsh. Claude Code takes no shell without "bash" in its path.
const StandIn = "loopsh-bash"

func codexHousekeeping(text string) bool {
	if file, ok := strings.CutPrefix(text, "set -e; . "); ok {
		words := Words(file)
		return len(words) == 1 && filepath.Base(filepath.Dir(words[0])) == "shell_snapshots"
	}
	return (strings.HasPrefix(text, "if [") || strings.HasPrefix(text, "__codex_")) &&
		(strings.Contains(text, "\necho '# Snapshot file'\n") || strings.Contains(text, "\nprint '# Snapshot file'\n"))
}
