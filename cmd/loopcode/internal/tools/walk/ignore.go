package walk

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/git-pkgs/gitignore"

	"loopsh/cmd/loopcode/internal/tools/disk"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// maxPatterns bounds the bytes of an ignore file that counts.
const maxPatterns = 1 << 20

// An ignoreList is the patterns that have been met so far.
type ignoreList struct {
	base    string
	matcher *gitignore.Matcher
}

// The matcher gets no root, or it would run whatever git is on PATH and follow links.
func newIgnoreList(base string) ignoreList { return ignoreList{base, gitignore.New("")} }

// ignoredAt returns the patterns that reach into top from outside it. If they
// ignore top itself, which was asked for by name, there are none.
func ignoredAt(ctx context.Context, places paths.Places, top string) ignoreList {
	l := newIgnoreList(cmp.Or(git.Top(top), top))
	if l.base == top && paths.Within(places.Root, top) && git.Top(top) == "" {
		l.base = places.Root
	}
	l.add(l.base, paths.Resolve(usersIgnoreFile(ctx, places)))
	l.add(l.base, filepath.Join(l.base, ".git/info/exclude"))
	for dir := l.base; dir != top; {
		l.add(dir, filepath.Join(dir, ".gitignore"))
		next, _, _ := strings.Cut(strings.TrimPrefix(top[len(dir):], "/"), "/")
		dir = filepath.Join(dir, next)
	}
	if top != l.base && l.has(top, fs.ModeDir) {
		return newIgnoreList(top)
	}
	return l
}

// usersIgnoreFile asks git outside any repository, so no repository's settings are read.
func usersIgnoreFile(ctx context.Context, places paths.Places) string {
	runner := git.Find(places)
	settings, _ := runner.Settings(ctx, git.Repo{}) // without them, git's default file counts
	return runner.ExcludesFile(settings)
}

// add takes the patterns of a file, if it can be read, as starting at dir.
func (l ignoreList) add(dir, path string) {
	if file, err := disk.Read(path); err == nil && len(file.Data) <= maxPatterns {
		l.matcher.AddPatterns(bytes.TrimPrefix(file.Data, []byte("\ufeff")), l.below(dir))
	}
}

func (l ignoreList) has(path string, kind fs.FileMode) bool {
	return l.matcher.MatchPath(l.below(path), kind.IsDir())
}

func (l ignoreList) below(path string) string { return strings.TrimPrefix(path[len(l.base):], "/") }
