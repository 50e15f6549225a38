package main_test

import (
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

// asking returns a home with the sandbox off, in which "touch" asks.
func asking(t *testing.T) testenv.Home {
	h := testenv.NewHome(t)
	h.Write("../"+settings.UserFile, `{"sandbox": {"enabled": false}}`)
	return h
}

// send calls loopsh as an agent's session, or with no session as the person.
func send(t *testing.T, h testenv.Home, session string, args ...string) outcome {
	cmd := command(t, h, binary, args...)
	cmd.Env = append(cmd.Env, "LOOPSH_SESSION="+session)
	return observe(cmd, "")
}

// ran checks that a call succeeded.
func ran(t *testing.T, got outcome) string {
	t.Helper()
	if got.status != "<nil>" {
		t.Fatalf("%q", got)
	}
	return got.stdout
}

// requestID checks that a call was denied with nobody to ask, and returns its request.
func requestID(t *testing.T, got outcome) string {
	t.Helper()
	id := regexp.MustCompile(`loopsh approve ([0-9a-f]+)`).FindStringSubmatch(got.stderr)
	if id == nil || got.status != "exit status 126" {
		t.Fatalf("%q", got)
	}
	return id[1]
}

func TestApprovalIsBoundAndUsedOnce(t *testing.T) {
	t.Parallel()
	h := asking(t)
	id := requestID(t, send(t, h, "a", "-c", "touch x"))
	contains(t, ran(t, send(t, h, "", "approve")), id, "│ touch x", "session a", "rule  Bash(touch:*)")
	contains(t, ran(t, send(t, h, "", "approve", id)), "Allowed once: touch x")
	contains(t, send(t, h, "", "deny", id).stderr, "already has its answer")

	requestID(t, send(t, h, "b", "-c", "touch x"))
	requestID(t, send(t, h, "a", "-c", "touch  x"))
	elsewhere := command(t, h, binary, "-c", "touch x")
	elsewhere.Dir, elsewhere.Env = h.Path("src"), append(elsewhere.Env, "LOOPSH_SESSION=a")
	requestID(t, observe(elsewhere, ""))

	var passed atomic.Int32
	var senders sync.WaitGroup
	for range 8 {
		senders.Go(func() {
			if send(t, h, "a", "-c", "touch x").status == "<nil>" {
				passed.Add(1)
			}
		})
	}
	if senders.Wait(); passed.Load() != 1 {
		t.Errorf("one approval let %d calls through", passed.Load())
	}
	contains(t, send(t, h, "", "approve", "../audit").stderr, "no open request")
}

func TestLastingApprovals(t *testing.T) {
	t.Parallel()
	h := asking(t)
	ran(t, send(t, h, "", "approve", requestID(t, send(t, h, "a", "-c", "touch x")), "--session"))
	ran(t, send(t, h, "a", "-c", "touch y"))
	ran(t, send(t, h, "", "approve", "--always", requestID(t, send(t, h, "b", "-c", "touch x"))))
	contains(t, h.Read(settings.LocalFile), "Bash(touch:*)")
	ran(t, send(t, h, "c", "-c", "touch z"))

	contains(t, send(t, h, "", "approve", requestID(t, send(t, h, "a", "-c", "touch .envrc")), "--always").stderr, "can only be allowed once")

	// A secret is not kept on the board, yet the rule that is saved has it.
	const line = "TOKEN=hunter22 mkdir d"
	id := requestID(t, send(t, h, "a", "-c", line))
	if strings.Contains(h.Read("../.local/state/loopsh/requests/"+id+".json"), "hunter22") {
		t.Error("the board holds the secret")
	}
	ran(t, send(t, h, "", "approve", id, "--always"))
	ran(t, send(t, h, "a", "-c", line))
	contains(t, h.Read(settings.LocalFile), "Bash("+line+")")
}

func TestDenialReachesTheAgent(t *testing.T) {
	t.Parallel()
	h := asking(t)
	ran(t, send(t, h, "", "deny", requestID(t, send(t, h, "a", "-c", "touch x")), "use", "make"))
	contains(t, send(t, h, "a", "-c", "touch x").stderr, "the user refused it: use make")
	contains(t, ran(t, send(t, h, "", "approve")), "No request is open")
}

func TestNoLineCanAnswer(t *testing.T) {
	bothWays(t, func(t *testing.T, h testenv.Home) {
		id := requestID(t, send(t, h, "a", "-c", "git commit -m x"))
		h.Write("answer.sh", binary+" approve "+id+" || "+binary+" mode plan")
		if got := send(t, h, "a", "-c", "sh answer.sh"); got.status == "<nil>" {
			t.Errorf("%q", got)
		}
		if logged(t, h)[1].Sandboxed {
			// Confined, it does not help to hide where the call comes from.
			send(t, h, "a", "-c", "echo 'unset LOOPSH_LINE' | cat - answer.sh > sly.sh; sh sly.sh")
		}
		requestID(t, send(t, h, "a", "-c", "git commit -m x"))
	})
}

func TestWatch(t *testing.T) {
	t.Parallel()
	h := asking(t)
	h.Write("../bin/notify-send", "#!/bin/sh\necho \"$4\" >> \"$HOME/notified\"\n")
	watch := command(t, h, binary, "watch")
	watch.Env = append(watch.Env, "NO_COLOR=1", "PATH="+h.Path("../bin")+":"+os.Getenv("PATH"))
	term := openTerminal(t, watch)
	term.until("Watching")
	waiting := func(session, line string) chan outcome {
		done := make(chan outcome, 1)
		go func() { done <- send(t, h, session, "-c", line) }()
		return done
	}

	first := waiting("a", "echo '<b>' | tee x")
	contains(t, term.answer("\x1b[Ay"), "\a", "session a", "│ echo '<b>' | tee x")
	if got := <-first; got != (outcome{"<b>\n", "", "<nil>"}) {
		t.Errorf("%q", got)
	}

	second := waiting("b", "touch y")
	term.answer("r")
	term.until("Reason for the agent")
	term.write("not now\r")
	contains(t, (<-second).stderr, "the user refused it: not now")

	third := waiting("b", "touch z")
	id := regexp.MustCompile(`request (\w+)`).FindStringSubmatch(term.answer(""))[1]
	contains(t, ran(t, send(t, h, "", "approve")), id+"  waiting")
	ran(t, send(t, h, "", "approve", id))
	ran(t, <-third)
	term.until("Answered elsewhere")

	// When the approver leaves, the line waits no longer.
	fourth := waiting("b", "touch w")
	term.answer("\x03")
	requestID(t, <-fourth)
	if _, err := os.Stat("/usr/bin/osascript"); err != nil {
		contains(t, h.Read("../notified"), "&lt;b&gt;")
	}
}

func TestModeOfARunningSession(t *testing.T) {
	t.Parallel()
	h := asking(t)
	contains(t, send(t, h, "", "mode", "plan").stderr, "no session is running")
	requestID(t, send(t, h, "a", "-c", "touch x"))
	contains(t, ran(t, send(t, h, "", "mode")), "default  session a")
	ran(t, send(t, h, "", "mode", "acceptEdits"))
	ran(t, send(t, h, "a", "-c", "touch x"))

	requestID(t, send(t, h, "b", "-c", "touch x"))
	contains(t, send(t, h, "", "mode", "plan").stderr, "several sessions")
	ran(t, send(t, h, "", "mode", "--session", "b", "plan"))
	contains(t, send(t, h, "b", "-c", "touch x").stderr, "plan mode")
	if rows := logged(t, h); rows[1].Mode != action.AcceptEdits {
		t.Errorf("%+v", rows[1])
	}
}
