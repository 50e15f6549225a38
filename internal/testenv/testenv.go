// Package testenv gives tests a scratch home, the built programs and a way to say what they lack.
package testenv

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"loopsh/internal/paths"
)

// Lacks ends a test that cannot run here. It skips on a user's machine and
// fails in CI, where everything is meant to be installed.
func Lacks(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI lacks %s", what)
	}
	t.Skipf("this machine lacks %s", what)
}

// A Home is a throw-away home folder with credentials in it, and a git
// repository at ~/work.
type Home struct {
	paths.Places
	t testing.TB
}

// NewHome makes a Home that is removed when the test ends.
func NewHome(t testing.TB) Home {
	t.Helper()
	dir := filepath.Join(paths.Resolve(t.TempDir()), "home")
	t.Cleanup(func() {
		// A program that the test has just stopped may still be writing. TempDir reports what stays.
		deadline := time.Now().Add(10 * time.Second)
		for errors.Is(os.RemoveAll(dir), syscall.ENOTEMPTY) && time.Now().Before(deadline) {
			time.Sleep(50 * time.Millisecond)
		}
	})
	h := Home{paths.Places{Home: dir, Root: dir + "/work", State: dir + "/.local/state/loopsh"}, t}
	h.Write("README.md", "# Example\nmain\n")
	h.Write("package.json", `{"name": "example", "version": "1.0.0", "scripts": {"test": "true"}}`+"\n")
	h.Write("src/main.js", "export function main() {}\n")
	h.Write(".env", "TOKEN=workspace-secret\n")
	h.Write("secrets/key.txt", "workspace-key\n")
	h.Write("../.ssh/id_ed25519", "home-private-key\n")
	h.Write("../.aws/credentials", "[default]\nsecret = home-cloud-key\n")
	h.Write("../.gitconfig", "[user]\nname = Example\nemail = dev@example.com\n")
	h.Git("init", "-qb", "main")
	h.Git("add", "README.md", "package.json", "src")
	h.Git("commit", "-qm", "Start")
	return h
}

// Path returns where a name, relative to the workspace, is.
func (h Home) Path(name string) string { return filepath.Join(h.Root, name) }

// Write makes a file, and the folders above it. One that starts with "#!" is executable.
func (h Home) Write(name, text string) {
	h.t.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(text, "#!") {
		mode = 0o755
	}
	h.must(os.MkdirAll(filepath.Dir(h.Path(name)), 0o755))
	h.must(os.WriteFile(h.Path(name), []byte(text), mode))
}

// Read returns a file's text.
func (h Home) Read(name string) string {
	h.t.Helper()
	data, err := os.ReadFile(h.Path(name))
	h.must(err)
	return string(data)
}

// Link makes a symlink to target.
func (h Home) Link(name, target string) {
	h.t.Helper()
	h.must(os.MkdirAll(filepath.Dir(h.Path(name)), 0o755))
	h.must(os.Symlink(target, h.Path(name)))
}

// Env is a small environment that belongs to this home.
func (h Home) Env() []string {
	return []string{"HOME=" + h.Home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "USER=dev"}
}

// Git runs git in the workspace and returns its output.
func (h Home) Git(args ...string) string {
	h.t.Helper()
	cmd := exec.CommandContext(h.t.Context(), "git", args...)
	cmd.Dir, cmd.Env = h.Root, h.Env()
	out, err := cmd.CombinedOutput()
	if err != nil {
		h.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

func (h Home) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}
