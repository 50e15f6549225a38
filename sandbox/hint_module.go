package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/git"
	"loopsh/internal/paths"
)

var moduleSigns = []string{"no module named", "cannot find module", "cannot find package"}

// module explains a module of Python or Node that lies in another project, as after "pip install -e" or "npm link".
// Their errors give the module's name, and not where it was looked for.
func (e *evidence) module(m message) hint {
	names := m.names()
	if len(names) == 0 {
		return ""
	}
	name := names[0]
	var folders []string
	switch {
	case m.has("no module named"):
		top, _, _ := strings.Cut(name, ".")
		folders = slices.DeleteFunc(e.pythonFolders(), func(dir string) bool {
			return !onHost(filepath.Join(dir, top)) && !onHost(filepath.Join(dir, top+".py"))
		})
	case strings.HasPrefix(name, "."):
		folders = e.packagesWith(name)
	default:
		folders = []string{filepath.Join(e.line.Dir, "node_modules", name)}
		folders = append(folders, filepath.Join(e.line.Places.Root, "node_modules", name))
	}
	for _, dir := range folders {
		// The program itself is shown, so the folders above it exist in the sandbox.
		if dir = paths.Resolve(dir); onHost(dir) && !e.plan().At(dir).Kind.Reveals() {
			return hint("the sandbox does not show " + e.line.Places.Display(dir) + ", where " + name + " is; " +
				e.byNaming("ls", dir) + ", or add it to sandbox.filesystem.allowRead")
		}
	}
	return ""
}

// pythonFolders returns the folders that PYTHONPATH and the line's virtual environments add to Python's search.
func (e *evidence) pythonFolders() []string {
	folders := filepath.SplitList(e.callerEnv.Get("PYTHONPATH"))
	root := e.line.Places.Root
	venvs := []string{e.callerEnv.Get("VIRTUAL_ENV"), e.line.Dir + "/.venv", root + "/.venv", root + "/venv"}
	for _, venv := range venvs {
		pattern := string(paths.Literal(venv)) + "/lib/python*/site-packages/*.pth"
		files, _ := filepath.Glob(pattern) // the pattern is well formed
		for _, file := range files {
			folders = append(folders, strings.Split(readPart(file, 0, 4096), "\n")...)
		}
	}
	return slices.DeleteFunc(folders, func(dir string) bool { return !filepath.IsAbs(dir) })
}

// packagesWith returns the Node packages of those of the line's programs that have module, a relative path, near them.
func (e *evidence) packagesWith(module string) []string {
	var packages []string
	for _, dir := range filepath.SplitList(e.callerEnv.Get("PATH")) {
		for _, name := range e.line.Reach.Programs {
			program := filepath.Join(dir, name)
			if !filepath.IsAbs(program) || !paths.Executable(program) {
				continue
			}
			file := filepath.Join(filepath.Dir(paths.Resolve(program)), module)
			top := git.Nearest(file, func(dir string) bool { return onHost(dir + "/package.json") })
			found := onHost(file) || onHost(file+".js")
			if found && top != "" && !paths.Within(top, e.line.Places.Home) {
				packages = append(packages, top)
			}
		}
	}
	return packages
}
