// Package wrapper finds the model's own command in the wrapper: the script that an agent puts
// around that command before it calls its shell.
//
//	switch w := wrapper.Read(line); w.Kind {
//	case wrapper.Snapshot: // run nothing
//	default: // judge and run w.Command
//	}
//
// No part of a wrapper is ever run, so text that imitates one gains nothing: all
// but the command is dropped, and the command is judged like any other.
package wrapper

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Kind says whose wrapper a text is. A Bare text has none.
type Kind uint8

// The kinds. A Snapshot is the script with which an agent captures its shell's start-up state.
// It holds no command of the model's.
const (
	Bare Kind = iota
	Snapshot
	Claude
	Codex
	Gemini
)

// A Wrapped is a command, with what its wrapper would have done for the agent.
type Wrapped struct {
	Kind    Kind
	Command string
	// ReportFile is the file that the agent reads afterwards: Claude Code's for the
	// working folder, Gemini CLI's for background jobs. It lies in a temporary
	// folder, under a name that only that agent uses.
	ReportFile string
}

// Read takes a wrapper apart. Any other text is returned whole, as a Bare command.
func Read(text string) Wrapped {
	for _, read := range []func(string) (Wrapped, bool){readClaude, readGemini, readCodex} {
		if w, ok := read(text); ok {
			return w
		}
	}
	if isClaudeSnapshot(text) || isCodexSnapshot(text) {
		return Wrapped{Kind: Snapshot}
	}
	return Wrapped{Command: text}
}

// readClaude recognises the wrapper by its tail, "eval WORD [< /dev/null] && pwd -P >| FILE", since the head varies.
func readClaude(text string) (Wrapped, bool) {
	const saveFolder = " && pwd -P >| "
	at := strings.LastIndex(text, saveFolder)
	if at < 0 {
		return Wrapped{}, false
	}
	file := Words(text[at+len(saveFolder):])
	if len(file) != 1 || !isTempEntry(file[0], "claude-", "-cwd") {
		return Wrapped{}, false
	}
	command := wordsAfter("&& "+strings.TrimSuffix(text[:at], " < /dev/null"), "&& eval ", 1)
	if command == nil {
		return Wrapped{}, false
	}
	return Wrapped{Claude, command[0], file[0]}, true
}

func isClaudeSnapshot(text string) bool {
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
	if filepath.Base(file) != "bgpids.tmp" || !isTempEntry(filepath.Dir(file), "gemini-shell-", "") {
		file = ""
	}
	return Wrapped{Gemini, command, file}, true
}

// ExecLine returns the line with which any shell passes command on, unparsed, to the shell at path.
func ExecLine(path, command string) string { return "exec " + Quote(path) + " -c " + Quote(command) }

// readCodex takes the wrapper that restores a snapshot and ends in an ExecLine, or a bare ExecLine to the stand-in.
func readCodex(text string) (Wrapped, bool) {
	sourcesSnapshot := strings.HasPrefix(text, "if . '") && strings.Contains(text, "/shell_snapshots/")
	snapshot := sourcesSnapshot || strings.HasPrefix(text, "__CODEX_SNAPSHOT_")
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

func isCodexSnapshot(text string) bool {
	if file, ok := strings.CutPrefix(text, "set -e; . "); ok {
		words := Words(file)
		return len(words) == 1 && filepath.Base(filepath.Dir(words[0])) == "shell_snapshots"
	}
	return (strings.HasPrefix(text, "if [") || strings.HasPrefix(text, "__codex_")) &&
		(strings.Contains(text, "\necho '# Snapshot file'\n") || strings.Contains(text, "\nprint '# Snapshot file'\n"))
}

// isTempEntry reports whether path lies directly in a folder where agents keep
// temporary files, and is named prefix, then letters and digits, then suffix.
func isTempEntry(path, prefix, suffix string) bool {
	id, starts := strings.CutPrefix(filepath.Base(path), prefix)
	id, ends := strings.CutSuffix(id, suffix)
	notAlphanumeric := func(r rune) bool { return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }
	if !starts || !ends || id == "" || strings.ContainsFunc(id, notAlphanumeric) {
		return false
	}
	folder := filepath.Dir(path)
	known := []string{"/tmp", os.Getenv("TMPDIR"), os.Getenv("TMP"), os.Getenv("TEMP"), os.Getenv("CLAUDE_CODE_TMPDIR")}
	return slices.ContainsFunc(known, func(tmp string) bool {
		perUser := filepath.Join(tmp, "claude-"+strconv.Itoa(os.Getuid()))
		return filepath.IsAbs(tmp) && (folder == filepath.Clean(tmp) || folder == perUser)
	})
}

// WriteReport creates the ReportFile anew, if the wrapper has one. No symlink that a command has
// left there can redirect the write, out of the temporary folder or into another file.
func (w Wrapped) WriteReport(text string) error {
	if w.ReportFile == "" {
		return nil
	}
	folder, name := filepath.Dir(w.ReportFile), filepath.Base(w.ReportFile)
	if w.Kind == Gemini {
		folder, name = filepath.Dir(folder), filepath.Join(filepath.Base(folder), name)
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	_ = root.Remove(name) // if it stays, O_EXCL says so
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
