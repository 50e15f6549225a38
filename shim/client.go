package shim

import (
	"encoding/json"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"loopsh/gate/ask"
	"loopsh/gate/audit"
)

// ClientVariable holds a Client as JSON. loopsh then writes each Report, as a line
// of JSON, to file descriptor 3. No line gets the variable or the descriptor.
const ClientVariable = "LOOPSH_HOST"

// A Client is an agent that embeds loopsh, as loopcode does. It is told what becomes of
// its actions, and shows requests to its own person. It has no say in a verdict.
type Client struct {
	// Attended is set when the client has a person to ask. Without one, nobody else is asked either.
	Attended bool `json:"attended"`
	// Programs are the binaries of the client and of its loopsh. They are protected like loopsh's own.
	Programs []string `json:"programs"`
	// KeyVariable names the variable with the API key of the client's model. Lines do not get it.
	KeyVariable string `json:"keyVariable"`
	// Tell receives the reports. It may be called from any goroutine.
	Tell func(Report) `json:"-"`
}

// A Report is news for a Client. One of its fields is set.
type Report struct {
	// Asking is a request that waits on the queue, and Answered the id of one that waits no longer.
	Asking   *ask.Request `json:"asking,omitempty"`
	Answered string       `json:"answered,omitempty"`
	// Decided is a row, as logged, with its final verdict.
	Decided *audit.Row `json:"decided,omitempty"`
	// Dir is the working folder at the end of the line, by the line's own account.
	Dir string `json:"dir,omitempty"`
}

// inheritedClient returns the client that started this process, or nil if none did.
func inheritedClient() (*Client, error) {
	text := os.Getenv(ClientVariable)
	if text == "" {
		return nil, nil
	}
	os.Unsetenv(ClientVariable)
	var client Client
	if err := json.Unmarshal([]byte(text), &client); err != nil {
		return nil, fmt.Errorf("%s: %w", ClientVariable, err)
	}
	const descriptor = 3
	if flags, err := unix.FcntlInt(descriptor, unix.F_GETFD, 0); err != nil || flags&unix.FD_CLOEXEC != 0 {
		return nil, fmt.Errorf("%s is set, but descriptor %d was not passed", ClientVariable, descriptor)
	}
	unix.CloseOnExec(descriptor)
	var mu sync.Mutex
	reports := json.NewEncoder(os.NewFile(descriptor, "reports"))
	client.Tell = func(r Report) {
		mu.Lock()
		defer mu.Unlock()
		_ = reports.Encode(r) // it fails only if the client has gone
	}
	return &client, nil
}
