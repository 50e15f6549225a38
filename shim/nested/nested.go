// Package nested catches the programs that a line starts where the gate cannot see them:
// from a Makefile, an npm script or a subprocess.
//
// For each line, loopsh starts a Server and puts a folder of shims first on PATH. A shim is a
// symlink to loopsh, under the name of a program that a rule restricts. It judges its own call. Only
// if a rule matches does it ask the server, which is outside the sandbox. A shim can send questions
// and reports, but never an answer.
//
// Programs such as lsof get a shim too. It lets the server run them, as only that can see the session's jobs.
package nested

import (
	"net"
	"os"
	"path/filepath"
	"sync"

	"loopsh/internal/paths"
)

// Variable is set for all that a line starts. Its value is the Address of the line's server.
const Variable = "LOOPSH_LINE"

const (
	// configFile lies beside the shims, and holds their config.
	configFile = ".config"
	// reporter is the name of the shim that sends a Report.
	reporter = ".report"
	version  = 2
)

// A config is the part of the settings that the shims judge by. It is stored as JSON.
type config struct {
	Version   int
	Places    paths.Places
	Deny, Ask []configRule
	// Delegated are the programs that the server may run in a shim's place.
	Delegated []string
}

type configRule struct{ Text, Source string }

// A message is what a shim sends: a question about Args, or else a Report.
type message struct {
	Token  string
	Dir    string
	Args   []string `json:",omitempty"`
	Report *Report  `json:",omitempty"`
	// Delegate asks the server to run Args, and not to judge them. OneStream is set if stderr is stdout.
	Delegate  bool `json:",omitempty"`
	OneStream bool `json:",omitempty"`
}

// A Reply says whether a nested command may run.
type Reply struct {
	Allowed      bool
	Reason, Hint string
	// Script is the answer to a Report.
	Script []byte `json:",omitempty"`
	// Output is set if the server has run the command.
	Output *Output `json:",omitempty"`
}

// An Output is what a delegated command printed, and its exit status.
type Output struct {
	Stdout, Stderr []byte
	Code           int
}

// maxAddress is the length of a socket's path that fits in sun_path on every system.
const maxAddress = 100

var chdirMutex sync.Mutex

// withAddress calls use with an address for the socket at path. If the path is too long to be
// one, the process changes to its folder for the duration of the call.
func withAddress(path string, use func(*net.UnixAddr) error) error {
	if len(path) <= maxAddress {
		return use(&net.UnixAddr{Net: "unix", Name: path})
	}
	chdirMutex.Lock()
	defer chdirMutex.Unlock()
	here, err := os.Open(".")
	if err != nil {
		return err
	}
	defer here.Close()
	if err := os.Chdir(filepath.Dir(path)); err != nil {
		return err
	}
	err = use(&net.UnixAddr{Net: "unix", Name: filepath.Base(path)})
	if back := here.Chdir(); back != nil {
		return back
	}
	return err
}
