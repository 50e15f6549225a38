package main_test

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"loopsh/internal/testenv"
)

// A confinedAgent sends lines to loopsh, all in one session, with nobody to ask.
type confinedAgent struct {
	testenv.Home
	t *testing.T
}

func newConfinedAgent(t *testing.T, settings string) confinedAgent {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("these use what only the sandbox of Linux has")
	}
	h := testenv.NewHome(t)
	needsSandbox(t, h)
	h.Write("../.loopcode/settings.json", settings)
	return confinedAgent{h, t}
}

// send checks a line's exit status, its stdout, and a part of its stderr. With no part, stderr must be empty.
func (a confinedAgent) send(line string, status int, stdout, stderr string) {
	a.t.Helper()
	var out, errs bytes.Buffer
	cmd := command(a.t, a.Home, binary, "-c", line)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "LOOPSH_SESSION=one"), &out, &errs
	_ = cmd.Run()
	if cmd.ProcessState.ExitCode() != status || out.String() != stdout || !strings.Contains(errs.String(), stderr) || (stderr == "") != (errs.Len() == 0) {
		a.t.Errorf("%s:\n got %d, %q, %q\nwant %d, %q, %q", line, cmd.ProcessState.ExitCode(), &out, &errs, status, stdout, stderr)
	}
}

func TestConfinedScriptIsHeldToTheSettings(t *testing.T) {
	a := newConfinedAgent(t, `{"permissions": {"deny": ["Read(**/.env)", "Edit(./src/**)"]}, "sandbox": {"filesystem": {"allowWrite": ["~/out"]}}}`)
	for _, c := range []struct {
		script string
		status int
		stderr string
	}{
		{"touch ~/out/file", 0, ""},
		{"touch ~/file", 0, `loopsh: "~/file" went to the sandbox's private home`},
		{"touch src/main.js", 1, "loopsh: hint: src/main.js is read-only"},
		{"cat .env", 1, "loopsh: hint: .env is hidden"},
		{"cat ~/.ssh/id_ed25519", 1, "loopsh: hint: ~/.ssh/id_ed25519 is hidden"},
		{"git commit -qm Empty --allow-empty", 128, "LOOPSH_NEEDS=repo"},
		{"touch .envrc", 0, "loopsh: set aside .envrc"},
		{"test -e .envrc", 1, ""},
	} {
		a.Write("script", "#!/bin/sh\n"+c.script)
		a.send("./script", c.status, "", c.stderr)
	}
}

func TestConfinedSearchIsQuietAndGitTruthful(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	a.Write(".gitignore", "secrets\n")
	a.Git("add", "-A")
	a.Git("commit", "-qm", "Secrets")
	a.Write("README.md", "workspace-notes\n")
	a.send(`grep -r workspace- .`, 0, "./README.md:workspace-notes\n", "")
	// Where another command could notice a skipped file, the secrets are masked instead.
	a.send(`grep -rh workspace- . | LC_ALL=C sort -r && git status -s`, 0,
		"workspace-notes\n[secret:key.txt]\nTOKEN=[secret:TOKEN]\n M README.md\n", "")
}

func TestConfinedCommitCannotPlantAHook(t *testing.T) {
	a := newConfinedAgent(t, `{"permissions": {"allow": ["Bash(git commit:*)"]}}`)
	a.Write(".git/hooks/pre-commit", "#!/bin/sh\ntouch .git/hooks/pre-push\n")
	a.send(`git commit -qm Confined --allow-empty`, 0, "", "held back .git/hooks/pre-push")
	a.wantFiles(map[string]string{".git/hooks/pre-push": ""})
	if rows := logged(t, a.Home); len(rows) != 2 || !rows[0].Sandboxed || !rows[1].Sandboxed {
		t.Errorf("the log has %+v, not a confined line and what was held back of it", rows)
	}
	a.send(`git log -1 --format=%s`, 0, "Confined\n", "")
}

func TestConfinedTmpReachesTheHost(t *testing.T) {
	a := newConfinedAgent(t, `{"defaultMode": "bypassPermissions"}`)
	body := filepath.Join("/tmp", fmt.Sprintf("loopsh-test-%d.md", time.Now().UnixNano()))
	defer os.Remove(body)
	a.Write("write.sh", "echo body > "+body)
	a.send(`sh write.sh`, 0, "", "")
	if text, err := os.ReadFile(body); string(text) != "body\n" {
		t.Errorf("the agent's own tools would read %q (%v)", text, err)
	}
	a.send(`LOOPSH_NEEDS=host cat `+body, 0, "body\n", "")
}

func TestConfinedJobAndLocalPort(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "database") }))
	defer server.Close()
	a := newConfinedAgent(t, `{}`)
	a.send(`sleep 600 >/dev/null 2>&1 & echo $! > pid`, 0, "", "")
	a.send(`kill `+a.Read("pid"), 0, "", "")
	a.send(`curl -sS `+server.URL, 7, "", "sandbox.network.allowLocalPorts")
	a.Write("../.loopcode/settings.json", fmt.Sprintf(`{"sandbox": {"network": {"allowLocalPorts": [%d]}}}`, server.Listener.Addr().(*net.TCPAddr).Port))
	a.send(`curl -sS `+server.URL, 0, "database", "")
}
