package effects

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"

	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// setEscaper escapes what has a meaning only between brackets.
var setEscaper = strings.NewReplacer("!", `\!`, "^", `\^`, "-", `\-`, ":", `\:`)

// glob matches a word against the files that are there now, and those that the line has made so far.
func (w *walker) glob(s *state, field []piece) []program.Word {
	word := concat(field)
	if !slices.ContainsFunc(field, func(p piece) bool { return !p.quoted && strings.ContainsAny(p.Text, "*?[") }) {
		return []program.Word{word}
	}
	var built strings.Builder
	for _, p := range field {
		if p.quoted {
			built.WriteString(setEscaper.Replace(string(paths.Literal(p.Text))))
		} else {
			built.WriteString(p.Text)
		}
	}
	glob := built.String()
	if !pattern.HasMeta(glob, 0) || !strings.ContainsAny(glob, "*?]") {
		return []program.Word{word}
	}
	word.Sweeps = swept(glob, word.Text)
	if !word.Known() {
		word.Shape = program.Spread
		return []program.Word{word}
	}
	matches, complete := w.match(s.dir, glob)
	var words []program.Word
	for _, match := range matches {
		words = append(words, program.Word{Text: match, Sweeps: word.Sweeps})
	}
	if len(words) == 0 && complete {
		words = append(words, word)
	}
	if s.oddGlobs {
		w.mayAbort(*s) // as with failglob
	}
	if !complete || s.oddGlobs {
		fixed := word.Text[:strings.IndexAny(word.Text, "*?[")]
		words = slices.Insert(words, 0, program.Word{Text: fixed + program.Hole + word.Text[len(fixed):], Shape: program.Spread, Sweeps: word.Sweeps})
	}
	return words
}

// swept returns the folder of which a pattern takes every entry, or "".
func swept(glob, text string) string {
	globs, names := strings.Split(strings.TrimRight(glob, "/"), "/"), strings.Split(strings.TrimRight(text, "/"), "/")
	n := len(globs)
	for n > 0 && everything(globs[n-1]) {
		n--
	}
	if n == len(globs) || len(globs) != len(names) {
		return ""
	}
	return strings.Join(append(names[:n:n], "."), "/")
}

// everything reports whether a pattern picks by no letter of a name, as "*", ".*" and ".[!.]*" do.
func everything(glob string) bool {
	if open, end := strings.Index(glob, "["), strings.LastIndex(glob, "]"); open >= 0 && end > open {
		if set := glob[open+1 : end]; strings.ContainsAny(set, "!^:") || strings.Contains(strings.ToLower(set), "a-z") {
			glob = glob[:open] + glob[end+1:]
		}
	}
	return strings.Contains(glob, "*") && strings.Trim(strings.TrimPrefix(glob, "."), "*?") == ""
}

// match returns a pattern's matches as bash would spell them, and whether those are all.
func (w *walker) match(dir, glob string) (matches []string, complete bool) {
	if strings.HasPrefix(glob, "/") {
		dir = ""
	} else if dir == "" {
		return nil, false
	}
	if len(glob) > maxPath || w.entries > maxEntries {
		return nil, false
	}
	matches = []string{""}
	segments := strings.Split(glob, "/")
	matched, certain := false, true
	for i, segment := range segments {
		if segment == "" && matched && i < len(segments)-1 {
			continue // after a pattern, bash takes several slashes for one
		}
		matched = matched || pattern.HasMeta(segment, 0)
		separator := "/"
		if i == len(segments)-1 {
			separator = ""
		}
		var next []string
		if pattern.HasMeta(segment, 0) {
			re := w.compile(segment)
			if re == nil {
				return nil, false
			}
			dots := strings.HasPrefix(segment, ".") || strings.HasPrefix(segment, `\.`)
			// Before 5.2, bash lets such a pattern match "..".
			climbs := dots && re.MatchString("..")
			if climbs {
				w.doubt("a pattern that may match ..")
			}
			fixed := segment[:strings.IndexAny(segment, `*?[\`)]
			for _, start := range matches {
				names, ok := w.names(dir + "/" + start)
				if !ok {
					return nil, false
				}
				if climbs && strings.Join(segments[i+1:], "") != "" {
					names, certain = append(slices.Clip(names), ".."), false
				}
				for _, name := range names {
					// The locale says what one character is.
					certain = certain && (ascii(name) || !strings.HasPrefix(name, fixed) || !strings.ContainsAny(segment, "?["))
					if (dots || name[0] != '.') && re.MatchString(name) {
						next = append(next, start+name+separator)
					}
				}
			}
		} else {
			name := concat(unescape(segment, bare)).Text
			for _, start := range matches {
				path := dir + "/" + start + name
				if certain = certain && !perProcess(path); w.exists(path) || w.wasMade(w.real(path)) {
					next = append(next, start+name+separator)
				}
			}
		}
		matches = next
	}
	slices.Sort(matches)
	return matches, w.spend(len(matches)/8) && certain
}

// compile returns the expression for one name of a pattern, or nil if there is none.
func (w *walker) compile(glob string) *regexp.Regexp {
	const kept = 64 // they are large
	re, ok := w.compiled[glob]
	if ok {
		return re
	}
	if expr, err := pattern.Regexp(glob, pattern.EntireString); err == nil && w.spend(len(glob)) {
		re, _ = regexp.Compile(expr)
	}
	if len(w.compiled) < kept {
		w.compiled[glob] = re
	}
	return re
}

// names lists a folder, unless the line's globs have looked at too much already.
func (w *walker) names(dir string) ([]string, bool) {
	if w.entries > maxEntries || perProcess(dir) {
		return nil, false
	}
	names := w.listing(dir)
	if made := w.made[w.real(dir)]; len(made) > 0 {
		names = slices.AppendSeq(slices.Clone(names), maps.Keys(made))
		slices.Sort(names)
		names = slices.Compact(names)
	}
	w.entries += len(names) + 1
	return names, w.entries <= maxEntries
}
