package private

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"loopsh/internal/paths"
	"loopsh/internal/process"
	"loopsh/sandbox/internal/plan"
)

// A tmpSession is a Tmp with one exported folder. Its tests write to the two sides as a line and the agent would.
type tmpSession struct {
	*Tmp
	t    testing.TB
	line plan.Line
	// folder is the exported folder on each side.
	folder [2]string
}

func newTmpSession(t testing.TB) *tmpSession {
	dir := paths.Resolve(t.TempDir())
	tmp, err := OpenTmp(dir)
	if err != nil {
		t.Fatal(err)
	}
	name := fmt.Sprintf("loopsh-test-%x", rand.Uint64())
	s := &tmpSession{Tmp: tmp, t: t, folder: [2]string{filepath.Join(tmp.Dir(), name), filepath.Join(hostTmp, name)}}
	s.line = plan.Line{Places: paths.Places{Home: dir, Root: dir + "/work", State: dir}}
	t.Cleanup(func() {
		tmp.Close()
		os.RemoveAll(s.folder[host])
	})
	s.run(func() { s.write(own, "first", "") })
	return s
}

func (s *tmpSession) run(change func()) {
	s.Before(s.line)
	change()
	if notes := s.After(s.line); len(notes) > 0 {
		s.t.Fatal(notes)
	}
}

func (s *tmpSession) write(on side, name, text string) {
	path := filepath.Join(s.folder[on], name)
	_ = os.MkdirAll(filepath.Dir(path), 0o755) // a file may be in the way
	_ = os.WriteFile(path, []byte(text), 0o644)
}

func (s *tmpSession) tree(on side) map[string]string {
	tree := map[string]string{}
	_ = fs.WalkDir(os.DirFS(s.folder[on]), ".", func(name string, _ fs.DirEntry, _ error) error {
		text, err := os.ReadFile(filepath.Join(s.folder[on], name))
		tree[name] = fmt.Sprint(string(text), err == nil)
		return nil
	})
	return tree
}

func TestTmpSidesAgreeAfterRandomChanges(t *testing.T) {
	for _, watched := range []bool{true, false} {
		s, random := newTmpSession(t), rand.New(rand.NewPCG(1, 2))
		if !watched {
			s.watcher.close()
			s.watcher.fd = -1
			s.top.rescan()
		}
		anyName := func() string {
			var name string
			for range 1 + random.IntN(3) {
				name = filepath.Join(name, strconv.Itoa(random.IntN(2)))
			}
			return name
		}
		for round := range 500 {
			on := side(random.IntN(2))
			var want map[string]string
			s.run(func() {
				for step := range 1 + random.IntN(5) {
					switch path := filepath.Join(s.folder[on], anyName()); random.IntN(7) {
					case 0:
						_ = os.RemoveAll(path)
					case 1, 2:
						_ = os.Rename(path, filepath.Join(s.folder[on], anyName()))
					case 3:
						s.Tick()
					default:
						s.write(on, anyName(), strings.Repeat("x", round*5+step))
					}
				}
				want = s.tree(on)
			})
			if !maps.Equal(s.tree(own), want) || !maps.Equal(s.tree(host), want) {
				t.Fatalf("watched %v, round %d, side %d: the sides differ", watched, round, on)
			}
		}
	}
}

func TestTmpMissesNothingWhenItsQueueOverflows(t *testing.T) {
	s := newTmpSession(t)
	s.run(func() {
		for i := range 20_000 {
			_ = os.Chmod(s.folder[own]+[]string{"", "/first"}[i%2], 0o700)
		}
		s.write(own, "last", "written")
	})
	if s.tree(host)["last"] != "writtentrue" {
		t.Errorf("the host has %v", s.tree(host))
	}
}

func TestOnlyUnchangedExportsOfAnEndedDaemonExpire(t *testing.T) {
	if isLeftover(newTmpSession(t).folder[host]) {
		t.Error("a running daemon's export is a leftover")
	}
	running := thisDaemon
	t.Cleanup(func() { thisDaemon = running })
	thisDaemon = func() process.ID { return process.ID{PID: os.Getpid(), Started: "earlier"} }
	s := newTmpSession(t)
	expires := func(after time.Duration) bool { return leftBefore(s.folder[host], time.Now().Add(after-leftoverLife)) }
	if expires(time.Hour) || !expires(leftoverLife) {
		t.Errorf("expires after an hour: %v, in the end: %v", expires(time.Hour), expires(leftoverLife))
	}
	s.write(host, "first", "the person's edit")
	if expires(leftoverLife) {
		t.Error("a folder with an edit expires")
	}
}

// BenchmarkTmp measures the export of 50,000 files, and then what a line that changes nothing pays.
func BenchmarkTmp(b *testing.B) {
	s := newTmpSession(b)
	var began, written time.Time
	s.run(func() {
		began = time.Now()
		for i := range 50_000 {
			s.write(own, fmt.Sprintf("%d/%d/%d", i/1000, i/20, i), strings.Repeat("x", 4000))
		}
		written = time.Now()
	})
	exported := time.Now()
	s.line.Reach.Reads = []string{s.folder[host]}
	for b.Loop() {
		s.run(func() {})
	}
	b.ReportMetric(written.Sub(began).Seconds(), "s/write")
	b.ReportMetric(exported.Sub(written).Seconds(), "s/export")
}
