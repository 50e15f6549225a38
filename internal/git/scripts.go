package git

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// interpreters take a script as their first operand. A version in the name does not count.
var interpreters = strings.Fields(`sh bash dash zsh ksh fish pwsh source eval
	python node nodejs tsx ts-node ruby perl php lua Rscript`)

// launchers take a program as their first operand.
var launchers = strings.Fields("exec env command nice nohup time xargs")

// runWords are the words after which an alias may name a script, as in "uv run x.py" and "git rebase -x ./check".
var runWords = strings.Fields("run foreach timeout deno bun npx awk -x --exec --extcmd")

var scriptExtensions = strings.Fields(`.sh .bash .zsh .fish .ps1 .py .js .mjs .cjs .ts .mts .rb .pl .php .lua .r
	.awk .sed .jq .mk .jar .go`)

// A scriptFinder collects the files that a command line runs. It leaves out those
// that are only data to it, so that an alias which prints package.json does not protect that file.
type scriptFinder struct {
	runner Runner
	// alias is set for an alias. Its arguments are mostly the project's files, as in "diff setup.py".
	alias bool
	// dirs are where relative paths may start: the top of the tree, and wherever the line has changed to.
	dirs  []string
	found []reference
}

// scriptsOf returns the files that git runs for a setting when it starts in dir.
func (g Runner) scriptsOf(s Setting, dir string) []reference {
	line, runs := s.command()
	if !runs {
		return nil
	}
	f := scriptFinder{runner: g, alias: s.Section() == "alias", dirs: []string{dir}}
	if first, _, _ := strings.Cut(line, " "); strings.Contains(first, "/") {
		f.add(ifExecutable, line) // some settings hold one path, spaces and all
	}
	f.line(line)
	return f.found
}

func (f *scriptFinder) add(kind referenceKind, path string) {
	for _, dir := range f.dirs {
		f.found = append(f.found, reference{kind, f.runner.absolute(dir, path)})
	}
}

// line adds the scripts of each command in a command line.
func (f *scriptFinder) line(line string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		f.command(strings.Fields(line)) // git may not give it to a shell
		return
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok {
			var words []string
			for _, word := range call.Args {
				words = append(words, f.text(word))
			}
			f.command(words)
		}
		return true
	})
}

// command adds the scripts of one simple command.
func (f *scriptFinder) command(words []string) {
	const maxDirs = 16
	if len(words) == 2 && words[0] == "cd" && len(f.dirs) < maxDirs {
		f.dirs = append(f.dirs, f.runner.absolute(f.dirs[len(f.dirs)-1], words[1]))
		return
	}
	// These say what the words so far make of the next one.
	wantsProgram := true
	var wantsScript, afterShell bool
	mayRun := !f.alias
	for i, word := range words {
		name, value, assigns := strings.Cut(word, "=")
		mayRun = mayRun || slices.Contains(runWords, name)
		if strings.HasPrefix(word, "-") || (assigns && syntax.ValidName(name)) {
			if mayRun || wantsProgram || wantsScript {
				f.argument(value)
			}
			continue
		}
		switch {
		case wantsScript && words[i-1] == "-m": // a Python module
			module := strings.ReplaceAll(word, ".", "/")
			f.add(script, module+".py")
			f.add(script, module+"/__main__.py")
		case wantsScript && takesCode(words[i-1], afterShell):
			f.line(word)
		case wantsScript, wantsProgram && strings.Contains(word, "/"):
			f.add(script, word)
		case wantsProgram: // it is looked up on PATH
		case mayRun:
			f.argument(word)
		}
		program := filepath.Base(word)
		interpreter := slices.Contains(interpreters, strings.TrimRight(program, "0123456789."))
		wantsScript = interpreter || (wantsProgram && word == ".")
		afterShell = strings.HasSuffix(program, "sh")
		wantsProgram = slices.Contains(launchers, program)
	}
}

// takesCode reports whether what follows a word is code rather than a file, as after eval, -c or -ec.
// Interpreters other than shells also take code after -e.
func takesCode(word string, shell bool) bool {
	shortOptions := strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--")
	codeOption := strings.HasSuffix(word, "c") || (!shell && strings.HasSuffix(word, "e"))
	return word == "eval" || (shortOptions && codeOption)
}

// argument adds an argument that may be a script, to judge by its extension or, later, by its mode.
func (f *scriptFinder) argument(word string) {
	switch {
	case slices.Contains(scriptExtensions, strings.ToLower(filepath.Ext(word))):
		f.add(script, word)
	case strings.Contains(word, "/"):
		f.add(ifExecutable, word)
	}
}

// text returns a word without its quotes. An expansion that starts a path, such as
// $(git rev-parse --show-toplevel), is taken for the current folder.
func (f *scriptFinder) text(word *syntax.Word) string {
	var text strings.Builder
	relative := false
	var write func(parts []syntax.WordPart)
	write = func(parts []syntax.WordPart) {
		for _, part := range parts {
			switch part := part.(type) {
			case *syntax.Lit:
				text.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
			case *syntax.SglQuoted:
				text.WriteString(part.Value)
			case *syntax.DblQuoted:
				write(part.Parts)
			default:
				variable, ok := part.(*syntax.ParamExp)
				if ok && variable.Param != nil && variable.Param.Value == "HOME" {
					text.WriteString(f.runner.Home)
				} else if text.Len() == 0 {
					relative = true
				}
			}
		}
	}
	write(word.Parts)
	if relative && strings.HasPrefix(text.String(), "/") {
		return "." + text.String()
	}
	return text.String()
}
