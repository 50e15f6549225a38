package effects

import (
	"path/filepath"
	"strings"

	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// substitutedPipe stands for the name that bash gives to <(…).
const substitutedPipe = "/dev/fd/63"

// Touch returns one access to the file called name in dir, for the tools that take a path and no line.
func Touch(dir, name string, access program.Access) File {
	path := absolute(dir, name)
	return File{Access: access, Name: filepath.Clean(path), Path: paths.Resolve(path)}
}

// resolve returns the files that an operand stands for, in a command that works in dir.
func (w *walker) resolve(dir string, o program.Operand) []File {
	if !w.spend(fileWork*(1+len(o.Sources)) + strings.Count(o.Word.Text, "/")/4) {
		return nil
	}
	switch {
	case o.Word.Found != nil:
		return w.found(dir, o)
	case o.Access == program.Named:
		return w.named(dir, []program.Word{o.Word})
	case o.Word.Text == "" || harmlessDevice(o):
		return nil
	case o.Sources != nil:
		return w.arrivals(dir, o)
	}
	if rest, ok := strings.CutPrefix(o.Word.Text, "~/"); ok && o.Tilde {
		o.Word.Text = w.places.Home + "/" + rest
	}
	if o.InRepo && dir != "" {
		if dir = w.repository(dir); dir == "" {
			return nil
		}
	}
	f := w.file(dir, o)
	files := append([]File{f}, w.throughNewLinks(f)...)
	if f.Access.Changes() {
		w.make(f, origin{})
	}
	return files
}

// harmlessDevice reports whether the operand is a device that holds nothing, or one of the command's own streams.
func harmlessDevice(o program.Operand) bool {
	switch o.Word.Text {
	case "/dev/null", substitutedPipe, "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2":
		return o.Access <= program.Write && (o.Sources == nil || (!o.Tree && !o.Symlink)) // mv would replace it
	case "/dev/zero", "/dev/random", "/dev/urandom", "/dev/stdin", "/dev/fd/0":
		return !o.Access.Changes() && !o.Tree
	}
	return false
}

func (w *walker) file(dir string, o program.Operand) File {
	f := File{Access: o.Access, Tree: o.Tree, Filter: o.Filter, Keeps: o.Keeps, Unknown: !o.Word.Known(), Many: o.Word.Shape == program.Spread}
	placed := dir != "" || filepath.IsAbs(o.Word.Text)
	if dir == "" {
		dir = w.places.Root
	}
	named := absolute(dir, o.Word.Guess())
	f.Name = filepath.Clean(named)
	rest, inOwnFolder := strings.CutPrefix(named+"/", "/proc/self/cwd/")
	if inOwnFolder {
		named = strings.TrimSuffix(dir+"/"+rest, "/")
	}
	// Deleting or looking at a link is done to the link, unless a slash follows it.
	if folder, name := filepath.Split(named); o.Access == program.Delete && name != "" && name != "." && name != ".." {
		f.Path = filepath.Join(w.real(folder), name)
	} else {
		f.Path = w.real(named)
	}
	if o.Word.Sweeps != "" {
		f.Sweeps = w.real(absolute(dir, strings.ReplaceAll(o.Word.Sweeps, program.Hole, "")))
	}
	if start := o.Word.Start(); f.Unknown && placed && start != "" {
		f.Under = w.real(absolute(dir, start[:strings.LastIndex(start, "/")+1]))
	}
	// "mkdir -p x/../y" makes x as well.
	detour := o.Access == program.Write && strings.Contains(named+"/", "/../") && !w.isFolder(beforeLastParent(named))
	f.Unknown = f.Unknown || detour || !placed || perProcess(named) || perProcess(f.Path)
	return f
}

// found returns the trees that find walks to give a word.
func (w *walker) found(dir string, o program.Operand) []File {
	var files []File
	found := o.Word.Found
	if !w.spend(fileWork * len(found.Roots)) {
		return nil
	}
	for _, root := range found.Roots {
		root.Found = nil
		each := program.Operand{Word: root, Access: o.Access, Tree: o.Access > program.List, Filter: found.Filter, Keeps: o.Keeps}
		if each.Access == program.Read {
			each.Access = program.Search
		}
		// What is given to a program is opened by name, through any link.
		each.Filter.Follows = each.Filter.Follows || o.Access != program.Delete
		if o.Tree {
			each.Filter.Exclude = nil
		}
		f := w.file(dir, each)
		if files = append(files, f); found.Split {
			files = append(files, File{Access: o.Access, Name: f.Name + "/…", Path: f.Path + "/…", Unknown: true, Under: f.Path})
		}
	}
	w.changed = w.changed || o.Access.Changes()
	return files
}
