// Package app is loopcode's interface in the browser: one page, served on the loopback address.
//
//	server, err := app.Listen(ctx, a)
//	fmt.Println(server.Link())
//	err = server.Serve(ctx)
//
// The page shows the agent's conversation, and the requests, changes and log of every loopsh session.
// It stores nothing but a draft. It is sent the whole state each time it connects, so a reload loses nothing.
//
// Whoever has the link can approve any command. guard.go keeps everyone else out.
package app

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"time"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/gate/ask"
	"loopsh/gate/audit"
	"loopsh/internal/paths"
	"loopsh/sandbox/undo"
)

//go:embed web/*.html web/*.svg web/css web/js/*.js
var embedded embed.FS

// A Server serves the page for one Agent.
type Server struct {
	agent    *agent.Agent
	places   paths.Places
	log      audit.Log
	listener net.Listener
	guard    *guard
	conv     conversation
	queue    ask.Queue
	marks    markCache
	// pushWarner is for undos in other workspaces than the agent's.
	pushWarner undo.PushWarner
	// stopAttending tells other sessions to stop waiting for this page's answers.
	stopAttending func()
}

// Listen takes a free port. From then on, a line that asks waits for the page.
func Listen(ctx context.Context, a *agent.Agent) (*Server, error) {
	places := a.Settings(ctx).Places
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	queue := ask.QueueIn(places.State)
	stopAttending, err := queue.RegisterApprover()
	if err != nil {
		listener.Close()
		return nil, fmt.Errorf("other sessions could not be told that the app takes requests: %w", err)
	}
	return &Server{
		agent: a, places: places, log: audit.In(places.State), listener: listener,
		guard: newGuard(listener.Addr()), queue: queue, stopAttending: stopAttending,
	}, nil
}

// Link is the page's address, with the token in it.
func (s *Server) Link() string { return s.guard.address(s.guard.token) }

// Invitation returns an address that redirects to Link once, and soon expires. Pass
// it to a browser in place of Link, since other processes can read a program's arguments.
func (s *Server) Invitation() string { return s.guard.invite() }

// Serve answers until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	defer s.stopAttending()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		for _, event := range s.agent.Events(ctx, 0) {
			s.conv.apply(event)
		}
	}()
	server := &http.Server{
		Handler: s.guard.wrap(s.routes()), BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(s.listener) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	// Let an undo that is under way finish.
	grace, stop := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer stop()
	if errors.Is(server.Shutdown(grace), context.DeadlineExceeded) {
		return server.Close()
	}
	return nil
}

func (s *Server) routes() http.Handler {
	page, _ := fs.Sub(embedded, "web") // it is in the binary
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.HandleFunc("GET /api/stream", s.stream)

	mux.Handle("POST /api/send", noResultHandler(s.send))
	mux.Handle("POST /api/stop", noResultHandler(s.stop))
	mux.Handle("POST /api/clear", noResultHandler(s.clear))
	mux.Handle("POST /api/mode", jsonHandler(s.setMode))
	mux.Handle("POST /api/answer", jsonHandler(s.answer))

	mux.Handle("POST /api/changes", jsonHandler(s.changes))
	mux.Handle("POST /api/diff", jsonHandler(s.diff))
	mux.Handle("POST /api/undo", jsonHandler(s.undo))

	mux.Handle("POST /api/rows", jsonHandler(s.rows))
	mux.Handle("POST /api/stats", jsonHandler(s.stats))
	mux.Handle("POST /api/sources", jsonHandler(s.sources))

	mux.Handle("POST /api/explain", jsonHandler(s.explain))
	mux.Handle("POST /api/trust", noResultHandler(s.trust))
	return mux
}
