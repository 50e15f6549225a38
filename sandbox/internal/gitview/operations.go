package gitview

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/git"
	"loopsh/internal/lazy"
	"loopsh/internal/paths"
)

// An unfinished rebase, cherry-pick or bisection is continued by whoever runs git next, who may be the person.

// disabled marks, after the comment character, a command in the real list of a rebase that only a view has.
const disabled = " run by loopsh's confined lines only: "

var (
	execCommand     = lazy.Regexp(`^[ \t\r]*(exec|x)`)
	disabledCommand = lazy.Regexp(`(?m)^\S+` + disabled + `([ \t\r]*(exec|x))`)
)

// withCommandsEnabled returns the list of a rebase as a confined line is to see it.
func withCommandsEnabled(todo *file) *file {
	if !todo.isRegular() {
		return todo
	}
	return todo.with(disabledCommand().ReplaceAllString(todo.text(), "$1"))
}

// disableCommands turns into comments the exec commands of a list that are not the person's own.
func (m *merge) disableCommands(name string) {
	lines := slices.Collect(strings.Lines(m.next[name].text()))
	persons := slices.Collect(strings.Lines(m.base[name].text()))
	comment := ""
	for i, line := range lines {
		if !execCommand().MatchString(line) || slices.Contains(persons, line) {
			continue
		}
		if comment == "" {
			comment = m.commentStart()
		}
		lines[i] = comment + disabled + line
	}
	if comment == "" {
		return
	}
	m.next[name] = m.next[name].with(strings.Join(lines, ""))
	// The next application compares with what the real list has, or it would take these commands for the person's.
	m.application.next[name] = m.next[name]
	if !strings.Contains(m.base[name].text(), disabled) {
		m.note("the unfinished rebase has exec commands, which run only if a confined line continues it; " +
			"to the user's git they are comments, which git rebase --edit-todo shows")
	}
}

// commentStart returns what the person's git takes for the start of a comment.
func (m *merge) commentStart() string {
	dir := m.view.real(m.repo)
	settings, _ := m.view.git.Settings(context.Background(), git.Repo{GitDir: dir, Common: dir})
	start := "#"
	for _, s := range settings {
		isSet := s.Key == "core.commentchar" || s.Key == "core.commentstring"
		if isSet && s.Value != "auto" && len(strings.Fields(s.Value)) == 1 {
			start = s.Value
		}
	}
	return start
}

// builtInStrategies are the merge strategies that are no program of their own.
var builtInStrategies = []string{"ort", "recursive", "resolve", "octopus", "ours", "subtree"}

var (
	// applyOptions matches what git am passes on to git apply, less the options that name a file to write.
	applyOptions = lazy.Regexp(`^( '(-[Cp]\d+|-q|--reject|--ignore-[a-z-]+|--whitespace=[a-z-]+|` +
		`--(ex|in)clude=[^']*|--directory=[^']*)')*\n?$`)
	// quotedWords matches text that a shell takes for plain words. Old versions of git bisect give it to one.
	quotedWords = lazy.Regexp(`^( '[^']*')*\n?$`)
)

// hasHarmlessOptions reports whether an optionsFile names no program.
func (m *merge) hasHarmlessOptions(rest string, options *file) bool {
	switch rest {
	case "rebase-merge/strategy":
		return slices.Contains(builtInStrategies, strings.TrimSuffix(options.text(), "\n"))
	case "rebase-apply/apply-opt":
		return applyOptions().MatchString(options.text())
	case "BISECT_NAMES":
		return quotedWords().MatchString(options.text())
	}
	settings, err := m.parseSettings(rest, options)
	return err == nil && !slices.ContainsFunc(settings, func(s git.Setting) bool {
		return s.Section() != "options" || (s.Name() == "strategy" && !slices.Contains(builtInStrategies, s.Value))
	})
}

// conflictRecord matches one entry of MERGE_RR: the name of a folder in rr-cache, a variant, and a file's path.
var conflictRecord = lazy.Regexp(`(?s)^[0-9a-f]{40,64}(?:\.\d+)?\t(.+)$`)

// hasOnlyTrackablePaths checks MERGE_RR. At the next commit, git rerere copies
// each file in that list to rr-cache, or rewrites it with what is in there.
// It follows symlinks, although it never lists one by itself.
func (m *merge) hasOnlyTrackablePaths(name string) bool {
	entries := strings.FieldsFunc(m.next[name].text(), func(r rune) bool { return r == 0 })
	if len(entries) == 0 {
		return true
	}
	top := m.topOf(path.Dir(name))
	for _, entry := range entries {
		match := conflictRecord().FindStringSubmatch(entry)
		if top == "" || match == nil || leavesTree(match[1]) || len(paths.Symlinks(filepath.Join(top, match[1]))) > 0 {
			return false
		}
	}
	return true
}

// topOf returns the working tree that a git folder belongs to, or "".
func (m *merge) topOf(dir string) string {
	tops := append([]string{filepath.Dir(m.view.Common), filepath.Dir(m.treeOf(dir, m.next))}, m.view.Line.Trees...)
	settings, _ := m.parseSettings(dir, m.next[path.Join(dir, "config")]) // its own merge reports that
	if tree := settings.Get("core.worktree").Value; tree != "" {
		tops = append(tops, paths.Places{}.Absolute(m.view.real(dir), tree))
	}
	for _, top := range tops {
		if gitDir, _ := git.Dir(top); filepath.IsAbs(top) && gitDir == m.view.real(dir) {
			return paths.Resolve(top)
		}
	}
	return ""
}
