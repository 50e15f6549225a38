package main_test

import (
	"slices"
	"testing"
	"time"

	"loopsh/internal/testenv"
)

// A stopwatch gathers the times of one kind of call, in milliseconds.
type stopwatch []float64

func (s *stopwatch) time(b *testing.B, h testenv.Home, env, program string, args ...string) {
	cmd := command(b, h, program, args...)
	start := time.Now()
	cmd.Env = append(cmd.Env, env)
	if err := cmd.Run(); err != nil {
		b.Fatalf("%s %q: %v", program, args, err)
	}
	*s = append(*s, time.Since(start).Seconds()*1000)
}

func (s stopwatch) median() float64 { return slices.Sorted(slices.Values(s))[len(s)/2] }

// BenchmarkTail runs audit tail -n 20 in turns on a thousand rows and on a million.
// It reports the ratio of the medians.
func BenchmarkTail(b *testing.B) {
	small, large := testenv.NewHome(b), testenv.NewHome(b)
	testenv.FillLog(b, small.State, 1000)
	testenv.FillLog(b, large.State, 1000000)
	var thousand, million stopwatch
	for b.Loop() {
		thousand.time(b, small, "NO_COLOR=1", binary, "audit", "tail", "-n", "20")
		million.time(b, large, "NO_COLOR=1", binary, "audit", "tail", "-n", "20")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(thousand.median(), "thousand-ms")
	b.ReportMetric(million.median(), "million-ms")
	b.ReportMetric(million.median()/thousand.median(), "x-thousand")
}
