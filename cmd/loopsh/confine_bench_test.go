package main_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"loopsh/internal/testenv"
)

// BenchmarkConfinedTrue runs a later line of a session, in turns with a bare
// launch of bubblewrap, and reports the ratio of the medians as x-bwrap.
func BenchmarkConfinedTrue(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("it compares with bubblewrap")
	}
	b.Run("small", func(b *testing.B) { benchmarkConfined(b, testenv.NewHome(b), "true") })
	// The gate does not take umask for a read, so it gets all that project code does.
	b.Run("small, and the line may write", func(b *testing.B) { benchmarkConfined(b, testenv.NewHome(b), "umask 022") })
	b.Run("50000 files and a deny", func(b *testing.B) {
		h := testenv.NewHome(b)
		for i := range 50000 {
			h.Write(fmt.Sprintf("lib/%d/%d/%d.js", i/1000, i/10%100, i), "")
		}
		h.Write("../.loopcode/settings.json", `{"permissions": {"deny": ["Read(./**/.env)"]}}`)
		benchmarkConfined(b, h, "true")
	})
}

func benchmarkConfined(b *testing.B, h testenv.Home, line string) {
	needsSandbox(b, h)
	milliseconds := func(program string, args ...string) float64 {
		cmd, start := command(b, h, program, args...), time.Now()
		if err := cmd.Run(); err != nil {
			b.Fatalf("%s: %v", program, err)
		}
		return time.Since(start).Seconds() * 1000
	}
	first := milliseconds(binary, "-c", line)
	var confined, bare []float64
	for b.Loop() {
		confined = append(confined, milliseconds(binary, "-c", line))
		bare = append(bare, milliseconds("bwrap", "--unshare-user", "--unshare-pid", "--unshare-net", "--ro-bind", "/", "/",
			"--dev", "/dev", "--proc", "/proc", "--bind", h.Root, h.Root, "bash", "-c", "true"))
	}
	median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(first, "first-ms")
	b.ReportMetric(median(confined), "later-ms")
	b.ReportMetric(median(bare), "bwrap-ms")
	b.ReportMetric(median(confined)/median(bare), "x-bwrap")
}
