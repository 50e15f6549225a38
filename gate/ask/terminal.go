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

// A Terminal is a terminal that the person, and not the agent, types into.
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

// Close closes the terminal.
func (t *Terminal) Close() error { return t.tty.Close() }

// Ask shows the request and waits for its answer, or until ctx ends. Ctrl-C denies.
// save is given the choice first. If it fails, the person is told and asked again.
func (t *Terminal) Ask(ctx context.Context, r Request, save func(Choice) error) (Answer, error) {
	restore, err := t.makeRaw()
	if err != nil {
		return Answer{}, err
	}
	defer restore()
	r.Session = "" // the prompt need not name the person's own session
	for {
		answer, err := t.prompt(r, func() bool { return ctx.Err() == nil })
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
		t.note(Confirmation{Request: r, Choice: answer.Choice}.String())
		return answer, nil
	}
}

// makeRaw makes keys arrive one by one, until restore is called or a signal ends the process.
func (t *Terminal) makeRaw() (restore func(), err error) {
	fd := int(t.tty.Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return nil, err
	}
	reset := func() { _ = term.Restore(fd, state) } // there is no one to tell if it fails
	stop := onSignal(reset)
	return func() {
		stop()
		reset()
	}, nil
}

// print writes to a raw terminal. If that fails, so will the next read.
func (t *Terminal) print(text string) {
	_, _ = t.tty.WriteString(strings.ReplaceAll(text, "\n", "\r\n"))
}

// note prints a remark under a prompt.
func (t *Terminal) note(text string) { t.print("  " + strings.ReplaceAll(text, "\n", "\n  ") + "\n") }

// prompt shows a request, and waits for its answer for as long as stillOpen returns true.
func (t *Terminal) prompt(r Request, stillOpen func() bool) (Answer, error) {
	p := display.PaletteFor(t.tty)
	typedAhead := t.drain()
	t.print(heading(r, p))
	// The options are shown only after a pause, and no key that comes before them is an answer.
	early, err := t.readBurst(pause, stillOpen)
	if err != nil {
		return Answer{}, err
	}
	midLine := typedAhead != "" && !strings.HasSuffix(typedAhead, "\n") && !strings.HasSuffix(typedAhead, "\r")
	t.needsTab = t.needsTab || midLine || len(normalizeKey(early)) > 1
	t.print(options(r, p))

	key, err := t.answerKey(r, stillOpen)
	if err != nil {
		return Answer{}, err
	}
	answer := Answer{Choice: choiceOf(key)}
	if key == "r" {
		answer.Reason, _ = term.NewTerminal(t.tty, "  Reason for the agent: ").ReadLine() // Ctrl-C here still denies
		// The rest of a pasted reason must not reach the next program that reads the terminal.
		_, _ = t.readBurst(pollInterval, always)
	}
	return answer, nil
}

// answerKey waits for a key that stands for one of the request's answers, and is pressed by itself.
func (t *Terminal) answerKey(r Request, stillOpen func() bool) (string, error) {
	const tabFirst = "Press Tab, then one key to answer."
	if t.needsTab {
		t.note(tabFirst)
	}
	for {
		burst, err := t.readBurst(pollInterval, stillOpen)
		if err != nil {
			return "", err
		}
		key := normalizeKey(strings.TrimLeft(burst, "\t"))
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

// onSignal runs cleanUp if a signal that ends the process comes before stop is called. The signal then takes effect.
func onSignal(cleanUp func()) (stop func()) {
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
