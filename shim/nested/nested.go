// Package nested catches the programs that a line starts out of the gate's sight:
// from a Makefile, an npm script or a subprocess.
//
// For each line, loopsh opens a Desk and puts its shims first on PATH. A shim is
// a link to loopsh, under the name of a program that a rule restricts. It judges
// its own call, and only if a rule matches does it put a question to the desk,
// outside the sandbox. Nothing that a shim can send is an answer.
package nested

import (
	"net"
	"os"
	"path/filepath"
	"sync"

	"loopsh/internal/paths"
)

// Variable is set for all that a line starts. Its value leads to the line's desk.
const Variable = "LOOPSH_LINE"

const (
	// briefFile is beside the shims, and holds what they judge by.
	briefFile = ".brief"
	// reporter is the shim that sends a Report.
	reporter = ".report"
	version  = 1
)

// A brief is what the shims need of the settings.
type brief struct {
	Version   int
	Places    paths.Places
	Deny, Ask []briefRule
}

type briefRule struct{ Text, Source string }

// A message is what a shim sends: a question about Args, or else a Report.
type message struct {
	Token  string
	Dir    string
	Args   []string `json:",omitempty"`
	Report *Report  `json:",omitempty"`
}

// A Reply says whether a nested command may run.
type Reply struct {
	Allowed      bool
	Reason, Hint string
	// Script is the answer to a Report.
	Script []byte `json:",omitempty"`
}

// maxAddress is what every system has room for in a socket's address.
const maxAddress = 100

var changingFolder sync.Mutex

// withAddress calls use with a name for the socket at path that is short enough to be an address.
func withAddress(path string, use func(*net.UnixAddr) error) error {
	if len(path) <= maxAddress {
		return use(&net.UnixAddr{Net: "unix", Name: path})
	}
	changingFolder.Lock()
	defer changingFolder.Unlock()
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
