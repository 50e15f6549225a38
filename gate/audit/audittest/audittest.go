// Package audittest makes long logs for benchmarks.
package audittest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"loopsh/gate/action"
	"loopsh/gate/audit"
)

// Fill writes one row as loopsh does, and then copies of it under new ids, rotating as it goes.
func Fill(b *testing.B, log audit.Log, rows int) {
	row := audit.Row{ID: "0000000000", Time: time.Now(), Session: "pid-1", Cwd: "/work", Workspace: "/work", Line: "go test ./...", Mode: action.Default}
	row.Verdict = action.Verdict{Decision: action.Allow, Stage: action.BySandbox, Reason: "runs confined, and needs nothing beyond the sandbox", Sandboxed: true}
	err := errors.Join(log.Add(row), log.End(row.ID, 0))
	events, readErr := os.ReadFile(log.Path)
	for n := 1; n < rows && err == nil && readErr == nil; n++ {
		var file *os.File
		if file, err = os.OpenFile(log.Path, os.O_APPEND|os.O_WRONLY, 0); err != nil {
			break
		}
		out := bufio.NewWriter(file)
		for last := min(n+10000, rows-1); n < last; n++ {
			_, _ = out.Write(bytes.ReplaceAll(events, []byte("0000000000"), fmt.Appendf(nil, "%010x", n))) // Flush reports it
		}
		row.ID = audit.NewID()
		err = errors.Join(out.Flush(), file.Close(), log.Add(row), log.End(row.ID, 0))
	}
	if err := errors.Join(err, readErr); err != nil {
		b.Fatal(err)
	}
}
