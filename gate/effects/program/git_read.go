package program

import (
	"path"
	"slices"
	"strings"
)

// gitHistory is for the commands that show contents. Their operands are
// revisions, paths, or REV:path.
func gitHistory(c *call) {
	gitFormats(c)
	if c.has("--no-index") || (c.Name == "git diff" && len(c.operands) == 2 && slices.ContainsFunc(c.operands, leavesFolder)) {
		diff(c)
		return
	}
	access := Stat
	if c.showsText() {
		access = Read
	}
	for _, lines := range c.valuesOf("-L") {
		// The range and the file may both have colons.
		for i, char := range lines.Text {
			if char == ':' && i > 0 && len(c.Files) < 64 {
				c.file(lines.from(i+1), Read)
			}
		}
		if !lines.Known() && c.Name != "git blame" {
			c.file(Unknown(Single), Read)
		}
	}
	for i, o := range c.operands {
		// What has the form of REV:path but names no file is tried as a pattern.
		isBlob := (c.dashes < 0 || i < c.dashes) && c.blob(o.Word)
		if isBlob && !strings.HasPrefix(o.Text, ":/") && (o.Text[0] != ':' || !strings.ContainsAny(o.Text, gitWildcards)) {
			continue
		}
		if o.Shape > Token || o.Known() {
			c.pathspec(o.Word, access)
		}
	}
}

// showsText reports whether a command for history prints what is in the files that it names.
func (c *call) showsText() bool {
	const summaries = "--stat --name-only --name-status --numstat --shortstat --quiet -s --no-patch"
	patches := c.unsettled || slices.ContainsFunc(c.options, func(o option) bool {
		return listed("-p -u -U -c -m -W -L -S -G --unified --cc --dd --color-words --check --binary --function-context", o.name) ||
			strings.HasPrefix(o.name, "--patch") || (strings.Contains(o.name, "diff") && o.name != "--diff-filter" && !strings.HasPrefix(o.name, "--no-"))
	})
	switch verb := strings.TrimPrefix(c.Name, "git "); {
	case listed("log rev-list shortlog", verb):
		return patches
	case listed("diff show whatchanged diff-tree diff-index diff-files reflog", verb):
		return patches || !c.has(summaries)
	}
	return true
}

// gitFormats doubts the formats that check a signature, and so start gpg, and those that redo a merge with its drivers.
func gitFormats(c *call) {
	for _, format := range c.valuesOf("--format --pretty --sort --group") {
		fields := strings.Split(format.Text, "%")[1:]
		if strings.Contains(format.Text, "signature") || slices.ContainsFunc(fields, func(f string) bool { return strings.HasPrefix(strings.TrimLeft(f, "+- "), "G") }) {
			c.doubt("a format that checks signatures")
		}
	}
	if slices.ContainsFunc(c.valuesOf("--diff-merges"), func(w Word) bool { return !w.Known() || w.Text == "r" || w.Text == "remerge" }) {
		c.doubt("--diff-merges")
	}
}

// blob records the file in REV:path, or both in a range of two, and reports whether the word has that form.
func (c *call) blob(word Word) bool {
	file, ok := cutRevision(word.Text)
	if !ok || strings.HasPrefix(word.Text, ":(") {
		return false
	}
	files := []string{file}
	if first, rest, _ := strings.Cut(file, ".."); strings.Contains(rest, ":") {
		second, _ := cutRevision(rest)
		files = append(files, first, second)
	}
	for _, file := range files {
		if len(file) > 2 && file[1] == ':' {
			file = file[2:] // :2:path is a stage of the index
		}
		file = strings.TrimPrefix(file, "/")
		c.touch(Operand{Word: Word{Text: file, Shape: word.Shape}, Access: Read, InRepo: !strings.HasPrefix(file, "./") && !strings.HasPrefix(file, "../")})
	}
	return true
}

// cutRevision returns the path in REV:path. A colon inside braces, as in HEAD@{10:00}, is part of the revision.
func cutRevision(text string) (file string, ok bool) {
	depth := 0
	for i, char := range text {
		switch {
		case char == '{':
			depth++
		case char == '}' && depth > 0:
			depth--
		case char == ':' && depth == 0:
			return text[i+1:], true
		}
	}
	return "", false
}

func leavesFolder(o operand) bool {
	return strings.HasPrefix(o.Text, "/") || slices.Contains(strings.Split(o.Text, "/"), "..")
}

// gitWildcards are the characters that make a path a pattern.
const gitWildcards = `*?[\`

// pathspec records a path for git, which expands patterns itself.
func (c *call) pathspec(spec Word, access Access) {
	filter := Filter{Tracked: c.Name != "git grep" || !c.has("--no-index --untracked")}
	switch wild := strings.IndexAny(spec.Text, gitWildcards); {
	case exclusion(spec):
	case strings.HasPrefix(spec.Text, ":") && access != Stat:
		c.touch(Operand{Word: Lit("."), Access: access, Tree: true, InRepo: true, Filter: filter})
	case wild >= 0 && spec.Known() && access != Stat:
		filter.Narrowed = true
		if name := namesMatching(spec.Text); strings.Trim(name, "*") != "" {
			filter.Include = []string{name}
		}
		c.touch(Operand{Word: Lit(path.Dir(spec.Text[:wild] + "x")), Access: access, Tree: true, Filter: filter})
	default:
		c.touch(Operand{Word: spec, Access: access, Tree: access != Stat, Filter: filter})
	}
}

func exclusion(spec Word) bool {
	return strings.HasPrefix(spec.Text, ":!") || strings.HasPrefix(spec.Text, ":^") || strings.HasPrefix(spec.Text, ":(exclude")
}

// gitHash knows the calls of rev-parse and merge-base that print a hash and nothing else.
func gitHash(c *call) {
	c.Git.PrintsTop = len(c.args) == 3 && c.has("--show-toplevel")
	if len(c.operands) == 0 || c.dashes >= 0 || strings.ContainsAny(Join(words(c.operands)).Text, ":"+Hole) ||
		slices.ContainsFunc(c.options, func(o option) bool { return !listed("-q --quiet --verify --short --fork-point", o.name) }) {
		return
	}
	if c.Name == "git merge-base" || (len(c.operands) == 1 && (c.has("--verify --short") || c.operands[0].Text == "HEAD")) {
		c.Output = Unknown(Token)
	}
}

func gitGrep(c *call) {
	// Parentheses group the patterns.
	c.unsettled = c.unsettled || slices.ContainsFunc(c.operands, func(o operand) bool { return o.Text == "(" })
	paths := c.searched()
	revisions := paths // what stands before "--" may be revisions only
	if count := c.dashes - (len(c.operands) - len(paths)); c.dashes >= 0 && count >= 0 {
		revisions = paths[:count]
	}
	for _, o := range revisions {
		c.blob(o.Word)
	}
	certain := paths[len(revisions):]
	if c.has("--no-index --untracked") {
		certain = paths // these take no revisions
	}
	if c.unsettled || !slices.ContainsFunc(certain, func(o operand) bool { return !exclusion(o.Word) }) {
		c.pathspec(Lit("."), Search)
	}
	if c.dashes >= 0 && len(certain) > 0 {
		paths = certain
	}
	for _, o := range paths {
		c.pathspec(o.Word, Search)
	}
}
