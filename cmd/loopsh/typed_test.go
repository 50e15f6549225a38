package main_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

const denyNope = `{"permissions": {"deny": ["Bash(touch nope)"]}}`

// agentTerminal starts a line as an agent does that gives it a terminal to type into.
func agentTerminal(t *testing.T, h testenv.Home, line string) *terminal {
	t.Helper()
	h.Write(settings.ProjectFile, denyNope)
	return openTerminal(t, command(t, h, binary, "-c", line))
}

// send types keys once the text before them has been shown.
func (term *terminal) send(after, keys string) {
	term.t.Helper()
	term.until(after)
	if _, err := term.pty.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
}

// awaitEnd waits until the program has let go of the terminal.
func (term *terminal) awaitEnd() {
	term.t.Helper()
	for stuck, open := time.After(time.Minute), true; open; {
		select {
		case _, open = <-term.output:
		case <-stuck:
			term.t.Fatal("the shell did not end")
		}
	}
}

// decisions returns each logged line behind its decision.
func decisions(t *testing.T, h testenv.Home) (all []string) {
	t.Helper()
	for _, row := range logged(t, h) {
		all = append(all, string(row.Decision)+" "+row.Line)
	}
	return all
}

func absent(t *testing.T, h testenv.Home, name string) {
	t.Helper()
	if _, err := os.Stat(h.Path(name)); err == nil {
		t.Errorf("%s exists", name)
	}
}

func TestTypedLinesAreJudged(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		var want []string
		shells := []string{"bash", "/bin/sh -i", "zsh -f", "exec /bin/bash -l", "cd . && env -i A=1 bash --norc"}
		for _, shell := range shells {
			term := agentTerminal(t, h, shell)
			term.send("", "name=nope\ntouch $name\necho status=$?; exit\n")
			contains(t, term.until("status=126"), "denied: touch nope matches Bash(touch nope)")
			term.awaitEnd()
			piped := observe(command(t, h, binary, "-c", shell), "name=nope\ntouch $name\necho status=$?; exit\n")
			contains(t, piped.stdout, "status=126")
			rows := []string{"allow " + shell, "allow name=nope", "deny touch $name", "allow echo status=$?; exit"}
			want = slices.Concat(want, rows, rows)
		}
		if got := decisions(t, h); !slices.Equal(got, want) {
			t.Errorf("the log has %q", got)
		}
		absent(t, h, "nope")
	})
}

func TestTypedLinesKeepTheirStateAsInBash(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		h.Write("activate", "old=$PS1; export VENV=on\ndeactivate() { unset VENV; unset -f deactivate; }\n")
		for _, c := range []struct{ shell, input string }{
			{"bash", "cd src\nx='a  \"b\n$c\\'; y=$'\\xff\\r'; e=\n" +
				"pwd; printf '%q ' \"$x\" \"$y\" \"${e-unset}\"\nunset x\necho \"[$x]\"\n"},
			{"bash", "a=(1 '2 3'); a[7]=z; declare -A m\nm[k]=v; readonly r=1\ndeclare -p a m r\n" +
				"IFS=e; v=hello\necho $v\n"},
			{"bash", "f() {\n\tlocal n=$1\n\techo \"f $n\"\n}\nfor i in 1 2\ndo f $i\ndone\n" +
				"cat <<E\n\t$i\n\nE\necho a \\\n b |\nrev"},
			{"bash", ". ./activate\nprintenv VENV\ndeactivate\nprintenv VENV\necho $?\ntype -t deactivate\n"},
			{"bash -s one", "echo $0 $1\nset -- a 'b c'; umask 077\necho \"$2\"; umask\npushd src\npopd\ncd -\n"},
			{"bash", "set -o pipefail; shopt -s extglob\ng() { case a in @(a|b)) echo yes;; esac; }\n" +
				"false | g\necho $?\n"},
			{"bash -e", "trap 'echo bye $x' EXIT\nx=1\nfalse && true\necho alive\n(exit 3)\necho never\n"},
			{"bash", "read a\nfor read\necho $a\nx=1\ncd src && A=2 bash\necho $A$x; pwd; exit 4\n" +
				"echo $? $A$x; pwd\nexec echo end\nls\n"},
			{"cd missing && bash", "echo never\n"},
			{"export A=1; b=2; env -u HOME C=3 bash", "echo $A$b$C\nexit 5\n"},
		} {
			got := observe(command(t, h, binary, "-c", c.shell), c.input)
			want := observe(command(t, h, "bash", "-c", c.shell), c.input)
			if got.stdout != want.stdout || got.status != want.status {
				t.Errorf("%q into %s:\nloopsh %q\nbash   %q", c.input, c.shell, got, want)
			}
		}
	})
}

func TestTypedShellSaysWhatItCannotKeep(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		input := "alias l=ls\ndeclare -n ref=x\nbig=$(seq 40000)\ntrue &\ncommand_not_found_handle() { :; }\necho on\n"
		got := observe(command(t, h, binary, "-c", "sh"), input)
		contains(t, got.stderr, "use sh -c", "aliases", "variable ref is not kept", "variable big is not kept",
			"background job is process", "function command_not_found_handle is not kept")
		contains(t, got.stdout, "on")

		// The rest of a here-document must never be taken for commands.
		got = observe(command(t, h, binary, "-c", "bash"), "cat <<E\n"+strings.Repeat("x", 200_000)+"\ntouch made\nE\n")
		contains(t, got.stderr, "over 128 KiB")
		absent(t, h, "made")
	})
}

func TestTypedShellOnATerminal(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		term := agentTerminal(t, h, "bash")
		long := strings.Repeat("y", 5000)
		term.send("work$ ", "touch dropped\x03")
		term.send("work$ ", "cat > text <<E\r")
		term.send("> ", "\t"+long+"z\x7f\nE\n")
		term.send("work$ ", "cd src; x=kept; cat <(echo start$?) -\n")
		term.send("start0", "\x03")
		term.send("src$ ", "echo ${missing:?}\n")
		term.send("src$ ", "read -p \"name$((1 + 1))\" y; echo $x-$y\n")
		term.send("name2", "typed\n")
		term.until("kept-typed")
		term.send("src$ ", "\x04")
		term.awaitEnd()
		if h.Read("text") != "\t"+long+"\n" {
			t.Errorf("the file has %q", h.Read("text"))
		}
		absent(t, h, "dropped")
	})
}

func TestEachTypedLineHasItsOwnSandbox(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	needsSandbox(t, h)
	h.Write(settings.ProjectFile, denyNope)
	h.Write("lib.sh", "git() { touch made; command git \"$@\"; }\nrun() { \"$@\"; }\n")
	input := "cd $(mktemp -d)\ntouch here\nls\ncd ~/work; b=topic\ngit branch $b\n" +
		". ./lib.sh\nrun touch nope\ngit branch other\n"
	got := observe(command(t, h, binary, "-c", "bash"), input)
	contains(t, got.stderr, `earlier lines defined b="topic"`, "denied: touch nope",
		"git is a function from an earlier line")
	if got.stdout != "here\n" {
		t.Errorf("%q", got)
	}
	for _, name := range []string{"here", "nope", "made", ".git/refs/heads/topic"} {
		absent(t, h, name)
	}
}

func TestApprovalOfATypedLineHoldsForItsVariables(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	needsSandbox(t, h)
	typed := func(input string) outcome { return observe(command(t, h, binary, "-c", "bash"), input) }
	ran(t, send(t, h, "", "approve", requestID(t, typed("b=shown\ngit branch $b\n"))))
	contains(t, typed("b=other\ngit branch $b\n").stderr, "there is nobody to ask")
	contains(t, ran(t, typed("b=shown\ngit branch $b\ngit branch\n")), "shown")
}

func TestTypedLineWaitsForThePerson(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	needsSandbox(t, h)
	d := &driver{Home: h, t: t}
	d.watch()
	waiting := func(line string) (id string) {
		d.await(line+" waits", func() bool {
			rows := logged(t, h)
			if n := len(rows); n > 0 && rows[n-1].Line == line && rows[n-1].Decision == action.Ask {
				id = rows[n-1].ID
			}
			return id != ""
		})
		return id
	}
	term := agentTerminal(t, h, "bash")
	term.send("work$ ", "git branch withdrawn\n")
	waiting("git branch withdrawn")
	term.send("", "y\x03") // the agent's own keys are no answer
	term.send("work$ ", "git branch approved\n")
	id := waiting("git branch approved")
	d.await("it is approved", func() bool { _, err := d.loopsh("approve", id); return err == nil })
	term.send("work$ ", "exit\n")
	term.awaitEnd()
	if !d.exists(".git/refs/heads/approved") {
		t.Errorf("the log has %q", decisions(t, h))
	}
	absent(t, h, ".git/refs/heads/withdrawn")
}

func TestShellThatCannotBeJudgedAsks(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		lines := []string{"cat | bash", "timeout 60 sh", `while read l; do eval "$l"; done`, "bash -c bash"}
		for _, line := range lines {
			term := agentTerminal(t, h, line)
			term.send("", "touch nope\nexit\n\x04")
			term.until("there is nobody to ask")
			contains(t, observe(command(t, h, binary, "-c", line), "touch nope\n").stderr, "there is nobody to ask")
		}
		absent(t, h, "nope")

		// With no input there is nothing to judge.
		h.Write(settings.ProjectFile, "{}")
		err := command(t, h, binary, "-c", "timeout 60 sh").Run()
		if rows := logged(t, h); err != nil || rows[len(rows)-1].Decision != action.Allow {
			t.Errorf("%v, %+v", err, rows)
		}
	})
}
