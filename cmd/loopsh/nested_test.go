package main_test

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

// restricted adds rules about two harmless programs, "deploy" and "migrate".
func restricted(h testenv.Home) {
	for _, name := range []string{"deploy", "migrate"} {
		h.Write("../bin/"+name, "#!/bin/sh\necho \""+name+" $*\"\n")
	}
	h.Write(settings.ProjectFile, `{"permissions": {"deny": ["Bash(deploy prod:*)", "Bash(absent:*)"],
		"ask": ["Bash(migrate:*)"]}}`)
}

func sendWithBin(t *testing.T, h testenv.Home, line string) outcome {
	cmd := command(t, h, binary, "-c", line)
	cmd.Env = append(cmd.Env, "PATH="+h.Path("../bin")+":"+os.Getenv("PATH"))
	return observe(cmd, "")
}

func TestNestedCommandsAreJudged(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		restricted(h)
		h.Write("Makefile", "all:\n\t@deploy test\n\t@sh -c 'echo inner'\n\t@touch junk && rm junk\n"+
			"\t@command -v absent || echo honest\n\t@deploy prod 'a b'\n\t@echo after\n")
		got := sendWithBin(t, h, "make")
		const denial = "loopsh: denied: deploy prod a b matches Bash(deploy prod:*)"
		if got.stdout != "deploy test\ninner\nhonest\n" || !strings.Contains(got.stderr, denial) {
			t.Errorf("%q", got)
		}
		rows := logged(t, h)
		if len(rows) != 2 || rows[1].Parent != rows[0].ID || rows[1].Line != "deploy prod 'a b'" ||
			rows[1].Decision != action.Deny || rows[1].Sandboxed != rows[0].Sandboxed {
			t.Errorf("%+v", rows)
		}

		// The home is a scratch one, and -i with no input would delete nothing in any case.
		h.Write("clean.sh", `rm -ri "$HOME"`)
		contains(t, sendWithBin(t, h, "sh clean.sh").stderr, "denied: the line deletes everything in the home folder")

		// With no server to reach, a shim still refuses.
		h.Write("cut.sh", "unset LOOPSH_LINE; deploy prod || migrate || deploy test")
		if got := sendWithBin(t, h, "sh cut.sh"); got.stdout != "deploy test\n" {
			t.Errorf("%q", got)
		}
	})
}

func TestNestedAskReachesThePerson(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		restricted(h)
		h.Write("setup.sh", "migrate up")
		ran(t, send(t, h, "", "approve", requestID(t, sendWithBin(t, h, "sh setup.sh"))))
		contains(t, ran(t, sendWithBin(t, h, "sh setup.sh")), "migrate up")

		// What the person saw in the line is not asked again, and what they did not see is.
		const line = "migrate down && sh setup.sh"
		ran(t, send(t, h, "", "approve", requestID(t, sendWithBin(t, h, line))))
		got := sendWithBin(t, h, line)
		requestID(t, got)
		if got.stdout != "migrate down\n" {
			t.Errorf("%q", got)
		}
	})
}

func TestShimLeadsToTheProgramThatWasMeant(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		h.Write(settings.ProjectFile, `{"permissions": {"deny": ["Bash(cat nope)", "Bash(tac nope)"]}}`)
		// As pyenv does for the system's Python, this looks for its own name on the rest of PATH.
		h.Write("../bin/tac", `#!/usr/bin/env bash
[ -z "$SEEN" ] || exit 9
SEEN=1 exec "$(PATH=${PATH//${0%/*}:/} command -v tac)" "$@"`)
		h.Write("check.sh", `printf 'a\nb\n' | tac; rm missing; cat missing`)
		got := sendWithBin(t, h, "sh check.sh")
		catHasItsPath := runtime.GOOS != "linux" || strings.Contains(got.stderr, "/bin/cat: missing")
		if got.stdout != "b\na\n" || !strings.HasPrefix(got.stderr, "rm: ") || !catHasItsPath {
			t.Errorf("%q", got)
		}
	})
}

func TestCalledAsAnotherShell(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		h.Link("../shells/bash", binary)
		h.Link("../shells/sh", binary)
		h.Write("check", "sh -c 'echo nested'; bash -c 'echo $0'")
		cmd := command(t, h, h.Path("../shells/bash"), "check")
		cmd.Env = append(cmd.Env, "PATH="+h.Path("../shells")+":"+os.Getenv("PATH"))
		if got := observe(cmd, ""); got != (outcome{"nested\nbash\n", "", "<nil>"}) {
			t.Errorf("%q", got)
		}
		contains(t, ran(t, observe(command(t, h, h.Path("../shells/bash"), "--version"), "")), "GNU bash")
		h.Write("other.sh", "bash -c 'echo unjudged'")
		cmd = command(t, h, h.Path("../shells/sh"), "-c", "-l", "sh other.sh")
		cmd.Env = append(cmd.Env, "PATH="+h.Path("../shells")+":"+os.Getenv("PATH"))
		if got := observe(cmd, ""); got.stdout != "unjudged\n" || len(logged(t, h)) != 2 {
			t.Errorf("%q, %+v", got, logged(t, h))
		}
	})
}

func TestInteractivePromptKeepsFolderAndVariables(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		cmd := command(t, h, binary, "-i")
		cmd.Env = append(cmd.Env, "GONE=here")
		got := observe(cmd, "cd src\nexport A='1 2' PATH=$PATH:/extra; B=2; unset GONE\n"+
			"if true; then\necho \"$A|$B|$GONE|${PATH##*:}\"; ls\nfi\n"+
			"loopsh trust\ncat <<E\nx\nE\ncd -\nexit 3\necho never\n")
		want := "1 2|2||/extra\nmain.js\nx\n" + h.Root + "\n"
		if got.stdout != want || got.status != "exit status 3" || !strings.Contains(got.stderr, "denied") {
			t.Errorf("%q", got)
		}
	})
}

func TestInteractivePromptOutlivesItsFolder(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		got := observe(command(t, h, binary, "-i"), "mkdir gone; cd gone\nrmdir ../gone\npwd\n")
		if got.stdout != h.Root+"\n" {
			t.Errorf("%q", got)
		}
	})
}

func TestInteractivePromptOnATerminal(t *testing.T) {
	t.Parallel()
	term, _ := person(t, `$L`)
	typeAt := func(prompt, keys string) {
		term.until(prompt)
		if _, err := term.pty.WriteString(keys); err != nil {
			t.Fatal(err)
		}
	}
	typeAt("loopsh ~/work$ ", "echo dropped\x03")
	typeAt("loopsh ~/work$ ", "cd src; export PATH=.:$PATH\r")
	// A variable from an earlier line counts as one in front of this line.
	typeAt("loopsh ~/work/src$ ", "ls\r")
	contains(t, term.answer("y"), "PATH can change what ls does")
	term.until("main.js")
	typeAt("loopsh ~/work/src$ ", "\x04")
	term.finish("0")
}

func TestScriptMayClearItsOutputUnderABanOnRm(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		h.Write(settings.ProjectFile,
			`{"permissions": {"deny": ["Bash(rm -rf *)", "Bash(rm -rf /*)", "Bash(rm -rf node_modules*)"]}}`)
		h.Write(".gitignore", "/lib/\ndist/\ndata/\nnode_modules/\n*.log\n")
		const files = "dist/a.js lib/a.js src/lib/a.ts build.log data/a.csv src/a.ts node_modules/p/a.js"
		for name := range strings.FieldsSeq(files) {
			h.Write(name, "x")
		}
		h.Write("Makefile", "build:\n\t@rm -rf \"$$PWD/dist\" lib build.log never-made\n"+
			"\t@d=$$(mktemp -d) && rm -rf \"$$d\"\n\t@echo built\n"+
			"clean:\n\t@rm -rf $(WHAT)\n"+
			"linked:\n\t@d=$$(mktemp -d) && ln -s \"$$PWD/src\" $$d/link && rm -rf $$d/link/\n")
		contains(t, ran(t, sendWithBin(t, h, "make build")), "built")
		if _, err := os.Stat(h.Path("dist")); err == nil {
			t.Error("dist is still there")
		}

		h.Write("dist/a.js", "x")
		if err := os.Symlink("../src", h.Path("dist/link")); err != nil {
			t.Fatal(err)
		}
		kept := []string{"src", "src/lib", "data", "'dist src'", "dist/link/", "dist/../src", "node_modules"}
		for _, what := range kept {
			contains(t, sendWithBin(t, h, "make clean WHAT="+what).stderr, "denied: rm -rf")
		}
		contains(t, sendWithBin(t, h, "make linked").stderr, "denied: rm -rf")
		contains(t, sendWithBin(t, h, "rm -rf dist").stderr, "denied: rm -rf")
		if _, err := os.Stat(h.Path("src/a.ts")); err != nil {
			t.Error(err)
		}
	})
}
