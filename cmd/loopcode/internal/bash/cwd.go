package bash

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"loopsh/internal/display"
	"loopsh/internal/paths"
)

// workingDir returns where the next line starts. If that folder is gone, it returns an
// error, because the line was written for that folder and could do harm in another.
func (s *Shell) workingDir() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cwd := s.cwd; cwd != "" && (!paths.IsFolder(cwd) || paths.Resolve(cwd) != cwd) {
		s.cwd = ""
		return "", fmt.Errorf("nothing ran, because the working folder %s is gone; it is now %s", cwd, s.Dir)
	}
	return cmp.Or(s.cwd, s.Dir), nil
}

// changeDir makes the next line start in the folder that the last one says it ended in, and returns a note for
// the model. A line gains nothing by lying, as each is judged where it starts. Only a folder of the workspace
// is taken, since elsewhere the sandbox's folders are not the host's.
func (s *Shell) changeDir(ctx context.Context, from, to string) (note string) {
	if to == "" || to == from {
		return ""
	}
	to = paths.Resolve(to)
	if to == s.Dir {
		s.ResetDir()
		return fmt.Sprintf("\n(Bash is now in %s)", to)
	}
	if !filepath.IsAbs(to) || !paths.IsFolder(to) || !s.Places(ctx).InWorkspace(to) {
		return fmt.Sprintf("\n(Bash stays in %s: only a folder of the workspace carries over)", from)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cwd = to
	return fmt.Sprintf("\n(Bash is now in %s; the other tools' paths still start at %s)", display.Printable(to), s.Dir)
}

// ResetDir makes the next line start in Dir. It is for when the model loses its history.
func (s *Shell) ResetDir() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cwd = ""
}
