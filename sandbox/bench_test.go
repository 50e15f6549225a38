package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// BenchmarkTrue runs a confined `true` as a whole process, in turns with a bare
// launch of bubblewrap, and reports the ratio of the medians as x-bwrap.
func BenchmarkTrue(b *testing.B) {
	onLinux(b)
	b.Run("small", func(b *testing.B) { benchmarkTrue(b, newFixture(b)) })
	b.Run("50000 files with a deny", func(b *testing.B) {
		f := newFixture(b)
		for i := range 50000 {
			f.Write(fmt.Sprintf("lib/%d/%d/%d.js", i/1000, i/10%100, i), "")
		}
		hidden("**/.env")(f)
		benchmarkTrue(b, f)
	})
}

func benchmarkTrue(b *testing.B, f *fixture) {
	f.run("true")
	confined := f.shell("true").Args
	// The answer is not wanted, and making a file is slow.
	check(os.Symlink(os.DevNull, confined[1]+".answer"))
	bare := []string{need(b, "bwrap"), "--unshare-user", "--unshare-pid", "--unshare-net", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc",
		"--bind", f.Root, f.Root, f.Command.Path, "-c", "true"}
	timed := func(argv []string) time.Duration {
		start := time.Now()
		if err := exec.Command(argv[0], argv[1:]...).Run(); err != nil {
			b.Fatalf("%s: %v", filepath.Base(argv[0]), err)
		}
		return time.Since(start)
	}
	var ours, theirs []time.Duration
	for b.Loop() {
		ours, theirs = append(ours, timed(confined)), append(theirs, timed(bare))
	}
	median := func(times []time.Duration) float64 {
		return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours), "confined-ms")
	b.ReportMetric(median(theirs), "bwrap-ms")
	b.ReportMetric(median(ours)/median(theirs), "x-bwrap")
}
