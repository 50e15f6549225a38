package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

// masks returns the mounts that hide what l would show and the line may not see, unclean included.
// foreign are shown folders outside the workspace, whose secrets and sockets are always hidden.
// It records in l the secrets that are hidden because the line has a way out.
func (v *Survey) masks(l *Layout, unclean, foreign []string) []plan.Mount {
	// A copy without credentials may stand in for a credential store.
	stores := slices.DeleteFunc(v.credentials(), func(path string) bool { return l.At(path).Kind == plan.Copy })
	locked := v.secretsIn(v.Reach.HideSecretsIn)
	hidden := slices.Concat(stores, v.denied(), v.partlyHidden(l.Plan), locked, v.secretsIn(v.Reach.SkipSecretsIn))
	hidden = slices.Concat(hidden, v.aliases(hidden), unclean, v.hostSockets(l.Plan))
	for _, dir := range foreign {
		for _, entry := range v.indexed(dir, socket|sensitive) {
			if v.Places.InWorkspace(entry.Path) {
				continue
			}
			if entry.Marks&socket != 0 || (v.examine(entry).holds && !v.revealed(entry)) {
				hidden = append(hidden, entry.Path)
			}
		}
	}
	for _, cache := range v.by.view.Caches {
		if cache.Private != "" && l.At(cache.Path).Kind.Real() { // the private home leaves these out by itself
			hidden = append(hidden, Expand(paths.Literal(cache.Path)+paths.Glob("/"+cache.Private))...)
		}
	}

	var masks []plan.Mount
	for _, path := range mountable(keep(hidden, func(path string) bool { return showsPartOf(l.Plan, path) })) {
		info, err := os.Lstat(path)
		if err == nil && v.needsMask(path, info) {
			masks = append(masks, plan.Mount{Path: path, Kind: v.maskKind(path, info)})
		}
	}
	l.Secrets = keep(locked, func(path string) bool { return v.Places.InWorkspace(path) && !v.Hides(path) })
	slices.Sort(l.Secrets)
	return masks
}

func (v *Survey) needsMask(path string, info fs.FileInfo) bool {
	switch {
	case info.Mode()&(fs.ModeSymlink|fs.ModeDevice) != 0:
		return false // as when a history is linked to /dev/null
	case !fsutil.Mine(info):
		// What is closed to this user anyway is not worth the time of a mount.
		return slices.ContainsFunc([]uint32{unix.R_OK, unix.W_OK, unix.X_OK}, func(use uint32) bool {
			return unix.Access(path, use) == nil
		})
	case paths.Within(path, v.Places.Home), paths.Within(path, v.Places.Root):
		// A stray link, such as secrets/up -> .., must not hide everything.
		return v.Hides(path) || paths.Within(v.Places.State, path) || info.Mode()&0o100 == 0
	}
	return true
}

// maskKind decides how a hidden path appears. Opening it fails, unless the line
// only comes across it, and could not make a wrong result of passing it over.
func (v *Survey) maskKind(path string, info fs.FileInfo) plan.Kind {
	named := slices.Contains(v.Reach.Reads, path) || slices.Contains(v.Reach.Writes, path)
	searched := v.Reach.ReadOnly && plan.Under(v.Reach.SkipSecretsIn, path) && !plan.Under(v.Reach.HideSecretsIn, path)
	// git warns of a folder that it cannot open, and has been told to overlook the files in this one.
	byGit := slices.Contains(v.Reach.Programs, "git") && (v.Reach.ReadOnly || len(v.Reach.Programs) == 1) &&
		v.Places.InWorkspace(filepath.Dir(path))
	switch {
	case info.IsDir() && !named && (searched || byGit):
		return plan.SkippedFolder
	case info.IsDir():
		return plan.HiddenFolder
	case searched && !named:
		return plan.SkippedFile
	}
	return plan.HiddenFile
}
