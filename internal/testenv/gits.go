package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// gitVersions are those that .ci/run installs.
// The first ignores GIT_CONFIG_COUNT, and the second has hook.NAME.command.
var gitVersions = []string{"2.30.2", "2.56.0"}

// EachGit runs test in parallel with the git on PATH, and with an old and a new
// one from $LOOPSH_TEST_GITS/VERSION/bin. It passes the program's path.
func EachGit(t *testing.T, test func(t *testing.T, git string)) {
	for _, version := range append([]string{"PATH"}, gitVersions...) {
		t.Run("git "+version, func(t *testing.T) {
			t.Parallel()
			name := "git"
			if version != "PATH" {
				name = filepath.Join(os.Getenv("LOOPSH_TEST_GITS"), version, "bin/git")
			}
			git, err := exec.LookPath(name)
			if err != nil {
				Lacks(t, "git "+version+" in LOOPSH_TEST_GITS")
			}
			test(t, git)
		})
	}
}

// PathWith returns a PATH variable on which program's folder comes first.
func PathWith(program string) string {
	return "PATH=" + filepath.Dir(program) + ":" + os.Getenv("PATH")
}

// Shell runs a script in the workspace with a given git, and returns its output. It stops at the first failure.
func (h Home) Shell(git, script string) (string, error) {
	cmd := exec.CommandContext(h.t.Context(), "bash", "-ec", script)
	cmd.Dir, cmd.Env = h.Root, append(h.Env(), PathWith(git))
	out, err := cmd.CombinedOutput()
	return string(out), err
}
