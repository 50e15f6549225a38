package ask

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/mattn/go-isatty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"loopsh/gate/action"
	"loopsh/gate/session"
	"loopsh/internal/paint"
)

// A Terminal is one that a person holds.
type Terminal struct{ tty *os.File }

// OpenTerminal returns the person's terminal, or nil if there is none. Some
// agents give their shell a terminal that the model can type into: those mark
// the environment, or start the shell as the leader of its own session.
func OpenTerminal() *Terminal {
	if leader, err := unix.Getsid(0); err != nil || leader == os.Getpid() || session.UnderAgent() {
		return nil
	}
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	// A background job would be stopped as soon as it read.
	foreground, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	if group, _ := unix.Getpgid(0); err != nil || foreground != group || !isatty.IsTerminal(tty.Fd()) {
		tty.Close()
		return nil
	}
	return &Terminal{tty}
}

// Close lets go of the terminal.
func (t *Terminal) Close() error { return t.tty.Close() }

// keys gives the choice for each key. Ctrl-C, Ctrl-D and Esc deny.
var keys = map[byte]Choice{'y': Once, 's': Session, 'a': Always, 'e': Each, 'n': Deny, 'r': Deny, 3: Deny, 4: Deny, 27: Deny}

// Ask shows the request and waits for one key.
func (t *Terminal) Ask(r Request) (Answer, error) {
	fd := int(t.tty.Fd())
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return Answer{}, err
	}
	restore := func() { _ = term.Restore(fd, cooked) } // there is no one to tell if it fails
	defer restore()
	defer onKill(restore)()

	t.discardInput(0)
	screen := term.NewTerminal(t.tty, "  Reason for the agent: ")
	if _, err := io.WriteString(screen, Prompt(r, paint.For(t.tty))); err != nil {
		return Answer{}, err
	}
	for {
		var key [1]byte
		if _, err := t.tty.Read(key[:]); err != nil {
			return Answer{}, err
		}
		answer := Answer{Choice: keys[strings.ToLower(string(key[:]))[0]]}
		if !r.Offers(answer.Choice) {
			continue
		}
		if key[0]|0x20 == 'r' {
			answer.Reason, _ = screen.ReadLine() // Ctrl-C here still denies
		}
		t.discardInput(20 * time.Millisecond)
		_, err := fmt.Fprintf(screen, "  %s\n", outcomes[answer.Choice])
		return answer, err
	}
}

var outcomes = map[Choice]string{Once: "Allowed once.", Session: "Allowed for this session.", Always: "Always allowed.", Each: "Always allowed.", Deny: "Denied."}

// discardInput drops what has been typed: before a prompt it is no answer, and after one it is not for the command.
func (t *Terminal) discardInput(wait time.Duration) {
	var typed [256]byte
	for {
		var ready unix.FdSet
		ready.Set(int(t.tty.Fd()))
		timeout := unix.NsecToTimeval(wait.Nanoseconds())
		if n, err := unix.Select(int(t.tty.Fd())+1, &ready, nil, nil, &timeout); err != nil || n == 0 {
			return
		}
		if _, err := t.tty.Read(typed[:]); err != nil {
			return
		}
	}
}

// onKill runs cleanUp if a signal ends the process before stop is called.
func onKill(cleanUp func()) (stop func()) {
	signals := make(chan os.Signal, 1)
	for _, sig := range []os.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT} {
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	go func() {
		if sig, ok := <-signals; ok {
			cleanUp()
			signal.Stop(signals)
			_ = syscall.Kill(os.Getpid(), sig.(syscall.Signal))
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// Prompt returns the text that shows a request to a person. The whole line is
// shown, behind a bar that its own text cannot imitate.
func Prompt(r Request, p paint.Palette) string {
	var out strings.Builder
	out.WriteString("\n" + p.Bold("loopsh: allow this line?") + "\n")
	for line := range strings.SplitSeq(strings.TrimRight(r.Line, "\n"), "\n") {
		out.WriteString("  " + p.Yellow("│") + " " + p.Bold(action.Printable(strings.ReplaceAll(line, "\t", "    "))) + "\n")
	}
	field := func(name, text string) {
		fmt.Fprintf(&out, "  %s %s\n", p.Dim(fmt.Sprintf("%-5s", name)), action.Printable(text))
	}
	if len(r.Args) > 1 {
		field("with", fmt.Sprintf("%q", r.Args[1:]))
	}
	field("in", r.Dir)
	field("why", r.Verdict.Reason)
	if r.Verdict.Needs != 0 {
		field("needs", strings.Join(r.Verdict.Needs.Names(), ", "))
	}
	field("runs", How(r.Verdict))
	out.WriteString("\n")
	option := func(key, text string) { fmt.Fprintf(&out, "  %s %s\n", p.Bold("["+key+"]"), action.Printable(text)) }
	option("y", "allow once")
	if r.Offers(Always) {
		option("s", "allow for this session")
		option("a", "always allow, saving "+strings.Join(r.Verdict.Remember, ", "))
	}
	if r.Offers(Each) {
		option("e", "always allow each command, switching matchEachCommand on and saving "+strings.Join(r.Verdict.RememberEach, ", "))
	}
	option("n", "deny, or [r] deny with a reason for the agent")
	return out.String()
}
