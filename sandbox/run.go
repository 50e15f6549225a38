package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/sandbox/internal/environ"
	"loopsh/sandbox/internal/gateway"
	"loopsh/sandbox/internal/keeper"
	"loopsh/sandbox/internal/launch"
	"loopsh/sandbox/internal/layout"
	"loopsh/sandbox/internal/policy"
	"loopsh/sandbox/internal/proxy"
	"loopsh/sandbox/internal/supervise"
)

// RunUnconfined runs c with no sandbox at all, on any Unix.
func RunUnconfined(c Command) (Result, error) {
	outcome, err := supervise.Unconfined(supervise.Spec{Path: c.Path, Args: c.Args, Env: c.Env, Dir: c.Dir})
	return resultOf(outcome.Status), err
}

// attempts is how often Run builds a sandbox. That fails if a file vanishes, or
// the holder dies, between the plan and its use.
const attempts = 3

// Run runs c under p, and returns when bash has ended. Meanwhile the signals
// that this process gets go to the line, so a process runs one line at a time.
func (s *Sandbox) Run(p Policy, c Command) (result Result, err error) {
	if c.Dir == "" {
		if c.Dir, err = os.Getwd(); err != nil {
			return Result{}, err
		}
	}
	r := run{session: s.session, command: c, line: policy.Line{
		Policy: policy.Policy(p), Places: s.session.Places,
		Dir: action.Resolve(c.Dir), SearchPath: filepath.SplitList(environ.Env(c.Env).Get("PATH")),
	}}
	for range attempts {
		result, err = r.attempt()
		if _, nothingRan := errors.AsType[*launch.Trouble](err); !nothingRan {
			break
		}
	}
	return result, public(err)
}

// A run is one line on its way through the sandbox.
type run struct {
	session keeper.Session
	command Command
	line    policy.Line

	plan     keeper.Plan
	withheld []string
	refusal  *proxy.Refusal
	// notes are kept over attempts.
	notes []string
}

func (r *run) attempt() (Result, error) {
	call, err := keeper.Begin(r.session, &r.line)
	if err != nil {
		return Result{}, err
	}
	r.plan = call.Plan
	var outcome supervise.Outcome
	if c := r.command; r.line.Needs.Has(action.Host) {
		outcome, err = supervise.Unconfined(supervise.Spec{Path: c.Path, Args: c.Args, Env: c.Env, Dir: c.Dir})
	} else {
		outcome, err = r.confined()
	}
	after := call.End(outcome)
	r.notes = append(r.notes, after.Notes...)
	if err != nil {
		return Result{Notes: r.notes}, err
	}
	if after.Refusal != nil {
		r.refusal = after.Refusal
	}
	result := resultOf(outcome.Status)
	result.Notes, result.Hint = slices.Concat(r.notes, r.unseen()), r.hint(result, outcome)
	return result, nil
}

func (r *run) confined() (supervise.Outcome, error) {
	caches := environ.Caches{
		Line: r.line, Script: r.script(), Session: r.session.Folder(),
		Dir: environ.CacheDir(r.line.Places), Inside: layout.CacheMount,
	}
	tmp := "/tmp"
	if launch.Seatbelt {
		caches.Inside, tmp = caches.Dir, r.plan.Layout.Tmp
	}
	r.plan.Layout.Cache = caches.Dir
	if err := os.MkdirAll(caches.Dir, 0o700); err != nil {
		return supervise.Outcome{}, err
	}
	line, err := launch.Start(r.session.Tools, r.plan.Holder, r.plan.Layout)
	if err != nil {
		return supervise.Outcome{}, err
	}
	// The rest is done while the sandbox is being built.
	var env environ.Env
	env, r.withheld = environ.Scrub(r.command.Env, r.line.KeepEnv)
	if dir := env.Get("TMPDIR"); (dir != "" || launch.Seatbelt) && !r.line.Places.Writable(action.Resolve(dir)) {
		env.Set("TMPDIR", tmp)
	}
	if err := caches.Apply(&env); err != nil {
		return supervise.Outcome{}, line.Abandon(err)
	}
	if line.Network != nil { // with no holder, the gateway lasts only as long as the line
		own := gateway.New(line.Network)
		defer own.Close()
		access, err := own.Admit(r.line.Places.Root, r.line.Domains, r.line.LocalPorts)
		if err != nil {
			return supervise.Outcome{}, line.Abandon(err)
		}
		r.plan.Proxy = access.Proxy
		defer func() { r.refusal = access.Refusal() }()
	}
	if !r.line.HostNetwork() {
		env.UseProxy(r.plan.Proxy)
	}
	return line.Run(supervise.Spec{Path: r.command.Path, Args: r.command.Args, Env: env, Dir: r.command.Dir})
}

func (r *run) script() string { return strings.Join(r.command.Args, " ") }
