package gitview

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopsh/internal/git"
	"loopsh/internal/secrets"
	"loopsh/sandbox/internal/plan"
)

// fill copies the real git folder into the view.
func (v *View) fill() error {
	if err := v.readBase(); err != nil {
		return err
	}
	if err := errors.Join(os.Mkdir(v.live(), 0o700), os.Mkdir(v.scratch(), 0o700)); err != nil {
		return err
	}
	dirs := gitDirsIn(v.Base)
	for _, name := range v.Base.names() {
		kind := dirs.kindOf(name)
		if kind == settingsFile && v.Line.HidePasswords {
			v.Base[name] = v.withoutPasswords(v.Base[name])
		}
		given := v.Base[name]
		if kind == todoFile {
			given = withCommandsEnabled(given)
		}
		if err := given.create(filepath.Join(v.live(), name)); err != nil {
			return err
		}
	}
	for name, at := range v.Locks {
		if err := (&file{Mode: 0o644, Time: at}).create(filepath.Join(v.live(), name)); err != nil {
			return err
		}
	}
	v.mounts = []plan.Mount{{Path: v.Common, Kind: plan.GitView, Source: v.live()}}
	for _, name := range v.Unviewed {
		v.mounts = append(v.mounts, plan.Mount{Path: v.real(name), Kind: plan.ReadOnly})
	}
	for _, repo := range dirs.repositories() {
		if err := errors.Join(v.borrowObjects(repo), v.borrowLargeFiles(repo)); err != nil {
			return err
		}
	}
	return nil
}

// briefLock is how long git holds an index's lock when it is not waiting for a person, and has not crashed.
const briefLock = 2 * time.Second

// readBase reads the real git folder, at a moment when no git is briefly at work on an index.
// A lock that stays is given to the view, so that the line's git stops at it as it would outside.
func (v *View) readBase() (err error) {
	for deadline := time.Now().Add(briefLock); ; time.Sleep(lockPause) {
		v.Base, v.Unviewed, err = v.readReal()
		if err != nil {
			return err
		}
		maps.DeleteFunc(v.Base, func(_ string, f *file) bool { return f.Mode.Type() == fs.ModeIrregular })
		v.Locks = map[string]time.Time{}
		brief := false
		for dir := range gitDirsIn(v.Base) {
			name := path.Join(dir, "index.lock")
			if info, err := os.Lstat(v.real(name)); err == nil {
				v.Locks[name] = info.ModTime()
				brief = brief || time.Since(info.ModTime()) < briefLock
			}
		}
		if !brief || time.Now().After(deadline) {
			return nil
		}
	}
}

// readReal returns what is in the real git folder now, and the names that it has left out for their size.
func (v *View) readReal() (files snapshot, unviewed []string, err error) {
	r := reader{skip: func(name string) bool {
		stem, _, _ := strings.Cut(path.Base(name), ".")
		if slices.Contains(alwaysCopied, stem) || !isBulky(v.real(name)) {
			return false
		}
		unviewed = append(unviewed, name)
		return true
	}}
	files, err = r.read(v.Common)
	return files, unviewed, err
}

// alwaysCopied are the entries of a git folder, less any extension, that are copied whatever their size.
var alwaysCopied = []string{
	"index", "refs", "packed-refs", "logs", "reftable", "modules", "worktrees", "info", "hooks", "rr-cache",
	"rebase-merge", "rebase-apply", "sequencer", "sharedindex", "config", "FETCH_HEAD",
}

// isBulky reports whether a file or folder is a working tree, or the store of a tool such as git-annex.
func isBulky(top string) bool {
	const maxFiles, maxSize = 1000, 32 << 20
	var files, size int64
	err := filepath.WalkDir(top, func(_ string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil {
			files, size = files+1, size+info.Size()
		}
		if entry.Name() == git.DotGit || files > maxFiles || size > maxSize {
			return fs.ErrInvalid
		}
		return nil
	})
	return err != nil
}

// withoutPasswords returns a settings file less its credentials. One that cannot be understood becomes empty.
func (v *View) withoutPasswords(config *file) *file {
	if !config.isRegular() {
		return config
	}
	clean, understood := secrets.WithoutCredentials("config", config.Data)
	if !understood {
		settings, _ := v.git.ParseSettings(context.Background(), config.text())
		clean, _ = secrets.WithoutCredentials("config", []byte(settings.Text()))
	}
	return config.with(string(clean))
}
