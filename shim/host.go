package shim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"loopsh/gate/ask"
	"loopsh/gate/audit"
	"loopsh/sandbox"
)

// ClientVariable holds a Host as JSON. loopsh then writes each Report, as a line
// of JSON, to file descriptor 3. No line gets the variable or the descriptor.
const ClientVariable = "LOOPSH_HOST"

// A Client is an agent that was built on loopsh: loopcode. It is told what becomes
// of its actions, and has its own person asked. It gains no say in a verdict.
type Client struct {
	// Attended is set when the host has a person to ask. Without one, nobody else is asked either.
	Attended bool `json:"attended"`
	// Programs are the binaries of the host and its loopsh, which count as our own files.
	Programs []string `json:"programs"`
	// KeyVariable holds the key of the host's model, and is kept from lines.
	KeyVariable string `json:"keyVariable"`
	// Tell may be called from any goroutine.
	Tell func(Report) `json:"-"`
}

// A Report has one of its fields set.
type Report struct {
	// Asking is a request that waits on the board, and Answered the id of one that waits no longer.
	Asking   *ask.Request `json:"asking,omitempty"`
	Answered string       `json:"answered,omitempty"`
	// Decided is a row, as logged, with its final verdict.
	Decided *audit.Row `json:"decided,omitempty"`
	// Dir is where the line says that it left its shell.
	Dir string `json:"dir,omitempty"`
}

// inheritedHost returns the host that started this process, if one did.
func inheritedHost() (*Client, error) {
	text := os.Getenv(ClientVariable)
	if text == "" {
		return nil, nil
	}
	os.Unsetenv(ClientVariable)
	const descriptor = 3
	var host Client
	if err := json.Unmarshal([]byte(text), &host); err != nil {
		return nil, fmt.Errorf("%s: %w", ClientVariable, err)
	}
	if flags, err := unix.FcntlInt(descriptor, unix.F_GETFD, 0); err != nil || flags&unix.FD_CLOEXEC != 0 {
		return nil, fmt.Errorf("%s is set, but descriptor %d was not passed", ClientVariable, descriptor)
	}
	unix.CloseOnExec(descriptor)
	var turn sync.Mutex
	reports := json.NewEncoder(os.NewFile(descriptor, "reports"))
	host.Tell = func(r Report) {
		turn.Lock()
		defer turn.Unlock()
		_ = reports.Encode(r) // a host that has gone needs no news
	}
	return &host, nil
}

// serveHost runs a line that came with no wrapper, whatever it looks like.
func (sh *Shell) serveHost(ctx context.Context, call Call) (sandbox.Result, error) {
	call.Ended = func(dir string) { sh.host.Tell(Report{Dir: dir}) }
	return sh.Run(ctx, call)
}

// tellDecided reports a final verdict to the host, if there is one.
func (sh *Shell) tellDecided(row audit.Row) {
	if sh.host != nil {
		row = row.Redacted()
		sh.host.Tell(Report{Decided: &row})
	}
}

// askHost puts a request to the host's person, for as long as they take. It goes
// by the board, so that any approver can answer it too.
func (sh *Shell) askHost(ctx context.Context, notice ask.Pending, request ask.Request) (ask.Answer, error) {
	if !sh.host.Attended {
		return ask.Answer{}, errors.New("there is nobody to ask")
	}
	board := ask.QueueIn(sh.Settings.Places.State)
	notice.Waiter, notice.Client = os.Getpid(), sh.Session.Owner
	if err := board.Post(notice); err != nil {
		return ask.Answer{}, fmt.Errorf("the request could not be posted: %w", err)
	}
	sh.host.Tell(Report{Asking: &request})
	defer sh.host.Tell(Report{Answered: notice.ID})
	defer board.Withdraw(notice.ID)
	if answer, err := board.Wait(ctx, notice.ID); err == nil && answer != nil {
		return *answer, nil
	}
	return ask.Answer{}, errors.New("the request was withdrawn before the user answered")
}
