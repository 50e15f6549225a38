package gitview

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"loopsh/internal/paths"
)

// gitDirs has each git folder of a view, with that of the repository that it belongs to.
// The two differ for a linked working tree. A submodule is a repository of its own.
type gitDirs map[string]string

// gitDirsIn returns the git folders of the snapshots. A later one cannot turn an earlier one's into something else.
func gitDirsIn(all ...snapshot) gitDirs {
	dirs := gitDirs{".": "."}
	for _, files := range all {
		var candidates []string
		for name, f := range files {
			if path.Base(name) == "HEAD" && !f.isDir() {
				candidates = append(candidates, path.Dir(name))
			}
		}
		slices.SortFunc(candidates, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
		for _, dir := range candidates {
			dirs.add(dir)
		}
	}
	return dirs
}

func (dirs gitDirs) add(dir string) {
	for known := range dirs {
		if _, inside := below(dir, known); inside || known == dir {
			return
		}
	}
	owner, rest := dirs.split(dir)
	switch {
	case strings.HasPrefix(rest, "modules/"):
		dirs[dir] = dir
	case path.Dir(rest) == "worktrees" && dirs[owner] == owner:
		dirs[dir] = owner
	}
}

// split returns the innermost git folder that is or holds name, and the rest of the name.
func (dirs gitDirs) split(name string) (dir, rest string) {
	dir = name
	for dirs[dir] == "" {
		dir = path.Dir(dir)
	}
	if dir == name {
		return dir, "."
	}
	rest, _ = below(dir, name)
	return dir, rest
}

// repositories returns them with each submodule before the repository that holds it.
func (dirs gitDirs) repositories() []string {
	repos := slices.DeleteFunc(keysOf(dirs), func(dir string) bool { return dirs[dir] != dir })
	slices.Reverse(repos)
	return repos
}

// of returns the git folders of one repository, its own first.
func (dirs gitDirs) of(repo string) []string {
	return slices.DeleteFunc(keysOf(dirs), func(dir string) bool { return dirs[dir] != repo })
}

// A kind says how a file is checked and merged.
type kind int

const (
	// dataFile is one that git only reads as data, or not at all.
	dataFile kind = iota
	// controlFile could make git run a program, or lead it to another repository.
	controlFile
	hookFile
	settingsFile
	// pointerFile ties a linked working tree to its repository.
	pointerFile
	// todoFile lists what is left of a rebase, and optionsFile has the options of such an operation.
	todoFile
	optionsFile

	refFile
	logFile
	tableFile
	indexFile
	// sharedIndexFile is named after its contents, and may be a part of any split index.
	sharedIndexFile
	// listFile has lines that stand each for itself.
	listFile
	// lastWriterFile is one that git overwrites without looking.
	lastWriterFile
)

func (dirs gitDirs) kindOf(name string) kind {
	dir, rest := dirs.split(name)
	linked := dirs[dir] != dir
	first, _, _ := strings.Cut(rest, "/")
	switch {
	case rest == "HEAD", rest == "packed-refs" && !linked, first == "refs":
		return refFile
	case first == "logs":
		return logFile
	case first == "reftable":
		return tableFile
	case rest == "config" && !linked, rest == "config.worktree":
		return settingsFile
	case linked && (rest == "commondir" || rest == "gitdir"):
		return pointerFile
	case path.Dir(rest) == "hooks":
		return hookFile
	case isControl(rest):
		return controlFile
	case strings.HasPrefix(rest, "sharedindex."):
		return sharedIndexFile
	}
	return kindByName(rest)
}

func kindByName(rest string) kind {
	switch rest {
	case "index":
		return indexFile
	case "rebase-merge/git-rebase-todo", "sequencer/todo":
		return todoFile
	case "rebase-merge/strategy", "sequencer/opts", "rebase-apply/apply-opt", "BISECT_NAMES":
		return optionsFile
	case "shallow", "info/exclude":
		return listFile
	case "FETCH_HEAD", "ORIG_HEAD", "AUTO_MERGE", "MERGE_RR", "COMMIT_EDITMSG", "TAG_EDITMSG", "info/refs":
		return lastWriterFile
	}
	// Some file systems ignore case, and git would take this file for one that has checks of its own.
	if lower := strings.ToLower(rest); lower != rest && kindByName(lower) != dataFile {
		return controlFile
	}
	return dataFile
}

// isControl reports whether git would obey a file of this name if the folder around it were, or became, a git folder.
func isControl(rest string) bool {
	names := strings.Split(strings.ToLower(rest), "/")
	if slices.Contains([]string{"modules", "worktrees", "remotes", "branches", "objects", "lfs"}, names[0]) {
		return true
	}
	// Before 2.34, this folder has git continue a rebase with a script that gives other files of it to a shell.
	if paths.Within("rebase-merge/rewritten", path.Join(names...)) {
		return true
	}
	controls := []string{"config", "config.worktree", "commondir", "gitdir", "hooks", "alternates", ".git"}
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(controls, name) })
}
