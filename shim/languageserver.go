package shim

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/paths"
	"loopsh/sandbox"
)

// ErrNoServer means that no language server can be had. It is nobody's fault, and need not be reported.
var ErrNoServer = errors.New("there is no language server")

// A ServerCommand says how to start a language server.
type ServerCommand struct {
	// Path is the program, for which Installed must hold.
	Path string
	// Args start with argv[0].
	Args []string
	// Env holds NAME=value pairs to add to this process's environment.
	Env []string
	Dir string
}

// A ServerPlan is a language server's command with its confinement under one set of settings.
type ServerPlan struct {
	places  paths.Places
	policy  sandbox.Policy
	command sandbox.Command
}

// PlanServer works out how a language server is confined. A server runs the project's code without anyone
// being asked, so it gets less than any line: a read-only workspace, no network, no secrets, and nothing that a
// Read deny or ask rule covers. An error wraps ErrNoServer.
func PlanServer(s *settings.Settings, c ServerCommand) (ServerPlan, error) {
	if !s.Sandbox.Enabled {
		return ServerPlan{}, fmt.Errorf("%w while the sandbox is switched off, since one runs the project's code",
			ErrNoServer)
	}
	if s.Broken != nil {
		return ServerPlan{}, fmt.Errorf("%w while the settings cannot be read", ErrNoServer)
	}
	unreadable := slices.Concat(s.Deny, s.Ask).For(action.Read)
	return ServerPlan{
		places: s.Places,
		policy: sandbox.Policy{
			Reach:    action.Reach{ReadOnly: true, SkipSecretsIn: s.Places.Workspace()},
			Readable: append(s.Readable(), paths.Literal(c.Path)),
			Hidden:   unreadable.Globs(),
			Except:   unreadable.Exceptions(),
		},
		command: sandbox.Command{Path: c.Path, Args: c.Args, Dir: c.Dir, Env: serverEnv(s, c)},
	}, nil
}

func serverEnv(s *settings.Settings, c ServerCommand) []string {
	env := processEnviron(c.Env)
	env.unset(s.Model.APIKeyEnv)
	env.unset(s.AutoReview.APIKeyEnv)
	// A server may be a script that finds its interpreter on PATH.
	search := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		return !Installed(s.Places, dir)
	})
	// The sandbox shows the installations of the programs on PATH.
	env.set("PATH", cmp.Or(strings.Join(search, ":"), "/usr/bin:/bin")+":"+filepath.Dir(c.Path))
	env.set("PWD", c.Dir)
	return env
}

// Installed reports whether path is absolute and lies where neither the agent nor the project can write.
func Installed(places paths.Places, path string) bool {
	if !filepath.IsAbs(path) {
		return false
	}
	return !places.AgentCanWrite(filepath.Clean(path)) && !places.AgentCanWrite(paths.Resolve(path))
}

// Equal reports whether a server that was started from p is as good as one from other. If not, restart it.
// Also restart it when a hidden file is created or replaced: the sandbox mounts over those that exist at the start.
func (p ServerPlan) Equal(other ServerPlan) bool { return reflect.DeepEqual(p, other) }

// A Server is a running language server. Reading and writing go to its stdout and stdin.
type Server struct {
	io.Reader
	io.Writer

	stop, done chan struct{}
	err        error
}

// Start runs the server in a sandbox session of its own, where no job of the agent's can reach it.
// If the sandbox is unavailable, the error wraps ErrNoServer.
func (p ServerPlan) Start() (*Server, error) {
	sessions := filepath.Join(p.places.State, sandbox.SessionsFolder)
	if err := os.MkdirAll(sessions, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(sessions, "lsp-")
	if err != nil {
		return nil, err
	}
	box, err := sandbox.Open(sandbox.Session{Dir: dir, Owner: os.Getpid(), Places: p.places})
	if err != nil {
		os.RemoveAll(dir)
		return nil, fmt.Errorf("%w without the sandbox: %w", ErrNoServer, err)
	}
	stdin, toStdin, errStdin := os.Pipe()
	fromStdout, stdout, errStdout := os.Pipe()
	fromStderr, stderr, errStderr := os.Pipe()
	release := func() {
		for _, file := range []*os.File{stdin, toStdin, fromStdout, stdout, fromStderr, stderr} {
			file.Close()
		}
		os.RemoveAll(dir) // this ends the sandbox's helpers, and whatever the server left running
	}
	if err := errors.Join(errStdin, errStdout, errStderr); err != nil {
		release()
		return nil, err
	}

	server := &Server{Reader: fromStdout, Writer: toStdin, stop: make(chan struct{}), done: make(chan struct{})}
	firstWords := make(chan string, 1)
	go func() {
		start, _ := io.ReadAll(io.LimitReader(fromStderr, 300))
		firstWords <- strings.Join(strings.Fields(string(start)), " ")
		_, _ = io.Copy(io.Discard, fromStderr)
	}()
	go func() {
		defer close(server.done)
		defer release()
		streams := sandbox.Streams{Stdin: stdin, Stdout: stdout, Stderr: stderr, Stop: server.stop}
		result, err := box.RunWithStreams(p.policy, p.command, streams)
		stderr.Close()
		_ = fromStderr.SetReadDeadline(time.Now().Add(100 * time.Millisecond)) // a job may hold the pipe open
		status := fmt.Sprintf("it ended with status %d: %s", result.Code, <-firstWords)
		server.err = cmp.Or(err, errors.New(strings.TrimSuffix(status, ": ")))
	}()
	return server, nil
}

// Done is closed once the server has ended.
func (s *Server) Done() <-chan struct{} { return s.done }

// Err says why the server ended. Call it only after Done is closed.
func (s *Server) Err() error { return s.err }

// Close kills the server and waits for it. It may be called only once.
func (s *Server) Close() error {
	select {
	case <-s.done:
	default:
		close(s.stop)
		<-s.done
	}
	return nil
}
