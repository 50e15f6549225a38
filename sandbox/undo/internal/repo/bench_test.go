package repo

import (
	"fmt"
	"testing"
)

// BenchmarkLine measures what a line pays for Capture and Changes, by the number of tracked files.
func BenchmarkLine(t *testing.B) {
	const fill = `git init -q; blob=$(git hash-object -w --stdin </dev/null)
		seq %d | sed "s|.*|100644 $blob\tsrc/&.txt|" | git update-index --index-info; git commit -qm Start; git gc -q`
	for _, files := range []int{100, 50_000} {
		b := newBench(t, pathGit(t), fmt.Sprintf(fill, files))
		for _, line := range []struct{ name, script string }{
			{"nothing", ""}, {"commit", "git commit -q --allow-empty -m More"}, {"add", "echo >> a; git add a"},
		} {
			t.Run(fmt.Sprint(files, " files/", line.name), func(t *testing.B) {
				b.capture()
				for t.Loop() {
					state := b.capture()
					if line.script != "" {
						t.StopTimer()
						b.sh(line.script)
						t.StartTimer()
					}
					b.changes(state)
				}
			})
		}
	}
}
