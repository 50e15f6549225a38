package main

import (
	"fmt"
	"slices"
	"time"
)

// A contender is one command that is timed.
type contender struct {
	name  string
	home  home
	argv  []string
	stdin string
	// target is the most that it should take, as a multiple of the baseline or in megabytes. 0 is none.
	target float64
	// A peer runs in every fifth round only, since each takes many times as long as the rest.
	peer bool
}

// pause lets the kernel finish taking down what the last run left, so that the next does not pay for it.
const pause = 5 * time.Millisecond

// race runs the contenders in turns, after one round that does not count, and prints
// each median as a multiple of the first one's. A peer that is missing or fails is left out, with the reason.
func race(title string, rounds int, field ...contender) error {
	fmt.Printf("\n%s\n", title)
	times, out := make([][]time.Duration, len(field)), make([]error, len(field))
	for round := -1; round < rounds; round++ {
		for i, c := range field {
			if out[i] != nil || (c.peer && round%5 > 0) {
				continue
			}
			time.Sleep(pause)
			ran, err := c.home.run(c.stdin, c.argv...)
			if out[i] = err; err != nil && !c.peer {
				return err
			}
			if round >= 0 {
				times[i] = append(times[i], ran.took)
			}
		}
	}
	for i, c := range field {
		if out[i] != nil {
			fmt.Printf("  %-44s not measured: %v\n", c.name, out[i])
			continue
		}
		took := median(times[i])
		ratio := float64(took) / float64(median(times[0]))
		fmt.Printf("  %-44s %8.1f ms %7.2f x%s\n", c.name, took.Seconds()*1000, ratio, against(ratio, c.target, "x"))
	}
	return nil
}

// weigh prints the most memory that each contender has in ten runs.
func weigh(title string, field ...contender) error {
	fmt.Printf("\n%s\n", title)
	for _, c := range field {
		var megabytes float64
		for range 10 {
			ran, err := c.home.run(c.stdin, c.argv...)
			if err != nil {
				return err
			}
			megabytes = max(megabytes, float64(ran.peak)/1e6)
		}
		fmt.Printf("  %-44s %8.1f MB          %s\n", c.name, megabytes, against(megabytes, c.target, "MB"))
	}
	return nil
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
