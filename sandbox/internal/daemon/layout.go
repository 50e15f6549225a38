package daemon

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
	"loopsh/sandbox/internal/private"
	"loopsh/sandbox/internal/workspace"
)

func (s Session) sharedMemory() string { return filepath.Join(s.Folder(), "shm") }
func (s Session) varTmp() string       { return filepath.Join(s.Folder(), "var-tmp") }

// A homeKey tells the private homes of a session apart. A new backend has new mounts, and needs a new home.
type homeKey struct {
	workspace string
	in        *confinement
}

// layOut plans a confined line around the session's own folders.
func (d *daemon) layOut(l *line, survey *workspace.Survey, fromTmp []string) (err error) {
	if d.confinement == nil {
		return errJobsKilled
	}
	survey.LoadView()
	l.home, err = d.beginHome(l, survey.Caches())
	if err != nil {
		return err
	}
	mounts := d.confinement.Features().Mounts
	l.start.TempDir = "/tmp"
	if !mounts {
		l.start.TempDir, l.start.Env = d.tmp.Dir(), l.home.Redirect(l.Env)
	}
	if l.HasRemote {
		l.proxyFolder, err = os.MkdirTemp(d.session.Folder(), "proxy-")
		if err != nil {
			return err
		}
	}
	l.layout, err = survey.Layout(workspace.Session{
		Dir: d.session.Folder(), Mounts: mounts, Own: d.ownFolders(l), FromTmp: fromTmp,
		Protection: l.watch.Protection(), Indexes: &d.indexes,
		OpenView: func(common string) (workspace.GitView, error) { return d.openView(l, survey, common) },
		Stage: func(dir string, granted []string) (string, error) {
			parent := d.session.Folder()
			// A file of any size would have to be copied, and would lose its owner. In the workspace,
			// where the granted files are protected ones, another line could reach the stage.
			if !fsutil.SameDevice(parent, dir) && !l.Places.Writable(dir) {
				parent = dir
			}
			stage, err := private.NewStage(parent, dir, granted)
			if err != nil {
				return "", err
			}
			l.stages = append(l.stages, stage)
			return stage.Source(), nil
		},
	})
	if err != nil {
		return err
	}
	return l.startViews()
}

func (d *daemon) beginHome(l *line, caches []paths.Cache) (*private.Use, error) {
	c := d.confinement
	key := homeKey{l.Places.SharedKey(), c}
	if d.homes[key] == nil {
		home, err := private.OpenHome(l.Places, c.Features().Namespace, c.tools.Bubblewrap, d.session.Folder())
		if err != nil {
			return nil, err
		}
		d.homes[key] = home
	}
	return d.homes[key].Begin(homeLayer(l.Line), caches)
}

// homeLayer chooses a line's private home, so that it leaves no settings for a line with more power.
func homeLayer(l plan.Line) private.Layer {
	privileged := l.Privileged() || (l.HasRemote && !l.OnlyDownloads)
	switch {
	case privileged && (l.HostNetwork() || len(l.Downloads) > 0):
		return private.GrantedNetwork
	case privileged:
		return private.Granted
	case l.HostNetwork():
		return private.Network
	case len(l.Downloads) == 0:
		return private.Plain
	case slices.Contains(l.Downloads, action.Pip):
		return private.Plain // with no virtual environment pip installs into the home, which therefore has to last
	}
	return private.GrantedNetwork // a later line with more power may need what it puts in the caches
}

func (d *daemon) ownFolders(l *line) []plan.Mount {
	var mounts []plan.Mount
	for i, folder := range l.home.Folders {
		m := plan.Mount{Path: folder.Path, Kind: plan.Cache, Source: folder.Source}
		switch {
		case folder.Path == "/": // as for a container's user who has no home
			continue
		case i == 0:
			m.Kind = plan.Private
		case folder.ReadOnly && folder.Source != folder.Path:
			m.Kind = plan.Copy
		case folder.ReadOnly:
			m = plan.Mount{Path: folder.Path, Kind: plan.ReadOnly}
		}
		mounts = append(mounts, m)
	}
	if l.ShimDir != "" {
		mounts = append(mounts, plan.Mount{Path: plan.ShimMount, Kind: plan.Copy, Source: l.ShimDir})
	}
	if l.proxyFolder != "" {
		mounts = append(mounts, plan.Mount{Path: plan.ProxyMount, Kind: plan.Copy, Source: l.proxyFolder})
	}
	return append(mounts,
		plan.Mount{Path: "/tmp", Kind: plan.Private, Source: d.tmp.Dir()},
		plan.Mount{Path: "/var/tmp", Kind: plan.Private, Source: d.session.varTmp()},
		plan.Mount{Path: "/dev/shm", Kind: plan.Private, Source: d.session.sharedMemory()},
	)
}

// makeMountPoints makes those that lie where earlier lines could write. bubblewrap would follow their symlinks.
func (d *daemon) makeMountPoints(l *line) error {
	features := d.confinement.Features()
	points := map[string][]private.MountPoint{}
	for _, m := range l.layout.Mounts {
		parent := l.layout.Parent(m)
		if !parent.Kind.Lasts() {
			continue
		}
		owner := parent.Path
		if !slices.Contains([]string{"/tmp", "/var/tmp", "/dev/shm"}, owner) {
			owner = "home"
		}
		points[owner] = append(points[owner], mountPoint(m, features.Mounts))
	}
	if !features.Mounts {
		return l.home.Prepare(points["home"])
	}
	return errors.Join(
		l.home.Prepare(points["home"]),
		d.tmp.Prepare(points["/tmp"]),
		private.Prepare(d.session.varTmp(), "/var/tmp", points["/var/tmp"]),
		private.Prepare(features.Root+d.session.sharedMemory(), "/dev/shm", points["/dev/shm"]),
	)
}

// mountPoint returns what m needs in a private folder. Without mounts, that is a symlink to what it would show.
func mountPoint(m plan.Mount, mounts bool) private.MountPoint {
	source := cmp.Or(m.Source, m.Path)
	switch {
	case m.Kind == plan.Symlink || !mounts:
		return private.MountPoint{Path: m.Path, Kind: private.SymlinkPoint, Target: source}
	case m.Kind.Lasts() || paths.IsFolder(source):
		return private.MountPoint{Path: m.Path, Kind: private.FolderPoint}
	}
	return private.MountPoint{Path: m.Path, Kind: private.FilePoint}
}

// strays returns what the line has made in a stage without a grant. In home, that leaves out tools' state.
func (l *line) strays(stage *private.Stage) []string {
	return stage.Strays(func(path string) bool {
		state := filepath.Dir(path) == l.Places.Home && strings.HasPrefix(filepath.Base(path), ".")
		inside := func(m plan.Mount) bool { return paths.Within(path, m.Path) }
		return state || slices.ContainsFunc(l.layout.Mounts, inside)
	})
}
