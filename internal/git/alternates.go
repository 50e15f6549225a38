package git

import (
	"path/filepath"
	"strconv"
	"strings"
)

// Alternates returns the further folders of objects that a folder of objects lists, with symlinks resolved.
// Those may list more in turn.
func Alternates(objects string) []string {
	var folders []string
	for line := range strings.SplitSeq(ReadPathFile(filepath.Join(objects, "info", "alternates")), "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		if unquoted, err := strconv.Unquote(line); err == nil && line[0] == '"' {
			line = unquoted
		}
		folders = append(folders, resolveFrom(objects, line))
	}
	return folders
}
