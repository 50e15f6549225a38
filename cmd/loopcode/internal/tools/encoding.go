package tools

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"loopsh/internal/display"
)

const byteOrderMark = "\ufeff"

var crlfEnding = regexp.MustCompile(`\r+\n`)

// withLF returns text with LF line endings, as the model sees and writes it. A second call changes nothing.
func withLF(text string) string { return crlfEnding.ReplaceAllLiteralString(text, "\n") }

// withEndingsOf gives text the line endings of old. If old has both kinds, an
// unchanged line keeps its own ending, and a new line takes its neighbour's.
func withEndingsOf(old, text string) string {
	switch lines, crlf := strings.Count(old, "\n"), strings.Count(old, "\r\n"); {
	case lines == 0:
		return text
	case crlf == 0:
		return withLF(text)
	case crlf == lines && !strings.Contains(old, "\r\r\n"):
		return strings.ReplaceAll(withLF(text), "\n", "\r\n")
	}
	var out strings.Builder
	before := withLF(old)
	var at int
	// take removes from old, and returns, the lines that before[at:end] was made from.
	take := func(end int) string {
		length := 0
		for range strings.Lines(before[at:end]) {
			length += cmp.Or(strings.IndexByte(old[length:], '\n')+1, len(old)-length)
		}
		taken := old[:length]
		old, at = old[length:], end
		return taken
	}
	ending := "\n"
	for _, edit := range display.LineEdits(before, withLF(text)) {
		kept := take(edit.Start)
		out.WriteString(kept)
		replaced := take(edit.End)
		own := map[string]string{} // the replaced lines with their endings, in case they come again
		for line := range strings.Lines(replaced) {
			own[withLF(line)] = line
		}
		ending = cmp.Or(endingOf(replaced), endingOf(kept), ending)
		for line := range strings.Lines(edit.New) {
			out.WriteString(cmp.Or(own[line], strings.Replace(line, "\n", ending, 1)))
		}
	}
	return out.String() + old
}

// endingOf returns the ending that text ends with, if any.
func endingOf(text string) string {
	if !strings.HasSuffix(text, "\n") {
		return ""
	}
	return text[len(chomp(text)):]
}

// encodedLike returns text with the encoding and byte-order mark of old. oldText is what textOf made of old.
func encodedLike(old []byte, oldText, text string) ([]byte, error) {
	var wide encoding.Encoding
	switch {
	case bytes.HasPrefix(old, []byte(byteOrderMark)):
		return []byte(byteOrderMark + strings.TrimPrefix(text, byteOrderMark)), nil
	case bytes.HasPrefix(old, []byte("\xff\xfe")):
		wide = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(old, []byte("\xfe\xff")):
		wide = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	default:
		return []byte(text), nil
	}
	if again, err := wide.NewEncoder().String(byteOrderMark + oldText); err != nil || again != string(old) {
		return nil, errors.New("it is not valid UTF-16, so saving it would lose some of it: change it in Bash")
	}
	return wide.NewEncoder().Bytes([]byte(byteOrderMark + strings.TrimPrefix(text, byteOrderMark)))
}

var errBinary = errors.New("is not text")

// textOf returns a file's text without its byte-order mark. Bytes that are not UTF-8 stay as they are.
func textOf(data []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || bytes.IndexByte(text[:min(len(text), 8000)], 0) >= 0 { // as git detects a binary file
		return "", errBinary
	}
	return string(text), nil
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// prefix returns the first limit bytes of text, or a few less so as not to split a character.
func prefix[T string | []byte](text T, limit int) T {
	if len(text) <= limit {
		return text
	}
	end := limit
	for end > limit-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}
