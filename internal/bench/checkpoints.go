package main

import (
	"fmt"
	"os"
	"strings"
)

const (
	// writesOne is a line that writes one file, with new contents each time.
	writesOne = "echo $RANDOM$RANDOM$RANDOM > src/main.js"

	mostSessionMegabytes = 100
)

// checkpoints times a line that writes one file, in workspaces of three sizes.
func (s suite) checkpoints() error {
	for _, tree := range []struct {
		files  int
		target float64
	}{{0, 2}, {50_000, 2.5}, {200_000, 4}} {
		if err := s.checkpointsIn(tree.files, tree.target); err != nil {
			return err
		}
	}
	return nil
}

func (s suite) checkpointsIn(count int, target float64) error {
	h, err := newHome(s.scratch, nil)
	if err != nil || !sandboxed(h) {
		return err
	}
	source := func(i int) (name, text string) {
		return fmt.Sprintf("lib/%d/%d/%d.js", i/1000, i/20%50, i), strings.Repeat(fmt.Sprintf("%7d\n", i), 128)
	}
	for i := range count {
		name, text := source(i)
		if err := h.write(files{"work/" + name: text}); err != nil {
			return err
		}
	}
	if _, err := h.run("", "sh", "-c", "git update-index --add --info-only -- src/main.js && "+
		"find . -path './lib/*' -type f | git update-index --add --info-only --stdin && sync"); err != nil {
		return err
	}

	// The first line deletes the last file unseen, which undo can put back only if the checkpoint was complete.
	last, text := "README.md", "# Example\n"
	if count > 0 {
		last, text = source(count - 1)
	}
	if err := h.write(files{"work/remove.sh": "rm " + last}); err != nil {
		return err
	}
	first, err := h.run("", s.loopsh, "-c", "sh remove.sh")
	if err != nil {
		return err
	}
	firstHelpers, _ := helpersMegabytes(h)
	if _, err := h.run("", s.loopsh, "undo"); err != nil {
		return err
	}
	if restored, _ := os.ReadFile(h.workspace() + "/" + last); string(restored) != text {
		return fmt.Errorf("the first checkpoint of %d files did not cover %s", count, last)
	}

	writer := s.shell("loopsh -c", h, writesOne, target)
	title := fmt.Sprintf("A line that writes one file, beside %d others of 1 KB", count)
	if err := compareTimes(title, s.rounds, bubblewrap(h), writer); err != nil {
		return err
	}
	later, err := h.run("", writer.argv...)
	if err != nil {
		return err
	}
	laterHelpers, _ := helpersMegabytes(h)
	fmt.Printf("  %-44s %8.1f s\n", "the first line, which saves them all", first.took.Seconds())
	printMemory("all processes, for the first line", float64(first.peak)/1e6+firstHelpers, mostSessionMegabytes)
	printMemory("all processes, for a later line", float64(later.peak)/1e6+laterHelpers, mostSessionMegabytes)
	return nil
}
