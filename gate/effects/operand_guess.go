package effects

import (
	"path/filepath"
	"strings"

	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// guessFiles returns what may be paths among arguments whose meaning is not known.
// It also notices an argument that sets a variable which controls loopsh.
func (w *walker) guessFiles(dir string, args []program.Word) []File {
	const maxLength = 1024
	var files []File
	for _, arg := range args {
		if !arg.Known() {
			if arg.Found == nil {
				files = append(files, w.operandFile(dir, program.Operand{Word: arg, Access: program.Named}))
			}
			continue
		}
		if len(arg.Text) > maxLength || containsAny(arg.Text, "\n", "://") || !w.spend(1) {
			continue
		}
		if name, _, ok := strings.Cut(arg.Text, "="); ok && program.IsControlVariable(name) {
			w.ControlVariable = name
		}
		// A path may follow "name=" or "@", or be one of a list, as in a volume's "from:to".
		isSeparator := func(r rune) bool { return r == '=' || r == ':' || r == ',' }
		for text := range strings.FieldsFuncSeq(arg.Text, isSeparator) {
			if f, ok := w.guessFile(dir, strings.TrimPrefix(text, "@")); ok {
				files = append(files, f)
				files = append(files, w.fs.throughNewLinks(f)...)
			}
		}
	}
	return files
}

// guessFile returns the file that text names, if it looks like a path or there is such a file.
func (w *walker) guessFile(dir, text string) (File, bool) {
	if rest, ok := strings.CutPrefix(text, "~/"); ok {
		text = w.places.Home + "/" + rest // many programs expand it themselves
	}
	o := program.Operand{Word: program.Lit(text), Access: program.Named}
	if text == "" || text[0] == '-' || harmlessDevice(o) {
		return File{}, false
	}
	f := w.operandFile(dir, o)
	info := w.fs.stat(f.Path)
	hasSlash := strings.Contains(text, "/")
	pathLike := (hasSlash || text[0] == '.') && !strings.Contains(text, " ")
	if info.missing && pathLike {
		elsewhereInHome := paths.Within(w.places.Home, f.Path) && !w.places.InWorkspace(f.Path)
		if elsewhereInHome && w.fs.isDir(filepath.Dir(f.Path)) && !f.Unknown {
			f.Access = program.Write // what is not there yet can only be meant as an output
		}
	}
	// A bare word that happens to be a directory's name is more often a subcommand or a build target.
	namesEntry := !info.missing && (!info.isDir || hasSlash)
	return f, pathLike || namesEntry || w.fs.created(f.Path)
}
