package lsp

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/paths"
	"loopsh/sandbox"
)

// A launch is all that a server's process depends on. When it changes, the server is started again.
type launch struct {
	places  paths.Places
	policy  sandbox.Policy
	command sandbox.Command
	// hidden identifies the files that mounts cover, since a new or replaced one has no mount.
	hidden []string
}

// launchOf gives a server less than any line gets: it runs the project's code with nobody asked.
func launchOf(in *settings.Settings, e entry, binary, root string) launch {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains([]string{"PATH", "PWD", in.Model.APIKeyEnv, in.AutoReview.APIKeyEnv}, name) ||
			slices.ContainsFunc(e.env, func(own string) bool { return strings.HasPrefix(own, name+"=") })
	})
	// A server may be a script that finds its interpreter on PATH.
	search := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		return !filepath.IsAbs(dir) || !trusted(in.Places, dir)
	})
	return launch{
		places: in.Places,
		policy: sandbox.Policy{
			Reach:  action.Reach{ReadOnly: true, HideSecretsIn: in.Places.Workspace()},
			Hidden: slices.Concat(in.Deny, in.Ask).For(action.Read).Globs(),
			Except: slices.Concat(in.Deny, in.Ask).For(action.Read).Exceptions(),
		},
		command: sandbox.Command{
			Path: binary, Args: append([]string{filepath.Base(e.Command)}, e.Args...), Dir: root,
			Env: slices.Concat(env, e.env, []string{"PATH=" + cmp.Or(strings.Join(search, ":"), "/usr/bin:/bin"), "PWD=" + root}),
		},
	}
}

// A process is a server in a sandbox of its own, where no job of the agent's can reach it.
type process struct {
	io.Reader
	io.Writer
	// stop is closed to kill it. ended is closed once it is gone, and cause then says why.
	stop, ended chan struct{}
	cause       error
}

func (l launch) start() (*process, error) {
	sessions := filepath.Join(l.places.State, sandbox.SessionsFolder)
	if err := os.MkdirAll(sessions, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(sessions, "lsp-")
	if err != nil {
		return nil, err
	}
	box, err := sandbox.Open(sandbox.Session{Dir: dir, Owner: os.Getpid(), Places: l.places})
	if err != nil {
		os.RemoveAll(dir)
		return nil, fmt.Errorf("%w without the sandbox: %w", ErrNoServer, err)
	}
	stdin, toServer, errIn := os.Pipe()
	fromServer, stdout, errOut := os.Pipe()
	complaints, stderr, errErr := os.Pipe()
	release := func() {
		for _, file := range []*os.File{stdin, toServer, fromServer, stdout, complaints, stderr} {
			file.Close()
		}
		os.RemoveAll(dir) // which ends the sandbox's helpers, and whatever the server left running
	}
	if err := errors.Join(errIn, errOut, errErr); err != nil {
		release()
		return nil, err
	}
	p := &process{Reader: fromServer, Writer: toServer, stop: make(chan struct{}), ended: make(chan struct{})}
	said := make(chan string, 1)
	go func() {
		first, _ := io.ReadAll(io.LimitReader(complaints, 300))
		said <- strings.Join(strings.Fields(string(first)), " ")
		_, _ = io.Copy(io.Discard, complaints)
	}()
	go func() {
		defer close(p.ended)
		result, err := box.RunWithStreams(l.policy, l.command, sandbox.Streams{Stdin: stdin, Stdout: stdout, Stderr: stderr, Stop: p.stop})
		stderr.Close()
		_ = complaints.SetReadDeadline(time.Now().Add(100 * time.Millisecond)) // a job may hold it open
		p.cause = cmp.Or(err, errors.New(strings.TrimSuffix(fmt.Sprintf("it ended with status %d: %s", result.Code, <-said), ": ")))
		release()
	}()
	return p, nil
}

// Close kills the server and waits for it. It is called once.
func (p *process) Close() error {
	select {
	case <-p.ended:
	default:
		close(p.stop)
		<-p.ended
	}
	return nil
}
