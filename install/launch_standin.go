package install

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"loopsh/internal/process"
	"loopsh/shim"
	"loopsh/shim/wrapper"
)

// execLoopsh returns the end of a stand-in. It sets the session's variables again,
// since an agent may drop them from its commands' environment, or a project replace them.
func (l *Launch) execLoopsh() string {
	var script strings.Builder
	for _, pair := range append(l.sessionEnv, "HOME="+l.places.Home, "XDG_STATE_HOME="+os.Getenv("XDG_STATE_HOME")) {
		if name, value, _ := strings.Cut(pair, "="); value == "" {
			fmt.Fprintf(&script, "unset %s\n", name)
		} else {
			fmt.Fprintf(&script, "export %s=%s\n", name, wrapper.Quote(value))
		}
	}
	return script.String() + "exec " + wrapper.Quote(loopshPath(l.places)) + " \"$@\"\n"
}

// writeStandIn makes a script at path that runs preamble, and then loopsh.
func (l *Launch) writeStandIn(path, preamble string) error {
	return writeScript(path, "#!/bin/sh\n"+preamble+l.execLoopsh())
}

func writeScript(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := renameio.WriteFile(path, []byte(text), 0o700, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return err
	}
	// A search of PATH would pass over it in silence, and find the real shell.
	if err := unix.Access(path, unix.X_OK); err != nil {
		const fix = "set XDG_STATE_HOME to a folder that is not mounted noexec"
		return shellNotReplaced("programs in "+filepath.Dir(path)+" cannot be run", fix)
	}
	return nil
}

// putStandInsOnPath puts stand-ins with the names of shells first on the agent's PATH. After
// them comes a folder that outlasts the run, with a bash that refuses everything. So a part of
// the agent that is still running afterwards does not find the real shell.
func (l *Launch) putStandInsOnPath(names ...string) error {
	const refuse = "#!/bin/sh\necho 'loopsh: denied: the session has ended' >&2\nexit 126\n"
	bin := filepath.Join(l.dir, "bin")
	ended := filepath.Join(filepath.Dir(l.dir), "ended")
	if strings.ContainsRune(bin, filepath.ListSeparator) {
		const fix = "set XDG_STATE_HOME to another folder"
		return shellNotReplaced(l.places.State+" has a colon in it, so it cannot go on PATH", fix)
	}
	if err := writeScript(filepath.Join(ended, "bash"), refuse); err != nil {
		return err
	}
	for _, name := range names {
		var preamble string
		if shell, err := shim.FindShell(l.places, name); err == nil {
			// Script files go to the real shell. A known agent gives the model's command with -c, so a script
			// is one of its own helpers, such as a version manager's, that starts with "#!/usr/bin/env bash".
			preamble = `case ${1:--} in [-+]*) ;; *) exec ` + wrapper.Quote(shell) + " \"$@\" ;; esac\n"
		}
		if err := l.writeStandIn(filepath.Join(bin, name), preamble); err != nil {
			return err
		}
	}
	l.setenv("PATH", bin+":"+ended+":"+os.Getenv("PATH"))
	return nil
}

// pruneRuns removes the folders of runs that were killed before they could clean up.
func pruneRuns(runs string) {
	entries, _ := os.ReadDir(runs)
	for _, entry := range entries {
		owner, _, _ := strings.Cut(entry.Name(), "-")
		if pid, err := strconv.Atoi(owner); err == nil && process.Gone(pid) {
			os.RemoveAll(filepath.Join(runs, entry.Name()))
		}
	}
}
