package github

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"loopsh/internal/testenv"
)

// This is how gh reaches the service on macOS. It has no CA, and its proxy leads nowhere.
func TestGHBySocket(t *testing.T) {
	program, err := exec.LookPath("gh")
	if err != nil {
		testenv.Lacks(t, "gh")
	}
	l := newReader(t, "github.com")
	ctx, endLine := context.WithCancel(t.Context())
	defer endLine()
	folder, err := os.MkdirTemp("", "gh") // a socket's path has to be short
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(folder)
	l.line.Context, l.line.Folder, l.line.FolderInside = ctx, folder, folder
	g := &gitHub{servers: []*server{l.server}}
	if err := g.setUpGH(l.line, true); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		"pr view 12 -R acme/app":      "Mock title",
		"pr view 12 -R acme/payroll":  "may not read the private repository",
		"api https://other.example/a": "refused other.example",
	} {
		cmd := exec.CommandContext(ctx, program, strings.Fields(args)...)
		cmd.Env = append(g.Environ(), "HOME="+t.TempDir(), "PATH="+os.Getenv("PATH"), "HTTPS_PROXY=http://127.0.0.1:0")
		if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), want) {
			t.Errorf("gh %s:\n%s", args, out)
		}
	}
}
