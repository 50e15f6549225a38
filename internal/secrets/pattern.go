package secrets

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A pattern matches one text, in which each character may be spelled in several ways.
// Encoders differ in which characters they escape, so a list of whole encodings would miss some.
type pattern struct {
	text   string
	marker string
	// base64 is set if text is in base64. It then matches in both alphabets, and across line breaks.
	base64 bool
	ascii  *spellingTable
}

// A spellingTable has the spellings of the ASCII characters that some patterns use.
type spellingTable [utf8.RuneSelf][]string

func (t *spellingTable) learn(text string) {
	for i := range len(text) {
		switch c := text[i]; {
		case c >= utf8.RuneSelf || t[c] != nil:
		case isAlphanumeric(c):
			t[c] = []string{text[i : i+1]}
		default:
			t[c] = spell(text[i : i+1])
		}
	}
}

// patternsOf returns the patterns for a value: itself, and its base64 at each offset in a group of three bytes.
func patternsOf(v Value, ascii *spellingTable) []pattern {
	name := strings.Trim(v.Name[strings.LastIndexAny(v.Name, ":/")+1:], "_")
	name = leading(name, "_-.")
	marker := "[secret:" + name[:min(len(name), 48)] + "]"
	if name == "" || strings.Contains(name, v.Text) {
		marker = "[secret]"
	}
	patterns := []pattern{{v.Text, marker, false, ascii}}
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString([]byte("\x00\x00"[:offset] + v.Text))
		// The characters at either end that also depend on the neighbouring bytes are left out.
		first, end := (offset*8+5)/6, (offset+len(v.Text))*8/6
		patterns = append(patterns, pattern{encoded[first:end], marker, true, ascii})
	}
	for _, p := range patterns {
		ascii.learn(p.text)
	}
	return patterns
}

// spellings returns the ways to write the character at p.text[at], and its length.
func (p *pattern) spellings(at int) ([]string, int) {
	c := p.text[at]
	switch {
	case c >= utf8.RuneSelf:
		_, size := utf8.DecodeRuneInString(p.text[at:])
		return spell(p.text[at : at+size]), size
	case p.base64 && c == '+':
		return []string{"+", "-", "%2B", "%2b", `\u002B`, `\u002b`}, 1
	case p.base64 && c == '/':
		return []string{"/", "_", "%2F", "%2f", `\/`}, 1
	}
	return p.ascii[c], 1
}

// spell returns a character as itself, and as URLs, JSON and shells escape it.
func spell(char string) []string {
	r, _ := utf8.DecodeRuneInString(char)
	list := []string{char}
	for _, formats := range [][2]string{{"%%%02X", `\u%04X`}, {"%%%02x", `\u%04x`}} {
		var percent, unicode []byte
		for i := range len(char) {
			percent = fmt.Appendf(percent, formats[0], char[i])
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			unicode = fmt.Appendf(unicode, formats[1], unit)
		}
		list = append(list, string(percent), string(unicode))
	}
	switch control := strings.IndexRune("\b\f\n\r\t", r); {
	case r == '\n':
		list = append(list, `\n`, "\r\n")
	case control >= 0:
		list = append(list, `\`+"bfnrt"[control:control+1])
	case r == ' ':
		list = append(list, "+", `\ `)
	case r < utf8.RuneSelf:
		list = append(list, `\`+char)
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// match compares p with the start of data. It returns the length of the longest whole match, or 0. If data
// ends while a match is still possible, begun is how many bytes of p.text it has, counting one that is incomplete.
func (p *pattern) match(data []byte) (length, begun int) {
	// A spelling can be the start of another, as "%" is of "%25", so there can be several places to go on from.
	var buffers [2][4]int
	places, next := append(buffers[0][:0], 0), buffers[1][:0]
	for at := 0; at < len(p.text); {
		spellings, size := p.spellings(at)
		for _, place := range places {
			if p.base64 && at > 0 {
				place += breakLength(data[place:])
			}
			rest := data[place:]
			for _, spelling := range spellings {
				switch {
				case len(rest) < len(spelling):
					if string(rest) == spelling[:len(rest)] {
						begun = at + min(len(rest), 1)
					}
				case rest[0] == spelling[0] && string(rest[:len(spelling)]) == spelling:
					if !slices.Contains(next, place+len(spelling)) {
						next = append(next, place+len(spelling))
					}
				}
			}
		}
		if len(next) == 0 {
			return 0, begun
		}
		places, next, at = next, places[:0], at+size
	}
	return slices.Max(places), begun
}

// breakLength returns the length of the line break that data starts with, or may be about to.
func breakLength(data []byte) int {
	switch {
	case len(data) > 1 && data[0] == '\r' && data[1] == '\n':
		return 2
	case len(data) > 0 && data[0] == '\n', len(data) == 1 && data[0] == '\r':
		return 1
	}
	return 0
}

// heads calls visit with each way in which a match of p can start, given that it is spelled
// as head up to p.text[at]. Each has at least length bytes, and is only valid during the call.
func (p *pattern) heads(length int, head []byte, at int, visit func([]byte)) {
	if len(head) < length {
		spellings, size := p.spellings(at)
		for _, spelling := range spellings {
			p.heads(length, append(head, spelling...), at+size, visit)
		}
		return
	}
	visit(head)
	if !p.base64 {
		return
	}
	wrapped := make([]byte, 0, length+2)
	for cut := 1; cut < length; cut++ {
		for _, lineBreak := range []string{"\n", "\r\n"} {
			visit(append(append(append(wrapped, head[:cut]...), lineBreak...), head[cut:length]...))
		}
	}
}
