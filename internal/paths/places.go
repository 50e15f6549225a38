package paths

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Places says where things are. Every path in it, and every path given to its
// methods, is absolute and clean, with symlinks resolved.
type Places struct {
	Home string
	// Root is the workspace's top folder, where project settings and rules start.
	Root string
	// Worktrees are the other work trees of Root's repository. They count as the workspace.
	Worktrees []string
	// MainTree is set if Root is a linked work tree. It is the main one, or the repository itself if that is bare.
	MainTree string
	// Additional are the folders that additionalDirectories adds to the workspace.
	Additional []string
	// AllowWrite are further paths that confined commands may write.
	AllowWrite []string
	// State holds the log, sessions and trust.
	State string
	// Own are loopsh's binaries, shims and settings files, wherever they are.
	Own []string
	// Git is what git's settings name. The gate fills it in for an action that changes files.
	Git GitControls
}

// ForHome returns the Places of a user, with no workspace yet. It honours XDG_STATE_HOME.
func ForHome(home string) Places {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		state = filepath.Join(home, ".local", "state")
	}
	return Places{Home: Resolve(home), State: Resolve(filepath.Join(state, "loopsh"))}
}

// Key returns the name under which this workspace's data is stored in State.
func (p Places) Key() string { return key(p.Root) }

// SharedKey is like Key, but is the same in all work trees of a repository.
func (p Places) SharedKey() string { return key(cmp.Or(p.MainTree, p.Root)) }

func key(folder string) string {
	sum := sha256.Sum256([]byte(folder))
	return hex.EncodeToString(sum[:8])
}

// Workspace returns Root, the other work trees and the additional folders.
func (p Places) Workspace() []string {
	return slices.Concat([]string{p.Root}, p.Worktrees, p.Additional)
}

// InWorkspace reports whether path is in one of the Workspace's folders.
func (p Places) InWorkspace(path string) bool {
	return Within(p.Root, path) || withinAny(p.Worktrees, path) || withinAny(p.Additional, path)
}

// TreeOf returns the innermost of Root and the Worktrees that holds path, or "".
func (p Places) TreeOf(path string) string {
	tree := ""
	if Within(p.Root, path) {
		tree = p.Root
	}
	for _, other := range p.Worktrees {
		if len(other) > len(tree) && Within(other, path) {
			tree = other
		}
	}
	return tree
}

// WritableFolders returns what confined commands may write: the workspace and
// AllowWrite, less home and its parents.
func (p Places) WritableFolders() []string {
	return slices.DeleteFunc(append(p.Workspace(), p.AllowWrite...), func(dir string) bool {
		return Within(dir, p.Home)
	})
}

// Writable reports whether path is in one of the WritableFolders.
func (p Places) Writable(path string) bool { return withinAny(p.WritableFolders(), path) }

// InTmp reports whether path is in /tmp, of which the sandbox has its own.
// A home, workspace or state folder that happens to lie there does not count.
func (p Places) InTmp(path string) bool {
	return (Within("/tmp", path) || Within("/private/tmp", path)) &&
		!Within(p.State, path) && !p.Writable(path) && (p.Home == "/" || !Within(p.Home, path))
}

// InOtherTmp is like InTmp, for /var/tmp and /dev/shm.
func (p Places) InOtherTmp(path string) bool {
	return withinAny([]string{"/var/tmp", "/private/var/tmp", "/dev/shm"}, path) && !p.isPersonal(path)
}

// InPlainSystem reports whether path is in a folder that every sandbox shows.
// View.Shows knows of more, and takes longer.
func (p Places) InPlainSystem(path string) bool {
	folders := []string{"/usr", "/etc", "/private/etc", "/bin", "/sbin", "/lib", "/lib64", "/proc", "/sys", "/dev"}
	return withinAny(folders, path) && !p.isPersonal(path)
}

// InKernelFolder reports whether path is among the files of the kernel and of running services.
func (p Places) InKernelFolder(path string) bool {
	folders := []string{"/proc", "/sys", "/dev", "/run", "/var/run", "/private/var/run"}
	return withinAny(folders, path) && !Within("/run/media", path) && !p.isPersonal(path)
}

func (p Places) isPersonal(path string) bool {
	return Within(p.State, path) || p.Writable(path) || (p.Home != "/" && Within(p.Home, path))
}

// AgentCanWrite reports whether path is in a writable folder or in /tmp. It does not ask whether path is protected.
func (p Places) AgentCanWrite(path string) bool { return p.Writable(path) || p.InTmp(path) }

// ThroughAgentsLink reports whether the way to path, which need not be resolved, has a symlink that
// a confined line could have made.
func (p Places) ThroughAgentsLink(path string) bool {
	return slices.ContainsFunc(Symlinks(path), func(link string) bool { return p.AgentCanWrite(filepath.Dir(link)) })
}

// DefaultPath is searched when PATH is empty.
const DefaultPath = "/usr/local/bin:/usr/bin:/bin"

// LookPath finds on PATH a program that loopsh itself runs. It passes over every
// folder that a confined command can write.
func (p Places) LookPath(name string) (string, error) { return p.LookPathIn(os.Getenv("PATH"), name) }

// LookPathIn is LookPath with search for the value of PATH.
func (p Places) LookPathIn(search, name string) (string, error) {
	for _, dir := range filepath.SplitList(cmp.Or(search, DefaultPath)) {
		path := filepath.Join(dir, name)
		if !filepath.IsAbs(dir) || !Executable(path) {
			continue
		}
		resolved := Resolve(path)
		if !p.Writable(Resolve(dir)) && !p.Writable(resolved) && !withinAny(p.Own, resolved) {
			return resolved, nil
		}
	}
	return "", fmt.Errorf("%s is not on PATH outside the workspace", name)
}

// Absolute returns where a file tool's path starts: in home for "~", else in dir.
// It is not cleaned, since ".." after a symlink is not the folder before it.
func (p Places) Absolute(dir, path string) string {
	switch {
	case path == "~" || strings.HasPrefix(path, "~/"):
		return p.Home + path[1:]
	case filepath.IsAbs(path):
		return path
	}
	return dir + "/" + path
}

// Display shortens path for a person: relative to the workspace, or to home.
func (p Places) Display(path string) string {
	switch {
	case path != p.Root && p.Root != "/" && Within(p.Root, path):
		return path[len(p.Root)+1:]
	case p.Home != "/" && Within(p.Home, path):
		return "~" + path[len(p.Home):]
	}
	return path
}
