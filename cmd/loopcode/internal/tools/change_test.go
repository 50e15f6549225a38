package tools

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"loopsh/gate/action"
)

// object returns a call's input from its names and values in turn.
func object(pairs ...any) string {
	fields := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		fields[pairs[i].(string)] = pairs[i+1]
	}
	text, _ := json.Marshal(fields)
	return string(text)
}

func edit(name, from, to string) string {
	return object("file_path", name, "old_string", from, "new_string", to)
}

func write(name, content string) string { return object("file_path", name, "content", content) }

// seen makes a file that the model has read.
func (b *bench) seen(name, text string) {
	b.t.Helper()
	b.Write(name, text)
	b.passes("Read", object("file_path", name))
}

func (b *bench) holds(name, want string) {
	b.t.Helper()
	if got := b.Read(name); got != want {
		b.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func TestChangesKeepAFilesForm(t *testing.T) {
	b := newBench(t, action.AcceptEdits)
	for saved, want := range map[string]string{
		"a\nb\nc\n":             "a\nx\ny\nc\n",
		"a\r\nb\r\nc\r\n":       "a\r\nx\r\ny\r\nc\r\n",
		"a\nb\r\nc\n":           "a\nx\r\ny\r\nc\n",
		"a\r\nb\nc\r\n":         "a\r\nx\ny\nc\r\n",
		"\ufeffa\r\nb\r\nc\r\n": "\ufeffa\r\nx\r\ny\r\nc\r\n",
		"\xff\xfea\x00\n\x00b\x00\n\x00c\x00\n\x00": "\xff\xfea\x00\n\x00x\x00\n\x00y\x00\n\x00c\x00\n\x00",
		"\xfe\xff\x00a\x00\n\x00b\x00\n\x00c\x00\n": "\xfe\xff\x00a\x00\n\x00x\x00\n\x00y\x00\n\x00c\x00\n",
	} {
		calls := [][2]string{
			{"Edit", edit("f", "a\nb", "a\nx\ny")},
			{"Edit", edit("f", "b\r\n", "x\r\ny\r\n")},
			{"Write", write("f", "a\nx\ny\nc\n")},
		}
		for _, call := range calls {
			b.seen("f", saved)
			b.must(os.Chmod(b.Path("f"), 0o751))
			b.passes(call[0], call[1], "2 lines added, 1 removed")
			b.holds("f", want)
			if info, _ := os.Stat(b.Path("f")); info.Mode() != 0o751 {
				t.Errorf("the mode is %v", info.Mode())
			}
		}
	}
	b.seen("f", "caf\xe9 = 1")
	b.passes("Edit", edit("f", "1", "2"))
	b.fails("Edit", edit("f", "2", "é"), "iconv")
	b.fails("Write", write("f", "caf\uFFFD = 3"), "iconv")
	b.holds("f", "caf\xe9 = 2")
	b.seen("f", "\xff\xfea\x00\x00\xd8b\x00")
	b.fails("Edit", edit("f", "a", "b"), "not valid UTF-16")
}

func TestMixedEndingsNeverChangeTheText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(parts ...string) (out string) {
		for range random.IntN(14) {
			out += parts[random.IntN(len(parts))]
		}
		return out
	}
	for range 5000 {
		old, next := text("a", "b", "\n", "\r\n", "\r\r\n"), text("a", "b", "\n")
		if got := withEndingsOf(old, next); withLF(got) != next {
			t.Fatalf("%q in the manner of %q is %q", next, old, got)
		}
		if got := withEndingsOf(old, withLF(old)); got != old {
			t.Fatalf("%q became %q", old, got)
		}
	}
}

func TestEditSaysHowToMendAMistakeAndAsksNobody(t *testing.T) {
	b := newBench(t, action.Default)
	const text = "func f() {\n\tx := 1\n\treturn x\n}\naaa\n"
	b.seen("f.go", text)
	for input, want := range map[string]string{
		edit("f.go", "x", "y"):                             "at lines 2, 3",
		edit("f.go", "aa", "b"):                            "more than once",
		edit("f.go", "    x := 1\n    return x", "y"):      "only in white space:\n     2\t\tx := 1\n     3\t\treturn x",
		edit("f.go", "func f() {\n\tx := 2\n\treturn", ""): "nearest passage is:\n     1\t",
		edit("f.go", "     2\t\tx := 1", "y"):              "line numbers",
		edit("f.go", "absent", "y"):                        "Read the file again",
		edit("f.go", "x", "x"):                             "the same",
		edit("f.go", "", "x"):                              "use Write",
		edit("README.md", "main", "x"):                     "Read it first",
		edit("gone", "a", "b"):                             "Write makes",
		edit("src", "a", "b"):                              "is a folder",
		`{"file_path": "f.go", "old_string": "aaa"}`:       "new_string is required",
	} {
		if result := b.fails("Edit", input, want); result.Row != nil {
			t.Errorf("%s reached the gate", input)
		}
	}
	b.fails("Write", `{"file_path": "f.go"}`, "content is required")
	b.fails("Write", write("README.md", ""), "Read it first")
	b.fails("Write", write("new/", ""), "slash")
	b.holds("f.go", text)
}

func TestChangedFileIsLeftAlone(t *testing.T) {
	b := newBench(t, action.AcceptEdits)
	for tool, input := range map[string]string{"Edit": edit("f", "a", "b"), "Write": write("f", "b")} {
		b.seen("f", "a1")
		b.Write("f", "a2")
		b.fails(tool, input, "changed since it was read")
		b.seen("f", "a1")
		b.afterVerdict = func() { b.Write("f", "a3") }
		b.fails(tool, input, "changed since it was read")
		b.afterVerdict = nil
		b.holds("f", "a3")
	}
	b.afterVerdict = func() { b.Write("new", "theirs") }
	b.fails("Write", write("new", "ours"), "changed")
	b.holds("new", "theirs")
	if drafts, _ := filepath.Glob(b.Path(".loopcode-*")); len(drafts) > 0 {
		t.Errorf("left %v", drafts)
	}
	b.afterVerdict = nil
	b.seen("f", "a")
	b.set.Forget()
	b.fails("Edit", edit("f", "a", "b"), "Read it first")
}

func TestProposalIsTheDiffThatIsMade(t *testing.T) {
	b := newBench(t, action.AcceptEdits)
	for _, call := range [][4]string{
		{"Write", write("a/b/f", "x\nx\n"), "x\nx\n", "--- /dev/null\n+++ b/a/b/f\n"},
		{"Edit", object("file_path", "a/b/f", "old_string", "x", "new_string", "y", "replace_all", true), "y", "-x\n+y\n"},
	} {
		judged := len(b.actions)
		proposed := b.tool(call[0]).Propose(t.Context(), json.RawMessage(call[1]))
		result := b.passes(call[0], call[1])
		if proposed != result.Diff || !strings.Contains(proposed, call[3]) || len(b.actions) != judged+1 ||
			b.actions[judged].Text != call[2] {
			t.Errorf("proposed %q, made %q, with %+v", proposed, result.Diff, b.actions[judged:])
		}
	}
	b.holds("a/b/f", "y\ny\n")
	if diff := b.tool("Write").Propose(t.Context(), json.RawMessage(write(".env", ""))); diff != "" {
		t.Errorf("an unread file is quoted: %s", diff)
	}
}

func TestChangesFollowModesRulesAndLinks(t *testing.T) {
	cases := map[action.Mode]bool{
		action.Default: false, action.Plan: false, action.DontAsk: false, action.AcceptEdits: true, action.Auto: true,
	}
	for mode, passes := range cases {
		b := newBench(t, mode)
		result := b.run("Write", write("new/f", "x"))
		if _, err := os.Stat(b.Path("new")); result.Failed == passes || (err == nil) != passes {
			t.Errorf("%s: %+v, %v", mode, result, err)
		}
	}
	b := newBench(t, action.AcceptEdits)
	b.configure(`{"permissions": {"deny": ["Edit(locked/**)"]}}`)
	b.Link("to-locked", "locked/f")
	b.Link("locked/to-free", "../free")
	b.Link("to-hook", ".git/hooks/pre-commit")
	b.Link(".envrc", "free")
	b.Link("out", "..")
	names := []string{
		"locked/f", "to-locked", "locked/to-free", "to-hook", ".envrc", ".loopcode/settings.json", "out/f",
		".env.local", "~/.ssh/id_ed25519",
	}
	for _, name := range names {
		if result := b.fails("Write", write(name, "x"), "denied: "); !result.Denied || result.Row == nil {
			t.Errorf("%s: %+v", name, result)
		}
	}
	b.Link("to-readme", "README.md")
	b.passes("Read", `{"file_path": "README.md"}`)
	b.passes("Edit", edit("to-readme", "main", "next"))
	b.holds("README.md", "# Example\nnext\n")
	if _, err := os.Readlink(b.Path("to-readme")); err != nil {
		t.Errorf("the link was replaced: %v", err)
	}
}

func TestSwappedLinkDoesNotRedirectAChange(t *testing.T) {
	b := newBench(t, action.AcceptEdits)
	b.Write("../outside/f", "same")
	b.seen("dir/f", "same")
	b.seen("g", "same")
	b.afterVerdict = func() { b.relink("g", "../outside/f") }
	b.fails("Edit", edit("g", "same", "x"), "link")
	b.afterVerdict = func() { b.relink("dir", "../outside") }
	b.fails("Edit", edit("dir/f", "same", "x"), "link")
	b.afterVerdict = func() { b.relink("fresh", "../outside") }
	b.fails("Write", write("fresh/new", "x"), "link")
	b.holds("../outside/f", "same")
	if entries, _ := os.ReadDir(b.Path("../outside")); len(entries) != 1 {
		t.Errorf("outside has %v", entries)
	}
}

func TestConcurrentEditsAllLand(t *testing.T) {
	b := newBench(t, action.AcceptEdits)
	b.seen("f", "0 1 2 3")
	var all sync.WaitGroup
	for i := range 4 {
		all.Go(func() { b.passes("Edit", edit("f", fmt.Sprint(i), "x")) })
	}
	all.Wait()
	b.holds("f", "x x x x")
}
