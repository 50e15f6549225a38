package main_test

import (
	"fmt"
	"testing"
	"time"

	"loopsh/cmd/loopcode/internal/agent/agenttest"
	"loopsh/internal/testenv"
)

// BenchmarkApp shows a short log and diff, and then long ones. It reports how long each view takes to
// appear, and the longest that the page went between two frames meanwhile, which is what a person feels.
func BenchmarkApp(b *testing.B) {
	small, large := loadedPage(b, 1000, 100), loadedPage(b, 100000, 10000)
	for _, view := range []struct{ name, first, whole string }{
		{"activity", "#rows .row", "#chart:not([hidden])"},
		{"changes", ".change ins", ".change .diff:not(:has(> :empty))"},
	} {
		shortWait, shortPause := small.open(view.name, view.first, view.whole)
		longWait, longPause := large.open(view.name, view.first, view.whole)
		b.ReportMetric(longWait, view.name+"-ms")
		b.ReportMetric(longWait/shortWait, view.name+"-x-short")
		b.ReportMetric(longPause, view.name+"-pause-ms")
		b.ReportMetric(longPause/shortPause, view.name+"-pause-x-short")
	}
	b.ReportMetric(0, "ns/op")
}

func loadedPage(b *testing.B, rows, lines int) *page {
	bench := agenttest.New(b)
	testenv.FillLog(b, bench.State, rows)
	line := fmt.Sprintf("seq -f 'this is line %%g of a long file' %d > long.txt", lines)
	check(b, bench.Command("loopsh", "-c", line).Run())
	return openPage(b, bench)
}

// open shows a view. It returns the milliseconds until first matched, and the longest frame until whole did.
func (p *page) open(view, first, whole string) (wait, pause float64) {
	evaluate[bool](p, `window.longest = 0, !function frame(last) {
		requestAnimationFrame((now) => { longest = Math.max(longest, now - (last ?? now)); frame(now); });
	}()`)
	start := time.Now()
	p.show(view)
	p.until(all(first) + ".length > 0")
	wait = float64(time.Since(start).Milliseconds())
	p.count(whole, 1)
	return wait, evaluate[float64](p, "longest")
}
