// Package lsp asks language servers about the files of a workspace.
//
//	var pool lsp.Pool
//	defer pool.Close()
//	name, found, err := pool.Diagnostics(ctx, file)
//
// A server starts when it is first needed. It runs the project's code, so shim confines it
// (see shim.PlanServer), and what it answers is not to be trusted. If no server can be had
// for a file, the error wraps shim.ErrNoServer.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"loopsh/gate/settings"
	"loopsh/shim"
)

// A File is one that the gate has let be read, with the settings under which it was.
type File struct {
	Path, Text string
	Settings   *settings.Settings
	// Hidden reports whether a server must not see a path.
	Hidden func(path string) bool
	// Optional marks a query that the model did not ask for. It is not sent to a server that keeps failing.
	Optional bool
}

// A Pool holds the servers that are running. The zero value is ready.
type Pool struct {
	mu     sync.Mutex
	slots  map[slotKey]*slot
	closed bool
}

type slotKey struct{ name, root string }

// A slot holds one kind of server for one folder, across its restarts.
type slot struct {
	server *server
	// failures counts the queries in a row that got no answer.
	failures    int
	lastFailure time.Time
}

// A server that fails maxFailures times in a row is stopped, and gets no Optional query during the cooldown.
const maxFailures, cooldown = 3, 5 * time.Minute

// Diagnostics returns those of a file, and any that it has caused in others, by path. name is the server's.
func (p *Pool) Diagnostics(ctx context.Context, f File) (name string, found map[string][]Diagnostic, err error) {
	return query(ctx, p, f, func(ctx context.Context, s *server, opened time.Time) (map[string][]Diagnostic, error) {
		return s.diagnose(ctx, f.Path, opened)
	})
}

// Locate finds the symbol at a position. operation is the protocol's "definition" or "references".
func (p *Pool) Locate(ctx context.Context, f File, operation string, at Position) ([]Location, error) {
	params := documentParams{Document: document{URI: uriOf(f.Path)}, Position: &at}
	if operation == "references" {
		params.Context = []byte(`{"includeDeclaration": true}`)
	}
	_, found, err := query(ctx, p, f, func(ctx context.Context, s *server, opened time.Time) (locations, error) {
		var found locations
		err := s.call(ctx, opened, "textDocument/"+operation, params, &found)
		return found, err
	})
	return found, err
}

// A queryFunc asks a server about a file that has been open in it since opened.
type queryFunc[T any] func(ctx context.Context, s *server, opened time.Time) (T, error)

// query calls ask with a file's server, whose name it returns. It returns when ctx ends, whatever the server does.
func query[T any](ctx context.Context, p *Pool, f File, ask queryFunc[T]) (name string, none T, err error) {
	want, files, err := launchFor(ctx, f)
	if err != nil {
		return "", none, err
	}
	s, err := p.serverFor(want, files, f)
	if err != nil {
		return "", none, err
	}
	asking, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.connected, cancel)()
	var answer T
	work := func(opened time.Time) (err error) {
		answer, err = ask(asking, s, opened)
		return err
	}
	done := make(chan error, 1)
	select {
	case s.lock <- struct{}{}:
		go func() { // a write blocks if the server has stopped reading
			defer func() { <-s.lock }()
			done <- s.withOpenFile(asking, f, files, work)
		}()
	case <-asking.Done():
	}
	select {
	case err = <-done:
	case <-asking.Done():
		err = asking.Err()
	}
	if err = p.recordOutcome(ctx, s, f, err); err != nil {
		return s.name, none, err
	}
	return s.name, answer, nil
}

// recordOutcome counts a query's failure, stops a server that is of no more use, and returns the error to show.
func (p *Pool) recordOutcome(ctx context.Context, s *server, f File, err error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	sl := p.slots[slotKey{s.name, s.root}]
	switch refusal, refused := errors.AsType[*jsonrpc2.Error](err); {
	case err == nil:
		sl.failures = 0
		return nil
	case refused:
		return fmt.Errorf("%s says: %s", s.name, refusal.Message)
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	}
	sl.failures++
	sl.lastFailure = time.Now()
	if ctx.Err() != nil && f.Optional && sl.failures < maxFailures {
		return fmt.Errorf("%s is still at work", s.name)
	}
	if ctx.Err() != nil {
		s.stop()
		return fmt.Errorf("%s did not answer in time and was stopped; the next call starts it again", s.name)
	}
	select {
	case <-s.process.Done():
		err = s.process.Err()
	case <-time.After(time.Second): // its output ends a moment before it does
	}
	s.stop()
	return fmt.Errorf("%s failed, and the next call starts it again: %w", s.name, err)
}

// serverFor returns a running server that matches want. It starts or restarts one if it must.
func (p *Pool) serverFor(want launch, files snapshot, f File) (_ *server, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.slots == nil {
		p.slots = map[slotKey]*slot{}
	}
	key := slotKey{want.name, want.root}
	if p.slots[key] == nil {
		p.slots[key] = &slot{}
	}
	sl := p.slots[key]
	coolingDown := sl.failures >= maxFailures && time.Since(sl.lastFailure) < cooldown
	if p.closed || (f.Optional && coolingDown) {
		return nil, shim.ErrNoServer
	}
	if s := sl.server; s != nil && !s.runs(want) {
		s.stop()
		sl.server = nil
	}
	if sl.server == nil {
		sl.server, err = start(want, files)
		if err != nil {
			sl.failures, sl.lastFailure = maxFailures, time.Now()
		}
	}
	return sl.server, err
}

// Close stops every server, and lets no other start.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for _, sl := range p.slots {
		if sl.server != nil {
			sl.server.stop()
		}
	}
}
