package scope

import (
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
)

// A pattern is one line of an ignore file.
type pattern struct {
	// base is the folder that the line applies in, with a final slash.
	base, glob string
	// anchored patterns are matched against the path from base, and the rest against the name.
	anchored, negated, foldersOnly bool
	// Most lines are a name, or a star and an ending. Those need no matcher.
	literal, ending bool
}

// fromGit escapes braces, to which git gives no meaning.
var fromGit = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, `{`, `\{`, `}`, `\}`)

// patternsIn reads an ignore file that applies in the folder base.
func patternsIn(file, base string) []pattern {
	const special, most = `*?[\`, 1 << 20
	var all []pattern
	for line := range strings.Lines(strings.TrimPrefix(string(readPlain(file, most)), "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		if !strings.HasSuffix(line, `\ `) {
			line = strings.TrimRight(line, " ")
		}
		if line == "" || line[0] == '#' {
			continue
		}
		p := pattern{base: strings.TrimSuffix(base, "/") + "/"}
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.foldersOnly = strings.CutSuffix(line, "/")
		p.anchored, p.glob = strings.Contains(line, "/"), strings.TrimPrefix(line, "/")
		p.literal = !strings.ContainsAny(p.glob, special)
		p.ending = !p.anchored && strings.HasPrefix(p.glob, "*") && !strings.ContainsAny(p.glob[1:], special)
		if !p.literal && !p.ending {
			// In git, a final "/**" does not match the folder itself.
			if p.glob = fromGit.Replace(p.glob); strings.HasSuffix(p.glob, "/**") {
				p.glob += "/*"
			}
		}
		all = append(all, p)
	}
	return all
}

// ignoredBy reports whether the last pattern that matches path ignores it.
func ignoredBy(patterns []pattern, path string, folder bool) bool {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for i := len(patterns) - 1; i >= 0; i-- {
		p, text := &patterns[i], name
		if p.anchored {
			text = path[len(p.base):]
		}
		if (folder || !p.foldersOnly) && p.matches(text) {
			return !p.negated
		}
	}
	return false
}

func (p *pattern) matches(text string) bool {
	switch {
	case p.literal:
		return text == p.glob
	case p.ending:
		return strings.HasSuffix(text, p.glob[1:])
	}
	return doublestar.MatchUnvalidated(p.glob, text)
}

// readPlain returns a plain file's contents, or nothing. A line may have put a pipe or a link in its place.
func readPlain(path string, most int64) []byte {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > most {
		return nil
	}
	data := make([]byte, info.Size())
	n, _ := io.ReadFull(file, data)
	return data[:n]
}
