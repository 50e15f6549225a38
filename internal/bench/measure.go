package main

import (
	"fmt"
	"slices"
	"time"
)

// A candidate is one command that is timed.
type candidate struct {
	name  string
	home  home
	argv  []string
	stdin string
	// before is run ahead of each run, and is not timed.
	before []string
	// target is the most that it should take, as a multiple of the baseline or in megabytes. 0 is none.
	target float64
	// A peer runs in every fifth round only, since each takes many times as long as the rest.
	peer bool
}

// pause lets the kernel finish taking down what the last run left, so that the next does not pay for it.
const pause = 5 * time.Millisecond

// compareTimes runs the candidates in turns, after one round that does not count, and prints
// each median as a multiple of the first one's. A peer that is missing or fails is left out, with the reason.
func compareTimes(title string, rounds int, candidates ...candidate) error {
	fmt.Printf("\n%s\n", title)
	times := make([][]time.Duration, len(candidates))
	failed := make([]error, len(candidates))
	for round := -1; round < rounds; round++ {
		for i, c := range candidates {
			if failed[i] != nil || (c.peer && round%5 > 0) {
				continue
			}
			if c.before != nil {
				if _, err := c.home.run("", c.before...); err != nil {
					return err
				}
			}
			time.Sleep(pause)
			ran, err := c.home.run(c.stdin, c.argv...)
			failed[i] = err
			if err != nil && !c.peer {
				return err
			}
			if round >= 0 {
				times[i] = append(times[i], ran.took)
			}
		}
	}
	for i, c := range candidates {
		if failed[i] != nil {
			fmt.Printf("  %-44s not measured: %v\n", c.name, failed[i])
			continue
		}
		took := median(times[i])
		ratio := float64(took) / float64(median(times[0]))
		fmt.Printf("  %-44s %8.1f ms %7.2f x%s\n", c.name, took.Seconds()*1000, ratio, against(ratio, c.target, "x"))
	}
	return nil
}

// compareMemory prints the most memory that each candidate has in ten runs.
func compareMemory(title string, candidates ...candidate) error {
	fmt.Printf("\n%s\n", title)
	for _, c := range candidates {
		var megabytes float64
		for range 10 {
			ran, err := c.home.run(c.stdin, c.argv...)
			if err != nil {
				return err
			}
			megabytes = max(megabytes, float64(ran.peak)/1e6)
		}
		printMemory(c.name, megabytes, c.target)
	}
	return nil
}

func printMemory(name string, megabytes, target float64) {
	fmt.Printf("  %-44s %8.1f MB          %s\n", name, megabytes, against(megabytes, target, "MB"))
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func against(figure, target float64, unit string) string {
	switch {
	case target == 0:
		return ""
	case figure <= target:
		return fmt.Sprintf("   within %g %s", target, unit)
	}
	return fmt.Sprintf("   OVER %g %s", target, unit)
}
