// Command bench times loopsh as a whole process, in turns with a baseline and with
// the peers that are on PATH, and prints the ratios. It works in a scratch home.
//
//	go run ./internal/bench [-rounds N] [-only SECTION] bin/loopsh
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

func main() {
	log.SetFlags(0)
	rounds := flag.Int("rounds", 200, "how often to run each quick candidate")
	only := flag.String("only", "", "the one section to run, such as checkpoints")
	flag.Parse()
	if flag.NArg() != 1 || *rounds < 1 {
		log.Fatal("usage: bench [-rounds N] [-only SECTION] LOOPSH")
	}
	if err := run(flag.Arg(0), *rounds, *only); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(program string, rounds int, only string) (err error) {
	loopsh, err := filepath.Abs(program)
	if err != nil {
		return err
	}
	// A home in /tmp would need mounts that a real one does not.
	scratch, err := os.MkdirTemp("/var/tmp", "loopsh-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	fmt.Printf("%s/%s, %d cores. Medians of runs taken in turns.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	s := suite{loopsh: loopsh, scratch: scratch, rounds: rounds}
	// Those that measure memory come first, while this process is smaller than the ones that it starts.
	sections := []section{
		{"memory", s.memory}, {"checkpoints", s.checkpoints}, {"check", s.check}, {"confined", s.confined},
		{"tree", s.largeTree}, {"builds", s.warmBuilds}, {"rules", s.manyRules}, {"line", s.longLine},
		{"masking", s.masking}, {"stream", s.stream},
	}
	var skipped []string
	for _, section := range sections {
		if only != "" && only != section.name {
			skipped = append(skipped, section.name)
		} else if err := section.run(); err != nil {
			return err
		}
	}
	if len(skipped) == len(sections) {
		return fmt.Errorf("there is no section %q, only %s", only, strings.Join(skipped, ", "))
	}
	return nil
}

type section struct {
	name string
	run  func() error
}
