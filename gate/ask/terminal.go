package ask

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/mattn/go-isatty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"loopsh/gate/session"
	"loopsh/internal/paint"
	"loopsh/internal/process"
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
	if !process.InForeground(tty) || !isatty.IsTerminal(tty.Fd()) {
		tty.Close()
		return nil
	}
	return &Terminal{tty}
}

// Close lets go of the terminal.
func (t *Terminal) Close() error { return t.tty.Close() }

// choiceOf returns the choice that a key stands for, if any. Esc denies too.
func choiceOf(key string) Choice {
	return map[string]Choice{"y": Once, "s": Session, "a": Always, "e": Each, "n": Deny, "r": Deny, "\x1b": Deny}[key]
}

// The ways in which a question ends without an answer.
var (
	errInterrupted = errors.New("interrupted")
	errWithdrawn   = errors.New("withdrawn")
)

// Ask shows the request and waits for one key, or until ctx ends. Ctrl-C denies.
func (t *Terminal) Ask(ctx context.Context, r Request) (Answer, error) {
	restore, err := t.raw()
	if err != nil {
		return Answer{}, err
	}
	defer restore()
	r.Session = "" // it is the person's own
	answer, err := t.question(r, func() bool { return ctx.Err() == nil })
	if errors.Is(err, errInterrupted) {
		answer, err = Answer{Choice: Deny}, nil
	}
	if err == nil {
		t.print("  " + answer.Choice.outcome() + "\n")
	}
	return answer, err
}

// raw makes keys arrive one by one, until restore is called or a signal ends the process.
func (t *Terminal) raw() (restore func(), err error) {
	fd := int(t.tty.Fd())
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return nil, err
	}
	undo := func() { _ = term.Restore(fd, cooked) } // there is no one to tell if it fails
	stop := onKill(undo)
	return func() { stop(); undo() }, nil
}

// print writes to a raw terminal. If that fails, so will the next read.
func (t *Terminal) print(text string) {
	_, _ = t.tty.WriteString(strings.ReplaceAll(text, "\n", "\r\n"))
}

// question shows a request and waits for its answer for as long as it is open.
func (t *Terminal) question(r Request, open func() bool) (Answer, error) {
	t.discardInput(0)
	t.print(prompt(r, paint.For(t.tty)))
	for open() {
		key, err := t.key()
		if err != nil {
			return Answer{}, err
		}
		answer := Answer{Choice: choiceOf(key)}
		if (key == "\x1b" || key > "\x7f") && t.typed(20*time.Millisecond) {
			t.skipSequence()
			continue
		}
		if !r.Offers(answer.Choice) {
			continue
		}
		if key == "r" {
			answer.Reason, _ = term.NewTerminal(t.tty, "  Reason for the agent: ").ReadLine() // Ctrl-C here still denies
		}
		t.discardInput(20 * time.Millisecond)
		return answer, nil
	}
	return Answer{}, errWithdrawn
}

// key returns the next key in lower case, or "" if none comes soon.
func (t *Terminal) key() (string, error) {
	const ctrlC, ctrlD = 3, 4
	var key [1]byte
	if !t.typed(50 * time.Millisecond) {
		return "", nil
	}
	if _, err := t.tty.Read(key[:]); err != nil {
		return "", err
	}
	if key[0] == ctrlC || key[0] == ctrlD {
		return "", errInterrupted
	}
	return strings.ToLower(string(key[:])), nil
}

// skipSequence reads the rest of an arrow key. Of any other sequence it drops all that
// follows: it may be the terminal's reply to a query in a line's output, and hold our letters.
func (t *Terminal) skipSequence() {
	if kind, _ := t.key(); kind == "[" || kind == "o" {
		if last, _ := t.key(); last >= "a" && last <= "d" {
			return
		}
	}
	t.discardInput(50 * time.Millisecond)
}

// typed reports whether there is input within the time given.
func (t *Terminal) typed(wait time.Duration) bool {
	var ready unix.FdSet
	ready.Set(int(t.tty.Fd()))
	timeout := unix.NsecToTimeval(wait.Nanoseconds())
	n, err := unix.Select(int(t.tty.Fd())+1, &ready, nil, nil, &timeout)
	return err == nil && n > 0
}

func (c Choice) outcome() string {
	return map[Choice]string{Once: "Allowed once.", Session: "Allowed for this session.", Always: "Always allowed.", Each: "Always allowed.", Deny: "Denied."}[c]
}

// discardInput drops what has been typed: before a prompt it is no answer, and after one it is not for the command.
func (t *Terminal) discardInput(wait time.Duration) {
	var dropped [256]byte
	for t.typed(wait) {
		if _, err := t.tty.Read(dropped[:]); err != nil {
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
