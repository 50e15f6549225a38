package supervise

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Mount is one that a sandbox must have.
type Mount struct {
	Path string
	// InPlace is set if the mount must show the very file that it lies on. Where a job can write, it could
	// put a symlink in the file's place while the sandbox is built, and have any other file mounted.
	InPlace bool
}

// A mountWatch notices when the kernel's table of a sandbox's mounts changes. The table shows every way in
// which a mount can go stale: its source or its mount point has been removed, replaced or moved.
type mountWatch struct {
	table *os.File
	// start is the table's first text, or nil if a source had been removed even then.
	start, buffer []byte
}

// removed ends the name of a source that has been removed.
const removed = "//deleted"

// watchMounts checks that the sandbox has the wanted mounts, and begins to watch them.
func watchMounts(wanted []Mount) (*mountWatch, error) {
	if len(wanted) == 0 {
		return nil, nil
	}
	table, err := os.Open("/proc/self/mountinfo")
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(table)
	if err != nil {
		return nil, err
	}
	w := &mountWatch{table: table, start: text, buffer: make([]byte, len(text)+1)}
	rows := parseMounts(string(text))
	for _, mount := range wanted {
		row, err := findMount(rows, mount)
		if err != nil {
			return nil, err
		}
		if strings.HasSuffix(row.root, removed) {
			w.start = nil
		}
	}
	return w, nil
}

func (w *mountWatch) changed() bool {
	if w == nil {
		return false
	}
	size, _ := w.table.ReadAt(w.buffer, 0) // it ends with an error, as the buffer is a byte too long
	return !bytes.Equal(w.buffer[:size], w.start)
}

// A mountRow is a line of mountinfo. root is the source's path in the file system on device.
type mountRow struct{ id, parent, device, root, path string }

func parseMounts(table string) []mountRow {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	var rows []mountRow
	for line := range strings.Lines(table) {
		if fields := strings.Split(line, " "); len(fields) > 4 {
			rows = append(rows, mountRow{fields[0], fields[1], fields[2], unescape(fields[3]), unescape(fields[4])})
		}
	}
	return rows
}

// findMount returns the latest mount at the wanted path. Case is ignored, as some file systems do.
func findMount(rows []mountRow, wanted Mount) (mountRow, error) {
	for _, row := range slices.Backward(rows) {
		if !strings.EqualFold(row.path, wanted.Path) {
			continue
		}
		if !wanted.InPlace || slices.ContainsFunc(rows, row.showsPartOf) {
			return row, nil
		}
		break
	}
	return mountRow{}, fmt.Errorf("%s changed while the sandbox was built", wanted.Path)
}

// showsPartOf reports whether r lies on parent, and shows what parent has in that place.
func (r mountRow) showsPartOf(parent mountRow) bool {
	if parent.id != r.parent || parent.device != r.device {
		return false
	}
	return strings.EqualFold(r.root, filepath.Join(parent.root, strings.TrimPrefix(r.path, parent.path)))
}
