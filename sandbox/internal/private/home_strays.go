package private

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"loopsh/internal/paths"
)

// strayFiles are the files and empty folders in a private home that are no tool's
// state, so a line probably meant them for the person. Each has its change time.
type strayFiles map[string]time.Time

const (
	// maxStrayLookups bounds the cost of a search beneath the top of the home.
	maxStrayLookups = 100
	// clockTick is the most by which a file's times lag behind the clock.
	clockTick = 10 * time.Millisecond
)

// findStrays searches breadth first. A folder that it has no lookups left for counts as one file.
func (u *Use) findStrays() strayFiles {
	found := strayFiles{}
	queue := u.strayNames("", folderNames(u.own))
	left := maxStrayLookups
	for ; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		stat := lstat(u.own + "/" + name)
		if stat.Mode == 0 || stat.Mode&unix.S_IFMT == unix.S_IFCHR { // an overlay's whiteout
			continue
		}
		if stat.Mode&unix.S_IFMT == unix.S_IFDIR && (left > 0 || name == ".config") {
			entries := folderNames(u.own + "/" + name)
			inside := u.strayNames(name+"/", entries)
			if name == ".config" || (len(entries) > 0 && len(inside) <= left) {
				queue = append(queue, inside...)
				left -= len(inside)
				continue
			}
		}
		found[name] = time.Unix(stat.Ctim.Unix())
	}
	return found
}

// strayNames puts prefix before each entry, and leaves out the places where tools keep state.
func (u *Use) strayNames(prefix string, entries []string) (names []string) {
	for _, entry := range entries {
		name := prefix + entry
		path := filepath.Join(u.home.places.Home, name)
		if name[0] == '.' {
			if name == ".config" || settingsFile(name) || u.home.places.Protected(path) {
				names = append(names, name)
			}
			continue
		}
		// Go keeps more state beside its cache in ~/go/pkg.
		isState := func(c paths.Cache) bool { return c.Path == path || (prefix != "" && filepath.Dir(c.Path) == path) }
		if name != "Library" && !slices.ContainsFunc(u.home.caches, isState) {
			names = append(names, name)
		}
	}
	return names
}

// settingsFile reports whether name is like .npmrc, .yarnrc.yml or .tmux.conf.
func settingsFile(name string) bool {
	stem, extension, _ := strings.Cut(name[1:], ".")
	return !strings.Contains(name, "/") && (strings.HasSuffix(stem, "rc") || extension == "conf")
}

// strayNotes tells of the stray files that have changed since the line began.
func (u *Use) strayNotes() []string {
	before, now := u.home.strays[u.layer], u.findStrays()
	if u.layer != Granted {
		u.home.strays[u.layer] = now
	}
	var changed []string
	for name, at := range now {
		if !at.Equal(before[name]) && at.After(u.began.Add(-clockTick)) && !slices.Contains(u.prepared, name) {
			changed = append(changed, name)
		}
	}
	if len(changed) > 0 && u.layer != Granted {
		points := u.home.store.recordedPoints() // another line's, made meanwhile
		changed = slices.DeleteFunc(changed, func(name string) bool { return slices.Contains(points, name) })
	}
	if len(changed) == 0 {
		return nil
	}
	what := strconv.Quote("~/" + slices.Min(changed))
	if len(changed) > 1 {
		what += fmt.Sprintf(" and %d more", len(changed)-1)
	}
	where := "the sandbox's private home"
	if u.layer == Granted {
		where = "a throw-away home"
	}
	return []string{fmt.Sprintf("%s went to %s; the user's own home did not change", what, where)}
}

// hasPythonPackages reports whether pip has installed into a home, as it does with no virtual environment.
func hasPythonPackages(home string) bool {
	found, _ := fs.Glob(os.DirFS(home), ".local/lib/python*/site-packages/*.dist-info") // the pattern is well formed
	return len(found) > 0
}
