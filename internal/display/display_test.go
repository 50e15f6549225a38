package display_test

import (
	"testing"

	"loopsh/internal/display"
)

func TestPrintable(t *testing.T) {
	if got, want := display.Printable("é \"a\"\n\x1b[2J\u202e\u200b\xff\u009b"), `é "a"\n\x1b[2J\u202e\u200b\xff\u009b`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
