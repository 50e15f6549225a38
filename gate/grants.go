package gate

// A path that the sandbox does not show, or does not let a line write, is added to that one line's
// sandbox by a grant. This file finds the narrowest grant for each access.

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/gate/rules"
	"loopsh/gate/settings"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// A sandboxView says what a confined line finds without a grant.
type sandboxView struct {
	places paths.Places
	// denied are the Read deny rules.
	denied rules.List
	// view takes milliseconds to work out, so it and readable are asked last.
	view     func() paths.View
	readable func() paths.Globs
	// inPrivateHome may be nil.
	inPrivateHome func(path string) bool
}

// shows reports whether a confined line can read path as it is, or has its own file there.
func (s sandboxView) shows(path string) bool {
	p := s.places
	if p.InWorkspace(path) || p.AgentCanWrite(path) || p.InOtherTmp(path) || p.InPlainSystem(path) {
		return true
	}
	return s.readable().Covers(path) || s.view().Shows(path)
}

// showsCrowded reports whether folder is in the view, and has too many entries to be shown beside a granted file.
func (s sandboxView) showsCrowded(folder string) bool {
	entries, _ := os.ReadDir(folder) // a line cannot list it either
	holds := func(shown string) bool { return paths.Within(shown, folder) }
	return len(entries) > action.MaxSiblings && slices.ContainsFunc(s.view().ReadOnly, holds)
}

// onlyPrivate reports whether the real home lacks path, and the private home may have it.
func (s sandboxView) onlyPrivate(path string) bool {
	if !paths.Within(s.places.Home, path) || exists(path) {
		return false
	}
	inCache := func(cache paths.Cache) bool { return paths.Within(cache.Path, path) }
	return (s.inPrivateHome != nil && s.inPrivateHome(path)) || slices.ContainsFunc(s.view().Caches, inCache)
}

// showsAsSettings reports whether name is a tool's settings file, which may be a symlink to anywhere.
func (s sandboxView) showsAsSettings(name string) bool {
	return slices.Contains(s.view().Settings, entryOf(name))
}

// entryOf resolves the symlinks before a path's last name.
func entryOf(name string) string {
	return filepath.Join(paths.Resolve(filepath.Dir(name)), filepath.Base(name))
}

// ungrantable reports whether no grant can be had for path: through it, a line could reach the kernel or a service.
func ungrantable(places paths.Places, path string) bool {
	if places.InKernelFolder(path) || paths.Within(places.State, path) {
		return true
	}
	info, err := os.Lstat(path)
	return err == nil && !info.IsDir() && info.Mode().Type()&^os.ModeSymlink != 0
}

// pathToRead returns the path that must be granted for f to be read, or "" if none is needed or can be had.
func (s sandboxView) pathToRead(f effects.File) string {
	p, path := s.places, knownPath(f)
	if path == "" || path == "/" || p.InWorkspace(path) {
		return ""
	}
	// The folders on the way to home and to the workspace are in every sandbox, though with little in them.
	leadsTo := func(folder string) bool { return paths.Within(path, folder) }
	if f.Access == program.Stat && slices.ContainsFunc(append(p.Workspace(), p.Home), leadsTo) {
		return ""
	}
	if f.Unknown && leadsTo(p.Home) {
		return ""
	}
	// What is missing is missing in the sandbox too. A line that plainly looks for one of the person's files asks
	// all the same, so that its verdict does not tell which are there.
	guessed := f.Unknown || f.Access == program.Named
	personal := paths.Within(p.Home, path) && !inToolFolder(p.Home, path)
	if (guessed || !personal) && !exists(path) {
		return ""
	}
	if s.shows(path) || s.onlyPrivate(path) || (f.Name != f.Path && s.showsAsSettings(f.Name)) {
		return ""
	}
	if ungrantable(p, path) || s.denied.Path(path) != nil {
		return ""
	}
	return path
}

// inToolFolder reports whether path is inside a folder such as ~/.cache, which the line itself may be about to fill.
func inToolFolder(home, path string) bool { return strings.HasPrefix(filepath.Dir(path), home+"/.") }

// grantFor returns the grant that lets a confined line make an access for which whyNotConfinable has a reason.
// It reports false if only the host will do.
func (c *fileChecker) grantFor(f effects.File) (grant action.Grant, ok bool) {
	path := knownPath(f)
	if ungrantable(c.places, path) || c.escapingLink(f) != "" || (f.Unknown && isCredential(c.places, f)) {
		return grant, false
	}
	// mkdir -p only needs to find a folder that is there already.
	if !f.Access.Changes() || (f.KeepsContent && !f.Unknown && paths.IsFolder(path)) {
		return action.Grant{Path: path, Access: action.ReadAccess}, path != "/"
	}
	// A program such as sed -i replaces a symlink, where a redirection writes through it.
	writesThrough := f.KeepsContent || f.Access == program.Chmod || f.At != effects.Span{}
	if entry := entryOf(f.Name); !f.Unknown && entry != path && !writesThrough {
		if !c.places.AgentCanWrite(entry) || c.places.Protected(entry) {
			return grant, false
		}
	}
	removesFolder := f.Access == program.Delete && !f.Unknown && kindOf(path) == Folder
	if protected := c.protectedIn(f); protected != "" {
		isNamed := protected == path || protected == f.Name
		if !isNamed || removesFolder || f.Unknown || filepath.Base(path) == git.DotGit {
			return grant, false
		}
	}
	parent := filepath.Dir(path)
	parentIsOpen := c.places.Writable(parent) && !c.places.Protected(parent)
	if (removesFolder || (f.MakesSiblings && !f.Unknown)) && !parentIsOpen {
		path = parent
	}
	// A line cannot do without the rest of a folder such as /usr/bin.
	if folder := git.Nearest(path, paths.IsFolder); c.sandbox.showsCrowded(folder) {
		path = folder
	}
	return action.Grant{Path: path, Access: action.WriteAccess}, mayGrantWrite(c.places, path)
}

// mayGrantWrite is false for the root, home and its parents, and for what is or holds a file of loopsh's own.
func mayGrantWrite(places paths.Places, path string) bool {
	overlaps := func(own string) bool { return paths.Within(path, own) || paths.Within(own, path) }
	own := append([]string{places.State, filepath.Dir(settings.ManagedFile)}, places.Own...)
	return !paths.Within(path, places.Home) && git.Nearest(path, exists) != "/" &&
		!slices.ContainsFunc(own, overlaps) && !settings.InSettingsFolder(path)
}

// impliedReads returns what a line needs to see although no command names it:
// the folder that it starts in, the matches of its globs, the folders in which it runs code, and its installations.
func impliedReads(places paths.Places, fx *effects.Effects, start string) []effects.File {
	files := append([]effects.File{effects.Touch("/", start, program.Stat)}, fx.Matches...)
	seen := map[string]bool{"": true}
	for cmd := range fx.All() {
		key := cmd.Dir
		if cmd.Git != nil {
			key = "git " + cmd.Dir
		}
		if cmd.Dir == "" || seen[key] || (cmd.Git == nil && !mayRunProjectCode(cmd)) {
			continue
		}
		seen[key] = true
		f := effects.Touch("/", cmd.Dir, program.List)
		if cmd.Git != nil && !places.InWorkspace(f.Path) {
			if top := git.Top(f.Path); top != "" && !paths.Within(top, places.Home) {
				f = effects.Touch("/", top, program.List)
			}
		}
		files = append(files, f)
	}
	for _, view := range installations(places, fx) {
		for _, path := range view.ReadOnly {
			files = append(files, effects.Touch("/", path, program.List))
		}
	}
	return files
}

// installations returns those of the tools that a line reaches other than through the PATH that it is given.
// Without them it would quietly run another version of a program, or one that lacks its libraries.
func installations(places paths.Places, fx *effects.Effects) []paths.View {
	names := slices.Clone(fx.PathFolders)
	for cmd := range fx.All() {
		if word := cmd.Words[0]; word.Known() && strings.Contains(word.Text, "/") {
			names = append(names, effects.Touch(cmd.Dir, word.Text, program.Stat).Name)
		}
		for _, f := range cmd.Touches {
			if (cmd.Name == "source" || cmd.Name == ".") && !f.Unknown {
				names = append(names, f.Name)
			}
		}
	}
	var views []paths.View
	for _, name := range sortedSet(names) {
		if filepath.IsAbs(name) && !places.InWorkspace(name) && !places.InPlainSystem(name) {
			views = append(views, places.Installation(name))
		}
	}
	return views
}

// narrowGrants sorts grants, and leaves out those that another includes.
func narrowGrants(places paths.Places, grants action.Grants) action.Grants {
	access := map[string]action.Access{}
	for _, g := range grants {
		if access[g.Path] != action.WriteAccess {
			access[g.Path] = g.Access
		}
	}
	var kept action.Grants
	for path, own := range access {
		includes := func(folder string) bool { return access[folder] == own || access[folder] == action.WriteAccess }
		// A grant for a folder opens neither the credentials nor the protected paths in it.
		closed := places.Credential(path) || (own == action.WriteAccess && places.Protected(path))
		if closed || !slices.ContainsFunc(paths.Parents(path), includes) {
			kept = append(kept, action.Grant{Path: path, Access: own})
		}
	}
	slices.SortFunc(kept, func(a, b action.Grant) int { return cmp.Compare(a.Path, b.Path) })
	return kept
}

// foldersOfMany returns a grant for each folder that holds more grants than a person would read.
func foldersOfMany(places paths.Places, grants action.Grants) action.Grants {
	const maxInFolder = 32
	counts := map[action.Grant]int{}
	var folders action.Grants
	for _, g := range grants {
		folder := action.Grant{Path: filepath.Dir(g.Path), Access: g.Access}
		counts[folder]++
		if counts[folder] != maxInFolder+1 || folder.Path == "/" || places.InWorkspace(folder.Path) {
			continue
		}
		if g.Access == action.ReadAccess || mayGrantWrite(places, folder.Path) {
			folders = append(folders, folder)
		}
	}
	return folders
}
