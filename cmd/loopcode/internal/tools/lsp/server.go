package lsp

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"path/filepath"
	"slices"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"loopsh/internal/paths"
	"loopsh/shim"
)

// A launch is everything that a server's process depends on. When it changes, the server is restarted.
type launch struct {
	serverConfig
	root string
	plan shim.ServerPlan
	// hidden lists the files that the sandbox mounts over. A new or replaced one would have no mount.
	hidden []fileID
}

// launchFor returns how a file's server should be running now, and the state of the files that it sees.
func launchFor(ctx context.Context, f File) (l launch, files snapshot, err error) {
	config, binary, err := choose(f.Settings, f.Path)
	if err != nil {
		return l, nil, err
	}
	places := f.Settings.Places
	at := slices.IndexFunc(places.Workspace(), func(dir string) bool {
		return paths.Within(dir, f.Path) && !paths.Within(dir, places.Home)
	})
	if at < 0 {
		return l, nil, fmt.Errorf("%w outside the workspace, or for home as a whole", shim.ErrNoServer)
	}
	l = launch{serverConfig: config, root: places.Workspace()[at]}
	args := append([]string{filepath.Base(config.Command)}, config.Args...)
	command := shim.ServerCommand{Path: binary, Args: args, Env: config.env, Dir: l.root}
	l.plan, err = shim.PlanServer(f.Settings, command)
	if err != nil {
		return l, nil, err
	}
	files, l.hidden, err = scanWorkspace(ctx, l.root, f)
	if err != nil {
		return l, nil, fmt.Errorf("the workspace could not be gone through for %s: %w", l.name, err)
	}
	return l, files, nil
}

// A server is the connection to one process.
type server struct {
	launch
	process *shim.Server
	conn    *jsonrpc2.Conn
	handler messageHandler
	// connected is cancelled when the connection ends.
	connected context.Context

	// lock is held for each query, and guards the fields below. It is a channel so that a wait can be cancelled.
	lock chan struct{}
	// initialized is set after the handshake, and pulls if the server gives diagnostics on request.
	initialized, pulls bool
	version            int
	// files is the state of the workspace that the server was last told of.
	files snapshot
}

func start(l launch, files snapshot) (*server, error) {
	process, err := l.plan.Start()
	if err != nil {
		return nil, err
	}
	connected, disconnect := context.WithCancel(context.Background())
	s := &server{launch: l, process: process, connected: connected, lock: make(chan struct{}, 1), files: files}
	s.quietPeriod = cmp.Or(s.quietPeriod, 300*time.Millisecond)
	s.handler.reports, s.handler.working = reports{}, map[string]bool{}
	limit := &io.LimitedReader{R: process, N: maxMessage}
	stream := jsonrpc2.NewBufferedStream(struct {
		io.Reader
		io.WriteCloser
	}{limit, process}, boundedCodec{limit: limit})
	silent := jsonrpc2.SetLogger(log.New(io.Discard, "", 0))
	s.conn = jsonrpc2.NewConn(context.Background(), stream, &s.handler, silent)
	go func() {
		<-s.conn.DisconnectNotify()
		disconnect()
	}()
	return s, nil
}

const maxMessage = 32 << 20

// A boundedCodec ends the connection at a message that would fill the memory.
type boundedCodec struct {
	jsonrpc2.VSCodeObjectCodec
	limit *io.LimitedReader
}

func (c boundedCodec) ReadObject(stream *bufio.Reader, v any) error {
	c.limit.N = maxMessage
	return c.VSCodeObjectCodec.ReadObject(stream, v)
}

func (s *server) stop() {
	s.conn.Close()
	<-s.process.Done()
}

// initialize is not cancelled with the query that began it, so that a slow start is not wasted.
func (s *server) initialize() error {
	params := initializeParams{
		RootURI: uriOf(s.root), Folders: []folder{{uriOf(s.root), filepath.Base(s.root)}},
		Options: s.options, Capabilities: []byte(capabilities),
	}
	var result struct {
		Capabilities struct{ DiagnosticProvider *json.RawMessage }
	}
	if err := s.conn.Call(s.connected, "initialize", params, &result); err != nil {
		return err
	}
	s.initialized = true
	s.pulls = result.Capabilities.DiagnosticProvider != nil
	return errors.Join(
		s.conn.Notify(s.connected, "initialized", struct{}{}),
		s.conn.Notify(s.connected, "workspace/didChangeConfiguration", json.RawMessage(`{"settings": {}}`)),
	)
}

// withOpenFile tells the server what has changed, and keeps a file open in it while ask runs.
// No file stays open, since the server would then ignore what a shell line does to it.
func (s *server) withOpenFile(ctx context.Context, f File, files snapshot, ask func(opened time.Time) error) error {
	if !s.initialized {
		if err := s.initialize(); err != nil {
			return err
		}
	}
	opened := time.Now()
	if events := s.files.changesTo(files); len(events) > 0 {
		params := map[string][]fileEvent{"changes": events}
		if err := s.conn.Notify(ctx, "workspace/didChangeWatchedFiles", params); err != nil {
			return err
		}
	}
	s.files = files
	s.version++
	whole := documentParams{Document: document{uriOf(f.Path), languageOf(f.Path), s.version, &f.Text}}
	named := documentParams{Document: document{URI: uriOf(f.Path)}}
	err := errors.Join(
		s.conn.Notify(ctx, "textDocument/didOpen", whole),
		s.conn.Notify(ctx, "textDocument/didSave", named),
	)
	if err == nil {
		err = ask(opened)
	}
	return cmp.Or(err, s.conn.Notify(ctx, "textDocument/didClose", named))
}

// call makes a request once the server is idle, as one that is still loading answers with nothing.
// It tries again if the server drops the request.
func (s *server) call(ctx context.Context, opened time.Time, method string, params documentParams, result any) error {
	const contentModified, serverCancelled = -32801, -32802
	for {
		if _, err := s.awaitIdle(ctx, opened, func(reports) bool { return true }); err != nil {
			return err
		}
		err := s.conn.Call(ctx, method, params, result)
		refusal, ok := errors.AsType[*jsonrpc2.Error](err)
		if !ok || (refusal.Code != contentModified && refusal.Code != serverCancelled) {
			return err
		}
		opened = time.Now()
	}
}

// diagnose returns the diagnostics of a file, and those that have just come in for others.
func (s *server) diagnose(ctx context.Context, path string, opened time.Time) (map[string][]Diagnostic, error) {
	var pulled struct{ Items []Diagnostic }
	if s.pulls {
		params := documentParams{Document: document{URI: uriOf(path)}}
		if err := s.call(ctx, opened, "textDocument/diagnostic", params, &pulled); err != nil {
			return nil, err
		}
	}
	published, err := s.awaitIdle(ctx, opened, func(published reports) bool {
		r := published[path]
		return s.pulls || r.Version == s.version || (r.Version == 0 && r.received.After(opened))
	})
	found := map[string][]Diagnostic{path: pulled.Items}
	for other, r := range published {
		for _, d := range r.Diagnostics {
			if (other == path || r.received.After(opened)) && !slices.Contains(found[other], d) {
				found[other] = append(found[other], d)
			}
		}
	}
	return found, err
}

// runs reports whether the server is still connected, and was started as want describes.
func (s *server) runs(want launch) bool {
	select {
	case <-s.conn.DisconnectNotify():
		return false
	default:
		return s.plan.Equal(want.plan) && slices.Equal(s.hidden, want.hidden)
	}
}
