package main_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

// watching starts loopsh watch on a terminal.
func watching(t *testing.T, h testenv.Home) *terminal {
	t.Helper()
	watch := command(t, h, binary, "watch")
	watch.Env = append(watch.Env, "NO_COLOR=1")
	term := openTerminal(t, watch)
	term.until("Watching")
	return term
}

// sendAside sends a line as an agent's session, and returns where its outcome will arrive.
func sendAside(t *testing.T, h testenv.Home, session, line string) <-chan outcome {
	done := make(chan outcome, 1)
	go func() { done <- send(t, h, session, "-c", line) }()
	return done
}

func TestTypedTextIsNoAnswer(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"and then", "yarn test\r", "rm notes\r", "nn"} {
		term, h := person(t, `$L -c 'touch x'`)
		term.answer(text)
		term.until("not taken as an answer")
		term.write("a") // the next letter, after a pause
		term.until("not taken as an answer")
		term.write("\t")
		term.until("Press one key")
		term.write("y\r")
		contains(t, term.finish("0"), "Allowed once: touch x")
		if _, err := os.Stat(h.Path(settings.LocalFile)); err == nil {
			t.Errorf("%q saved a rule", text)
		}
	}
}

func TestAHalfTypedLineGoesOnWithoutAnswering(t *testing.T) {
	t.Parallel()
	term, _ := person(t, `echo ready; read -r _; $L -c 'touch x'`)
	term.until("ready")
	term.write("\ngit st")
	term.answer("a")
	term.until("not taken as an answer")
	term.write("\tn")
	term.finish("126")
}

func TestLinesOnOneTerminalAskInTurn(t *testing.T) {
	t.Parallel()
	term, h := person(t, `$L -c 'touch one' | $L -c 'touch two'; true`)
	subject := regexp.MustCompile(`│ touch (\w+)`)
	allowed := subject.FindStringSubmatch(term.answer("y"))[1]
	if shown := term.until("Allowed once: touch " + allowed); strings.Contains(shown, "allow this line?") {
		t.Fatalf("a second prompt came before the first had its answer:\n%s", shown)
	}
	denied := subject.FindStringSubmatch(term.answer("n"))[1]
	term.finish("0")
	for name, want := range map[string]bool{allowed: true, denied: false} {
		if _, err := os.Stat(h.Path(name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAKeyForARequestThatHasGoneDoesNotAnswerTheNext(t *testing.T) {
	t.Parallel()
	h := asking(t)
	term := watching(t, h)
	first := sendAside(t, h, "a", "touch x")
	id := regexp.MustCompile(`request (\w+)`).FindStringSubmatch(term.answer(""))[1]
	second := sendAside(t, h, "b", "mkdir y")
	waitFor(t, "both lines wait", func() bool { return strings.Contains(send(t, h, "", "approve").stdout, "mkdir y") })
	ran(t, send(t, h, "", "approve", id))
	ran(t, <-first)

	contains(t, term.answer("a"), "mkdir y")
	term.until("not taken as an answer")
	term.write("\tn")
	term.until("Denied: mkdir y")
	contains(t, (<-second).stderr, "the user refused it")
}

func TestARuleThatCannotBeSavedLeavesTheRequestOpen(t *testing.T) {
	t.Parallel()
	const fault = "the rule could not be saved, so the request is still open"
	// The second rule has a secret, which only the line itself knows.
	for _, line := range []string{"touch x", "TOKEN=hunter22 touch x"} {
		h := asking(t)
		h.Write("../ignored", "")
		h.Link(".loopcode/.gitignore", "../ignored")
		term := watching(t, h)
		done := sendAside(t, h, "a", line)
		id := regexp.MustCompile(`request (\w+)`).FindStringSubmatch(term.answer("a"))[1]
		term.until(fault)
		contains(t, send(t, h, "", "approve", id, "--always").stderr, fault, "symlink")
		term.answer("n")
		contains(t, (<-done).stderr, "the user refused it")
	}

	term, h := person(t, `echo ready; read -r _; $L -c 'touch x' 2>/dev/null`)
	h.Write("../ignored", "")
	h.Link(".loopcode/.gitignore", "../ignored")
	term.write("\n")
	term.answer("a")
	contains(t, term.answer("y"), fault)
	term.finish("0")
}
