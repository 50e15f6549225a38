package wrapper

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// named reports whether name is prefix, then letters and digits, then suffix.
func named(name, prefix, suffix string) bool {
	name, starts := strings.CutPrefix(name, prefix)
	name, ends := strings.CutSuffix(name, suffix)
	return starts && ends && name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}

// temporary reports whether folder is one in which the agent keeps temporary files.
func temporary(folder string) bool {
	return slices.ContainsFunc([]string{"/tmp", os.Getenv("TMPDIR"), os.Getenv("TMP"), os.Getenv("TEMP"), os.Getenv("CLAUDE_CODE_TMPDIR")}, func(known string) bool {
		return filepath.IsAbs(known) && (folder == filepath.Clean(known) || folder == filepath.Join(known, "claude-"+strconv.Itoa(os.Getuid())))
	})
}

// WriteReport makes a new Report file, if the wrapper has one. No link that a
// command planted can lead it out of the temporary folder, or into another file.
func (w Wrapped) WriteReport(text string) error {
	if w.Report == "" {
		return nil
	}
	folder, name := filepath.Dir(w.Report), filepath.Base(w.Report)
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
