package backend

import (
	"regexp"
	"strings"

	"loopsh/internal/paths"
)

// regex translates a glob into the POSIX syntax that Seatbelt has for paths.
func regex(glob paths.Glob) string {
	var out strings.Builder
	braces := 0
	for rest := strings.TrimSuffix(strings.TrimSuffix(string(glob), "/**"), "/"); rest != ""; {
		size := 1
		switch c := rest[0]; {
		case strings.HasPrefix(rest, "/**/"):
			out.WriteString("(/.*)?")
			size = 3
		case c == '*':
			out.WriteString("[^/]*")
		case c == '?':
			out.WriteString("[^/]")
		case c == '[' && strings.Contains(rest, "]"):
			size = strings.Index(rest, "]") + 1
			out.WriteString(strings.Replace(rest[:size], "[!", "[^", 1))
		case c == '{':
			braces++
			out.WriteString("(")
		case c == ',' && braces > 0:
			out.WriteString("|")
		case c == '}' && braces > 0:
			braces--
			out.WriteString(")")
		case c == '\\' && len(rest) > 1:
			size = 2
			out.WriteString(regexp.QuoteMeta(rest[1:2]))
		default:
			out.WriteString(regexp.QuoteMeta(rest[:1]))
		}
		rest = rest[size:]
	}
	return "^" + out.String() + "(/.*)?$"
}
