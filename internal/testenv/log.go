package testenv

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"loopsh/gate/action"
	"loopsh/gate/audit"
)

// FillLog fills the empty log of a state folder with rows, far faster than audit.Log.Add would.
func FillLog(b *testing.B, state string, rows int) {
	const firstID, batchSize = "0000000000", 10000
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	log := audit.In(state)
	row := audit.Row{
		Time: time.Now(), Session: "pid-1", Cwd: "/work", Workspace: "/work", Line: "go test ./...",
		Mode: action.Default,
		Verdict: action.Verdict{
			Decision: action.Allow, Stage: action.BySandbox, Sandboxed: true,
			Reason: "runs confined, and needs nothing beyond the sandbox",
		},
	}
	add := func(id string) {
		row.ID = id
		must(errors.Join(log.Add(row), log.End(id, 0)))
	}
	add(firstID)
	template, err := os.ReadFile(log.Path)
	must(err)

	// Each batch is copies of the first row, and then one that is added as usual, which rotates a full file.
	for n := 1; n < rows; n++ {
		var batch []byte
		for last := min(n+batchSize, rows-1); n < last; n++ {
			batch = append(batch, bytes.ReplaceAll(template, []byte(firstID), fmt.Appendf(nil, "%010x", n))...)
		}
		file, err := os.OpenFile(log.Path, os.O_APPEND|os.O_WRONLY, 0)
		must(err)
		_, err = file.Write(batch)
		must(errors.Join(err, file.Close()))
		add(audit.NewID())
	}
}
