package wrapper

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// isTempEntry reports whether path lies directly in a folder where agents keep
// temporary files, and is named prefix, then letters and digits, then suffix.
func isTempEntry(path, prefix, suffix string) bool {
	id, starts := strings.CutPrefix(filepath.Base(path), prefix)
	id, ends := strings.CutSuffix(id, suffix)
	notAlphanumeric := func(r rune) bool { return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }
	if !starts || !ends || id == "" || strings.ContainsFunc(id, notAlphanumeric) {
		return false
	}
	folder := filepath.Dir(path)
	known := []string{"/tmp", os.Getenv("TMPDIR"), os.Getenv("TMP"), os.Getenv("TEMP"), os.Getenv("CLAUDE_CODE_TMPDIR")}
	return slices.ContainsFunc(known, func(tmp string) bool {
		perUser := filepath.Join(tmp, "claude-"+strconv.Itoa(os.Getuid()))
		return filepath.IsAbs(tmp) && (folder == filepath.Clean(tmp) || folder == perUser)
	})
}

// WriteReport creates the ReportFile anew, if the wrapper has one. No symlink that a command has
// left there can redirect the write, out of the temporary folder or into another file.
func (w Wrapped) WriteReport(text string) error {
	if w.ReportFile == "" {
		return nil
	}
	folder, name := filepath.Dir(w.ReportFile), filepath.Base(w.ReportFile)
	if w.Kind == Gemini {
		folder, name = filepath.Dir(folder), filepath.Join(filepath.Base(folder), name)
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	_ = root.Remove(name) // if it stays, O_EXCL says so
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
