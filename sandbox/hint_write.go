package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

var (
	writeSigns       = []string{"read-only file system", "operation not permitted"}
	busySigns        = []string{"resource busy", "ebusy"}
	crossDeviceSigns = []string{"cross-device", "exdev"}
)

// write explains a write to a path that is read-only in the sandbox alone.
func (e *evidence) write(m message) hint {
	certain := m.has("read-only file system")
	if e.mounts && !certain {
		return ""
	}
	found := e.firstUnwritable(m, e.files(m))
	if found != "" || !certain || m.has("/", "'") {
		return found
	}
	// Some programs name the file on another line. Only one that is not there cannot be the program's own.
	around := slices.DeleteFunc(e.files(m.inContext()), onHost)
	found = e.firstUnwritable(m, around)
	if found != "" || !e.failed {
		return found
	}
	return "the line can write only to the workspace and /tmp, and not to protected files; if it has to " +
		"write elsewhere, name that path in the line, or add its folder to sandbox.filesystem.allowWrite"
}

func (e *evidence) firstUnwritable(m message, files []string) hint {
	for _, file := range files {
		path := paths.Resolve(file)
		if e.readOnly(path) {
			return e.whyReadOnly(m, path)
		}
	}
	return ""
}

// readOnly reports whether the line could not write to a path that this process could.
func (e *evidence) readOnly(path string) bool {
	p := e.plan()
	byRule := !e.mounts && (e.line.ReadOnly.Covers(path) || e.line.Places.Protected(path))
	if len(p.Mounts) == 0 || (p.At(path).Kind.Writes() && !byRule) {
		return false
	}
	// A read-only file can still be replaced.
	return unix.Access(path, unix.W_OK) == nil || unix.Access(existingFolder(path), unix.W_OK) == nil
}

// existingFolder returns the nearest folder above path that the host has.
func existingFolder(path string) string {
	for _, dir := range paths.Parents(path) {
		if paths.IsFolder(dir) {
			return dir
		}
	}
	return "/"
}

func (e *evidence) whyReadOnly(m message, path string) hint {
	places := e.line.Places
	name, kind := places.Display(path), e.plan().At(path).Kind
	switch {
	case e.line.ReadOnly.Covers(path):
		return hint(name + " is read-only by an Edit deny or denyWrite in the settings")
	case e.hidden(path):
		return e.whyHidden(path)
	case e.repoNeedCannotHelp(m, path):
		return e.nestedRepository(path)
	case controlsGit(path):
		return e.hooksNotInstalled(name)
	case git.InDotGit(path) && !e.line.Needs.Has(action.Repo):
		return hint(".git is read-only in the sandbox; " + withNeed("repo"))
	case e.line.Reach.ReadOnly && places.Writable(path):
		return hint("the line seemed only to read, so " + name + " was read-only; " + e.byWriting(m, path))
	case m.has("unable to unlink") && slices.Contains(e.line.Reach.Programs, "git"):
		// git only warns, and may exit 0.
		return hint("git could not update " + name + ", which is protected, so its work is half done; " +
			e.byWriting(m, path))
	case kind == plan.Copy:
		return hint(name + " is a read-only copy of the user's file; " + e.byWriting(m, path))
	case kind == plan.Protected || places.Protected(path):
		return hint(name + " is protected, and read-only in the sandbox; " + e.byWriting(m, path))
	case places.InKernelFolder(path):
		return hint("the sandbox blocked a write to " + name + "; " + withNeed("host"))
	}
	return hint("the sandbox blocked a write to " + name + ", outside the workspace; " + e.byWriting(m, path) +
		", or add its folder to sandbox.filesystem.allowWrite")
}

func (e *evidence) byWriting(m message, path string) string {
	if paths.IsFolder(path) {
		return "to be asked about it, name the file that is to be written in the line"
	}
	if m.inContext().has("mkdir", "makedirs", "create director", "create_dir") && !onHost(path) {
		return e.byNaming("mkdir -p", path)
	}
	return e.byNaming("touch", path)
}

// aboutWriting reports whether m, or the stack trace around it, tells of a file that was to be written.
func (m message) aboutWriting() bool {
	return m.has("not create", "to create", "cannot touch", "mkdir", "cannot move", "to write", "for writing") ||
		m.inContext().has(`, 'w`, `, "w`, `, 'a')`, `, "a")`, "writefile", "write_text", "write_bytes", "mkdir(")
}

// missingFolder explains a new file that could not be made, since the line did not see the folder for it.
func (e *evidence) missingFolder(m message) hint {
	// The same error comes from reading a file that the host lacks too. bash does not say which it tried.
	byBash := m.has(": line ") && strings.HasSuffix(m.lower, "no such file or directory") && !m.has(": cd: ")
	if !m.aboutWriting() && !byBash {
		return ""
	}
	places := e.line.Places
	for _, file := range e.files(m) {
		path := paths.Resolve(file)
		dir := filepath.Dir(path)
		if onHost(path) || !onHost(dir) || e.sees(dir) || unix.Access(dir, unix.W_OK) != nil {
			continue
		}
		if places.InTmp(dir) || places.InOtherTmp(dir) || places.Credential(dir) || e.line.Hides(dir) {
			return e.whyUnseen(m, dir)
		}
		return hint("the sandbox does not show " + places.Display(dir) + ", so the line could not create " +
			filepath.Base(path) + " there, if it meant to; " + e.byWriting(m, path) +
			", or add the folder to sandbox.filesystem.allowWrite")
	}
	return ""
}

// busy explains a path that could not be renamed, replaced or removed, since a mount is on it or below it.
func (e *evidence) busy(m message) hint {
	p := e.plan()
	for _, file := range e.files(m) {
		path := paths.Resolve(file)
		switch mount := p.At(path); {
		case mount.Path == path && (mount.Kind.Hides() || e.readOnly(path)):
			return e.whyReadOnly(m, path)
		case mount.Path == path && mount.Kind == plan.Duplicate && m.has("failed to remove"):
			name := e.line.Places.Display(path)
			return hint(name + " stays, as the sandbox guards it; git clean passes over it with -e " + name)
		case mount.Path == path && mount.Kind != plan.Dev && mount.Kind != plan.Proc:
			return hint(e.line.Places.Display(path) + " is a mount in the sandbox, so it cannot be moved or removed; " +
				"change what is in it, or " + withNeed("host"))
		case slices.Contains(p.Pins, path):
			return hint(e.line.Places.Display(path) + " holds a protected or hidden file, so the sandbox keeps it " +
				"in place; " + withNeed("host"))
		}
	}
	if m.has("sed: cannot rename") { // it names only its draft
		return "the file that sed was to replace is protected, hidden or under an Edit deny; " +
			"if it is only protected, name it in the line to be asked about it"
	}
	return ""
}

// crossDevice explains a rename or hard link between folders that are on one file system of the host.
func (e *evidence) crossDevice(m message) hint {
	const wayForward = "; copy the file, or make it in the folder where it is to end up (as by setting TMPDIR)"
	var mounts []string
	var folders []unix.Stat_t
	for _, name := range m.names() {
		if !strings.Contains(name, "/") && !strings.Contains(m.text, "'"+name+"'") {
			continue
		}
		path := paths.Resolve(e.absolute(name))
		var stat unix.Stat_t
		mount := e.plan().At(path).Path
		if unix.Stat(existingFolder(path), &stat) == nil && !slices.Contains(mounts, mount) {
			mounts, folders = append(mounts, mount), append(folders, stat)
		}
	}
	switch {
	case !e.mounts:
		return ""
	case len(mounts) == 2 && folders[0].Dev == folders[1].Dev:
		return hint("in the sandbox " + mounts[0] + " and " + mounts[1] +
			" are separate mounts, so a rename or hard link between them fails" + wayForward)
	case len(mounts) == 0 && e.failed && m.has("cross-device link"):
		return "in the sandbox the workspace, home, the caches and /tmp are separate mounts, " +
			"which may be why a rename or hard link failed" + wayForward
	}
	return ""
}
