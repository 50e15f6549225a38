package shim_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"loopsh/gate/audit"
	"loopsh/gate/session"
	"loopsh/gate/settings"
	"loopsh/internal/testenv"
	"loopsh/sandbox"
	"loopsh/shim"
	"loopsh/shim/nested"
)

// TestMain lets the test binary be the sandbox's helpers and the shims, as loopsh's own binary is.
func TestMain(m *testing.M) {
	sandbox.Init(nil)
	if program := nested.Find(os.Args); program != nil && !strings.HasSuffix(os.Args[0], ".test") {
		if refused := program.Exec(context.Background()); refused != nil {
			fmt.Fprintln(os.Stderr, refused.Reason)
			os.Exit(shim.RefusedStatus)
		}
		return
	}
	m.Run()
}

// newHome moves the test into a scratch home with the given user settings, and clears loopsh's variables.
func newHome(t *testing.T, userSettings string) testenv.Home {
	h := testenv.NewHome(t)
	h.Write("../"+settings.UserFile, userSettings)
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "LOOPSH_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", h.Home)
	t.Setenv("XDG_STATE_HOME", "")
	t.Chdir(h.Root)
	return h
}

const sessionID = "test"

// open opens a shell in a session that this process owns, so that the terminal is never asked. client may be nil.
func open(t *testing.T, client *shim.Client) *shim.Shell {
	t.Helper()
	say := func(notice string) { t.Log(notice) }
	sh, err := shim.Open(t.Context(), shim.Options{SessionID: sessionID, Owner: os.Getpid(), Client: client, Say: say})
	if err != nil {
		t.Fatal(err)
	}
	return sh
}

func logged(t *testing.T, h testenv.Home) []audit.Row {
	t.Helper()
	rows, _, err := audit.In(h.State).Tail(100)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// attempts returns the actions in the session's history.
func attempts(t *testing.T, h testenv.Home) (all []session.Attempt) {
	t.Helper()
	history, err := session.WithID(h.State, sessionID).History()
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range history {
		if entry.Attempt != nil {
			all = append(all, *entry.Attempt)
		}
	}
	return all
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
