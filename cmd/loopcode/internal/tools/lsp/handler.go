package lsp

import (
	"context"
	"encoding/json"
	"maps"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"
)

// A messageHandler receives a server's own requests and notifications, and keeps its diagnostics and progress.
type messageHandler struct {
	mu      sync.Mutex
	reports reports
	// working holds the progress tokens of the work that is under way.
	working map[string]bool
	// lastActivity is when the last report came or the last work began or ended.
	lastActivity time.Time
}

// reports holds the latest diagnostics of each file, by path.
type reports map[string]publishedDiagnostics

type publishedDiagnostics struct {
	URI         URI          `json:"uri"`
	Version     int          `json:"version"`
	Diagnostics []Diagnostic `json:"diagnostics"`
	received    time.Time
}

// Handle implements jsonrpc2.Handler.
func (h *messageHandler) Handle(ctx context.Context, conn *jsonrpc2.Conn, r *jsonrpc2.Request) {
	// These are the parameters of all the messages that are read.
	var params struct {
		publishedDiagnostics
		Token     json.RawMessage       `json:"token"`
		Value     struct{ Kind string } `json:"value"`
		Quiescent bool                  `json:"quiescent"`
		Items     []json.RawMessage     `json:"items"`
	}
	if r.Params != nil {
		_ = json.Unmarshal(*r.Params, &params) // other messages may give these names other types
	}
	if !r.Notif {
		go reply(ctx, conn, r, len(params.Items)) // a server that is busy writing does not read
		return
	}
	progress, status := r.Method == "$/progress", r.Method == "experimental/serverStatus"
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case r.Method == "textDocument/publishDiagnostics":
		params.received = time.Now()
		h.reports[params.URI.Path()] = params.publishedDiagnostics
	case progress && params.Value.Kind == "begin", status && !params.Quiescent:
		h.working[string(params.Token)] = true
	case progress && params.Value.Kind == "end", status:
		delete(h.working, string(params.Token))
	default:
		return
	}
	h.lastActivity = time.Now()
}

// reply answers a server's request with null. It does nothing that a server asks for, such as applying an edit.
func reply(ctx context.Context, conn *jsonrpc2.Conn, r *jsonrpc2.Request, items int) {
	switch r.Method {
	case "window/workDoneProgress/create", "window/showMessageRequest",
		"client/registerCapability", "client/unregisterCapability":
		_ = conn.Reply(ctx, r.ID, nil)
	case "workspace/configuration":
		_ = conn.Reply(ctx, r.ID, make([]*struct{}, items))
	default:
		_ = conn.ReplyWithError(ctx, r.ID, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "not supported"})
	}
}

// awaitIdle returns the reports once they are enough, and the server has been idle for its
// quietPeriod since start. The protocol has no message by which a server says that it is done.
func (s *server) awaitIdle(ctx context.Context, start time.Time, enough func(reports) bool) (reports, error) {
	h := &s.handler
	for ticks := time.Tick(10 * time.Millisecond); ; {
		h.mu.Lock()
		idle := min(time.Since(h.lastActivity), time.Since(start))
		if len(h.working) == 0 && idle >= s.quietPeriod && enough(h.reports) {
			defer h.mu.Unlock()
			return maps.Clone(h.reports), nil
		}
		h.mu.Unlock()
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
