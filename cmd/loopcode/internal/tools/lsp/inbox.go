package lsp

import (
	"context"
	"encoding/json"
	"maps"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"
)

// An inbox keeps what a server says unasked.
type inbox struct {
	mu      sync.Mutex
	reports map[string]report // by path
	// working holds the tokens of the work that is under way.
	working map[string]bool
	// heard is when the last report came or the last work ended.
	heard time.Time
}

type report struct {
	URI         URI          `json:"uri"`
	Version     int          `json:"version"`
	Diagnostics []Diagnostic `json:"diagnostics"`
	received    time.Time
}

// Handle takes a server's messages. It does nothing that a server asks for, such as applying an edit.
func (in *inbox) Handle(ctx context.Context, conn *jsonrpc2.Conn, r *jsonrpc2.Request) {
	var params struct {
		report
		Token     json.RawMessage       `json:"token"`
		Value     struct{ Kind string } `json:"value"`
		Quiescent bool                  `json:"quiescent"`
		Items     []json.RawMessage     `json:"items"`
	}
	if r.Params != nil {
		_ = json.Unmarshal(*r.Params, &params) // other messages use the same names otherwise
	}
	if !r.Notif {
		go func() { // a server that is busy writing does not read
			switch r.Method {
			case "window/workDoneProgress/create", "client/registerCapability", "client/unregisterCapability", "window/showMessageRequest":
				_ = conn.Reply(ctx, r.ID, nil)
			case "workspace/configuration":
				_ = conn.Reply(ctx, r.ID, make([]*struct{}, len(params.Items)))
			default:
				_ = conn.ReplyWithError(ctx, r.ID, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "not supported"})
			}
		}()
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	switch token := string(params.Token); {
	case r.Method == "textDocument/publishDiagnostics":
		params.received = time.Now()
		in.reports[params.URI.Path()] = params.report
	case r.Method == "$/progress" && params.Value.Kind == "begin", r.Method == "experimental/serverStatus" && !params.Quiescent:
		in.working[token] = true
	case r.Method == "$/progress" && params.Value.Kind == "end", r.Method == "experimental/serverStatus":
		delete(in.working, token)
	default:
		return
	}
	in.heard = time.Now()
}

// await returns the reports once the server has had no work and no news for a
// while, counted from start, and they are enough. The protocol has no word for "done".
func (in *inbox) await(ctx context.Context, start time.Time, quiet time.Duration, enough func(map[string]report) bool) (map[string]report, error) {
	for ticks := time.Tick(10 * time.Millisecond); ; {
		in.mu.Lock()
		if len(in.working) == 0 && min(time.Since(in.heard), time.Since(start)) >= quiet && enough(in.reports) {
			defer in.mu.Unlock()
			return maps.Clone(in.reports), nil
		}
		in.mu.Unlock()
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
