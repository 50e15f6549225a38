package display

import (
	"fmt"
	"strings"
)

// Count returns "1 line", "2 lines" or "3 matches".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
