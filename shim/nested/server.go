package nested

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/gate/settings"
	"loopsh/internal/process"
)

// A Handler answers what the shims send, one message at a time. A line can
// send anything at all, so no method may trust its arguments.
type Handler interface {
	// Decide says whether a nested command may run.
	Decide(ctx context.Context, args []string, dir string) Reply
	// Report takes the state of the line's shell, and returns a script for that shell to run, if any.
	Report(r *Report) (script string)
	// Delegated names the programs that Run may run in a shim's place.
	Delegated() []string
	// Run runs a command whose first word is a path. It returns nil to leave that to the shim.
	// With oneStream, all of the output goes to Stdout.
	Run(ctx context.Context, args []string, oneStream bool) *Output
}

// A Server answers the shims of one line, on a Unix socket.
type Server struct {
	// folder holds the socket and the folder of shims, under those names.
	folder, socket, shims string
	// token keeps one line of a session from sending messages as another.
	token    string
	listener *net.UnixListener
	stop     context.CancelFunc
	serving  sync.WaitGroup
}

// Listen starts a server in folder, which other lines may share. A confined
// line must see that folder, read-only. shims is what MakeShims returned for it.
func Listen(ctx context.Context, folder, shims string, h Handler) (*Server, error) {
	removeDeadSockets(folder)
	socket := fmt.Sprintf("%d-%.6s.sock", os.Getpid(), rand.Text())
	server := &Server{folder: folder, socket: socket, shims: shims, token: rand.Text()}
	err := withAddress(filepath.Join(folder, socket), func(address *net.UnixAddr) (err error) {
		server.listener, err = net.ListenUnix("unix", address)
		return err
	})
	if err != nil {
		return nil, err
	}
	server.listener.SetUnlinkOnClose(false) // its address may be relative to another folder
	ctx, server.stop = context.WithCancel(ctx)
	server.serving.Go(func() {
		for {
			conn, err := server.listener.Accept()
			if err != nil {
				return
			}
			server.answer(ctx, conn, h)
		}
	})
	return server, nil
}

// Close stops the server. The shims stay, for jobs that outlive the line.
func (s *Server) Close() {
	s.stop()
	s.listener.Close()
	os.Remove(filepath.Join(s.folder, s.socket))
	s.serving.Wait()
}

// An Endpoint is how a line reaches its server. The zero value means that it has none.
type Endpoint struct {
	// Shims is the folder to put first on PATH, and Reporter the program that sends a Report.
	Shims, Reporter string
	// Address is the value for Variable.
	Address string
}

// Endpoint returns the endpoint for a line that sees the server's folder at path.
func (s *Server) Endpoint(path string) Endpoint {
	shims := filepath.Join(path, s.shims)
	return Endpoint{Shims: shims, Reporter: filepath.Join(shims, reporter), Address: s.socket + ":" + s.token}
}

// answer handles the one message of a connection. A shim that gets no reply runs nothing.
func (s *Server) answer(ctx context.Context, conn net.Conn, h Handler) {
	const maxMessage, timeout = 8 << 20, 5 * time.Second
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(timeout))
	stop := context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })
	defer stop()
	var m message
	err := json.NewDecoder(io.LimitReader(conn, maxMessage)).Decode(&m)
	if err != nil || subtle.ConstantTimeCompare([]byte(m.Token), []byte(s.token)) != 1 {
		return
	}
	var reply Reply
	switch {
	case len(m.Args) > 0 && m.Delegate:
		reply.Output = h.Run(ctx, m.Args, m.OneStream)
	case len(m.Args) > 0:
		reply = h.Decide(ctx, m.Args, m.Dir)
	case m.Report != nil:
		reply.Script = []byte(h.Report(m.Report))
	}
	_ = conn.SetWriteDeadline(time.Now().Add(timeout))
	_ = json.NewEncoder(conn).Encode(reply)
}

// MakeShims makes a folder of shims in parent, unless it is there, and returns its name: a hash of its contents.
// It has a shim for each program in the search folders that the settings restrict, or that is delegated.
func MakeShims(parent string, s *settings.Settings, search, delegated []string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	deny, ask := s.Deny.For(action.Bash), s.Ask.For(action.Bash)
	programs := slices.Concat([]string{"rm"}, deny.Programs(), ask.Programs(), delegated)
	slices.Sort(programs)
	programs = slices.DeleteFunc(slices.Compact(programs), func(name string) bool {
		// A shim for a missing program would make a script's test for that program pass.
		return IsShellName(name) || lookPath(name, search) == ""
	})
	text, err := json.Marshal(config{version, s.Places, configRules(deny), configRules(ask), delegated})
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(fmt.Append(text, self, programs))
	name := hex.EncodeToString(sum[:6])
	final := filepath.Join(parent, name)
	if _, err := os.Stat(final); err == nil {
		return name, nil
	}

	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(parent, "draft")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	err = os.WriteFile(filepath.Join(draft, configFile), text, 0o600)
	for _, program := range append(programs, reporter) {
		err = errors.Join(err, os.Symlink(self, filepath.Join(draft, program)))
	}
	if err == nil {
		err = os.Rename(draft, final)
	}
	if _, statErr := os.Stat(final); statErr == nil {
		return name, nil // made by this line, or by another at the same time
	}
	return name, err
}

func configRules(list rules.List) (all []configRule) {
	for _, rule := range list {
		all = append(all, configRule{rule.Text, rule.Source})
	}
	return all
}

// removeDeadSockets removes the sockets of lines that were killed. A socket's name starts with its server's pid.
func removeDeadSockets(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		owner, _, _ := strings.Cut(entry.Name(), "-")
		pid, err := strconv.Atoi(owner)
		if err == nil && entry.Type() == os.ModeSocket && process.Gone(pid) {
			os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}
