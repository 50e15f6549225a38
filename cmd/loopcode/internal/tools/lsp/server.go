package lsp

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"path/filepath"
	"slices"
	"time"

	"github.com/sourcegraph/jsonrpc2"
)

// A server is a conversation with one process. Only whoever has the turn may speak.
type server struct {
	entry
	launch  launch
	process *process
	conn    *jsonrpc2.Conn
	inbox   inbox
	turn    chan struct{}
	// life ends with the connection.
	life context.Context

	// ready is set once it has been initialized, and pulls if it gives diagnostics on request.
	ready, pulls bool
	version      int
	// files are the workspace's as the server last heard of them.
	files stamps
}

func start(e entry, l launch, files stamps) (*server, error) {
	p, err := l.start()
	if err != nil {
		return nil, err
	}
	e.settle = cmp.Or(e.settle, 300*time.Millisecond)
	s := &server{entry: e, launch: l, process: p, files: files, turn: make(chan struct{}, 1)}
	s.inbox.reports, s.inbox.working = map[string]report{}, map[string]bool{}
	limit := &io.LimitedReader{R: p, N: maxMessage}
	stream := jsonrpc2.NewBufferedStream(struct {
		io.Reader
		io.WriteCloser
	}{limit, p}, boundedCodec{limit: limit})
	s.conn = jsonrpc2.NewConn(context.Background(), stream, &s.inbox, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	life, end := context.WithCancel(context.Background())
	s.life = life
	go func() {
		<-s.conn.DisconnectNotify()
		end()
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
	<-s.process.ended
}

// initialize outlasts the call that began it, so that a slow start is not wasted.
func (s *server) initialize() error {
	root := s.launch.command.Dir
	var result struct {
		Capabilities struct{ DiagnosticProvider *json.RawMessage }
	}
	err := s.conn.Call(s.life, "initialize", initializeParams{
		RootURI: uriOf(root), Folders: []folder{{uriOf(root), filepath.Base(root)}}, Options: s.options, Capabilities: []byte(capabilities),
	}, &result)
	if err != nil {
		return err
	}
	s.ready, s.pulls = true, result.Capabilities.DiagnosticProvider != nil
	return errors.Join(
		s.conn.Notify(s.life, "initialized", struct{}{}),
		s.conn.Notify(s.life, "workspace/didChangeConfiguration", json.RawMessage(`{"settings": {}}`)),
	)
}

// visit brings the server up to date, and keeps a file open in it for as long as ask takes.
// No file stays open, since an open one hides what a shell line then does to it.
func (s *server) visit(ctx context.Context, f File, files stamps, ask func(opened time.Time) error) error {
	if !s.ready {
		if err := s.initialize(); err != nil {
			return err
		}
	}
	opened := time.Now()
	if events := s.files.until(files); len(events) > 0 {
		if err := s.conn.Notify(ctx, "workspace/didChangeWatchedFiles", map[string][]fileEvent{"changes": events}); err != nil {
			return err
		}
	}
	s.files = files
	s.version++
	named := documentParams{Document: document{URI: uriOf(f.Path)}}
	err := errors.Join(
		s.conn.Notify(ctx, "textDocument/didOpen", documentParams{Document: document{uriOf(f.Path), languageOf(f.Path), s.version, &f.Text}}),
		s.conn.Notify(ctx, "textDocument/didSave", named),
	)
	if err == nil {
		err = ask(opened)
	}
	return cmp.Or(err, s.conn.Notify(ctx, "textDocument/didClose", named))
}

// call makes a request once the server is at rest, as one that is still loading answers with nothing.
func (s *server) call(ctx context.Context, opened time.Time, method string, params documentParams, result any) error {
	const contentModified, serverCancelled = -32801, -32802
	for {
		if _, err := s.inbox.await(ctx, opened, s.settle, func(map[string]report) bool { return true }); err != nil {
			return err
		}
		err := s.conn.Call(ctx, method, params, result)
		if refusal, ok := errors.AsType[*jsonrpc2.Error](err); !ok || (refusal.Code != contentModified && refusal.Code != serverCancelled) {
			return err
		}
		opened = time.Now()
	}
}

// diagnose returns the diagnostics of a file, and those that have just come in for others.
func (s *server) diagnose(ctx context.Context, path string, opened time.Time) (map[string][]Diagnostic, error) {
	var pulled struct{ Items []Diagnostic }
	if s.pulls {
		if err := s.call(ctx, opened, "textDocument/diagnostic", documentParams{Document: document{URI: uriOf(path)}}, &pulled); err != nil {
			return nil, err
		}
	}
	reports, err := s.inbox.await(ctx, opened, s.settle, func(reports map[string]report) bool {
		r := reports[path]
		return s.pulls || r.Version == s.version || (r.Version == 0 && r.received.After(opened))
	})
	found := map[string][]Diagnostic{path: pulled.Items}
	for other, r := range reports {
		for _, d := range r.Diagnostics {
			if (other == path || r.received.After(opened)) && !slices.Contains(found[other], d) {
				found[other] = append(found[other], d)
			}
		}
	}
	return found, err
}

func (s *server) gone() bool {
	select {
	case <-s.conn.DisconnectNotify():
		return true
	default:
		return false
	}
}
