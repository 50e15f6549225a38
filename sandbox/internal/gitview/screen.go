package gitview

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
	"loopsh/sandbox/internal/workspace"
)

// screen holds back the changes that could make git run a program, and returns the rest.
// Settings are left for mergeSettings, which goes key by key.
func (m *merge) screen(changed []string) (passed []string, err error) {
	if len(changed) == 0 {
		return nil, nil
	}
	m.next = maps.Clone(m.next)
	controls := m.namedControls()
	spared := m.sparedTrees()
	for _, name := range changed {
		dir, _ := m.dirs.split(name)
		next := m.next[name]
		switch {
		case spared[dir]:
		case m.isRemoved(dir) && next == nil, !m.isFile(name) && (next == nil || m.isDataFolder(name)):
			passed = append(passed, name)
			continue
		case !m.isFile(name): // it is made if a file in it is applied
		case next != nil && next.Mode.Type() == fs.ModeIrregular, m.isSymlinkInData(name):
			// Git can do without a file of another program's. Without one of its own, the rest may be wrong.
			const reason = "it is too large, or is not a regular file"
			if m.base[name] != nil || m.dirs.kindOf(name) != dataFile {
				return nil, refuse("%s cannot be kept, as %s", m.view.display(name), reason)
			}
			m.fail("%s was not kept, as %s", m.view.display(name), reason)
		case m.mayApply(name, controls):
			passed = append(passed, name)
			continue
		default:
			if err := m.hold(name); err != nil {
				return nil, err
			}
		}
		m.next.set(name, m.base[name])
	}
	return passed, nil
}

// isDataFolder reports whether git would not stumble over an empty folder of this name.
func (m *merge) isDataFolder(name string) bool {
	holdData := []kind{dataFile, refFile, logFile, tableFile}
	return slices.Contains(holdData, m.dirs.kindOf(name)) && !strings.HasSuffix(name, ".lock")
}

// isSymlinkInData reports whether the line has put a symlink where git keeps data, and would write through it.
func (m *merge) isSymlinkInData(name string) bool {
	next, kind := m.next[name], m.dirs.kindOf(name)
	return next != nil && next.Mode.Type() == fs.ModeSymlink && kind != hookFile && kind != controlFile
}

// namedControls returns the files and folders in the git folder that the settings name as hooks, scripts or includes.
func (m *merge) namedControls() []string {
	var named []string
	for _, top := range m.view.Line.Trees {
		r, _ := git.At(top)
		controls := m.view.git.Controls(context.Background(), r)
		named = slices.Concat(named, controls.Files, controls.Folders)
	}
	return slices.DeleteFunc(named, func(control string) bool {
		name, inside := strings.CutPrefix(control, m.view.Common+"/")
		if !inside {
			return true
		}
		_, rest := m.dirs.split(name)
		return rest == "hooks" || rest == "commondir" // these have checks of their own
	})
}

// isGranted reports whether the person has let the line write a file.
func (m *merge) isGranted(name string) bool {
	return plan.Under(m.view.Line.Granted, m.view.real(name))
}

func (m *merge) mayApply(name string, controls []string) bool {
	next, target := m.next[name], m.view.real(name)
	_, rest := m.dirs.split(name)
	kind := m.dirs.kindOf(name)
	switch {
	case m.view.Line.ReadOnly.Covers(target):
		return false
	case m.base[name] != nil && m.base[name].Mode.Type() == fs.ModeSymlink:
		return m.isGranted(name) && kind != settingsFile
	case kind == settingsFile:
		return next == nil || next.isRegular()
	case m.isGranted(name):
		return true
	case plan.Under(controls, target), kind == controlFile:
		return false
	case kind == hookFile:
		return isHarmlessHook(path.Base(name), m.base[name], next)
	case kind == pointerFile:
		return m.isValidPointer(name)
	case kind == optionsFile:
		return next == nil || m.hasHarmlessOptions(rest, next)
	case rest == "MERGE_RR":
		return m.hasOnlyTrackablePaths(name)
	case kind == todoFile:
		m.disableCommands(name)
	case kind == dataFile:
		return !paths.Places{}.Protected("/data/" + rest)
	}
	return true
}

// hold hands a change to the person.
func (m *merge) hold(name string) error {
	held := workspace.HeldFile{Path: m.view.real(name)}
	if next := m.next[name]; next != nil {
		dir, err := os.MkdirTemp(m.view.scratch(), "held-")
		if err != nil {
			return err
		}
		held.Kept = filepath.Join(dir, path.Base(name))
		if err := next.create(held.Kept); err != nil {
			return err
		}
	}
	m.held.Files = append(m.held.Files, held)
	return nil
}

// isHarmlessHook reports whether a change among the hooks leaves git running nothing of the line's.
func isHarmlessHook(name string, was, is *file) bool {
	isStock := func(hook *file) bool { return git.IsLFSHook(name, hook.text()) }
	if strings.HasSuffix(name, ".sample") {
		return is == nil || (was == nil && is.isRegular()) // a hook may be a symlink to one that exists
	}
	return (was == nil || isStock(was)) && isStock(is)
}

// treeOf returns the .git file that a linked working tree's git folder names in a snapshot.
func (m *merge) treeOf(dir string, files snapshot) string {
	named := strings.TrimRight(files[path.Join(dir, "gitdir")].text(), "\r\n")
	if named == "" {
		return ""
	}
	return paths.Resolve(paths.Places{}.Absolute(m.view.real(dir), named))
}

// mayHoldTree reports whether a working tree at top would be in a place that the line can write.
func (m *merge) mayHoldTree(top string) bool {
	line := m.view.Line
	reachable := plan.Under(line.Writable, top) || line.Places.InTmp(top) || line.Places.InOtherTmp(top)
	return reachable && (!git.InDotGit(top) || plan.Under(line.Granted, top))
}

// isValidPointer reports whether a linked working tree's pointer is as git worktree writes it.
func (m *merge) isValidPointer(name string) bool {
	if path.Base(name) == "commondir" {
		return m.next[name].text() == "../..\n"
	}
	dotGit := m.treeOf(path.Dir(name), m.next)
	return filepath.Base(dotGit) == git.DotGit && m.mayHoldTree(filepath.Dir(dotGit))
}

// sparedTrees returns the git folders that the line has removed although their working trees exist.
// git worktree prune and git gc do that to a tree that the line cannot see.
func (m *merge) sparedTrees() map[string]bool {
	spared := map[string]bool{}
	for _, dir := range m.dirs.of(m.repo) {
		if !m.isRemoved(dir) {
			continue
		}
		top := filepath.Dir(m.treeOf(dir, m.base))
		if gitDir, ok := git.Dir(top); ok && gitDir == m.view.real(dir) {
			spared[dir] = true
			m.note("the working tree %s still exists, so git still lists it", m.view.Line.Places.Display(top))
		}
	}
	return spared
}
