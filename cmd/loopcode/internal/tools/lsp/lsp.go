// Package lsp asks language servers about the files of a workspace.
//
//	var pool lsp.Pool
//	defer pool.Close()
//	name, found, err := pool.Diagnostics(ctx, file)
//
// A server starts when it is first needed. It runs the project's code, so it is
// confined: the workspace is read-only, its secrets and what a Read deny or ask rule
// names are hidden, and there is no network. What it answers is not to be trusted.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

// A File is one that the gate has let be read, in its circumstances.
type File struct {
	Path, Text string
	Settings   *settings.Settings
	// Withheld reports whether a server must not see a path.
	Withheld func(path string) bool
	// Optional marks a question that the model did not ask. It is not put to a server that keeps failing.
	Optional bool
}

// A Pool is the servers that are running. The zero one is ready.
type Pool struct {
	mu     sync.Mutex
	slots  map[[2]string]*slot // by name and root
	closed bool
}

type slot struct {
	server *server
	// failures counts the calls in a row that got no answer, and failed is when the last was.
	failures int
	failed   time.Time
}

// A server that fails this often in a row is stopped, and gets no Optional question until it has rested.
const (
	maxFailures = 3
	rest        = 5 * time.Minute
)

// Diagnostics returns those of a file, and any that it has caused in others, by path. name is the server's.
func (p *Pool) Diagnostics(ctx context.Context, f File) (name string, found map[string][]Diagnostic, err error) {
	return ask(ctx, p, f, func(ctx context.Context, s *server, opened time.Time) (map[string][]Diagnostic, error) {
		return s.diagnose(ctx, f.Path, opened)
	})
}

// Definition returns where the symbol at a position is defined.
func (p *Pool) Definition(ctx context.Context, f File, at Position) ([]Location, error) {
	return p.locate(ctx, f, "textDocument/definition", documentParams{Position: &at})
}

// References returns where the symbol at a position is declared and used.
func (p *Pool) References(ctx context.Context, f File, at Position) ([]Location, error) {
	return p.locate(ctx, f, "textDocument/references", documentParams{Position: &at, Context: []byte(`{"includeDeclaration": true}`)})
}

func (p *Pool) locate(ctx context.Context, f File, method string, params documentParams) ([]Location, error) {
	params.Document.URI = uriOf(f.Path)
	_, found, err := ask(ctx, p, f, func(ctx context.Context, s *server, opened time.Time) (found locations, err error) {
		err = s.call(ctx, opened, method, params, &found)
		return found, err
	})
	return found, err
}

// ask puts a question to a file's server. It returns when ctx ends, whatever the server does.
func ask[T any](ctx context.Context, p *Pool, f File, question func(context.Context, *server, time.Time) (T, error)) (name string, none T, err error) {
	sl, s, files, err := p.serverFor(ctx, f)
	if err != nil {
		return "", none, err
	}
	asking, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	var answer T
	done := make(chan error, 1)
	select {
	case s.turn <- struct{}{}:
		go func() { // a write blocks if the server has stopped reading
			defer func() { <-s.turn }()
			done <- s.visit(asking, f, files, func(opened time.Time) (err error) {
				answer, err = question(asking, s, opened)
				return err
			})
		}()
	case <-asking.Done():
	}
	select {
	case err = <-done:
	case <-asking.Done():
		err = asking.Err()
	}
	if err = p.settle(ctx, sl, s, f, err); err != nil {
		return s.name, none, err
	}
	return s.name, answer, nil
}

// settle notes how a call went, stops a server that is of no more use, and explains err.
func (p *Pool) settle(ctx context.Context, sl *slot, s *server, f File, err error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch refusal, refused := errors.AsType[*jsonrpc2.Error](err); {
	case err == nil:
		sl.failures = 0
		return nil
	case refused:
		return fmt.Errorf("%s says: %s", s.name, refusal.Message)
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	}
	sl.failures, sl.failed = sl.failures+1, time.Now()
	if ctx.Err() != nil && f.Optional && sl.failures < maxFailures {
		return fmt.Errorf("%s is still at work", s.name)
	}
	if ctx.Err() != nil {
		s.stop()
		return fmt.Errorf("%s did not answer in time and was stopped; the next call starts it again", s.name)
	}
	select {
	case <-s.process.ended:
		err = s.process.cause
	case <-time.After(time.Second): // its output ends a moment before it does
	}
	s.stop()
	return fmt.Errorf("%s failed, and the next call starts it again: %w", s.name, err)
}

// serverFor returns a server that was started under the settings now in force, and how its files stand.
func (p *Pool) serverFor(ctx context.Context, f File) (*slot, *server, stamps, error) {
	places := f.Settings.Places
	at := slices.IndexFunc(places.Workspace(), func(dir string) bool { return paths.Within(dir, f.Path) && !paths.Within(dir, places.Home) })
	e, binary, err := choose(f.Settings, f.Path)
	switch {
	case err != nil:
		return nil, nil, nil, err
	case at < 0:
		return nil, nil, nil, fmt.Errorf("%w outside the workspace, or for home as a whole", ErrNoServer)
	case !f.Settings.Sandbox.Enabled:
		return nil, nil, nil, fmt.Errorf("%w while the sandbox is switched off, since one runs the project's code", ErrNoServer)
	case f.Settings.Broken != nil:
		return nil, nil, nil, fmt.Errorf("%w while the settings cannot be read", ErrNoServer)
	}
	root := places.Workspace()[at]
	l := launchOf(f.Settings, e, binary, root)
	files, hidden, err := survey(ctx, places, root, f.Withheld)
	if l.hidden = hidden; err != nil {
		return nil, nil, nil, fmt.Errorf("the workspace could not be gone through for %s: %w", e.name, err)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.slots == nil {
		p.slots = map[[2]string]*slot{}
	}
	key := [2]string{e.name, root}
	if p.slots[key] == nil {
		p.slots[key] = &slot{}
	}
	sl := p.slots[key]
	if p.closed || (f.Optional && sl.failures >= maxFailures && time.Since(sl.failed) < rest) {
		return nil, nil, nil, ErrNoServer
	}
	if s := sl.server; s != nil && (s.gone() || !reflect.DeepEqual(s.launch, l)) {
		s.stop()
		sl.server = nil
	}
	if sl.server == nil {
		if sl.server, err = start(e, l, files); err != nil {
			sl.failures, sl.failed = maxFailures, time.Now()
		}
	}
	return sl, sl.server, files, err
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
