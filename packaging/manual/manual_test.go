package manual_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"loopsh/internal/testenv"
)

// share holds both programs' manuals, written as make writes them.
var share string

func TestMain(m *testing.M) {
	var err error
	if share, err = os.MkdirTemp("", "loopsh-manual-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	for _, program := range []string{"loopsh", "loopcode"} {
		write := exec.CommandContext(context.Background(), "go", "run", "-tags", "manual,urfave_cli_no_docs", "./cmd/"+program, share, "1.2.3", "2026-03-01")
		write.Dir, write.Env = "../..", append(os.Environ(), "CGO_ENABLED=0")
		if out, err := write.CombinedOutput(); err != nil {
			fmt.Fprintf(os.Stderr, "writing the manual of %s: %v\n%s", program, err, out)
			os.RemoveAll(share)
			os.Exit(1)
		}
	}
	defer os.RemoveAll(share)
	m.Run()
}

func needs(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		testenv.Lacks(t, program)
	}
}

func TestManShowsThePages(t *testing.T) {
	needs(t, "man")
	needs(t, "groff")
	for page, want := range map[string][]string{
		"man1/loopsh.1": {
			"loopsh - a shell for coding agents", "loopsh 1.2.3", "loopsh audit tail", "-f, --follow", "--since TIME", "(default: 20)",
			`echo '{"line": "git push"}' | loopsh check --batch`, "~/.loopcode/settings.json",
		},
		"man1/loopcode.1":        {"loopcode - a coding agent", "-p, --print", "--allow RULE", "loopcode app --no-open --continue"},
		"man5/loopsh-settings.5": {"sandbox.network.allowLocalPorts (array)", "autoReview.timeoutSeconds (number, by default 20)", "One of: anthropic, openai."},
	} {
		path := filepath.Join(share, "man", page)
		if out, err := exec.CommandContext(t.Context(), "groff", "-man", "-ww", "-z", "-Tutf8", path).CombinedOutput(); err != nil || len(out) > 0 {
			t.Errorf("groff on %s: %v\n%s", page, err, out)
		}
		man := exec.CommandContext(t.Context(), "man", "-M", filepath.Join(share, "man"), strings.TrimSuffix(filepath.Base(page), filepath.Ext(page)))
		man.Env = []string{"PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "MANWIDTH=200"}
		out, err := man.CombinedOutput()
		if err != nil {
			t.Fatalf("man on %s: %v\n%s", page, err, out)
		}
		for _, part := range want {
			if !strings.Contains(string(out), part) {
				t.Errorf("%s has no %q:\n%s", page, part, out)
			}
		}
	}
}
