package ask

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/mattn/go-isatty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"loopsh/gate/session"
	"loopsh/internal/display"
	"loopsh/internal/process"
)

// A Terminal is one that a person holds.
type Terminal struct {
	keyboard
	// needsTab is set while a key may be meant for something other than the prompt, as after typed text.
	// No key answers until Tab clears it.
	needsTab bool
}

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
	return &Terminal{keyboard: keyboard{tty}}
}

// Close lets go of the terminal.
func (t *Terminal) Close() error { return t.tty.Close() }

// choiceOf returns the choice that a key stands for, if any. Esc denies too.
func choiceOf(key string) Choice {
	return map[string]Choice{"y": Once, "s": Session, "a": Always, "e": Each, "n": Deny, "r": Deny, "\x1b": Deny}[key]
}

// Ask shows the request and waits for its answer, or until ctx ends. Ctrl-C denies.
// save is given the choice first. If it fails, the person is told and asked again.
func (t *Terminal) Ask(ctx context.Context, r Request, save func(Choice) error) (Answer, error) {
	restore, err := t.raw()
	if err != nil {
		return Answer{}, err
	}
	defer restore()
	r.Session = "" // it is the person's own
	for {
		answer, err := t.question(r, func() bool { return ctx.Err() == nil })
		if errors.Is(err, errInterrupted) {
			answer = Answer{Choice: Deny}
		} else if err != nil {
			return Answer{}, err
		}
		if err := save(answer.Choice); err != nil {
			t.note(display.Printable(err.Error()))
			continue
		}
		answer.Saved = true
		t.note(Receipt{Request: r, Choice: answer.Choice}.String())
		return answer, nil
	}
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

// note prints a remark under a prompt.
func (t *Terminal) note(text string) { t.print("  " + strings.ReplaceAll(text, "\n", "\n  ") + "\n") }

// question shows a request and waits for its answer for as long as it is open.
func (t *Terminal) question(r Request, open func() bool) (Answer, error) {
	p := display.PaletteFor(t.tty)
	typedAhead := t.drain()
	t.print(heading(r, p))
	// The answers are listed only after a pause, and nothing that comes before them is one.
	early, err := t.burst(pause, open)
	if err != nil {
		return Answer{}, err
	}
	midLine := typedAhead != "" && !strings.HasSuffix(typedAhead, "\n") && !strings.HasSuffix(typedAhead, "\r")
	t.needsTab = t.needsTab || midLine || len(keyOf(early)) > 1
	t.print(options(r, p))

	key, err := t.answerKey(r, open)
	if err != nil {
		return Answer{}, err
	}
	answer := Answer{Choice: choiceOf(key)}
	if key == "r" {
		answer.Reason, _ = term.NewTerminal(t.tty, "  Reason for the agent: ").ReadLine() // Ctrl-C here still denies
		// The rest of a pasted reason must not reach the next program that reads the terminal.
		_, _ = t.burst(poll, func() bool { return true })
	}
	return answer, nil
}

// answerKey waits for a key that stands for one of the request's answers, and is pressed by itself.
func (t *Terminal) answerKey(r Request, open func() bool) (string, error) {
	const tabFirst = "Press Tab, then one key to answer."
	if t.needsTab {
		t.note(tabFirst)
	}
	for {
		burst, err := t.burst(poll, open)
		if err != nil {
			return "", err
		}
		key := keyOf(strings.TrimLeft(burst, "\t"))
		tabbed := strings.HasPrefix(burst, "\t")
		switch {
		case key == "" && tabbed:
			t.needsTab = false
			t.note("Press one key to answer.")
		case key == "":
		case r.Offers(choiceOf(key)) && (tabbed || !t.needsTab):
			t.needsTab = false
			return key, nil
		default:
			t.needsTab = true
			t.note("That was not taken as an answer. " + tabFirst)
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
