package bash

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"loopsh/internal/display"
	"loopsh/internal/paths"
)

// workingDir returns where the next line starts. If that is gone, the line must not
// run, since it was written for that folder and no other.
func (s *Shell) workingDir() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if gone := s.cwd; gone != "" && (!isDir(gone) || paths.Resolve(gone) != gone) {
		s.cwd = ""
		return "", fmt.Errorf("nothing ran, because the working folder %s is gone; it is now %s", gone, s.Dir)
	}
	return cmp.Or(s.cwd, s.Dir), nil
}

// changeDir follows a line to the folder that it claims to have ended in, and returns a
// note if the next line starts elsewhere than the model may think. A false claim
// gains nothing, as each line is judged where it starts. Outside the workspace,
// the sandbox's folders are not the host's.
func (s *Shell) changeDir(ctx context.Context, from, to string) string {
	if to == "" || to == from {
		return ""
	}
	if to = paths.Resolve(to); to != s.Dir && (!filepath.IsAbs(to) || !isDir(to) || !s.Places(ctx).InWorkspace(to)) {
		return fmt.Sprintf("\n(Bash stays in %s: only a folder of the workspace carries over)", from)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cwd = to; to == s.Dir {
		s.cwd = ""
		return fmt.Sprintf("\n(Bash is now in %s)", to)
	}
	return fmt.Sprintf("\n(Bash is now in %s; the other tools' paths still start at %s)", display.Printable(to), s.Dir)
}

// ResetDir makes the next line start in Dir. It is for when the model loses its history.
func (s *Shell) ResetDir() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cwd = ""
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
