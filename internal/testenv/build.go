package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// The folder and environment that the tests started in. A test may since have moved to a scratch home.
var (
	startDir, _ = os.Getwd()
	startEnv    = append(os.Environ(), "CGO_ENABLED=0")
)

// Build makes loopsh or loopcode in a folder, as for a user, and returns its path.
func Build(dir, name string) (string, error) {
	path := filepath.Join(dir, name)
	cmd := exec.Command("go", "build", "-tags", "urfave_cli_no_docs", "-o", path, "loopsh/cmd/"+name)
	cmd.Dir, cmd.Env = startDir, startEnv
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", name, err, out)
	}
	return path, nil
}
