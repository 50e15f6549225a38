package effects

import (
	"cmp"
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

// operandFiles returns the files that an operand stands for in a command that works in dir, and records its writes.
func (w *walker) operandFiles(dir string, o program.Operand) []File {
	if !w.spend(fileWork*(1+len(o.Sources)) + strings.Count(o.Word.Text, "/")/4) {
		return nil
	}
	switch {
	case o.Word.Found != nil:
		return w.foundFiles(dir, o)
	case o.Access == program.Named:
		return w.guessFiles(dir, []program.Word{o.Word})
	case o.Word.Text == "" || harmlessDevice(o):
		return nil
	case o.Sources != nil:
		return w.copyTargets(dir, o)
	}
	if rest, ok := strings.CutPrefix(o.Word.Text, "~/"); ok && o.Tilde {
		o.Word.Text = w.places.Home + "/" + rest
	}
	if o.InRepo && dir != "" {
		dir = w.fs.repository(dir)
		if dir == "" {
			return nil
		}
	}
	f := w.operandFile(dir, o)
	files := w.fs.withLinkTargets(f)
	if f.Access.Changes() {
		w.fs.recordWrite(f, origin{})
	}
	return files
}

// wordFiles is operandFiles for a plain access to the file that word names.
func (w *walker) wordFiles(dir string, word program.Word, access program.Access) []File {
	return w.operandFiles(dir, program.Operand{Word: word, Access: access})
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

// operandFile resolves an operand's own path. If dir is unknown, the likeliest reading starts at the workspace.
func (w *walker) operandFile(dir string, o program.Operand) File {
	f := File{
		Access: o.Access, Tree: o.Tree, Filter: o.Filter, KeepsContent: o.KeepsContent,
		Unknown: !o.Word.Known(), Many: isSpread(o.Word),
	}
	startKnown := dir != "" || filepath.IsAbs(o.Word.Text)
	dir = cmp.Or(dir, w.places.Root)
	path := absolute(dir, o.Word.Guess())
	f.Name = filepath.Clean(path)
	if rest, ok := strings.CutPrefix(path+"/", "/proc/self/cwd/"); ok {
		path = strings.TrimSuffix(dir+"/"+rest, "/")
	}
	// Deleting a symlink is done to the link itself, unless a slash follows it.
	parent, name := filepath.Split(path)
	if o.Access == program.Delete && name != "" && name != "." && name != ".." {
		f.Path = filepath.Join(w.fs.resolve(parent), name)
	} else {
		f.Path = w.fs.resolve(path)
	}
	if o.Word.WholeDir != "" {
		f.WholeDir = w.fs.resolve(absolute(dir, strings.ReplaceAll(o.Word.WholeDir, program.Hole, "")))
	}
	if start := o.Word.Start(); f.Unknown && startKnown && start != "" {
		visibleDir, _ := filepath.Split(start)
		f.Under = w.fs.resolve(absolute(dir, visibleDir))
	}
	// "mkdir -p x/../y" makes x as well.
	makesMore := o.Access == program.Write && strings.Contains(path+"/", "/../") && !w.fs.isDir(beforeLastParent(path))
	f.Unknown = f.Unknown || makesMore || !startKnown || perProcess(path) || perProcess(f.Path)
	return f
}

// foundFiles returns the trees that find searches, for an operand that is each of the paths that it finds.
func (w *walker) foundFiles(dir string, o program.Operand) []File {
	found := o.Word.Found
	if !w.spend(fileWork * len(found.Roots)) {
		return nil
	}
	tree := program.Operand{
		Access: o.Access, Tree: o.Access > program.List, Filter: found.Filter, KeepsContent: o.KeepsContent,
	}
	if o.Access == program.Read {
		tree.Access = program.Search
	}
	if o.Access != program.Delete {
		tree.Filter.Follows = true // a program opens the path by name, through any symlink
	}
	if o.Tree {
		tree.Filter.Exclude = nil // the program itself descends into what find leaves out
	}
	var files []File
	for _, root := range found.Roots {
		tree.Word = root
		f := w.operandFile(dir, tree)
		files = append(files, f)
		if found.Split {
			anyPath := File{Access: o.Access, Name: f.Name + "/…", Path: f.Path + "/…", Unknown: true, Under: f.Path}
			files = append(files, anyPath)
		}
	}
	w.fs.changed = w.fs.changed || o.Access.Changes()
	return files
}

// copyTargets returns the files that a copy, move or link writes. Its operand is the target or its directory.
func (w *walker) copyTargets(dir string, o program.Operand) []File {
	target := w.operandFile(dir, o)
	intoDir := len(o.Sources) > 1 || strings.HasSuffix(o.Word.Text, "/") || w.fs.isDir(target.Path)
	var files []File
	for _, source := range o.Sources {
		if !intoDir {
			files = append(files, w.copyOne(dir, o, source, o.Word)...)
		}
		if intoDir || w.fs.mayBeNewDir(target.Path) {
			name := program.Lit(filepath.Base(source.Text))
			if !source.Known() {
				name = program.Word{Text: program.Hole + "…", Shape: program.Single}
			}
			inside := program.Word{Text: o.Word.Text + "/" + name.Text, Shape: max(o.Word.Shape, name.Shape)}
			files = append(files, w.copyOne(dir, o, source, inside)...)
		}
	}
	return files
}

// copyOne records that source is copied, moved or linked to target, in the way that o says, and returns the files.
func (w *walker) copyOne(dir string, o program.Operand, source, target program.Word) []File {
	var files []File
	f := w.operandFile(dir, program.Operand{Word: target, Access: program.Write})
	// As with Delete, a source that is a symlink is not followed.
	from := w.operandFile(dir, program.Operand{Word: source, Access: program.Delete})
	if o.Symlink {
		from = w.operandFile(filepath.Dir(f.Path), program.Operand{Word: source}) // it is relative to the link
		f.From = from.Path
		dest := File{Access: program.Named, Name: from.Name, Path: from.Path, Unknown: from.Unknown, Under: from.Under}
		files = append(files, dest)
	} else if o.Tree && !from.Unknown {
		f.Tree = true
		f.From = from.Path
	}
	files = append(files, w.fs.withLinkTargets(f)...)
	if o.Symlink || o.Tree {
		w.fs.recordWrite(f, origin{from.Path, o.Symlink})
	} else {
		w.fs.recordWrite(f, origin{})
	}
	return files
}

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
				files = append(files, w.fs.withLinkTargets(f)...)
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
	newInHome := info.missing && paths.Within(w.places.Home, f.Path) && !w.places.InWorkspace(f.Path)
	if pathLike && newInHome && w.fs.isDir(filepath.Dir(f.Path)) && !f.Unknown {
		f.Access = program.Write // what is not there yet can only be meant as an output
	}
	// A bare word that happens to be a directory's name is more often a subcommand or a build target.
	namesEntry := !info.missing && (!info.isDir || hasSlash)
	return f, pathLike || namesEntry || w.fs.created(f.Path)
}
