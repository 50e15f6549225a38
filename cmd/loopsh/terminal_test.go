package main_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

// A terminal is a real pty, with a script in it that calls loopsh as a person's shell would.
type terminal struct {
	t      *testing.T
	pty    *os.File
	output chan string
	unread string
}

func openTerminal(t *testing.T, cmd *exec.Cmd) *terminal {
	t.Helper()
	file, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	if err != nil {
		t.Fatal(err)
	}
	term := &terminal{t: t, pty: file, output: make(chan string, 1024)}
	go func() {
		defer close(term.output)
		for buffer := make([]byte, 4096); ; {
			n, err := file.Read(buffer)
			if err != nil {
				return
			}
			term.output <- string(buffer[:n])
		}
	}()
	t.Cleanup(func() {
		file.Close()
		_ = cmd.Wait()
	})
	return term
}

// person runs a script in a terminal. $L in it is loopsh, and the sandbox is off, so that more lines ask.
func person(t *testing.T, script string) (*terminal, testenv.Home) {
	t.Helper()
	h := testenv.NewHome(t)
	h.Write("../"+settings.UserFile, `{"sandbox": {"enabled": false}}`)
	cmd := command(t, h, "sh", "-c", script+"; echo end=$?; read -r _")
	cmd.Env = append(cmd.Env, "L="+binary, "NO_COLOR=1")
	return openTerminal(t, cmd), h
}

// until returns what is shown up to the text.
func (term *terminal) until(text string) string {
	term.t.Helper()
	for stuck := time.After(time.Minute); !strings.Contains(term.unread, text); {
		select {
		case more, open := <-term.output:
			if term.unread += more; !open {
				term.t.Fatalf("the terminal closed before %q:\n%s", text, term.unread)
			}
		case <-stuck:
			term.t.Fatalf("%q never came:\n%s", text, term.unread)
		}
	}
	var shown string
	shown, term.unread, _ = strings.Cut(term.unread, text)
	return shown
}

// answer waits for a prompt, types the keys and returns the prompt.
func (term *terminal) answer(keys string) string {
	term.t.Helper()
	prompt := term.until("with a reason for the agent")
	term.write(keys)
	return prompt
}

func (term *terminal) write(keys string) {
	term.t.Helper()
	if _, err := term.pty.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
}

// finish waits for the script to end with the status, asking nothing more, and returns what was shown.
func (term *terminal) finish(status string) string {
	term.t.Helper()
	shown := term.until("end=")
	if got := term.until("\r\n"); got != status || strings.Contains(shown, "allow this line?") {
		term.t.Errorf("status %s, want %s and no prompt:\n%s", got, status, shown)
	}
	return shown
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestAllowOnce(t *testing.T) {
	t.Parallel()
	term, h := person(t, `echo piped | $L -c 'tee out'; $L -c 'tee out'`)
	contains(t, term.answer("y"), "│ tee out", "this writes to out", "unconfined", "allow once", "allow for this session", "saving Bash(tee:*)", "deny")
	term.answer("n")
	term.finish("126")
	if rows := logged(t, h); h.Read("out") != "piped\n" || rows[0].Stage != action.ByPerson || rows[0].Decision != action.Allow || rows[1].Decision != action.Deny {
		t.Errorf("%+v", rows)
	}
}

func TestAllowForTheSession(t *testing.T) {
	t.Parallel()
	term, h := person(t, `$L -c 'touch a'; $L -c 'touch b'; LOOPSH_SESSION=other $L -c 'touch c'`)
	term.answer("s")
	contains(t, term.answer("\x03"), "touch c")
	term.finish("126")
	if _, err := os.Stat(h.Path(settings.LocalFile)); err == nil || logged(t, h)[1].Source != "this session" {
		t.Errorf("%+v", logged(t, h))
	}
}

func TestAlwaysAllow(t *testing.T) {
	t.Parallel()
	term, h := person(t, `$L -c 'touch a'; $L -c 'mkdir b && touch b/c'; LOOPSH_SESSION=other $L -c 'mkdir d; touch e'`)
	term.answer("a")
	contains(t, term.answer("e"), "saving Bash(mkdir b && touch b/c)", "matchEachCommand on and saving Bash(mkdir:*)")
	term.finish("0")
	contains(t, h.Read(settings.LocalFile), `"Bash(touch:*)"`, `"matchEachCommand": true`)
}

func TestDenyWithAReason(t *testing.T) {
	t.Parallel()
	term, _ := person(t, `$L -c 'touch a'`)
	term.answer("r")
	term.until("Reason for the agent")
	term.write("use the Makefile\r")
	contains(t, term.finish("126"), "loopsh: denied: the user refused it: use the Makefile")
}

func TestProtectedWriteOffersOnlyOnce(t *testing.T) {
	t.Parallel()
	term, _ := person(t, `$L -c "$(printf 'touch .envrc # \033[2J\342\200\256\r')"`)
	prompt := term.answer("a")
	if contains(t, prompt, `# \x1b[2J\u202e\r`); strings.Contains(prompt, "always") || strings.Contains(prompt, "\x1b") {
		t.Errorf("%q", prompt)
	}
	term.until("not taken as an answer")
	term.write("\tn")
	term.finish("126")
}

func TestKeysTypedBeforeThePromptAreNoAnswer(t *testing.T) {
	t.Parallel()
	term, _ := person(t, `echo ready; read -r _; $L -c 'touch a'`)
	term.until("ready")
	if _, err := term.pty.WriteString("\nyyy\n"); err != nil {
		t.Fatal(err)
	}
	term.answer("n")
	term.finish("126")
}

func TestAgentsTerminalIsNotAsked(t *testing.T) {
	t.Parallel()
	term, h := person(t, `GEMINI_CLI=1 $L -c 'touch a'`)
	contains(t, term.finish("126"), "nobody to ask")
	openTerminal(t, command(t, h, binary, "-c", "touch a")).until("nobody to ask")
}

func TestLogOnATerminal(t *testing.T) {
	t.Parallel()
	term, _ := person(t, `$L -c "true $(seq -s ' ' 99)"; $L -c 'loopsh trust' 2>/dev/null; NO_COLOR= $L audit tail`)
	contains(t, term.finish("0"), "TIME", "\x1b[32mallow\x1b[0m  policy   host         0  true 1 2", "…\r\n", "\x1b[31mdeny \x1b[0m  policy   -            -  loopsh trust")
}
