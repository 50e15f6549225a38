package main_test

import (
	"strings"
	"testing"
)

// startServer starts a job that listens on a port, and returns its pid in the session.
func (a confinedAgent) startServer(port string, send func(line string) outcome) string {
	a.t.Helper()
	a.Write("serve.py", `import os, socket, sys, time
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
held = open("README.md")
if pid := os.fork():
    print(pid)
else:
    os.closerange(0, 3)
    time.sleep(600)
`)
	return strings.TrimSpace(ran(a.t, send("python3 serve.py "+port)))
}

func TestLinesFindTheSessionsServer(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	needsPrograms(t, "python3", "lsof", "fuser", "ss", "netstat")
	unasked := func(line string) outcome { return a.try(line) }
	port := unusedPort(t)
	pid := a.startServer(port, unasked)
	a.Write("find.sh", "lsof -t -i tcp:"+port)
	for line, want := range map[string]string{
		"lsof -ti:PORT": pid + "\n", "sh find.sh": pid + "\n", "lsof -nP -iTCP -sTCP:LISTEN": ":PORT (LISTEN)",
		"fuser PORT/tcp 2>&1": " " + pid + "\n", "ss -ltnp": "pid=" + pid, "ss -lptn 'sport = :PORT'": "pid=" + pid,
		"netstat -ltnp": pid + "/python",
	} {
		got := ran(t, a.try(strings.ReplaceAll(line, "PORT", port)))
		contains(t, got, strings.ReplaceAll(want, "PORT", port))
	}

	// A job's files stay out of view, and so do the host's processes.
	for _, line := range []string{"lsof -p " + pid, "lsof -i -p " + pid, "ls -l /proc/" + pid + "/fd/"} {
		if got := a.try(line); strings.Contains(got.stdout, "README.md") {
			t.Errorf("%s: %q", line, got)
		}
	}
	a.send("lsof -ti:"+portOf(listenOn(t, "tcp", "127.0.0.1:0")), 1, "", "")
	// The project's own program of such a name runs as usual.
	a.Write("bin/lsof", "#!/bin/sh\necho own\n")
	if got := a.try("lsof -ti:"+port, "PATH="+a.Path("bin")+":/usr/bin:/bin"); got.stdout != "own\n" {
		t.Errorf("bin/lsof: %q", got)
	}
}

func TestLinesStopTheSessionsServerByItsPort(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	needsPrograms(t, "python3", "lsof", "fuser")
	unasked := func(line string) outcome { return a.try(line) }
	withNetwork := func(line string) outcome { return a.approved("LOOPSH_NEEDS=network " + line) }
	for _, start := range []func(string) outcome{unasked, withNetwork} {
		for _, line := range []string{"kill $(lsof -ti:PORT)", "lsof -ti:PORT | xargs kill", "fuser -k PORT/tcp"} {
			port := unusedPort(t)
			pid := a.startServer(port, start)
			ran(t, a.try(strings.ReplaceAll(line, "PORT", port)))
			waitFor(t, line+" has ended the server", func() bool { return a.try("kill -0 "+pid).status != "<nil>" })
		}
	}
}
