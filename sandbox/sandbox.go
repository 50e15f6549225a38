// Package sandbox runs a line under the operating system's sandbox.
package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"loopsh/gate/action"
	"loopsh/sandbox/internal/layout"
	"loopsh/sandbox/internal/role"
	"loopsh/sandbox/internal/supervise"
	"loopsh/sandbox/internal/wire"
)

// Init plays the sandbox's helper role and exits, if this process was started for one.
func Init() {
	r, socket := role.Asked()
	if r == "" {
		return
	}
	if socket == nil || r != role.Supervise || supervise.Serve(socket) != nil {
		os.Exit(role.Refused)
	}
	os.Exit(0)
}

// Unavailable says why the sandbox does not work here.
type Unavailable struct{ Cause, Fix string }

func (u *Unavailable) Error() string { return u.Cause + "; " + u.Fix }

// A Session is one run of an agent.
type Session struct {
	Dir    string
	Owner  int
	Places action.Places
}

// A Sandbox runs a session's lines.
type Sandbox struct{ session Session }

// Probe reports whether the sandbox works here.
func Probe(places action.Places) error {
	_, err := launch(places, layout.Layout{Tmp: "/tmp"}, supervise.Spec{Confined: true})
	return err
}

// Open returns the session's sandbox.
func Open(s Session) (*Sandbox, error) {
	if err := Probe(s.Places); err != nil {
		return nil, err
	}
	return &Sandbox{s}, os.MkdirAll(filepath.Join(s.Dir, "tmp"), 0o700)
}

// Degraded is non-nil when the sandbox works with less.
func (*Sandbox) Degraded() *Unavailable { return nil }

// Run runs c under p.
func (s *Sandbox) Run(p Policy, c Command) (Result, error) {
	if p.Needs.Has(action.Host) {
		return RunUnconfined(c)
	}
	places := s.session.Places
	l := layout.Layout{Tmp: filepath.Join(s.session.Dir, "tmp"), HostNetwork: p.Network || p.Needs.Has(action.Network)}
	l.Shown = slices.DeleteFunc(append(places.Workspace(), places.Home), func(dir string) bool { return !layout.Covered(dir) })
	if !p.Reach.ReadOnly {
		l.Writable = places.WritableFolders()
	}
	for _, name := range []string{".loopcode", ".git/config", ".git/hooks", ".git"} {
		if _, err := os.Stat(filepath.Join(places.Root, name)); err == nil && (name != ".git" || !p.Needs.Has(action.Repo)) {
			l.ReadOnly = append(l.ReadOnly, filepath.Join(places.Root, name))
		}
	}
	for _, store := range places.Credentials() {
		if info, err := os.Stat(store); err == nil && info.IsDir() {
			l.Masks = append(l.Masks, layout.Mask{Path: action.Resolve(store), Look: layout.LockedFolder})
		} else if err == nil {
			l.Masks = append(l.Masks, layout.Mask{Path: action.Resolve(store)})
		}
	}
	env := slices.DeleteFunc(slices.Clone(c.Env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return action.SecretVariable(name) && !slices.Contains(p.KeepEnv, name)
	})
	return launch(places, l, supervise.Spec{Path: c.Path, Args: c.Args, Env: env, Dir: c.Dir, Confined: true, Writable: l.Openings()})
}

func launch(places action.Places, l layout.Layout, spec supervise.Spec) (Result, error) {
	bwrap, err := places.LookPath("bwrap")
	if err != nil {
		return Result{}, &Unavailable{err.Error(), "install bubblewrap"}
	}
	lifeline, far, err := wire.Pair()
	if err != nil {
		return Result{}, err
	}
	defer lifeline.Close()
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return Result{}, err
	}
	defer self.Close()
	args := append(l.Bubblewrap(), "--unshare-pid", "--unshare-ipc")
	if !l.HostNetwork {
		args = append(args, "--unshare-net")
	}
	cmd := exec.Command(bwrap, slices.Concat(args, []string{"/proc/self/fd/4"}, role.Supervise.Args(3))...)
	cmd.Env, cmd.ExtraFiles, cmd.SysProcAttr = []string{}, []*os.File{far, self}, &syscall.SysProcAttr{Setsid: true}
	err = cmd.Start()
	far.Close()
	if err != nil {
		return Result{}, err
	}
	outcome, err := supervise.Call(lifeline, spec)
	if errors.Is(err, supervise.ErrNotStarted) {
		return Result{}, &Unavailable{"bubblewrap failed", "allow user namespaces"}
	}
	return resultOf(outcome.Status), err
}

// RunUnconfined runs c with no sandbox at all.
func RunUnconfined(c Command) (Result, error) {
	outcome, err := supervise.Unconfined(supervise.Spec{Path: c.Path, Args: c.Args, Env: c.Env, Dir: c.Dir})
	return resultOf(outcome.Status), err
}
