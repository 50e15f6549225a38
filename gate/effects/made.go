package effects

import (
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/effects/program"
)

// An origin is where a path that the line made came from.
type origin struct {
	// path is the source, or "" for a plain new file.
	path string
	// symlink is set when the new path leads to the source itself.
	symlink bool
}

// arrivals returns where the sources of a copy, move or link end up.
func (w *walker) arrivals(dir string, o program.Operand) []File {
	target := w.file(dir, o)
	into := len(o.Sources) > 1 || strings.HasSuffix(o.Word.Text, "/") || w.isFolder(target.Path)
	var files []File
	arrive := func(word, source program.Word) {
		f := w.file(dir, program.Operand{Word: word, Access: program.Write})
		from := w.file(dir, program.Operand{Word: source, Access: program.Delete})
		if o.Symlink {
			from = w.file(filepath.Dir(f.Path), program.Operand{Word: source})
			f.From = from.Path
			files = append(files, File{Access: program.Named, Name: from.Name, Path: from.Path, Unknown: from.Unknown, Under: from.Under})
		} else if o.Tree && !from.Unknown {
			f.Tree, f.From = true, from.Path
		}
		files = append(append(files, f), w.throughNewLinks(f)...)
		if o.Symlink || o.Tree {
			w.make(f, origin{from.Path, o.Symlink})
		} else {
			w.make(f, origin{})
		}
	}
	for _, source := range o.Sources {
		if !into {
			arrive(o.Word, source)
		}
		// A target that is no folder now may be one by then.
		if into || (w.wasMade(target.Path) && !w.exists(target.Path) && w.made[filepath.Dir(target.Path)][filepath.Base(target.Path)].path == "") {
			name := program.Word{Text: filepath.Base(source.Text), Shape: source.Shape}
			if !source.Known() {
				name = program.Word{Text: program.Hole + "…", Shape: program.Single}
			}
			arrive(program.Word{Text: o.Word.Text + "/" + name.Text, Shape: max(o.Word.Shape, name.Shape)}, source)
		}
	}
	return files
}

// make notes a path that the line writes, for the globs, names and links that come after.
func (w *walker) make(f File, from origin) {
	w.changed = true
	if f.Unknown || f.Access != program.Write || f.Path == "/" {
		return
	}
	folder, name := filepath.Dir(f.Path), filepath.Base(f.Path)
	if w.made[folder] == nil {
		w.made[folder] = map[string]origin{}
	}
	if old, known := w.made[folder][name]; known && (from.path == "" || from == old) {
		return
	}
	w.made[folder][name] = from
	w.makings++
	if slices.ContainsFunc(w.path, func(dir string) bool { return !filepath.IsAbs(dir) || w.places.Writable(dir) }) {
		clear(w.located)
	}
}

// wasMade reports whether the line wrote path, or put a tree above it that holds it.
func (w *walker) wasMade(path string) bool {
	if _, ok := w.made[filepath.Dir(path)][filepath.Base(path)]; ok {
		return true
	}
	source, _, ok := w.origin(path)
	return ok && w.exists(source)
}

// origin returns what path was before the line linked, moved or copied it there.
func (w *walker) origin(path string) (source string, symlink, ok bool) {
	for at := path; at != "/" && len(w.made) > 0; at = filepath.Dir(at) {
		if from := w.made[filepath.Dir(at)][filepath.Base(at)]; from.path != "" {
			return from.path + path[len(at):], from.symlink, true
		}
	}
	return "", false, false
}

// throughNewLinks returns the other files that f may be, by a link that the line itself made or moved.
func (w *walker) throughNewLinks(f File) []File {
	var files []File
	for range 8 {
		source, symlink, ok := w.origin(f.Path)
		if !ok || (f.Access == program.Delete && !f.Tree) {
			return files
		}
		f.Name, f.Path = source, w.real(source)
		if symlink && (f.Access != program.Delete || f.Path != source || f.Sweeps != "") {
			files = append(files, f)
		} else if f.Path != source {
			f.Unknown = true // a relative link means something else where it lands
			return append(files, f)
		}
	}
	f.Unknown = true
	return append(files, f)
}
