package paths

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Patterns by which a folder is recognised.
const (
	programFolderNames = "bin sbin .bin shims condabin libexec scripts"
	libraryFolderNames = "lib lib32 lib64 include node_modules site-packages"
	// codeNames are the files that a wrapper script hands to an interpreter.
	codeNames = "*.jar *.js *.cjs *.mjs *.py *.pyz *.rb *.pl *.phar *.dll"
	// installationParts are what the programs in an installation's bin folder load.
	installationParts = "bin sbin lib lib32 lib64 libexec include share versions version pyvenv.cfg"
	// sdkMarks are found in conda, a JDK, Go, a Rust toolchain, .NET and the Android SDK.
	sdkMarks = "conda-meta/history lib/jvm.cfg jre/lib/rt.jar pkg/tool/*/compile lib/rustlib host/fxr " +
		"platform-tools/adb"
	// pythonMarks are found in a virtual environment, or in Python itself.
	pythonMarks = "pyvenv.cfg lib/python3*/os.py lib/pypy3*/os.py"
	// An unpacked release has a licence, or a version in its name.
	releaseMarks, releaseNames = "LICENSE* NOTICE* COPYING*", "*[0-9].[0-9]*"
	projectMarks               = ".git .hg .jj .svn .env package.json pyproject.toml go.mod Cargo.toml Gemfile pom.xml"
)

// addPrograms shows what PATH leads to, and the installations that variables and the workspace name.
func (b *viewBuilder) addPrograms() {
	for _, dir := range filepath.SplitList(cmp.Or(b.env["PATH"], DefaultPath)) {
		if filepath.IsAbs(dir) {
			b.addProgramFolder(dir)
		}
	}
	for name, value := range b.env {
		if named(name, runtimeVariables) {
			b.addRuntime(value)
		}
		if named(name, libraryVariables) {
			b.addLibraries(value)
		}
	}
	for _, name := range []string{".venv", "venv"} {
		venv := filepath.Join(b.places.Root, name)
		b.view.Inputs = append(b.view.Inputs, venv+"/bin/python")
		b.addRuntime(venv)
	}
}

// Installation returns what a line must see of a program that it runs by path, of a folder that it puts on PATH,
// or of the tool whose set-up script it reads. The view has only ReadOnly and Links.
func (p Places) Installation(path string) View {
	b := &viewBuilder{places: p, seen: map[string]bool{}}
	b.addSystem()
	b.view = View{}
	switch {
	case IsFolder(path):
		b.addProgramFolder(path)
	case filepath.Base(path) == "activate":
		b.addRuntime(filepath.Dir(filepath.Dir(path)))
	case strings.HasSuffix(filepath.Dir(path), "/etc/profile.d"): // conda's
		b.addRuntime(filepath.Join(path, "../../.."))
	case named(path, "env env.sh") && !Executable(path): // as rustup and Deno write, to put their bin folder on PATH
		b.addProgramFolder(filepath.Join(path, "../bin"))
	default:
		b.addProgram(path)
	}
	found := b.finish()
	return View{ReadOnly: found.ReadOnly, Links: found.Links}
}

// addLibraries shows the folders of a search path, such as PERL5LIB, that are plainly installed libraries.
func (b *viewBuilder) addLibraries(list string) {
	for _, dir := range filepath.SplitList(list) {
		target := b.follow(dir).target
		if filepath.IsAbs(dir) && !b.inProject(target) && b.inLibraryFolder(target) {
			b.show(dir)
		}
	}
}

// inLibraryFolder reports whether path is, or lies in, the lib or include folder of an installation.
func (b *viewBuilder) inLibraryFolder(path string) bool {
	for ; !b.personal(path) && !b.personal(filepath.Dir(path)); path = filepath.Dir(path) {
		if named(path, libraryFolderNames) {
			return true
		}
	}
	return false
}

// addRuntime shows dir if it is an SDK or a Python, and likewise the Python that it is made from.
// The agent may have chosen dir.
func (b *viewBuilder) addRuntime(dir string) {
	python := b.follow(dir + "/bin/python")
	python.target = filepath.Dir(filepath.Dir(python.target))
	routes := []route{b.follow(dir), python}
	for _, s := range readSettings(dir + "/pyvenv.cfg") {
		if s.key == "home" && filepath.IsAbs(s.value) {
			routes = append(routes, b.follow(filepath.Dir(s.value)))
		}
	}
	for _, r := range routes {
		if !b.offLimits(r.target) && (holds(r.target, sdkMarks) || holds(r.target, pythonMarks)) {
			b.admit(r)
			b.addInstallation(r.target)
		}
	}
}

// addProgramFolder shows a folder on PATH. If its name does not say that it is for programs, only they are shown.
func (b *viewBuilder) addProgramFolder(dir string) {
	r := b.follow(dir)
	if r.untrusted {
		b.admit(r)
		b.addRuntime(filepath.Dir(r.target))
		return
	}
	b.view.Inputs = append(b.view.Inputs, filepath.Clean(dir), r.target)
	entries, err := os.ReadDir(r.target)
	if err != nil {
		return
	}
	// Every file of another folder has to be opened, and Windows' folders on WSL's PATH have thousands.
	const maxEntries = 200
	forPrograms := named(r.target, programFolderNames) || withinAny(b.system, r.target)
	if !forPrograms && len(entries) > maxEntries {
		return
	}
	if !b.admit(r) || b.seen[r.target+"/"] {
		return
	}
	b.seen[r.target+"/"] = true
	runs := func(entry fs.DirEntry) bool { return Executable(r.target + "/" + entry.Name()) }
	if forPrograms && slices.ContainsFunc(entries, runs) {
		b.show(r.target)
		b.addInstallation(filepath.Dir(r.target))
	}
	// What the system's packages install needs nothing from outside the system. Someone may have added a symlink.
	packaged := withinAny(b.system, r.target) && r.target != "/usr/local/bin"
	for _, entry := range entries {
		path := r.target + "/" + entry.Name()
		if !packaged || (entry.Type() == fs.ModeSymlink && isAbsoluteLink(path)) {
			b.addProgram(path)
		}
	}
}

func isAbsoluteLink(path string) bool {
	target, _ := os.Readlink(path) // it is empty for anything else
	return filepath.IsAbs(target)
}

// addProgram shows path if it is a program, with its installation and the programs that it hands over to.
func (b *viewBuilder) addProgram(path string) {
	r := b.follow(path)
	// The Python of a virtual environment is a symlink, which finds its packages from where it lies.
	for _, link := range r.links {
		if venv := filepath.Dir(filepath.Dir(link.Path)); isFile(venv + "/pyvenv.cfg") {
			b.addInstallation(venv)
		}
	}
	inSystem := withinAny(b.system, r.target)
	if inSystem && filepath.Dir(r.target) != "/usr/local/bin" {
		b.admit(r)
		return
	}
	if !Executable(r.target) {
		return
	}
	start := readStart(r.target, 2048)
	// A script in a folder for programs needs no "#!". Elsewhere, a document may be executable by accident.
	if !isProgram(start) && !named(filepath.Dir(r.target), programFolderNames) {
		return
	}
	if !b.admit(r) || b.places.Credential(r.target) {
		return
	}
	if b.seen[r.target] {
		return
	}
	b.seen[r.target] = true
	b.view.ReadOnly = append(b.view.ReadOnly, r.target)
	if !inSystem {
		b.addInstallation(installationOf(r.target))
	}
	for _, next := range b.handsOverTo(start) {
		b.addProgram(next)
		b.addCode(next)
	}
}

// addCode shows path, with its installation, if it is a file for an interpreter to run.
func (b *viewBuilder) addCode(path string) {
	r := b.follow(path)
	if !r.untrusted && named(r.target, codeNames) && isFile(r.target) {
		b.show(path)
		b.addInstallation(installationOf(r.target))
	}
}

// isProgram reports whether a file that begins with start is a script, or is in ELF or Mach-O format.
func isProgram(start string) bool {
	magic := []string{"#!", "\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}
	return slices.ContainsFunc(magic, func(prefix string) bool { return strings.HasPrefix(start, prefix) })
}

// handsOverTo returns the absolute paths in a script's "#!" line, and in its lines that call exec or pass on
// its arguments.
func (b *viewBuilder) handsOverTo(script string) []string {
	if !strings.HasPrefix(script, "#!") {
		return nil
	}
	var found []string
	for line := range strings.Lines(script) {
		command, interpreter := strings.CutPrefix(line, "#!")
		if !interpreter && !containsAny(line, "exec", "$@") {
			continue
		}
		quoted := strings.FieldsFunc(command, func(r rune) bool { return r == '"' || r == '\'' })
		for _, word := range slices.Concat(quoted, strings.Fields(command)) {
			if path := b.expandHome(word); filepath.IsAbs(path) && !strings.Contains(path, "\n") {
				found = append(found, path)
			}
		}
	}
	return slices.Compact(found)
}

// expandHome replaces a leading "~" or "$HOME", however a script or a settings file spells it.
func (b *viewBuilder) expandHome(path string) string {
	for _, home := range []string{"~/", "$HOME/", "${HOME}/", "${user.home}/"} {
		if rest, ok := strings.CutPrefix(path, home); ok {
			return b.places.Home + "/" + rest
		}
	}
	return path
}

// installationOf returns the folder in which the rest of a program would be.
func installationOf(program string) string {
	if before, _, ok := strings.Cut(program, "/node_modules/"); ok {
		return before + "/node_modules"
	}
	if before, _, ok := strings.Cut(program, ".app/Contents/"); ok {
		return before + ".app"
	}
	dir := filepath.Dir(program)
	if named(dir, programFolderNames) {
		return filepath.Dir(dir)
	}
	return dir
}

// addInstallation shows as much of dir as is clearly an installation. It may as well be a project with a bin
// folder, or the folder in which a tool keeps its token beside its bin folder.
func (b *viewBuilder) addInstallation(dir string) {
	if b.seen[dir] || b.personal(dir) || b.offLimits(dir) || withinAny(b.system, dir) {
		return
	}
	b.seen[dir] = true
	manager := (holds(dir, "shims") && holds(dir, "versions installs")) || holds(dir, "Cellar")
	sdk := holds(dir, sdkMarks) && !holds(dir, projectMarks)
	// Tools are often cloned into a hidden folder, and projects are not.
	hidden := strings.Contains(strings.TrimPrefix(dir, b.places.Home), "/.")
	project := b.inProject(dir)
	switch {
	case Within(dir, b.places.Root):
		return
	case manager, sdk, named(dir, "node_modules"), named(dir, "*.app") && holds(dir, "Contents/Info.plist"):
		b.show(dir)
	case !project && (holds(dir, releaseMarks) || named(dir, releaseNames)) && !holds(dir, "*/.git"):
		b.show(dir)
	case holds(dir, pythonMarks), hidden && holds(dir, programFolderNames), !project:
		for _, part := range glob(dir, installationParts) {
			if !holds(part, projectMarks) {
				b.show(part)
			}
		}
	}
	if named(dir, ".cargo") {
		for _, part := range glob(filepath.Dir(dir), ".rustup/toolchains/* .rustup/settings.toml") {
			b.show(part)
		}
	}
	for _, file := range glob(dir, ".condarc pip.conf etc/npmrc conf/settings.xml") {
		if withinAny(b.view.ReadOnly, file) {
			b.addSettings(file)
		}
	}
}

// inProject reports whether dir is in a project. A home that is a repository does not count as one.
func (b *viewBuilder) inProject(dir string) bool {
	for ; !b.personal(dir); dir = filepath.Dir(dir) {
		if holds(dir, projectMarks) {
			return true
		}
	}
	return false
}

// readStart returns the first bytes of a file, or "" if it cannot be read.
func readStart(path string, limit int64) string {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := io.ReadAll(io.LimitReader(file, limit))
	return strings.TrimPrefix(string(data), "\ufeff")
}
