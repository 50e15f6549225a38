package main_test

import (
	"fmt"
	"slices"
	"strings"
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

// BenchmarkCheckpoint runs a line that changes one file, in turns with undo on and off and
// with git status. It reports the difference of the medians, and its ratio to git's as x-status.
func BenchmarkCheckpoint(b *testing.B) {
	for _, files := range []int{1000, 50000} {
		b.Run(fmt.Sprint(files, " files"), func(b *testing.B) {
			h := testenv.NewHome(b)
			for i := range files {
				name := fmt.Sprintf("lib/%d/%d/%d.js", i/1000, i/20%50, i)
				h.Write(name, strings.Repeat(fmt.Sprintf("%7d\n", i), 512))
			}
			h.Write(".gitignore", "node_modules/\n*.log\n/dist\n")
			h.Git("add", ".")
			h.Git("-c", "gc.auto=0", "commit", "-qm", "More")
			h.Write("../on.json", `{"defaultMode": "bypassPermissions"}`)
			h.Write("../off.json", `{"defaultMode": "bypassPermissions", "undo": {"enabled": false}}`)
			const line = "echo x >> README.md"
			const with, without = "LOOPSH_SETTINGS=../on.json", "LOOPSH_SETTINGS=../off.json"
			var first, on, off, status stopwatch
			for len(first) == 0 || logged(b, h)[len(first)-1].Unsaved != "" {
				first.time(b, h, with, binary, "-c", line)
			}
			for b.Loop() {
				on.time(b, h, with, binary, "-c", line)
				off.time(b, h, without, binary, "-c", line)
				status.time(b, h, with, "git", "status")
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(first[0], "first-ms")
			b.ReportMetric(float64(len(first)), "lines-to-fill")
			b.ReportMetric(on.median()-off.median(), "added-ms")
			b.ReportMetric(status.median(), "status-ms")
			b.ReportMetric((on.median()-off.median())/status.median(), "x-status")
		})
	}
}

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
