package program

import (
	"path"
	"slices"
	"strings"
)

// gitHistory is for the commands that can show the contents of files. Their operands are revisions, paths or REV:path.
func gitHistory(c *call) {
	gitFormats(c)
	// git diff compares any two paths if one of them is outside the repository.
	comparesPaths := c.subcommand == "diff" && len(c.operands) == 2 && slices.ContainsFunc(c.operands, leavesDirectory)
	if comparesPaths || c.has("--no-index") {
		diff(c)
		return
	}
	access := Stat
	if c.showsContents() {
		access = Read
	}
	for _, lines := range c.valuesOf("-L") {
		c.addLineRange(lines)
	}
	for i, o := range c.operands {
		beforeDashes := c.dashes < 0 || i < c.dashes
		isBlob := beforeDashes && c.addBlob(o.Word)
		// What has the form :path but names no file is tried as a pattern.
		hasWildcard := strings.ContainsAny(o.Text, gitWildcards)
		mayBePattern := strings.HasPrefix(o.Text, ":/") || (strings.HasPrefix(o.Text, ":") && hasWildcard)
		isHash := o.Shape == Number || o.Shape == Token
		if (!isBlob || mayBePattern) && !isHash {
			c.addPathspec(o.Word, access)
		}
	}
}

// addLineRange records the file in the value of -L, as in 1,5:file. The range and the file may both have colons, so
// each colon is tried.
func (c *call) addLineRange(lines Word) {
	const maxFiles = 64
	for i, char := range lines.Text {
		if char == ':' && i > 0 && len(c.Files) < maxFiles {
			c.addFile(lines.from(i+1), Read)
		}
	}
	if !lines.Known() && c.subcommand != "blame" {
		c.addFile(Unknown(Single), Read)
	}
}

// showsContents reports whether a command for history prints what is in the files that it names.
func (c *call) showsContents() bool {
	const summaries = "--stat --name-only --name-status --numstat --shortstat --quiet -s --no-patch"
	patches := c.ambiguous || slices.ContainsFunc(c.options, showsPatch)
	switch c.subcommand {
	case "log", "rev-list", "shortlog":
		return patches
	case "diff", "show", "whatchanged", "diff-tree", "diff-index", "diff-files", "reflog":
		return patches || !c.has(summaries)
	}
	return true
}

// showsPatch reports whether an option of git log may make it print, or search, the changed lines.
func showsPatch(o option) bool {
	const known = "-p -u -U -c -m -W -L -S -G --unified --cc --dd --color-words --check --binary --function-context"
	aboutDiffs := strings.Contains(o.name, "diff") && o.name != "--diff-filter" && !strings.HasPrefix(o.name, "--no-")
	return aboutDiffs || strings.HasPrefix(o.name, "--patch") || listed(known, o.name)
}

// gitFormats doubts the output formats that run a program: gpg to check a signature, or merge drivers to redo a merge.
func gitFormats(c *call) {
	isSignatureField := func(field string) bool { return strings.HasPrefix(strings.TrimLeft(field, "+- "), "G") }
	for _, format := range c.valuesOf("--format --pretty --sort --group") {
		fields := strings.Split(format.Text, "%")[1:]
		if strings.Contains(format.Text, "signature") || slices.ContainsFunc(fields, isSignatureField) {
			c.doubt("a format that checks signatures")
		}
	}
	for _, format := range c.valuesOf("--diff-merges") {
		if !format.Known() || listed("r remerge", format.Text) {
			c.doubt("--diff-merges")
		}
	}
}

// addBlob records the file in REV:path, or both in a range of two, and reports whether the word has that form.
func (c *call) addBlob(word Word) bool {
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
		c.add(Operand{Word: word.withText(file), Access: Read, InRepo: !hasAnyPrefix(file, "./", "../")})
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

func leavesDirectory(o operand) bool {
	return strings.HasPrefix(o.Text, "/") || slices.Contains(strings.Split(o.Text, "/"), "..")
}

// gitWildcards are the characters that make a path a pattern.
const gitWildcards = `*?[\`

// addPathspec records a path for git, which expands patterns itself.
func (c *call) addPathspec(spec Word, access Access) {
	filter := Filter{Tracked: c.subcommand != "grep" || !c.has("--no-index --untracked")}
	switch wild := strings.IndexAny(spec.Text, gitWildcards); {
	case isExcludePathspec(spec):
	case strings.HasPrefix(spec.Text, ":") && access != Stat:
		c.add(Operand{Word: Lit("."), Access: access, Tree: true, InRepo: true, Filter: filter})
	case wild >= 0 && spec.Known() && access != Stat:
		filter.Narrowed = true
		if name := baseNamePattern(spec.Text); strings.Trim(name, "*") != "" {
			filter.Include = []string{name}
		}
		fixedDir := path.Dir(spec.Text[:wild+1])
		c.addTree(Lit(fixedDir), access, filter)
	default:
		c.add(Operand{Word: spec, Access: access, Tree: access != Stat, Filter: filter})
	}
}

func isExcludePathspec(spec Word) bool { return hasAnyPrefix(spec.Text, ":!", ":^", ":(exclude") }

// gitRevParse recognizes the calls of rev-parse and merge-base that print only a hash, or only the top directory.
func gitRevParse(c *call) {
	c.Git.PrintsTop = len(c.args) == 3 && c.has("--show-toplevel")
	revisions := Join(wordsOf(c.operands)).Text
	c.Git.PrintsBranch = c.has("--abbrev-ref") && revisions == "HEAD"
	onlyRevisions := len(c.operands) > 0 && c.dashes < 0 && !strings.ContainsAny(revisions, ":"+Hole)
	if !onlyRevisions || !c.hasOnly("-q --quiet --verify --short --fork-point") {
		return
	}
	// Without --verify, rev-parse prints a word that is no revision as it is.
	verifies := len(c.operands) == 1 && (c.has("--verify --short") || revisions == "HEAD")
	if verifies || c.subcommand == "merge-base" {
		c.Output = Unknown(Token)
	}
}

// gitGrep takes a pattern, revisions and paths. Only "--" tells the last two apart, so without it the whole work tree
// may be searched.
func gitGrep(c *call) {
	// Parentheses group the patterns.
	c.ambiguous = c.ambiguous || c.hasOperand("(")
	paths := c.takePattern()
	revisions := paths // what stands before "--" may be revisions only
	if count := c.dashes - (len(c.operands) - len(paths)); c.dashes >= 0 && count >= 0 {
		revisions = paths[:count]
	}
	for _, o := range revisions {
		c.addBlob(o.Word)
	}
	surePaths := paths[len(revisions):]
	if c.has("--no-index --untracked") {
		surePaths = paths // these take no revisions
	}
	limited := slices.ContainsFunc(surePaths, func(o operand) bool { return !isExcludePathspec(o.Word) })
	if c.ambiguous || !limited {
		c.addPathspec(Lit("."), Search)
	}
	if c.dashes >= 0 && len(surePaths) > 0 {
		paths = surePaths
	}
	for _, o := range paths {
		c.addPathspec(o.Word, Search)
	}
}
