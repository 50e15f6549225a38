package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"loopsh/gate/action"
	"loopsh/internal/paths"
	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/daemon"
	"loopsh/sandbox/internal/plan"
	"loopsh/sandbox/internal/supervise"
)

// RunUnconfined runs c with no sandbox at all, on any Unix.
func RunUnconfined(c Command) (Result, error) {
	outcome, err := supervise.Unconfined(supervise.Spec{Path: c.Path, Args: c.Args, Env: c.Env, Dir: c.Dir})
	return resultOf(outcome), err
}

// attempts is how often Run asks for a sandbox. A warm one refuses a line if one of its files has
// been replaced. To build one fails if a file vanishes, or the holder dies, between the plan and its use.
const attempts = 4

// Run runs c under p, and returns when bash has ended. Meanwhile the signals
// that this process gets go to the line, so a process runs one line at a time.
func (s *Sandbox) Run(p Policy, c Command) (Result, error) { return s.run(p, c, nil) }

// Streams is what a command has in place of this process's stdio and signals.
type Streams = supervise.Streams

// RunWithStreams is Run for a confined command, such as a server, that runs beside this
// process and not in its stead. It gets nothing of this process's terminal, and its output is not masked.
func (s *Sandbox) RunWithStreams(p Policy, c Command, streams Streams) (Result, error) {
	if p.Needs.Has(action.Host) {
		return Result{}, errors.New("only a confined command can have streams of its own")
	}
	return s.run(p, c, &streams)
}

func (s *Sandbox) run(p Policy, c Command, streams *Streams) (result Result, err error) {
	if c.Dir == "" {
		c.Dir, err = os.Getwd()
		if err != nil {
			return Result{}, err
		}
	}
	r := run{daemon: &s.daemon, command: c, streams: streams}
	r.line = plan.Line{Policy: p, Places: s.daemon.Places, Dir: paths.Resolve(c.Dir)}
	if !p.Needs.Has(action.Host) {
		r.describeConfined()
	}
	for range attempts {
		result, err = r.once()
		if _, nothingRan := errors.AsType[*Unavailable](err); !nothingRan {
			break
		}
	}
	return result, err
}

// A run is one line on its way through the sandbox.
type run struct {
	daemon  *daemon.Client
	command Command
	streams *Streams
	line    plan.Line
	// withheld are the secret variables that the line does not get.
	withheld []string
	// refusal is the proxy's, if it made one while the line ran.
	refusal *egress.Refusal
}

// describeConfined adds to the line what only this process knows.
func (r *run) describeConfined() {
	r.line.Env, r.withheld = Scrub(r.command.Env, r.line.KeepEnv)
	grant := r.command.Proxy.Grant
	r.line.HasRemote, r.line.Downloads = !grant.IsZero(), grant.Packages
	r.line.OnlyDownloads = r.line.HasRemote && len(grant.Git)+len(grant.GitHub) == 0
	home := Env(r.line.Env).Get("HOME")
	r.line.Reach.Symlinks = slices.Concat(r.line.Reach.Symlinks, paths.Symlinks(r.command.Dir), paths.Symlinks(home))
	if r.streams == nil && term.IsTerminal(1) {
		device, _ := os.Readlink("/proc/self/fd/1") // elsewhere a line has the host's /dev
		if paths.Within("/dev", device) && device != "/dev/tty" {
			r.line.Terminal = device
		}
	}
}

func (r *run) once() (Result, error) {
	start, lifeline, err := r.daemon.Begin(r.line)
	if err != nil {
		return Result{}, err
	}
	spec := supervise.Spec{Path: r.command.Path, Args: r.command.Args, Env: r.command.Env, Dir: r.command.Dir}
	if r.streams == nil {
		spec.Secrets = start.Secrets
	}
	var outcome supervise.Outcome
	var before baseline
	if r.line.Needs.Has(action.Host) {
		outcome, err = supervise.Unconfined(spec)
	} else {
		before = r.takeBaseline(start)
		outcome, err = r.confined(lifeline, spec, start)
		lifeline.Close()
	}
	if err != nil {
		_, _ = r.daemon.End(nil) // a daemon that has gone has nothing to clear up
		if errors.Is(err, supervise.ErrNotStarted) && lifeline != nil {
			err = &Unavailable{Cause: err.Error(), Fix: "try again"}
		}
		return Result{}, err
	}

	result := resultOf(outcome)
	after, err := r.daemon.End(&outcome)
	result.Notes = after.Notes
	if lifeline == nil {
		return result, nil
	}
	if err != nil && !r.line.Reach.ReadOnly {
		result.Notes = []string{"the session's sandbox ended while the line ran, " +
			"so protected files that it created may still be in place, and granted files may be unwritten"}
	}
	if err != nil && r.line.Needs.Has(action.Repo) {
		notes, whole := recoverOwn(r.daemon.Git(), r.line.Places, r.daemon.Folder(), start.Views)
		result.Notes, after.Incomplete = append(result.Notes, notes...), !whole
	}
	if r.line.HasRemote && result.Jobs {
		result.Notes = append(result.Notes, "the line's access to remotes and registries has ended with it, "+
			"so what it left running has none; run gh, git and installs in the foreground")
	}
	result.Hint = string(r.explain(result, outcome, before))
	if after.Incomplete && result.Code == 0 {
		result.Code = 1
	}
	result.HintNeeds = strings.Contains(result.Hint, "NEEDS=network") || strings.Contains(result.Hint, "NEEDS=host")
	return result, nil
}

// confined runs the line in its sandbox. Its access to the proxy lasts until bash ends.
func (r *run) confined(lifeline *os.File, spec supervise.Spec, start daemon.Start) (supervise.Outcome, error) {
	var proxyEnv []string
	if r.line.Proxied() {
		proxy, err := r.openProxy()
		if err != nil {
			return supervise.Outcome{}, fmt.Errorf("the sandbox's proxy: %w", err)
		}
		defer func() { r.refusal = proxy.Close() }()
		proxyEnv = proxy.Env
	}
	spec.Env, spec.Patience, spec.Observe = r.environment(start, proxyEnv), start.Patience, r.streams == nil
	return supervise.Call(lifeline, spec, r.streams)
}

func (r *run) openProxy() (*egress.Client, error) {
	control, err := r.daemon.Proxy()
	if err != nil {
		return nil, err
	}
	// The command's environment may hold what an earlier line exported, which must not steer a credential.
	return egress.Open(control, r.command.Proxy, os.Environ())
}

func (r *run) environment(start daemon.Start, proxyEnv []string) Env {
	env := Env(slices.Clone(r.line.Env))
	if start.Env != nil {
		env = start.Env
	}
	dir := env.Get("TMPDIR")
	if (dir != "" || start.TempDir != "/tmp") && !r.line.Places.Writable(paths.Resolve(dir)) {
		env.Set("TMPDIR", start.TempDir)
	}
	if !r.line.HostNetwork() || r.line.Proxied() {
		env.UseProxy(proxyEnv)
	}
	if !r.line.HostNetwork() && !r.line.Proxied() && !r.line.Reach.ReadOnly {
		env.failFastOffline()
	}
	return env
}
