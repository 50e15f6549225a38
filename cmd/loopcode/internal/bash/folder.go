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

// folder returns where the next line starts. If that is gone, the line must not
// run, since it was written for that folder and no other.
func (s *Shell) folder() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if gone := s.moved; gone != "" && (!isFolder(gone) || paths.Resolve(gone) != gone) {
		s.moved = ""
		return "", fmt.Errorf("nothing ran, because the working folder %s is gone; it is now %s", gone, s.Dir)
	}
	return cmp.Or(s.moved, s.Dir), nil
}

// move follows a line to the folder that it claims to have ended in, and returns a
// note if the next line starts elsewhere than the model may think. A false claim
// gains nothing, as each line is judged where it starts. Outside the workspace,
// the sandbox's folders are not the host's.
func (s *Shell) move(ctx context.Context, from, to string) string {
	if to == "" || to == from {
		return ""
	}
	if to = paths.Resolve(to); to != s.Dir && (!filepath.IsAbs(to) || !isFolder(to) || !s.Places(ctx).InWorkspace(to)) {
		return fmt.Sprintf("\n(Bash stays in %s: only a folder of the workspace carries over)", from)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.moved = to; to == s.Dir {
		s.moved = ""
		return fmt.Sprintf("\n(Bash is now in %s)", to)
	}
	return fmt.Sprintf("\n(Bash is now in %s; the other tools' paths still start at %s)", display.Printable(to), s.Dir)
}

// GoBack makes the next line start in Dir. It is for when the model loses its history.
func (s *Shell) GoBack() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.moved = ""
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
