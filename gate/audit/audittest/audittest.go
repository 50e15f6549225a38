// Package audittest makes long logs for benchmarks.
package audittest

import (
	"path/filepath"
	"testing"

	"loopsh/gate/audit"
	"loopsh/internal/testenv"
)

// Fill is testenv.FillLog.
func Fill(b *testing.B, log audit.Log, rows int) { testenv.FillLog(b, filepath.Dir(log.Path), rows) }
