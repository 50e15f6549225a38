package main_test

import (
	"strings"

	"loopsh/gate/audit"
	"loopsh/sandbox/undo"
)

// summaries returns each row's line with the files that it changed, as in "touch a: A a".
func summaries(rows []audit.Row) (all []string) {
	for _, row := range rows {
		var files []string
		for _, f := range row.Changed {
			files = append(files, undo.Op(f.Op).Abbrev()+" "+f.Path)
		}
		all = append(all, row.Line+": "+strings.Join(files, ", "))
	}
	return all
}
