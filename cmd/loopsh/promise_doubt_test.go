package main_test

// Doubt never becomes allow.

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

// spoilers put something that cannot be read in the place of a file.
var spoilers = map[string]func(path string) error{
	"cut short": func(path string) error {
		return os.WriteFile(path, []byte(`{"version": 1, "permissions": {"den`), 0o600)
	},
	"binary":      func(path string) error { return os.WriteFile(path, []byte{0, 0xff, 0}, 0o600) },
	"a folder":    func(path string) error { return os.Mkdir(path, 0o700) },
	"a link loop": func(path string) error { return os.Symlink(path, path) },
}

func spoil(t *testing.T, how func(string) error, pattern string) {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("there is no %s", pattern)
	}
	for _, path := range paths {
		if err := os.RemoveAll(path); err != nil {
			t.Fatal(err)
		}
		if err := how(path); err != nil {
			t.Fatal(err)
		}
	}
}

// refused checks that no part of a line ran.
func refused(t *testing.T, got outcome) {
	t.Helper()
	if got.stdout != "" || got.status != "exit status 126" || !strings.Contains(got.stderr, "loopsh: denied: ") {
		t.Errorf("%q", got)
	}
}

func TestSpoiledFileAllowsNothing(t *testing.T) {
	t.Parallel()
	for name, how := range spoilers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, file := range []string{"../" + settings.UserFile, settings.ProjectFile, settings.LocalFile} {
				h := asking(t)
				h.Write(file, "{}")
				spoil(t, how, h.Path(file))
				refused(t, sendWith(t, h, "echo ran", "LOOPSH_MODE=bypassPermissions"))
			}

			// The session's memory holds its mode and its workspace.
			h := asking(t)
			ran(t, send(t, h, "a", "-c", "true"))
			spoil(t, how, h.State+"/sessions/*.json")
			refused(t, send(t, h, "a", "-c", "echo ran"))
			hook := command(t, h, binary, "hook", "claude")
			hook.Env = append(hook.Env, "LOOPSH_SESSION=a")
			if got := observe(hook, `{"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"file_path": "x"}}`); got.status != "exit status 2" {
				t.Errorf("the hook: %q", got)
			}

			h = asking(t)
			h.Write(settings.ProjectFile, `{"permissions": {"allow": ["Bash(tee:*)"]}}`)
			ran(t, send(t, h, "", "trust"))
			ran(t, send(t, h, "a", "-c", "tee x"))
			spoil(t, how, h.State+"/trust/*.json")
			refused(t, send(t, h, "a", "-c", "tee x"))

			ran(t, send(t, h, "", "approve", requestID(t, send(t, h, "a", "-c", "touch x"))))
			spoil(t, how, h.State+"/requests/*.json")
			refused(t, send(t, h, "a", "-c", "touch x"))
		})
	}
}

func TestNothingRunsWithoutItsRecords(t *testing.T) {
	t.Parallel()
	full := func(path string) error { return os.Symlink("/dev/full", path) }
	file := func(path string) error { return os.WriteFile(path, nil, 0o600) }
	for pattern, how := range map[string]func(string) error{"/audit.jsonl": full, "/history": file, "/sessions": file, "": file} {
		if _, err := os.Stat("/dev/full"); err != nil && pattern == "/audit.jsonl" {
			continue
		}
		h := asking(t)
		ran(t, send(t, h, "a", "-c", "true"))
		spoil(t, how, h.State+pattern)
		refused(t, send(t, h, "a", "-c", "echo ran"))
	}
}

func TestOddSettingsSourceAllowsNothing(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	if err := syscall.Mkfifo(h.Path("pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, variable := range []string{"LOOPSH_SETTINGS=missing", "LOOPSH_SETTINGS=pipe", "LOOPSH_MODE=bypass", "LOOPSH_WORKSPACE=/missing", "LOOPSH_HOST={"} {
		refused(t, sendWith(t, h, "echo ran", variable))
	}
}
