// Package sandbox runs a line under the operating system's sandbox: bubblewrap
// on Linux, Seatbelt on macOS.
//
//	func main() {
//		sandbox.Init(nil)
//		box, err := sandbox.Open(sandbox.Session{Dir: dir, Owner: os.Getppid(), Places: places})
//		…
//		result, err := box.Run(sandbox.Policy{}, sandbox.Command{
//			Path: "/bin/bash", Args: []string{"bash", "-c", "make test"}, Env: os.Environ(), Dir: places.Root,
//		})
//		…
//		result.Exit()
//	}
//
// A confined line sees the system, the toolchains, the workspace, a private home, the
// session's /tmp and what it has been granted. It has no network, and gets no credential
// store, secret variable or socket of the host.
//
// It can still change any unprotected file in the workspace, read the workspace's secrets
// and print them in a form that masking does not know, signal the session's other jobs,
// listen on a loopback port that the host can reach, and use up memory, disk and processor
// time. A protected file that it creates may exist until the line ends. docs/sandbox.md
// has the full account. A line with the repo need works in a private view of .git: see docs/git.md.
//
// The package prints nothing, and never falls back on running a line unconfined.
package sandbox

import (
	"os"
	"path/filepath"

	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/internal/process"
	"loopsh/sandbox/internal/backend"
	"loopsh/sandbox/internal/daemon"
)

// SessionsFolder is where each Session's Dir goes in the state folder.
// They share a folder so that a new session can clear up after one that was killed.
const SessionsFolder = "sandboxes"

// A Session is one run of an agent. Its lines share /tmp, loopback and background jobs.
type Session struct {
	// Dir is a private folder under Places.State for this session alone. It is
	// removed, whole, when the session ends, or else by a session that starts beside it.
	Dir string
	// Owner is the agent's process. The session ends, and its jobs are killed,
	// once every Owner with which it was opened has exited.
	Owner int
	// Places may differ from one call to the next, apart from State.
	Places paths.Places
}

// Unavailable says why the sandbox does not work here, and what to do about it.
// From Run it means that no part of the line ran.
type Unavailable = backend.Unavailable

// lookPath finds the sandbox's programs. Tests take some away.
var lookPath = paths.Places.LookPath

func findTools(places paths.Places) (backend.Tools, error) {
	return backend.Find(func(name string) (string, error) { return lookPath(places, name) })
}

// A Sandbox runs the lines of a session.
type Sandbox struct{ daemon daemon.Client }

// Open joins a session, or starts it, and proves that its sandbox works. Only
// the first call of a session is costly. An error is an *Unavailable.
func Open(s Session) (*Sandbox, error) {
	s.Dir = filepath.Clean(s.Dir)
	if !paths.Within(s.Places.State, filepath.Dir(s.Dir)) {
		cause := s.Dir + " is not in " + s.Places.State + ", so lines could reach it"
		return nil, &Unavailable{Cause: cause, Fix: "keep sessions in the state folder"}
	}
	tools, err := findTools(s.Places)
	if err != nil {
		return nil, err
	}
	if _, alive := process.Find(s.Owner); !alive {
		s.Owner = os.Getpid()
	}
	session := daemon.Session{Dir: s.Dir, Owner: s.Owner, Places: s.Places, Tools: tools, GitEnv: git.ConfigEnv()}
	box := &Sandbox{daemon: daemon.Client{Session: session}}
	if err := box.daemon.Join(); err != nil {
		box.Close()
		return nil, err
	}
	return box, nil
}

// Close lets go of what this process holds. The session and its jobs go on.
func (s *Sandbox) Close() { s.daemon.Close() }

// Degraded is not nil when the sandbox confines as ever but offers less: with
// no nsenter, each line gets a fresh one and its jobs end with it.
func (s *Sandbox) Degraded() *Unavailable { return s.daemon.Status.Degraded }

// Swept reports whether a protected file that a line made has just been set aside. Settings that
// were read before Open may then have come from it.
func (s *Sandbox) Swept() bool { return s.daemon.Status.Swept }
