package tools

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"loopsh/cmd/loopcode/internal/tools/disk"
)

var errBinary = errors.New("is not text")

// textOf returns a file's text without its byte-order mark. Bytes that are not UTF-8 stay as they are.
func textOf(data []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || bytes.IndexByte(text[:min(len(text), 8000)], 0) >= 0 { // git's test
		return "", errBinary
	}
	return string(text), nil
}

// explain turns the trouble with a file into words that the model can act on.
func explain(name string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist: Glob finds files by name", name)
	case errors.Is(err, disk.ErrFolder):
		return fmt.Errorf("%s %w: Glob lists the files in it", name, err)
	case errors.Is(err, disk.ErrHuge):
		return fmt.Errorf("%s %w: use head, tail, sed or grep in Bash", name, err)
	case errors.Is(err, disk.ErrChanged):
		return fmt.Errorf("%s %w, and was left as it is: Read it again", name, err)
	case errors.Is(err, errBinary):
		return fmt.Errorf("%s %w: use a program that knows its format, in Bash", name, err)
	case errors.Is(err, disk.ErrLink), errors.Is(err, disk.ErrSpecial):
		return fmt.Errorf("%s %w", name, err)
	}
	return fmt.Errorf("%s: %w", name, err)
}
