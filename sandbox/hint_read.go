package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

var (
	deniedSigns = []string{
		"permission denied", "eacces", "operation not permitted", "accessdenied",
		// A hidden file is a device, to which git and cp object.
		"unsupported file type", "can only add regular files", "cannot create special file",
	}
	missingSigns = []string{
		"no such file", "enoent", "not found", "not exist", "n't exist", "nonexistent", "nosuchfile",
		"not find", "n't find", "unable to find", "can't cd", "can't open", "cannot open", "unable to open",
		"not a directory",
	}
)

// denied explains a file that could not be opened.
func (e *evidence) denied(m message) hint {
	for _, file := range e.files(m) {
		path := paths.Resolve(file)
		switch {
		case e.hidden(path):
			return e.whyHidden(path)
		case e.line.Places.InWorkspace(path) && othersFile(path):
			return hint("in the sandbox root has no power over other users' files; " +
				"run the agent as their owner, or " + withNeed("host"))
		}
	}
	if m.has("cannot create special file") && len(e.plan().Paths(plan.Kind.Hides)) > 0 {
		return "a hidden file cannot be copied; leave it out, or name it in the line to be asked about it"
	}
	if !e.mounts {
		return e.missing(m)
	}
	return ""
}

// othersFile reports whether path is, or would be, another user's that root can use only with its capabilities.
func othersFile(path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		info, err = os.Lstat(filepath.Dir(path))
	}
	return os.Geteuid() == 0 && err == nil && !fsutil.Mine(info)
}

func (e *evidence) hidden(path string) bool {
	mount := e.plan().At(path)
	return (mount.Kind.Hides() && (mount.Path == path || paths.IsFolder(mount.Path))) ||
		(e.line.Hides(path) && onHost(path))
}

func (e *evidence) whyHidden(path string) hint {
	places := e.line.Places
	name := places.Display(path)
	switch {
	case e.line.Hides(path):
		return hint(name + " is hidden by a Read deny or denyRead in the settings")
	case paths.Within(places.State, path):
		return hint(name + " is loopsh's own, and no confined line sees it")
	case places.Credential(path) || !places.InWorkspace(path) || !plan.Under(e.line.Reach.HideSecretsIn, path):
		return hint(name + " is hidden, as it may hold secrets; " + e.byNaming("ls", path))
	case e.toldOfSecrets():
		return ""
	}
	return hint(name + " holds secrets, so it is hidden from this line; if the line needs it, " + withNeed("secrets"))
}

func (e *evidence) toldOfSecrets() bool {
	return slices.ContainsFunc(e.notes, func(note string) bool { return strings.Contains(note, "NEEDS=secrets") })
}

// byNaming is the way forward that gets a path granted. program uses it in the way that the line needs.
func (e *evidence) byNaming(program, path string) string {
	word := e.line.Places.Display(path)
	if !strings.HasPrefix(word, "~/") && e.line.Dir != e.line.Places.Root {
		word = path
	}
	if strings.ContainsAny(word, " \t\n'\"\\$`&|;<>()*?[]{}!#") {
		word = "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
	return "to be asked about it, name it in the line (`" + program + " " + word + " && …`)"
}

// missing explains a file or program that the host has, and that the line did not find.
func (e *evidence) missing(m message) hint {
	files := e.files(m)
	if m.has("required file not found") { // all that bash says of a script's missing interpreter
		files = append(files, interpreters(files)...)
	}
	for _, file := range files {
		if !onHost(file) {
			continue
		}
		if found := e.whyUnseen(m, file); found != "" {
			return found
		}
	}
	for _, program := range e.programs(m) {
		if found := e.whyUnseen(m, program); found != "" {
			return found
		}
	}
	return e.missingFolder(m)
}

func onHost(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func interpreters(scripts []string) (found []string) {
	for _, script := range scripts {
		if !paths.Executable(script) {
			continue
		}
		rest, isScript := strings.CutPrefix(readPart(script, 0, 256), "#!")
		if words := strings.Fields(rest); isScript && len(words) > 0 && filepath.IsAbs(words[0]) {
			found = append(found, words[0])
		}
	}
	return found
}

// programs returns where the host finds the programs and shared libraries that m says are missing.
func (e *evidence) programs(m message) (found []string) {
	variable := "PATH"
	if m.has("shared object") {
		variable = "LD_LIBRARY_PATH"
	} else if !m.has(": not found", "command not found", "executable", "spawn", "no such file") {
		return nil
	}
	search := filepath.SplitList(e.callerEnv.Get(variable))
	for _, name := range m.names() {
		if strings.Contains(name, "/") {
			continue
		}
		i := slices.IndexFunc(search, func(dir string) bool { return filepath.IsAbs(dir) && onHost(dir+"/"+name) })
		if i >= 0 {
			found = append(found, search[i]+"/"+name)
		}
	}
	return found
}

// sees reports whether the line finds something at a path, which has no symlink before its last name.
func (e *evidence) sees(path string) bool {
	p := e.plan()
	switch mount := p.At(path); {
	case len(p.Mounts) == 0: // the daemon has gone, so nothing is known
		return true
	case mount.Kind.Hides():
		return false
	case mount.Kind == plan.Dev:
		first, _, _ := strings.Cut(strings.TrimPrefix(path, "/dev/"), "/")
		if slices.Contains(ownDevices, first) {
			return true
		}
	case mount.Kind == plan.Private && e.mounts, mount.Kind == plan.Staged:
		if _, err := os.Lstat(mount.Source + strings.TrimPrefix(path, mount.Path)); err == nil {
			return true
		}
	case mount.Kind != plan.Absent && mount.Kind != plan.Scratch && mount.Kind != plan.Private:
		return true
	}
	return slices.ContainsFunc(p.Mounts, func(m plan.Mount) bool { return paths.Within(path, m.Path) })
}

// ownDevices are those that every sandbox has.
var ownDevices = strings.Fields("null zero full random urandom tty pts ptmx fd stdin stdout stderr core")

// whyUnseen explains a file that the host has, if the line did not see it or a symlink on the way to it.
func (e *evidence) whyUnseen(m message, file string) hint {
	places, links, path := e.line.Places, paths.Symlinks(file), paths.Resolve(file)
	if e.sees(path) {
		i := slices.IndexFunc(links, func(link string) bool { return !e.sees(link) })
		if i < 0 {
			return ""
		}
		return hint("the sandbox does not show the symlink " + places.Display(links[i]) + "; use " + path + " instead")
	}
	name := places.Display(path)
	if len(links) > 0 && !places.InPlainSystem(links[0]) {
		name += ", to which " + places.Display(links[0]) + " leads"
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return ""
	case e.line.Hides(path), places.Credential(path), e.plan().At(path).Kind.Hides():
		return e.whyHidden(path)
	case slices.ContainsFunc(e.gpus(), func(gpu string) bool { return paths.Within(gpu, path) }):
		return noGPU
	case info.Mode()&(fs.ModeSocket|fs.ModeDevice|fs.ModeNamedPipe) != 0,
		places.InKernelFolder(path) && !places.InOtherTmp(path):
		return hint("the sandbox does not show the host's " + name + "; " + withNeed("host"))
	case places.InTmp(path) && slices.Contains(e.line.Reach.Reads, path):
		return "" // it was brought in, or a note says why not
	case places.InTmp(path):
		return hint("the sandbox has a /tmp of its own; name " + path + " in the line to have the host's brought in")
	case places.InOtherTmp(path):
		return hint("the sandbox has a " + e.plan().At(path).Path + " of its own; to see the host's " + name +
			", add it to sandbox.filesystem.allowRead")
	case m.aboutWriting():
		return hint("the sandbox does not show " + name + "; " + e.byWriting(m, path) +
			", or add the folder to sandbox.filesystem.allowWrite")
	}
	return hint("the sandbox does not show " + name + "; " + e.byNaming("ls", path) +
		", or add it to sandbox.filesystem.allowRead")
}
