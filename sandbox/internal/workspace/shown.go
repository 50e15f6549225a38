package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// A knownView is a View with what it was worked out from.
type knownView struct {
	paths.View
	key, stamp string
}

// LoadView works out what every line is shown, unless that is known. Call it before Caches and Layout.
func (v *Survey) LoadView() {
	v.machine = v.by.takeMachine(v.Places)
	env := keep(v.Env, v.by.shapesView)
	// Only some lines have shims.
	if i := slices.IndexFunc(env, func(entry string) bool { return strings.HasPrefix(entry, "PATH=") }); i >= 0 {
		search := slices.DeleteFunc(filepath.SplitList(env[i][len("PATH="):]), func(dir string) bool {
			return paths.Within(plan.ShimMount, dir) || paths.Within(v.Places.State, dir)
		})
		env[i] = "PATH=" + strings.Join(search, ":")
	}
	slices.Sort(env)
	known := &v.by.view
	key := v.rules + strings.Join(env, "\x00")
	if key != known.key {
		view := v.Places.View(env)
		*known = knownView{view, key, fsutil.Stamp(view.Inputs...)}
	}
}

// maxKnownVariables bounds what shapesView remembers, since some variables are new for every line.
const maxKnownVariables = 2000

// shapesView reports whether the view depends on an entry of the environment.
func (s *Surveyor) shapesView(entry string) bool {
	shapes, known := s.variables[entry]
	if !known {
		if s.variables == nil || len(s.variables) > maxKnownVariables {
			s.variables = map[string]bool{}
		}
		shapes = len(paths.ViewEnv([]string{entry})) > 0
		s.variables[entry] = shapes
	}
	return shapes
}

// Caches returns the caches that the line gets copy-on-write.
func (v *Survey) Caches() []paths.Cache {
	var caches []paths.Cache
	for _, cache := range v.by.view.Caches {
		if !v.Hides(cache.Path) && !v.Places.Writable(cache.Path) {
			cache.WorksReadOnly = cache.WorksReadOnly && !v.Proxied()
			caches = append(caches, cache)
		}
	}
	for _, store := range v.lfsStores() {
		caches = append(caches, paths.Cache{Path: store})
	}
	return caches
}

// lfsStores returns Git LFS's folders in the workspace's repository and its submodules, unless the line may write
// there anyway. LFS stores a copy of each changed file that git looks at, even for `git status`.
func (v *Survey) lfsStores() []string {
	r, ok := git.Around(v.Places.Root)
	if !ok {
		return nil
	}
	writable := append(v.gitDirs(), v.Granted(action.WriteAccess)...)
	stores := []string{r.Common + "/lfs"}
	for _, pattern := range []string{"/modules/*/lfs", "/modules/*/*/lfs"} {
		found, _ := filepath.Glob(string(paths.Literal(r.Common)) + pattern) // the pattern is well formed
		stores = append(stores, found...)
	}
	return keep(stores, func(store string) bool {
		inUse := isRealFolder(store+"/tmp") && paths.Resolve(store) == store
		return inUse && !plan.Under(writable, store) && !v.Hides(store)
	})
}

// shown returns the read-only mounts that give way to the sandbox's own folders.
func (v *Survey) shown(fromTmp []string) []plan.Mount {
	view := v.by.view
	mounts := plan.Mounts(plan.ReadOnly, slices.Concat(view.ReadOnly, fromTmp, v.ownPrograms(), v.repository())...)
	for _, link := range view.Links {
		mounts = append(mounts, plan.Mount{Path: link.Path, Kind: plan.Symlink, Source: link.Target})
	}
	return append(mounts, v.symlinks(v.Reach.Symlinks)...)
}

// readable returns the mounts for allowRead and Read rules.
func (v *Survey) readable() []plan.Mount {
	var mounts []plan.Mount
	for _, glob := range v.Readable {
		for _, path := range Expand(glob) {
			if !v.Places.ThroughAgentsLink(path) {
				mounts = slices.Concat(mounts, v.symlinks(paths.Symlinks(path)), v.aroundCaches(paths.Resolve(path)))
			}
		}
	}
	return mounts
}

// personal returns the folders among mounts that may hold other projects, with secrets of their own.
// That leaves out what is shown anyway, and the tools' folders in home, which are large.
func (v *Survey) personal(mounts []plan.Mount) []string {
	var folders []string
	for _, m := range mounts {
		tools := strings.HasPrefix(m.Path, v.Places.Home+"/.") || v.by.view.Shows(m.Path)
		if m.Kind == plan.ReadOnly && !tools && isRealFolder(m.Path) {
			folders = append(folders, m.Path)
		}
	}
	return plan.Outermost(folders)
}

// symlinks makes the host's symlinks again, apart from those in its /tmp.
func (v *Survey) symlinks(links []string) []plan.Mount {
	var mounts []plan.Mount
	for _, link := range links {
		target, err := os.Readlink(link)
		if err == nil && !v.Places.InTmp(link) && !paths.Within("/proc", link) && !paths.Within("/dev", link) {
			mounts = append(mounts, plan.Mount{Path: link, Kind: plan.Symlink, Source: target})
		}
	}
	return mounts
}

// aroundCaches shows path. A folder with a cache in it, such as home, is shown entry
// by entry, so that it stays the private home's and tools can keep their state there.
func (v *Survey) aroundCaches(path string) []plan.Mount {
	holdsCache := slices.ContainsFunc(v.by.view.Caches, func(cache paths.Cache) bool {
		return paths.Within(path, cache.Path) && path != cache.Path
	})
	if !holdsCache {
		return plan.Mounts(plan.ReadOnly, keep([]string{path}, isFileOrFolder)...)
	}
	var mounts []plan.Mount
	for _, entry := range entries(path) {
		if entry.Kind == plan.Symlink {
			mounts = append(mounts, entry)
		} else {
			mounts = append(mounts, v.aroundCaches(entry.Path)...)
		}
	}
	return mounts
}

// entries returns the mounts that show the files, folders and symlinks in dir.
func entries(dir string) []plan.Mount {
	var mounts []plan.Mount
	for _, child := range children(dir) {
		if child.Type.IsRegular() || child.Type.IsDir() {
			mounts = append(mounts, plan.Mount{Path: child.Path, Kind: plan.ReadOnly})
		} else if target, err := os.Readlink(child.Path); err == nil {
			mounts = append(mounts, plan.Mount{Path: child.Path, Kind: plan.Symlink, Source: target})
		}
	}
	return mounts
}

func isFileOrFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && (info.IsDir() || info.Mode().IsRegular())
}

func (v *Survey) ownPrograms() []string { return followed(keep(v.Places.Own, paths.Executable)) }

// repository returns the parts of the workspace's repository, which may lie outside it. Its top comes first.
func (v *Survey) repository() []string {
	r, ok := git.Around(v.Places.Root)
	if !ok || !mayExist(filepath.Join(r.GitDir, "HEAD")) || !paths.IsFolder(filepath.Join(r.Common, "objects")) {
		return nil
	}
	// A repository of dotfiles in home is not the project's.
	if paths.Within(r.Top, v.Places.Home) {
		return nil
	}
	return []string{r.Top, r.GitDir, r.Common}
}

// outerTree returns the top of the repository, if the workspace is only a part of that.
func (v *Survey) outerTree() []string {
	parts := v.repository()
	if len(parts) == 0 || v.Places.InWorkspace(parts[0]) {
		return nil
	}
	return parts[:1]
}

// own returns the folders that the sandbox has of its own, given the session's.
func (v *Survey) own(session []plan.Mount) []plan.Mount {
	mounts := []plan.Mount{
		{Path: "/dev", Kind: plan.Dev}, {Path: "/proc", Kind: plan.Proc}, {Path: "/run", Kind: plan.Scratch},
	}
	mounts = append(mounts, plan.Mounts(plan.Scratch, v.stateFolders()...)...)
	if v.Terminal != "" {
		mounts = append(mounts, plan.Mount{Path: "/dev/console", Kind: plan.Device, Source: v.Terminal})
	}
	if slices.Contains(v.Devices, action.GPU) {
		mounts = append(mounts, plan.Mounts(plan.Device, paths.GPUs()...)...)
	}
	whole := v.whole()
	for _, m := range session {
		if m.Path != v.Places.Home || !plan.Under(whole, m.Path) {
			mounts = append(mounts, m)
		}
	}
	return mounts
}

// stateFolders returns the folders outside home in which tools keep state, and which a line would otherwise lack.
// They are XDG's, and those around caches: Java's are in the home that /etc/passwd names.
func (v *Survey) stateFolders() []string {
	var dirs []string
	for _, cache := range v.by.view.Caches {
		if dir := filepath.Dir(cache.Path); strings.HasPrefix(filepath.Base(dir), ".") {
			dirs = append(dirs, dir)
		}
	}
	for _, entry := range v.Env {
		name, dir, _ := strings.Cut(entry, "=")
		if slices.Contains([]string{"XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"}, name) && filepath.IsAbs(dir) {
			dirs = append(dirs, paths.Resolve(dir))
		}
	}
	return keep(dirs, func(dir string) bool {
		return !paths.Within(v.Places.Home, dir) && !v.by.view.Shows(dir) && !slices.Contains(paths.SystemFolders, dir)
	})
}

// whole returns what the line is to see just as it is, even if that is the real home.
func (v *Survey) whole() []string {
	revealed := keep(v.Reach.VisibleSecrets, func(path string) bool { return !v.Places.InTmp(path) })
	granted := keep(append(v.Granted(action.ReadAccess), revealed...), func(path string) bool {
		return !slices.Contains([]string{"/dev", "/proc", "/run", "/tmp"}, path)
	})
	return keep(slices.Concat(v.Places.Workspace(), v.Places.AllowWrite, granted), isFileOrFolder)
}

func (v *Survey) wholeFolders() []plan.Mount {
	mounts := plan.Mounts(plan.ReadOnly, v.whole()...)
	return append(mounts, v.symlinks(v.Granted(action.ReadAccess))...)
}

// showsPartOf reports whether p shows the real path, or anything in it.
func showsPartOf(p plan.Plan, path string) bool {
	return p.At(path).Kind.Reveals() || slices.ContainsFunc(p.Mounts, func(m plan.Mount) bool {
		return (m.Kind.Reveals() || m.Kind == plan.Copy) && paths.Within(path, m.Path)
	})
}

// hostSockets returns those that p would show.
func (v *Survey) hostSockets(p plan.Plan) []string {
	return keep(v.machine.sockets, func(path string) bool {
		if !p.At(path).Kind.Reveals() {
			return false
		}
		info, err := os.Lstat(path)
		return err == nil && info.Mode().Type() == fs.ModeSocket
	})
}
