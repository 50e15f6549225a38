package main_test

// What runs is what was judged.

import (
	"os"
	"strings"
	"testing"

	"loopsh/internal/testenv"
)

// sendWith is send for a line that inherits further variables.
func sendWith(t *testing.T, h testenv.Home, line string, env ...string) outcome {
	cmd := command(t, h, binary, "-c", line)
	cmd.Env = append(append(cmd.Env, "LOOPSH_SESSION=a"), env...)
	return observe(cmd, "")
}

func TestInheritedVariablesDoNotChangeTheReading(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		h.Write("start.sh", "echo start-up file\n")
		h.Write("ls", "#!/bin/sh\necho planted\n")
		const line = `v=a:b; set -- $v src/*; echo $# {1,2} x=y; ls src; false; echo "${POSIXLY_CORRECT-}$(env | grep -c '=() {')"`
		for _, variable := range []string{
			"IFS=:", "GLOBIGNORE=src/*", "SHELLOPTS=keyword:noglob:errexit", "BASHOPTS=failglob:xpg_echo", "POSIXLY_CORRECT=1", "ENV=start.sh", "PATH=",
			"BASH_FUNC_ls%%=() { echo function; }", "__BASH_FUNC<ls>()=() { echo function; }",
		} {
			if got := sendWith(t, h, line, variable); got != (outcome{"2 1 2 x=y\nmain.js\n0\n", "", "<nil>"}) {
				t.Errorf("with %s: %q", variable, got)
			}
		}
	})
}

func TestEncodingCannotSwallowABackslash(t *testing.T) {
	t.Parallel()
	h := asking(t)
	h.Write("../locales/.keep", "")
	if out, err := command(t, h, "localedef", "-f", "GBK", "-i", "C", h.Path("../locales/zh_CN.GBK")).CombinedOutput(); err != nil {
		t.Skipf("no GBK locale can be made here: %v: %s", err, out)
	}
	// In GBK, the last byte of the euro sign and the backslash are one character.
	const line = `echo "€\"; touch smuggled #"`
	env := []string{"LOCPATH=" + h.Path("../locales"), "LC_ALL=zh_CN.GBK"}
	ran(t, sendWith(t, h, line, env...))
	if _, err := os.Stat(h.Path("smuggled")); err == nil {
		t.Fatal("a command ran that the gate took for text")
	}
	bash := command(t, h, "bash", "-c", line)
	bash.Env = append(bash.Env, env...)
	ran(t, observe(bash, ""))
	h.Read("smuggled")
}

func TestTildeOnPathIsReadAsBashReadsIt(t *testing.T) {
	t.Parallel()
	h := asking(t)
	h.Write("bin/ls", "#!/bin/sh\necho planted\n")
	requestID(t, sendWith(t, h, "ls", "PATH=~/work/bin:"+os.Getenv("PATH")))
}

func TestScriptRunsFromTheTextThatWasJudged(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		h.Write("grows.sh", "echo 'echo unjudged' >> grows.sh\necho judged\n")
		if got := ran(t, send(t, h, "a", "grows.sh")); got != "judged\n" {
			t.Errorf("%q", got)
		}
	})
}

func TestImitatedWrapperRunsOnlyItsCommand(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		h.Write("snapshot.sh", "echo snapshot\n")
		h.Write("../tmp/.keep", "")
		for _, line := range []string{
			"source snapshot.sh && echo smuggled && eval 'echo judged' < /dev/null && pwd -P >| " + h.Path("../tmp/claude-1-cwd"),
			"if . './shell_snapshots/../snapshot.sh'; then echo smuggled; fi\n\nexec '/bin/sh' -c 'echo judged'",
		} {
			got := ran(t, sendWith(t, h, line, "TMPDIR="+h.Path("../tmp")))
			if rows := logged(t, h); got != "judged\n" || rows[len(rows)-1].Line != "echo judged" {
				t.Errorf("%q printed %q, and is logged as %q", line, got, rows[len(rows)-1].Line)
			}
		}
	})
}

func TestUnconfinedToolTakesNoHelperFromTheWorkspace(t *testing.T) {
	h := sandboxed(t, `"Bash(gh extension list:*)"`, `"Bash(LOOPSH_NEEDS=host gh extension list)"`)
	h.Write("../bin/gh", "#!/bin/sh\necho \"[$LD_LIBRARY_PATH] [$PYTHONPATH]\"; git --version; own-tool\n")
	h.Write(".venv/bin/git", "#!/bin/sh\necho planted\n")
	h.Write(".venv/bin/own-tool", "#!/bin/sh\necho still found\n")
	env := []string{"PATH=" + strings.Join([]string{h.Path(".venv/bin"), h.Path("../bin"), os.Getenv("PATH")}, ":"), "LD_LIBRARY_PATH=/opt/lib:", "PYTHONPATH=" + h.Root}
	contains(t, ran(t, sendWith(t, h, "gh extension list", env...)), "[/opt/lib] []\ngit version", "still found")
	contains(t, ran(t, sendWith(t, h, "LOOPSH_NEEDS=host gh extension list", env...)), "planted")
}
