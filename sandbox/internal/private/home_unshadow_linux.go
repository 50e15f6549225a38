package private

import (
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A layerPair is two layers of an overlay. A file in the upper hides the lower's, even
// one that is changed later, such as a package index. Unshadowing lets the newer one win.
type layerPair struct{ upper, lower string }

// An unshadowPass is one search of a layerPair.
type unshadowPass struct {
	// done is closed when it has ended, and due is then the time for the next.
	done chan struct{}
	due  time.Time
}

const (
	// A pair is searched again after restFactor times as long as its last search took.
	restFactor = 500
	// A line waits no longer than this for what the person changed, or for what a Network line did.
	waitForPerson  = 10 * time.Millisecond
	waitForNetwork = serverPatience / 2
)

// unshadow starts the searches that are due, and waits a little. A long one goes on while the line runs.
func (s *homeServer) unshadow(request homeRequest) {
	var started, needed []*unshadowPass
	for _, o := range request.Overlays {
		pairs := []layerPair{{o.Network, o.Real}}
		if !o.Throwaway {
			pairs = append(pairs, layerPair{o.Upper, o.Real}, layerPair{o.Upper, o.Network})
		}
		for _, pair := range pairs {
			switch {
			case pair.upper == "" || pair.lower == "":
			case request.Fetched && pair.lower == o.Network:
				needed = append(needed, s.startPass(pair))
			case s.passes[pair].isDue():
				started = append(started, s.startPass(pair))
			}
		}
	}
	waitForPasses(started, waitForPerson)
	waitForPasses(needed, waitForNetwork)
}

func (p *unshadowPass) isDue() bool {
	if p == nil {
		return true
	}
	select {
	case <-p.done:
		return time.Now().After(p.due)
	default:
		return false
	}
}

func waitForPasses(passes []*unshadowPass, limit time.Duration) {
	if len(passes) == 0 {
		return
	}
	timeout := time.After(limit)
	for _, pass := range passes {
		select {
		case <-pass.done:
		case <-timeout:
			return
		}
	}
}

// maxRest keeps one slow search, as on a busy disk, from putting off the next for long.
const maxRest = 30 * time.Second

func (s *homeServer) startPass(pair layerPair) *unshadowPass {
	pass := &unshadowPass{done: make(chan struct{})}
	s.passes[pair] = pass
	go func() {
		start := time.Now()
		changed := pair.unshadow()
		pass.due = time.Now().Add(min(restFactor*time.Since(start), maxRest))
		close(pass.done)
		if changed {
			s.Lock()
			defer s.Unlock()
			for upper, m := range s.mounts {
				if remount(m.point) != nil {
					delete(s.mounts, upper)
				}
			}
		}
	}()
	return pass
}

func (p layerPair) unshadow() (changed bool) {
	upper, err := os.OpenRoot(p.upper)
	if err != nil {
		return false
	}
	defer upper.Close()
	lower, err := os.OpenRoot(p.lower)
	if err != nil {
		return false
	}
	defer lower.Close()
	return unshadowFolder(upper, lower)
}

// opaqueAttribute marks a folder that hides the lower layers' folder of the same name.
const opaqueAttribute = "user.overlay.opaque"

// unshadowFolder removes from upper whatever hides something in lower that changed later.
func unshadowFolder(upper, lower *os.Root) (changed bool) {
	for _, name := range rootNames(upper) {
		below, err := lower.Lstat(name)
		if err != nil || isFilePoint(below) {
			continue
		}
		above, err := upper.Lstat(name)
		switch {
		case err != nil || isFilePoint(above):
		case above.IsDir() && below.IsDir():
			changed = unshadowSubfolder(upper, lower, name, changeTime(above)) || changed
		case changedSince(lower, name, changeTime(above)):
			changed = upper.RemoveAll(name) == nil || changed
			// SQLite would apply the old database's journal to the new one.
			for _, suffix := range []string{"-wal", "-shm", "-journal"} {
				_ = upper.Remove(name + suffix)
			}
		}
	}
	return changed
}

func unshadowSubfolder(upper, lower *os.Root, name string, upperChanged time.Time) (changed bool) {
	above, err := upper.OpenRoot(name)
	if err != nil {
		return false
	}
	defer above.Close()
	below, err := lower.OpenRoot(name)
	if err != nil {
		return false
	}
	defer below.Close()
	if dir, err := above.Open("."); err == nil {
		_, err := unix.Fgetxattr(int(dir.Fd()), opaqueAttribute, nil)
		if err == nil && changedSince(lower, name, upperChanged) {
			changed = unix.Fremovexattr(int(dir.Fd()), opaqueAttribute) == nil
		}
		dir.Close()
	}
	return unshadowFolder(above, below) || changed
}

// changedSince reports whether name, or anything in it, changed after t.
func changedSince(root *os.Root, name string, t time.Time) bool {
	info, err := root.Lstat(name)
	if err != nil {
		return false
	}
	if newer := changeTime(info).After(t); newer || !info.IsDir() {
		return newer
	}
	inside, err := root.OpenRoot(name)
	if err != nil {
		return false
	}
	defer inside.Close()
	return slices.ContainsFunc(rootNames(inside), func(name string) bool { return changedSince(inside, name, t) })
}

func rootNames(root *os.Root) []string {
	dir, err := root.Open(".")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	return names
}

// changeTime is used in place of the modification time, which tools set to that of their source.
func changeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}
