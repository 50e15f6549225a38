package git

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/git-pkgs/gitignore"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
)

// IgnoreFile is the name of a folder's file of ignore patterns.
const IgnoreFile = ".gitignore"

// maxIgnoreSize is the size of the largest ignore file that counts.
const maxIgnoreSize = 1 << 20

// Ignores are the ignore patterns that apply in one folder. The zero value ignores nothing.
// A value never changes, so goroutines that walk different folders can share it.
type Ignores struct {
	// top is the folder that the matchers' paths are relative to.
	top   string
	files []patternFile
	// A path is ignored if any of the matchers says so.
	matchers []*gitignore.Matcher
}

// A patternFile is the text of an ignore file, and the folder in which it applies.
type patternFile struct {
	dir  string
	text []byte
}

// Ignores returns the patterns that apply in top before any .gitignore: those of core.excludesFile
// and, if top is the top of a repository, of its info/exclude. Enter adds the rest, folder by folder.
//
// It starts git only if a settings file has changed. In a repository other than the workspace's own,
// which a confined line may have written, core.excludesFile is taken from the user's settings alone.
func (w Workspace) Ignores(ctx context.Context, top string) Ignores {
	repo, isRepo := At(top)
	trusted := repo
	if !w.ownsTop(top) {
		trusted = Repo{}
	}
	runner := Find(w.Places)
	excludes := runner.absolute(top, runner.cachedExcludesFile(ctx, trusted))
	ignores := Ignores{top: top}.with(top, paths.Resolve(excludes))
	if isRepo {
		ignores = ignores.with(top, filepath.Join(repo.Common, "info", "exclude"))
	}
	return ignores
}

// Enter returns the patterns with those of dir's .gitignore added. Call it for each folder on the way down.
func (i Ignores) Enter(dir string) Ignores { return i.with(dir, filepath.Join(dir, IgnoreFile)) }

// with adds the patterns in the file at path, which apply in dir.
func (i Ignores) with(dir, path string) Ignores {
	text := readIgnoreFile(path)
	if len(text) == 0 {
		return i
	}
	if i.top == "" {
		i.top = dir
	}
	i.files = append(slices.Clip(i.files), patternFile{dir, text})
	// A negation can override the files above, so it must share a matcher with them.
	// Other files get one each, which saves compiling those above again in every folder.
	toCompile := i.files[len(i.files)-1:]
	if bytes.ContainsRune(text, '!') {
		toCompile = i.files
		i.matchers = nil
	}
	matcher := gitignore.New("") // with a root, it would run whatever git is on PATH
	for _, file := range toCompile {
		matcher.AddPatterns(file.text, i.relative(file.dir))
	}
	i.matchers = append(slices.Clip(i.matchers), matcher)
	return i
}

// Match reports whether the patterns ignore an absolute path, or a folder above it. The path
// must be under each folder that was entered. Whether git tracks it makes no difference.
func (i Ignores) Match(path string, isFolder bool) bool {
	return slices.ContainsFunc(i.matchers, func(m *gitignore.Matcher) bool {
		return m.MatchPath(i.relative(path), isFolder)
	})
}

func (i Ignores) relative(path string) string { return strings.TrimPrefix(path[len(i.top):], "/") }

// readIgnoreFile returns the text of an ignore file, or nothing. Like git, it does not follow a symlink.
func readIgnoreFile(path string) []byte {
	file, info, err := fsutil.OpenRegular(path, syscall.O_NOFOLLOW)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info.Size() > maxIgnoreSize {
		return nil
	}
	text, _ := io.ReadAll(io.LimitReader(file, info.Size()))
	return text
}

// Negations returns the patterns that follow "!" in the text of an ignore file. It is for a caller that must
// know all that some program might take back in, whatever order that program gives to its ignore files.
func Negations(text string) []string {
	var patterns []string
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if pattern, negated := strings.CutPrefix(strings.TrimSpace(line), "!"); negated {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}
