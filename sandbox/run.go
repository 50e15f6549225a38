package sandbox

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/paths"
	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/backend"
	"loopsh/sandbox/internal/daemon"
	"loopsh/sandbox/internal/plan"
	"loopsh/sandbox/internal/supervise"
)

// RunUnconfined runs c with no sandbox at all, on any Unix.
func RunUnconfined(c Command) (Result, error) {
	outcome, err := unconfined(c)
	return resultOf(outcome), err
}

func unconfined(c Command) (supervise.Outcome, error) {
	return supervise.Unconfined(supervise.Spec{Path: c.Path, Args: c.Args, Env: c.Env, Dir: c.Dir})
}

// attempts is how often Run builds a sandbox. That fails if a file vanishes, or
// the holder dies, between the plan and its use.
const attempts = 3

// Run runs c under p, and returns when bash has ended. Meanwhile the signals
// that this process gets go to the line, so a process runs one line at a time.
func (s *Sandbox) Run(p Policy, c Command) (Result, error) { return s.run(p, c, nil) }

// Streams is what a command has in place of this process's stdio and signals.
type Streams struct {
	// The caller closes these once the command has ended.
	Stdin, Stdout, Stderr *os.File
	// When Stop is closed, the command is killed with all that it started.
	Stop <-chan struct{}
}

// RunWithStreams is Run for a confined command, such as a server, that runs beside this
// process and not in its stead. It gets nothing of this process's terminal.
func (s *Sandbox) RunWithStreams(p Policy, c Command, streams Streams) (Result, error) {
	if p.Needs.Has(action.Host) {
		return Result{}, errors.New("only a confined command can run apart")
	}
	return s.run(p, c, (*supervise.Streams)(&streams))
}

func (s *Sandbox) run(p Policy, c Command, streams *supervise.Streams) (result Result, err error) {
	if c.Dir == "" {
		c.Dir, err = os.Getwd()
		if err != nil {
			return Result{}, err
		}
	}
	r := run{keeper: &s.keeper, command: c, streams: streams, line: plan.Line{
		Policy: plan.Policy(p), Places: s.keeper.Places,
		Dir: paths.Resolve(c.Dir), SearchPath: filepath.SplitList(Env(c.Env).Get("PATH")),
	}}
	if streams == nil {
		r.ahead = s.ahead
	}
	if p.Needs.Has(action.Host) {
		r.ahead.drop()
		result, err = r.unconfined()
		return result, public(err)
	}
	for range attempts {
		result, err = r.confined()
		if _, nothingRan := errors.AsType[*backend.Trouble](err); !nothingRan {
			break
		}
	}
	return result, public(err)
}

// A run is one line on its way through the sandbox.
type run struct {
	keeper  *daemon.Client
	command Command
	streams *supervise.Streams
	ahead   *headStart
	line    plan.Line

	plan     daemon.Plan
	withheld []string
	refusal  *egress.Refusal
	// notes are kept over attempts.
	notes []string
}

func (r *run) unconfined() (Result, error) {
	if err := r.keeper.Begin(r.line); err != nil {
		return Result{}, err
	}
	outcome, err := unconfined(r.command)
	result := resultOf(outcome)
	result.Notes = r.keeper.End(outcome).Notes
	return result, err
}

var errHolderReplaced = errors.New("the session's holder keeps ending")

func (r *run) start(holder int) (*backend.Line, error) {
	net := backend.Net(r.line.HostNetwork())
	if line := r.ahead.take(holder, net); line != nil {
		return line, nil
	}
	return backend.Start(r.keeper.Tools, holder, net, r.streams)
}

func (r *run) confined() (Result, error) {
	holder := r.keeper.Plan.Holder
	line, err := r.start(holder)
	if err != nil {
		return Result{}, err
	}
	if err := r.keeper.Begin(r.line); err != nil {
		return Result{}, line.Abandon(err)
	}
	var outcome supervise.Outcome
	r.plan = r.keeper.Plan
	if r.plan.Holder == holder {
		outcome, err = r.inside(line)
	} else {
		err = line.Abandon(errHolderReplaced)
	}
	after := r.keeper.End(outcome)
	r.notes, r.refusal = append(r.notes, after.Notes...), cmp.Or(r.refusal, after.Refusal)
	if err != nil {
		return Result{Notes: r.notes}, err
	}
	result := resultOf(outcome)
	result.Notes = slices.Concat(r.notes, r.unseen())
	found := r.hint(result, outcome)
	result.Hint, result.HintNeeds = found.Text, found.SuggestsNeed
	return result, nil
}

// inside builds the sandbox and runs the command in it.
func (r *run) inside(line *backend.Line) (supervise.Outcome, error) {
	r.plan.Layout.Cache, r.plan.Layout.ShimDir = CacheDir(r.line.Places), r.line.ShimDir
	err := os.MkdirAll(r.plan.Layout.Cache, 0o700)
	if err == nil {
		err = line.Build(r.plan.Layout)
	}
	if err == nil && line.Network != nil { // with no holder, the gateway lasts only as long as the line
		own := egress.New(line.Network)
		defer own.Close()
		var access egress.Access
		access, err = own.Admit(r.line.Places.Root, r.line.Domains, r.line.LocalPorts)
		if err == nil {
			r.plan.Proxy = access.Proxy
			defer func() { r.refusal = access.Refusal() }()
		}
	}
	spec := supervise.Spec{Path: r.command.Path, Args: r.command.Args, Dir: r.command.Dir}
	if err == nil {
		spec.Env, err = r.environment()
	}
	if err != nil {
		return supervise.Outcome{}, line.Abandon(err)
	}
	line.Orphanable = !r.plan.Zombies
	return line.Run(spec)
}

func (r *run) environment() (env Env, err error) {
	caches := Caches{
		Line: r.line, Session: r.keeper.Folder(), Dir: r.plan.Layout.Cache, Inside: plan.CacheMount,
	}
	tmp := "/tmp"
	if backend.Seatbelt {
		caches.Inside, tmp = caches.Dir, r.plan.Layout.Tmp
	}
	env, r.withheld = Scrub(r.command.Env, r.line.KeepEnv)
	if dir := env.Get("TMPDIR"); (dir != "" || backend.Seatbelt) && !r.line.Places.Writable(paths.Resolve(dir)) {
		env.Set("TMPDIR", tmp)
	}
	if !r.line.HostNetwork() {
		env.UseProxy(r.plan.Proxy)
	}
	err = caches.Apply(&env)
	return env, err
}

func (r *run) script() string { return strings.Join(r.command.Args, " ") }
