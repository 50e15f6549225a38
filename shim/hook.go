package shim

import (
	"io/fs"
	"os"
	"strings"
	"syscall"

	"loopsh/shim/wrapper"
)

// hookCall returns the arguments for loopsh if the agent itself is starting
// "loopsh hook" through its shell, and otherwise nil.
//
// The model can send the same text, but not in the same way. An agent feeds a
// hook through a pipe or a socket, while the model's commands get /dev/null, a
// terminal or a wrapper, and are marked in their environment.
func (sh *Shell) hookCall(line string) []string {
	if !strings.Contains(line, " hook ") {
		return nil
	}
	words := wrapper.Words(strings.TrimSuffix(line, " || exit 2"))
	if len(words) < 3 || words[1] != "hook" || (words[0] != "loopsh" && !IsLoopsh(sh.Settings.Places, words[0])) {
		return nil
	}
	info, err := os.Stdin.Stat()
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 || FromCommand() {
		return nil
	}
	// It must be that agent which is running, as others let the model write to a command's pipe.
	switch agent := words[len(words)-1]; {
	case agent == "codex" && strings.HasPrefix(os.Getenv("LOOPSH_SESSION"), "codex-"),
		(agent == "gemini" || agent == "qwen") && os.Getenv("GEMINI_PROJECT_DIR") != "":
		return words[1:]
	}
	return nil
}

// FromCommand reports whether this process descends from one of the model's commands.
func FromCommand() bool {
	return Nested() || os.Getenv("GEMINI_CLI_IN_SHELL") != "" || os.Getenv("CODEX_TOOL_CALL_ID") != ""
}

// becomeHook runs this very program, whatever the line called it. It returns only if it cannot.
func becomeHook(args []string) error {
	self, err := os.Executable()
	if err == nil {
		err = syscall.Exec(self, append([]string{"loopsh"}, args...), os.Environ())
	}
	return &Refusal{Reason: "the hook could not be started: " + err.Error()}
}
