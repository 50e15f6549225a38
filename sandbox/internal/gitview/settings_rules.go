package gitview

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// accepts reports whether the change to a key needs no further yes.
func (s *settingsMerge) accepts(key string) bool {
	if s.isGranted(s.name) {
		return true
	}
	// A remote that waits for its address waits whole.
	url := remoteURLKey(key)
	if url != "" && url != key && len(s.was[url]) == 0 && len(s.is[url]) > 0 && !s.accepts(url) {
		return false
	}
	for _, value := range s.is[key] {
		setting := git.Setting{Key: key, Value: value}
		// Of several values, the first is a remote's address and the last counts elsewhere, so none is taken on trust.
		kept := len(s.is[key]) > len(s.was[key]) && slices.Equal(s.is[key][:len(s.was[key])], s.was[key]) &&
			slices.Contains(s.was[key], value)
		if kept || s.isVisible(setting) {
			continue
		}
		if hasAddressAsName(setting) || (!s.wasMoved(setting) && !s.isHarmless(setting)) {
			return false
		}
	}
	return len(s.is[key]) > 0 || s.mayRemove(key)
}

// hasAddressAsName reports whether a setting is about a remote that git remote would not have named so.
// Git takes the name of a remote with no URL for its URL, and pushes to a repository's only remote by default.
func hasAddressAsName(setting git.Setting) bool {
	name, ok := setting.Subsection()
	return ok && setting.Section() == "remote" && !isRefName("refs/remotes/"+name)
}

// remoteURLKey returns the key of the address of the remote that key is about, or "".
func remoteURLKey(key string) string {
	setting := git.Setting{Key: key}
	if name, ok := setting.Subsection(); ok && setting.Section() == "remote" {
		return "remote." + name + ".url"
	}
	return ""
}

func (s *settingsMerge) isVisible(setting git.Setting) bool {
	return slices.ContainsFunc(s.view.Line.Settings, func(seen action.GitSetting) bool {
		return seen.Key == setting.Key && (seen.AnyValue || seen.Value == setting.Value) && s.isRepositoryOf(seen.Repo)
	})
}

// isRepositoryOf reports whether git, run in a folder, finds the repository that is being merged.
func (s *settingsMerge) isRepositoryOf(folder string) bool {
	gitDir, _ := git.Dir(git.Top(folder))
	if !paths.Within(s.view.Common, gitDir) {
		return false
	}
	name, _ := filepath.Rel(s.view.Common, gitDir) // both are absolute
	dir, _ := s.dirs.split(name)
	return s.dirs[dir] == s.repo
}

// wasMoved reports whether a setting is that of a branch or a remote which the line has renamed.
func (s *settingsMerge) wasMoved(setting git.Setting) bool {
	if len(s.was[setting.Key]) > 0 || (setting.Section() != "branch" && setting.Section() != "remote") {
		return false
	}
	if url := remoteURLKey(setting.Key); len(s.was[url]) > 0 {
		return false
	}
	for key, values := range s.was {
		isAlike := git.Setting{Key: key}.Pattern() == setting.Pattern()
		if isAlike && len(s.is[key]) == 0 && slices.Contains(values, setting.Value) {
			return true
		}
	}
	return false
}

// mayRemove reports whether a key can go without that turning a program on or off, or redirecting a remote.
func (s *settingsMerge) mayRemove(key string) bool {
	setting := git.Setting{Key: key, Value: s.was[key][0]}
	switch url := remoteURLKey(key); {
	case s.isVisible(git.Setting{Key: key}), key == "core.worktree":
		return true
	case url != "" && len(s.is[url]) == 0: // the whole remote has gone
		return true
	case url != "" && setting.IsAddress():
		return false
	}
	return setting.Plain() || setting.Section() == "branch" || setting.Section() == "submodule"
}

func (s *settingsMerge) isHarmless(setting git.Setting) bool {
	isSubmodule := s.repo != "." || strings.Contains(s.view.Common, "/"+git.DotGit+"/modules/")
	switch {
	case setting.Key == "core.worktree":
		return isSubmodule && s.isOwnTree(setting.Value)
	case !setting.Plain():
		return false
	case setting.Pattern() == "remote.*.fetch": // a fetch overwrites and prunes the refs after the colon
		_, local, _ := strings.Cut(setting.Value, ":")
		return local == "" || strings.HasPrefix(local, "refs/remotes/") || s.isNew(s.repo)
	case setting.Key == "push.default": // with the other values, git push changes branches that nobody has named
		return slices.Contains([]string{"nothing", "current", "simple"}, setting.Value)
	case setting.Key == "push.followtags": // a later push would be granted tags that nobody has named
		follows, _ := setting.Boolean()
		return !follows
	case setting.Key == "extensions.partialclone":
		return s.isRemote(setting.Value)
	case !setting.IsAddress():
		return true
	case !strings.HasSuffix(setting.Key, "url"):
		return s.isRemote(setting.Value)
	case setting.Pattern() == "submodule.*.url":
		return s.isListedSubmodule(setting.Value)
	}
	return isSubmodule && setting.Name() == "url" && (s.isNew(s.repo) || s.showsSubmoduleURL(setting.Value))
}

// showsSubmoduleURL reports whether the line visibly gives a submodule this address, as git submodule set-url does.
// That .gitmodules has it is not enough to change where the person pushes, since any line can write that file.
func (s *settingsMerge) showsSubmoduleURL(address string) bool {
	return slices.ContainsFunc(s.view.Line.Settings, func(seen action.GitSetting) bool {
		isURL := git.Setting{Key: seen.Key}.Pattern() == "submodule.*.url"
		return isURL && (seen.Value == address || (seen.AnyValue && s.isListedSubmodule(address)))
	})
}

// isOwnTree reports whether a value of core.worktree names a folder whose .git leads back to these settings.
// The person's next checkout would fill any other folder, even a protected one, or what a symlink there leads to.
func (s *settingsMerge) isOwnTree(value string) bool {
	dir, _ := s.dirs.split(s.name)
	top := s.treeNamed(dir, value)
	gitDir, _ := git.Dir(top)
	return gitDir == s.view.real(dir) && s.mayHoldTree(top)
}

// isRemote reports whether a name is that of a remote once the merge is done, or stands for this repository.
func (s *settingsMerge) isRemote(name string) bool {
	url := "remote." + name + ".url"
	return name == "." || len(s.now[url]) > 0 || (len(s.is[url]) > 0 && s.accepts(url))
}

func (s *settingsMerge) treeNamed(dir, value string) string {
	return paths.Resolve(paths.Places{}.Absolute(s.view.real(dir), value))
}

// isListedSubmodule reports whether the .gitmodules of one of the view's working trees has this address.
func (s *settingsMerge) isListedSubmodule(address string) bool {
	tops := slices.Clone(s.view.Line.Trees)
	for dir := range s.dirs {
		tops = append(tops, filepath.Dir(s.treeOf(dir, s.next)))
		settings, _ := s.parseSettings(dir, s.next[path.Join(dir, "config")]) // its own merge reports that
		if tree := settings.Get("core.worktree").Value; tree != "" {
			tops = append(tops, s.treeNamed(dir, tree))
		}
	}
	return slices.ContainsFunc(tops, func(top string) bool {
		return filepath.IsAbs(top) && slices.ContainsFunc(s.listedSubmodules(top), func(listed string) bool {
			// Git joins a relative address to the remote's, or to the working tree's path.
			tail := strings.TrimLeft(path.Clean(listed), "./")
			isRelative := strings.HasPrefix(listed, "./") || strings.HasPrefix(listed, "../")
			return listed == address || (isRelative && strings.HasSuffix(path.Clean(address), tail))
		})
	})
}

func (s *settingsMerge) listedSubmodules(top string) (addresses []string) {
	root, err := os.OpenRoot(top)
	if err != nil {
		return nil
	}
	defer root.Close()
	list, _ := readFile(root, ".gitmodules") // it need not exist
	settings, _ := s.parseSettings(top, list)
	for _, setting := range settings {
		if setting.Pattern() == "submodule.*.url" {
			addresses = append(addresses, setting.Value)
		}
	}
	return addresses
}
