package sandbox

import (
	"strings"
	"testing"

	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

func TestHint(t *testing.T) {
	for stderr, want := range map[string]string{
		"npm error code EAI_AGAIN": "no network",
		"go: a.test/b: dial tcp: lookup a.test on 127.0.0.53:53: read: connection refused":                 "no network",
		"socket.gaierror: [Errno -3] Temporary failure in name resolution":                                 "no network",
		"fatal: unable to access 'https://a.test/': Could not resolve host: a.test":                        "no network",
		"OSError: [Errno 30] Read-only file system: '/h/my notes/a'":                                       "~/my notes/a, outside",
		"Error: EROFS: read-only file system, mkdir '/h/.tool'":                                            "~/.tool, outside",
		"/h/bin/tool: line 3: /etc/hosts: Read-only file system":                                           "/etc/hosts, outside",
		"error: Read-only file system (os error 30)":                                                       "blocked a write;",
		"Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running": "Docker's socket",
		"Could not open a connection to your authentication agent.":                                        "ssh-agent",
		"error: .env: can only add regular files, symbolic links or git-directories":                       ".env is hidden",
		"Error: connect ECONNREFUSED 127.0.0.1:5432":                                                       "port 5432",

		"Error: connect ECONNREFUSED 127.0.0.1:3000":     "",
		"npm error ERESOLVE could not resolve":           "",
		`✘ [ERROR] Could not resolve "react"`:            "",
		"Unable to resolve path to module 'a'":           "",
		"ModuleNotFoundError: No module named 'a'":       "",
		"java.io.FileNotFoundException: a":               "",
		"Failed to connect to the database":              "",
		"rm: cannot remove '/mnt/a': Permission denied":  "",
		"cat: .env.local: No such file or directory":     "",
		"umount: /mnt: Device or resource busy":          "",
		"KeyError: 'MY_API_TOKEN' and API_TOKENS differ": "",
	} {
		got := Failure{
			Line:   plan.Line{Places: paths.Places{Home: "/h", Root: "/h/work"}, Dir: "/h/work"},
			Plan:   plan.Plan{Mounts: plan.Mounts(plan.HiddenFile, "/h/work/.env")},
			Stderr: "before\n" + stderr + "\nafter\n", Withheld: []string{"API_TOKEN"},
			Foreign: func(string) bool { return false },
			Exists:  func(string) bool { return false }, Listening: func(port uint16) bool { return port == 5432 },
		}.Hint().Text
		if !strings.Contains(got, want) || (want == "") != (got == "") {
			t.Errorf("%s:\n got %q\nwant %q", stderr, got, want)
		}
	}
}
