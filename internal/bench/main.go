// Command bench times loopsh as a whole process, in turns with a baseline and with
// the peers that are on PATH, and prints the ratios. It works in a scratch home.
//
//	go run ./internal/bench [-rounds N] bin/loopsh
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
)

func main() {
	log.SetFlags(0)
	rounds := flag.Int("rounds", 200, "how often to run each quick candidate")
	flag.Parse()
	if flag.NArg() != 1 || *rounds < 1 {
		log.Fatal("usage: bench [-rounds N] LOOPSH")
	}
	if err := run(flag.Arg(0), *rounds); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(program string, rounds int) (err error) {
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
	for _, work := range []func() error{
		s.memory, s.check, s.confined, s.largeTree, s.warmBuilds, s.manyRules, s.longLine, s.masking, s.stream,
	} {
		if err := work(); err != nil {
			return err
		}
	}
	return nil
}
