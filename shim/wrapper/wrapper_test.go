package wrapper_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mvdan.cc/sh/v3/shell"

	"loopsh/shim/wrapper"
)

const (
	claudeHead = `source /h/.claude/shell-snapshots/s.sh 2>/dev/null || true && { 'eval' 'case x in esac' 2>/dev/null || :; } && eval `
	claudeTail = " && pwd -P >| /tmp/claude-a7b1-cwd"
	geminiHead = "shopt -u promptvars nullglob extglob nocaseglob dotglob; _bgpids_file=/tmp/gemini-shell-Ab3/bgpids.tmp\n(\n  trap 'jobs -p > \"$_bgpids_file\"' EXIT\n"
	geminiTail = "\n)\n__code=$?\nexit $__code"
	codexHead  = "__CODEX_SNAPSHOT_OVERRIDE_SET_0=x\nif . '/h/.codex/shell_snapshots/1.sh' >/dev/null 2>&1; then :; fi\n\n"
)

// FuzzRead checks that each wrapper gives back exactly the command that was put in it.
func FuzzRead(f *testing.F) {
	for _, command := range []string{
		"pwd", `echo "it's" $HOME`, "cat <<'EOF'\r\nü\\\nEOF", "a && eval b", claudeHead + "ls" + claudeTail,
		"x" + geminiTail + "\nrm y", "a\nexec b -c c", "ls < /dev/null",
	} {
		f.Add(command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		for _, text := range []string{
			claudeHead + wrapper.Quote(command) + " < /dev/null" + claudeTail,
			claudeHead + wrapper.Quote(command) + claudeTail,
			geminiHead + command + geminiTail,
			wrapper.ExecLine("/some where/"+wrapper.StandIn, command),
			codexHead + wrapper.ExecLine("/bin/bash", command),
		} {
			if got := wrapper.Read(text).Command; got != command {
				t.Errorf("Read(%q) has the command %q", text, got)
			}
		}
	})
}

// FuzzText checks, for any text, that a report goes only to a temporary folder, that
// what is no wrapper stays whole, and that a full parser finds the same words as Words.
func FuzzText(f *testing.F) {
	for _, text := range []string{
		claudeHead + "ls" + claudeTail, geminiHead + "ls" + geminiTail, codexHead + "exec /bin/bash -c ls", `set -e; . "/h/shell_snapshots/1"`,
		`a 'b c' "d\"\x" e\ f`, claudeHead + "ls && pwd -P >| /tmp/a/../claude-1-cwd",
	} {
		f.Add(text)
	}
	for _, name := range []string{"TMPDIR", "TMP", "TEMP", "CLAUDE_CODE_TMPDIR"} {
		f.Setenv(name, "")
	}
	reports := regexp.MustCompile(`^/tmp/(claude-\d+/)?(claude-\w+-cwd|gemini-shell-\w+/bgpids\.tmp)$`)
	f.Fuzz(func(t *testing.T, text string) {
		w := wrapper.Read(text)
		if (w.ReportFile != "" && !reports.MatchString(filepath.Clean(w.ReportFile))) || (w.Kind == wrapper.Bare && w != wrapper.Wrapped{Command: text}) ||
			(w.Kind == wrapper.Snapshot && w.Command != "") {
			t.Errorf("Read(%q) = %+v", text, w)
		}
		// The parser drops a carriage return before a newline, and refuses what is not UTF-8.
		if words := wrapper.Words(text); words != nil && utf8.ValidString(text) && !strings.ContainsAny(text, "\x00\r\ufeff") {
			if parsed, err := shell.Fields("x "+text, func(string) string { return "expanded" }); err != nil || !slices.Equal(parsed[1:], words) {
				t.Errorf("Words(%q) = %q, but a parser finds %q (%v)", text, words, parsed, err)
			}
		}
	})
}

func TestNearMissIsItsOwnCommand(t *testing.T) {
	for _, text := range []string{
		claudeHead + "ls && pwd -P >| /home/dev/.bashrc",
		claudeHead + "ls && pwd -P >| /home/dev/claude-1-cwd",
		claudeHead + "ls && pwd -P >| /tmp/../etc/claude-1-cwd",
		claudeHead + `"$(rm x)"` + claudeTail,
		claudeHead + "ls; rm x" + claudeTail,
		claudeHead + "ls" + claudeTail + "; rm x",
		"exec /bin/bash -c ls",
		codexHead + "exec /bin/bash -c ls; rm x",
		"echo '--- claude-code-snapshot-started ---'; rm x",
		"cat <<EOF\necho '# Snapshot file'\nEOF",
		`set -e; . "./build.sh"`,
	} {
		if got := wrapper.Read(text); got != (wrapper.Wrapped{Command: text}) {
			t.Errorf("Read(%q) = %+v", text, got)
		}
	}
}

func TestSnapshot(t *testing.T) {
	for _, text := range []string{
		"\n      \\builtin echo '--- claude-code-snapshot-started ---'\n      SNAPSHOT_FILE=/h/s.sh\n",
		`{ 'eval' 'case ":${LD_LIBRARY_PATH:-/}:" in esac' 2>/dev/null || :; } && env`,
		"if [ -z \"${BASH_ENV-}\" ]; then\n  . \"$HOME/.bashrc\"\nfi\necho '# Snapshot file'\n",
		`set -e; . "/h/.codex/shell_snapshots/1.tmp-2"`,
	} {
		if got := wrapper.Read(text); got != (wrapper.Wrapped{Kind: wrapper.Snapshot}) {
			t.Errorf("Read(%q) = %+v", text, got)
		}
	}
}

func TestShellsReadAQuotedWordBack(t *testing.T) {
	for _, word := range []string{"", "a=b", "it's", "~", "*", "$x `y` \\", "a\n#b", "!", "é\xff", "{a,b}"} {
		for _, shell := range []string{"sh", "bash"} {
			if out, err := exec.CommandContext(t.Context(), shell, "-c", "printf '[%s]' "+wrapper.Quote(word)).Output(); string(out) != "["+word+"]" {
				t.Errorf("%s read %q as %q (%v)", shell, word, out, err)
			}
		}
	}
}

func TestReportFollowsNoLink(t *testing.T) {
	tmp, outside := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", tmp)
	victim := filepath.Join(outside, "bgpids.tmp")
	for _, err := range []error{
		os.WriteFile(victim, []byte("kept"), 0o600),
		os.Symlink(victim, filepath.Join(tmp, "claude-a7b1-cwd")),
		os.Symlink(outside, filepath.Join(tmp, "gemini-shell-Ab3")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, text := range []string{claudeHead + "ls" + claudeTail, geminiHead + "ls" + geminiTail} {
		w := wrapper.Read(strings.Replace(text, "/tmp/", tmp+"/", 1))
		err := w.WriteReport("lost")
		if got, _ := os.ReadFile(victim); w.ReportFile == "" || string(got) != "kept" {
			t.Errorf("after the report to %q, the file outside holds %q (%v)", w.ReportFile, got, err)
		}
	}
}
