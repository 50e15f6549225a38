package tools

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"loopsh/gate/action"
	"loopsh/internal/testenv"
	"loopsh/sandbox"
)

// newServedBench is a bench with a sandbox, on which servers have all the time they need.
func newServedBench(t *testing.T, programs ...string) *bench {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Lacks(t, program)
		}
	}
	b := newBench(t, action.AcceptEdits)
	if err := sandbox.Probe(b.Places); err != nil {
		testenv.Lacks(t, "a sandbox: "+err.Error())
	}
	b.set.lspTimeouts = lspTimeouts{2 * time.Minute, 2 * time.Minute}
	return b
}

func query(operation, name string, line int, symbol string) string {
	return object("operation", operation, "file_path", name, "line", line, "symbol", symbol)
}

func TestGopls(t *testing.T) {
	b := newServedBench(t, "gopls", "go")
	b.Write("go.mod", "module example\n\ngo 1.22\n")
	b.seen("sum/sum.go", "package sum\n\nfunc Of(a, b int) int { return a + b }\n")
	b.Write("app/app.go",
		"package app\n\nimport \"example/sum\"\n\nvar OfAll, s, n = 0, \"😀😀😀😀\", sum.Of(1, 2)\nvar e error\n")
	b.Write("private/p.go",
		"package private\n\nimport \"example/sum\"\n\nconst Word = \"denied-\" + \"text\"\n\nvar _ = sum.Of(3, 4)\n")

	b.gives("LSP", query("definition", "app/app.go", 5, "Of"), "sum/sum.go:3:func Of(a, b int) int { return a + b }\n")
	b.passes("LSP", query("definition", "app/app.go", 5, "sum.Of"), "sum/sum.go:3:")
	b.passes("LSP", query("references", "sum/sum.go", 3, "Of"), "app/app.go:5:var OfAll", "private/p.go:7:")
	got := b.passes("LSP", query("definition", "app/app.go", 6, "error"), "builtin.go:").Text
	if strings.Contains(got, "interface") {
		t.Errorf("a file outside the workspace is quoted: %s", got)
	}
	b.passes("Edit", edit("sum/sum.go", "a + b", "a + c"), "sum/sum.go:3:36: error: undefined: c")
	b.passes("Edit", edit("sum/sum.go", "a + c", "a - b"), "gopls reports no errors")
	b.passes("Edit", edit("sum/sum.go", "a, b int", "a, b, c int"), "app/app.go:5:", "not enough arguments")

	// As a shell line would change them.
	b.Write("sum/sum.go", "package sum\n\nfunc Of(a, b int) int { return helper() }\n")
	b.Write("sum/helper.go", "package sum\n\nfunc helper() int { return 0 }\n")
	b.passes("LSP", query("diagnostics", "app/app.go", 0, ""), "no errors")
	b.passes("LSP", query("definition", "sum/sum.go", 3, "helper"), "sum/helper.go:3:")

	// A compiler's message quotes a constant, so the server must forget what it has read.
	b.configure(`{"permissions": {"deny": ["Read(private/**)"]}}`)
	b.passes("Write", write("spy/spy.go", "package spy\n\nimport \"example/private\"\n\nvar _ int = private.Word\n"),
		"spy/spy.go:3:")
	got = b.passes("LSP", query("references", "sum/sum.go", 3, "Of"), "app/app.go").Text
	if strings.Contains(got, "private") {
		t.Errorf("a denied file is named: %s", got)
	}
	b.fails("LSP", query("diagnostics", "private/p.go", 0, ""), "denied: ")

	b.set.Close()
	if left, _ := filepath.Glob(b.State + "/sandboxes/*"); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

// fake makes a script the user's server for .x files. It can call send with a message.
func (b *bench) fake(script string) {
	b.Write("../bin/fake",
		"#!/bin/sh\nsend() { printf 'Content-Length: %d\\r\\n\\r\\n%s' ${#1} \"$1\"; }\n"+script+"\n")
	b.configure(`{"languageServers": {"fake": {"command": "~/bin/fake", "extensions": [".x"]}},
		"model": {"apiKeyEnv": "PLAIN"},
		"permissions": {"ask": ["Read(*.csv)"]}, "sandbox": {"network": {"enabled": true}}}`)
	b.seen("a.x", "one\n")
}

const greets = `read -r _; send '{"jsonrpc":"2.0","id":0,"result":{"capabilities":{}}}'; `

// reports is the line of a script that gives a file one error. The message may hold a substitution.
func reports(path, message string) string {
	params := fmt.Sprintf(`{"uri":"file://%s","version":1,"diagnostics":[{"message":"'"%s"'"}]}`, path, message)
	return `send '{"jsonrpc":"2.0","method":"textDocument/publishDiagnostics","params":` + params + `}'; `
}

func TestServerIsConfinedAndNotBelieved(t *testing.T) {
	b := newServedBench(t)
	t.Setenv("PLAIN", "denied-text")
	b.Write("a.csv", "denied-text")
	b.Link("to-env", ".env")
	b.fake(greets + "touch made ~/made; grep -qm1 didOpen; " +
		reports(b.Path(".env"), "denied-text") + reports(b.Path("to-env"), "denied-text") +
		reports(b.Path("../outside"), "denied-text") +
		reports(b.Path("a.x"), "saw $(cat a.x .env a.csv secrets/* ~/.ssh/* | tr -d '\\n')$PLAIN.") + "cat >/dev/null")
	b.passes("Edit", edit("a.x", "one", "two"), "a.x:1:1: error: saw two.")
	for _, name := range []string{"made", "../made"} {
		if _, err := os.Stat(b.Path(name)); err == nil {
			t.Errorf("the server wrote %s", name)
		}
	}
}

func TestBrokenServerLeavesTheToolsUsable(t *testing.T) {
	b := newServedBench(t)
	diagnostics := query("diagnostics", "a.x", 0, "")
	b.fake("echo no toolchain >&2; exit 3")
	b.fails("LSP", diagnostics, "status 3: no toolchain")
	b.passes("Edit", edit("a.x", "one", "two"), "Changed a.x", "not been checked")
	b.fake("printf 'not the protocol\\r\\n\\r\\n'; cat >/dev/null")
	b.fails("LSP", diagnostics, "fake failed")
	b.gives("Edit", edit("a.x", "one", "two"), "Changed a.x: 1 line added, 1 removed.")

	// It stops reading, with more on its way than a pipe holds.
	b.fake("trap '' TERM; " + greets + "sleep 600")
	b.Write("a.x", strings.Repeat("one\n", 1<<18))
	b.set.lspTimeouts.call = time.Second
	b.fails("LSP", diagnostics, "did not answer in time")

	b.set.lspTimeouts.call = time.Minute
	b.fake(greets + reports(b.Path("a.x"), "back") + "cat >/dev/null")
	b.passes("LSP", diagnostics, "error: back")
}

func TestServerIsNotStarted(t *testing.T) {
	b := newServedBench(t)
	b.Write("a.go", "package a\n")
	b.Write("a.x", "one\n")
	b.Write("bin/gopls", "#!/bin/sh\n")
	b.Write("../tools/gopls", "#!/bin/sh\n")
	b.Link("../links/gopls", "../work/bin/gopls")
	b.Write(".loopcode/settings.json",
		`{"languageServers": {"theirs": {"command": "/bin/true", "extensions": [".x"]}}}`)
	t.Setenv("PATH", strings.Join([]string{b.Path("bin"), "bin", b.Path("../links"), b.Path("../tools")}, ":"))
	b.fails("LSP", query("diagnostics", "a.x", 0, ""), "no language server for a.x", "Use Grep")
	for settings, want := range map[string]string{
		`{"sandbox": {"filesystem": {"allowWrite": ["~/tools"]}}}`:     "not on PATH outside the workspace",
		`{"languageServers": {"gopls": {"command": "bin/gopls"}}}`:     "the agent can write",
		`{"languageServers": {"gopls": {"command": "~/links/gopls"}}}`: "the agent can write",
		`{"languageServers": {"gopls": {"disabled": true}}}`:           "no language server for a.go",
		`{"sandbox": {"enabled": false}}`:                              "switched off",
		`{}`:                                                           "without the sandbox",
	} {
		b.configure(settings)
		if settings != `{}` || sandbox.Probe(b.Places) != nil {
			b.fails("LSP", query("diagnostics", "a.go", 0, ""), want)
		}
	}
	b.gives("Write", write("b.go", "package a\n"), "Created b.go: 1 line added, 0 removed.")
	b.fails("LSP", query("definition", "a.go", 2, "a"), "has 1 line")
	b.fails("LSP", query("definition", "a.go", 1, "b"), "not on line 1")
	b.fails("LSP", query("definition", "a.go", 0, ""), "needs line")
	b.fails("LSP", query("rename", "a.go", 1, "a"), "operation must be")
}
