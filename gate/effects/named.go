package effects

import (
	"path/filepath"
	"strings"

	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// named returns the paths among the arguments of a program that we do not know.
func (w *walker) named(dir string, args []program.Word) []File {
	var files []File
	for _, arg := range args {
		if !arg.Known() {
			if arg.Found == nil {
				files = append(files, w.file(dir, program.Operand{Word: arg, Access: program.Named}))
			}
			continue
		}
		if len(arg.Text) > 1024 || strings.Contains(arg.Text, "\n") || strings.Contains(arg.Text, "://") || !w.spend(1) {
			continue
		}
		if name, _, ok := strings.Cut(arg.Text, "="); ok && program.OwnVariable(name) {
			w.Control = name
		}
		// A path may follow "name=" or "@", or be one of a list, as in a volume's "from:to".
		for text := range strings.FieldsFuncSeq(arg.Text, func(r rune) bool { return r == '=' || r == ':' || r == ',' }) {
			if f, ok := w.mayBePath(dir, strings.TrimPrefix(text, "@")); ok {
				files = append(append(files, f), w.throughNewLinks(f)...)
			}
		}
	}
	return files
}

func (w *walker) mayBePath(dir, text string) (File, bool) {
	if rest, ok := strings.CutPrefix(text, "~/"); ok {
		text = w.places.Home + "/" + rest // many programs expand it themselves
	}
	o := program.Operand{Word: program.Lit(text), Access: program.Named}
	if text == "" || text[0] == '-' || harmlessDevice(o) {
		return File{}, false
	}
	f := w.file(dir, o)
	there := w.place(f.Path)
	pathLike := (strings.Contains(text, "/") || text[0] == '.') && !strings.Contains(text, " ")
	if there.missing && pathLike && paths.Within(w.places.Home, f.Path) && !w.places.InWorkspace(f.Path) && w.isFolder(filepath.Dir(f.Path)) && !f.Unknown {
		f.Access = program.Write // what is not there yet can only be meant as an output
	}
	// A bare word that happens to be a folder's name is more often a verb or a target.
	return f, pathLike || (!there.missing && (!there.folder || strings.Contains(text, "/"))) || w.wasMade(f.Path)
}
