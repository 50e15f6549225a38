package undo

import (
	"path/filepath"

	"loopsh/internal/git"
	"loopsh/sandbox/undo/internal/repo"
)

// reposFolder is the store's folder for the last capture of each repository, and for the links to its objects.
const reposFolder = "repos"

// repos returns what captures and restores repositories with this store. The store must be locked.
func (s *Store) repos() repo.Git {
	return repo.Git{Runner: git.Find(s.places), Store: s.objects, Cache: filepath.Join(s.dir, reposFolder)}
}
