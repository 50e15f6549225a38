package tools

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"loopsh/cmd/loopcode/internal/tools/disk"
	"loopsh/gate/action"
	"loopsh/gate/audit"
)

func TestReadNumbersLinesHoweverTheyWereSaved(t *testing.T) {
	b := newBench(t, action.Default)
	for _, saved := range []string{
		"a\né\n", "a\né", "a\r\né\r\n", "\ufeffa\né\n", "\xff\xfea\x00\r\x00\n\x00\xe9\x00",
		"\xfe\xff\x00a\x00\n\x00\xe9",
	} {
		b.Write("f.txt", saved)
		if got := b.passes("Read", `{"file_path": "f.txt"}`).Text; got != "     1\ta\n     2\té\n" {
			t.Errorf("%q reads as %q", saved, got)
		}
	}
	b.Write("f.txt", "caf\xe9\n")
	b.passes("Read", `{"file_path": "~/work/f.txt"}`, "caf\uFFFD")
	b.Write("f.txt", "")
	b.passes("Read", `{"file_path": "`+b.Path("f.txt")+`"}`, "empty")
}

func TestReadIsBounded(t *testing.T) {
	b := newBench(t, action.Default)
	b.Write("long.txt", strings.Repeat("x\n", 5000))
	b.passes("Read", `{"file_path": "long.txt"}`, "lines 1-2000 of 5000; go on with offset 2001")
	b.passes("Read", `{"file_path": "long.txt", "offset": 10, "limit": 1}`, "    10\tx\n(lines 10-10")
	b.fails("Read", `{"file_path": "long.txt", "offset": 5001}`, "has 5000 lines")
	b.Write("wide.txt", strings.Repeat(strings.Repeat("é", 5000)+"\n", 100))
	got := b.passes("Read", `{"file_path": "wide.txt"}`, "[8000 more bytes]", "go on with").Text
	if len(got) > maxOutput+2*maxLineBytes {
		t.Errorf("got %d bytes", len(got))
	}
}

func TestReadSaysWhatIsWrong(t *testing.T) {
	b := newBench(t, action.BypassPermissions)
	b.Write("a.png", "\x89PNG\r\n\x1a\n\x00\x00")
	b.Write("huge", "")
	b.must(os.Truncate(b.Path("huge"), disk.MaxSize+1))
	b.must(syscall.Mkfifo(b.Path("pipe"), 0o600))
	b.Link("loop", "loop")
	for input, want := range map[string]string{
		`{"file_path": "a.png"}`:             "not text",
		`{"file_path": "huge"}`:              "over 32 MiB",
		`{"file_path": "pipe"}`:              "pipe, socket or device",
		`{"file_path": "/dev/zero"}`:         "pipe, socket or device",
		`{"file_path": "loop"}`:              "link that loops",
		`{"file_path": "src"}`:               "is a folder",
		`{"file_path": "/"}`:                 "is a folder",
		`{"file_path": "gone"}`:              "does not exist",
		`{"file_path": "README.md/x"}`:       "not a directory",
		`{"file_path": "a\u0000"}`:           "NUL",
		`{"file_path": "x", "offset": "1"}`:  "offset must be a whole number",
		`{"file_path": "x", "limit": -1}`:    "negative",
		`{"path": "README.md"}`:              `unknown field "path"`,
		`{"file_path": "README.md", "limit"`: "schema",
		`{}`:                                 "file_path is required",
	} {
		b.fails("Read", input, want)
	}
}

func TestReadPassesTheGateAndTheLog(t *testing.T) {
	b := newBench(t, action.Default)
	b.configure(`{"permissions": {"deny": ["Read(private/**)"]}}`)
	b.Write("private/a.txt", "denied-text")
	b.Link("to-private", "private/a.txt")
	b.Link("private/to-readme", "../README.md")
	b.Link("to-key", "../.ssh/id_ed25519")
	b.Link("to-readme", "README.md")
	names := []string{
		".env", "~/.ssh/id_ed25519", "../.gitconfig", "private/a.txt", "private/none", "to-private",
		"private/to-readme", "to-key",
	}
	for _, name := range names {
		result := b.fails("Read", `{"file_path": "`+name+`"}`, "denied: ")
		if !result.Denied || result.Row.Decision != action.Deny {
			t.Errorf("%s: %+v", name, result)
		}
	}
	result := b.passes("Read", `{"file_path": "to-readme"}`, "# Example")
	rows, _, err := audit.In(b.State).Tail(1)
	b.must(err)
	if rows[0].ID != result.Row.ID || rows[0].Line != "Read(to-readme)" {
		t.Errorf("the log ends with %+v", rows[0])
	}
}

func TestSwappedLinkDoesNotRedirectARead(t *testing.T) {
	b := newBench(t, action.Default)
	b.Write("aws/credentials", "harmless")
	b.afterVerdict = func() { b.relink("README.md", ".env") }
	b.fails("Read", `{"file_path": "README.md"}`, "link")
	b.afterVerdict = func() { b.relink("aws", "../.aws") }
	b.fails("Read", `{"file_path": "aws/credentials"}`, "link")

	// The link leads to the secret at all times but when the gate looks.
	b.beforeVerdict = func() { b.relink("README.md", "package.json") }
	b.afterVerdict = func() { b.relink("README.md", ".env") }
	b.fails("Read", `{"file_path": "README.md"}`, "denied")
}
