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

// handOver returns the end of a stand-in. It sets the session's variables again,
// since an agent may drop them from its commands' environment, or a project replace them.
func (l *Launch) handOver() string {
	var script strings.Builder
	for _, pair := range append(l.pinned, "HOME="+l.places.Home, "XDG_STATE_HOME="+os.Getenv("XDG_STATE_HOME")) {
		if name, value, _ := strings.Cut(pair, "="); value == "" {
			fmt.Fprintf(&script, "unset %s\n", name)
		} else {
			fmt.Fprintf(&script, "export %s=%s\n", name, wrapper.Quote(value))
		}
	}
	return script.String() + "exec " + wrapper.Quote(self(l.places)) + " \"$@\"\n"
}

// writeStandIn makes a script at path that runs first, and then loopsh.
func (l *Launch) writeStandIn(path, first string) error {
	return writeScript(path, "#!/bin/sh\n"+first+l.handOver())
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
		return &ShellNotReplacedError{"programs in " + filepath.Dir(path) + " cannot be run", "set XDG_STATE_HOME to a folder that is not mounted noexec"}
	}
	return nil
}

// passScripts returns the line with which a stand-in leaves script files to the
// real shell. A known agent gives the model's command with -c; a script is one of
// its own helpers, such as a version manager's, that starts with "#!/usr/bin/env bash".
func passScripts(shell string) string {
	return `case ${1:--} in [-+]*) ;; *) exec ` + wrapper.Quote(shell) + " \"$@\" ;; esac\n"
}

// shadow puts stand-ins with the names of shells first on the agent's PATH.
func (l *Launch) shadow(names ...string) error {
	return l.shadowWith(names, func(name string) string {
		if shell, err := shim.FindShell(l.places, name); err == nil {
			return passScripts(shell)
		}
		return ""
	})
}

// shadowWith is shadow with the first lines of each stand-in given. Behind the
// stand-ins comes a folder that stays and refuses everything, so that a part of
// the agent that outlives the run does not fall through to the real shell.
func (l *Launch) shadowWith(names []string, first func(name string) string) error {
	const refuse = "#!/bin/sh\necho 'loopsh: denied: the session has ended' >&2\nexit 126\n"
	bin, ended := filepath.Join(l.dir, "bin"), filepath.Join(filepath.Dir(l.dir), "ended")
	if strings.ContainsRune(bin, filepath.ListSeparator) {
		return &ShellNotReplacedError{l.places.State + " has a colon in it, so it cannot go on PATH", "set XDG_STATE_HOME to another folder"}
	}
	if err := writeScript(filepath.Join(ended, "bash"), refuse); err != nil {
		return err
	}
	for _, name := range names {
		if err := l.writeStandIn(filepath.Join(bin, name), first(name)); err != nil {
			return err
		}
	}
	l.setenv("PATH", strings.Join([]string{bin, ended, os.Getenv("PATH")}, string(filepath.ListSeparator)))
	return nil
}

// pruneRuns removes the folders of runs that were killed before they could.
func pruneRuns(runs string) {
	entries, _ := os.ReadDir(runs)
	for _, entry := range entries {
		owner, _, _ := strings.Cut(entry.Name(), "-")
		if pid, err := strconv.Atoi(owner); err == nil && process.Gone(pid) {
			os.RemoveAll(filepath.Join(runs, entry.Name()))
		}
	}
}
