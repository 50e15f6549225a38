// Package secrets recognises secrets in files, variables and URLs, and takes them out of what an agent sees.
//
//	if (secrets.Checker{Places: places}).Holds(path) {
//		out := secrets.NewMasker(secrets.Values(path)).Writer(os.Stdout)
//		defer out.Close()
//		command.Stdout = out
//	}
//
// Recognition goes by names and by appearance, so it guards against accidents. It misses a password that looks like
// a word and has an ordinary name, and a program that can read a secret can print it in a form that is not masked.
package secrets

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf16"

	"loopsh/internal/paths"
)

// A Value is a secret's text, with the name under which it was found.
type Value struct{ Name, Text string }

// A Checker tells the files that hold a secret from those that only have the name for it.
type Checker struct {
	Places paths.Places
	// Tracked reports whether git tracks a file, or anything in a folder. It is
	// only called for paths in a folder of secrets. If it is nil, nothing is tracked.
	Tracked func(path string) bool
}

// Holds reads for every line that names a file, so it gives up sooner than Values.
const maxChecked, maxMasked = 1 << 20, 16 << 20

// Holds reports whether path is secret. A file with a sensitive name is ordinary
// only if it can be read and understood, and has no secret in it.
func (c Checker) Holds(path string) bool {
	if !c.Places.Sensitive(path) {
		return false
	}
	if c.Places.Credential(path) || paths.Within("/proc", path) {
		return true
	}
	if c.Places.InSecretsFolder(path) && (c.Tracked == nil || !c.Tracked(path)) {
		return true
	}
	if !paths.SensitiveName(path) {
		return isData(path) && slices.ContainsFunc(Values(path), unmistakable)
	}
	if paths.MaybeGoogleKey(path) { // a build's hashed files have such names too
		text, _ := readText(path, maxChecked)
		return strings.Contains(text, "PRIVATE KEY")
	}
	text, err := readText(path, maxChecked)
	if err != nil {
		return !errors.Is(err, syscall.EISDIR) // a Python environment is often called .env
	}
	found := scanFile(path, text)
	return found.doubt || len(found.values) > 0
}

// Values returns what to mask of a file that holds secrets. It leaves out values
// so short or so common that masking them would garble ordinary output.
func Values(path string) []Value {
	text, _ := readText(path, maxMasked) // whatever could be read is worth masking
	found := scanFile(path, text)
	// In source code, what follows "password =" is mostly an expression.
	isSource := !paths.SensitiveName(path) && !isData(path)
	// A file of one line that is no setting is the secret itself, however ordinary it looks.
	if line := strings.TrimSpace(text); found.doubt && len(found.values) == 0 && !strings.ContainsAny(line, "\n=\x00") {
		found.add("", line)
	}
	return slices.DeleteFunc(maskable(found.values), func(v Value) bool {
		return !unmistakable(v) && (isSource || found.names[v.Text])
	})
}

func isData(path string) bool {
	kinds := []string{"", ".txt", ".json", ".yaml", ".yml", ".toml", ".ini", ".conf", ".cfg", ".properties"}
	return slices.Contains(kinds, filepath.Ext(path))
}

func unmistakable(v Value) bool { return generated(v.Text) || len(tokenSpans(v.Text)) > 0 }

var errTooLarge = errors.New("file too large")

// readText returns a regular file's text as UTF-8, with no byte order mark. Of a file
// over the limit it returns the start, and an error. It never opens a pipe or a device to wait on it.
func readText(path string, limit int64) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case info.IsDir():
		return "", syscall.EISDIR
	case !info.Mode().IsRegular():
		return "", fs.ErrInvalid
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if opened, err := file.Stat(); err != nil || !opened.Mode().IsRegular() {
		return "", fs.ErrInvalid // it was replaced just now
	}
	data, err := io.ReadAll(io.LimitReader(file, limit))
	if info.Size() > limit {
		err = errTooLarge
	}
	if wide, ok := bytes.CutPrefix(data, []byte("\xff\xfe")); ok { // as PowerShell saves it
		return decodeUTF16(wide, binary.LittleEndian), err
	}
	if wide, ok := bytes.CutPrefix(data, []byte("\xfe\xff")); ok {
		return decodeUTF16(wide, binary.BigEndian), err
	}
	return string(bytes.TrimPrefix(data, []byte(byteOrderMark))), err
}

func decodeUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

const byteOrderMark = "\ufeff"
