package daemon

import (
	"errors"
	"os"
	"slices"
	"time"

	"loopsh/gate/action"
	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/gitview"
	"loopsh/sandbox/internal/plan"
	"loopsh/sandbox/internal/private"
	"loopsh/sandbox/internal/supervise"
	"loopsh/sandbox/internal/workspace"
)

// A line is one that is under way, or that has left jobs.
type line struct {
	plan.Line
	caller supervise.Inherited
	start  Start
	watch  *workspace.Watch

	// The rest is for a confined line.
	layout  workspace.Layout
	home    *private.Use
	stages  []*private.Stage
	views   []*gitview.View
	sandbox *sandbox
	// gateway is set if the sandbox has a network of its own.
	gateway *egress.Gateway
	// proxyFolder is egress.Line.Folder, if the line has a grant at the proxy.
	proxyFolder string
	// keepRemoved is set once a file that the line wrote is not kept. It may be a granted one under a new name.
	keepRemoved bool
}

func (l *line) unconfined() bool { return l.Needs.Has(action.Host) }

// reusable reports whether the line may share a sandbox with those before and after it.
func (l *line) reusable() bool { return !l.Privileged() && !l.HasRemote && len(l.stages) == 0 }

// begin gets a line ready to run. If it cannot, it returns no line, and says why in the Start.
func (d *daemon) begin(b beginning, caller Session) (*line, *os.File, Start) {
	l := &line{Line: b.Line, caller: b.Caller}
	err := d.prepare(l, caller)
	var lifeline *os.File
	if err == nil && !l.unconfined() {
		lifeline, err = d.connect(l)
	}
	if err != nil {
		if l.watch != nil {
			d.end(l, ending{})
		}
		return nil, nil, Start{Trouble: unavailable(err)}
	}
	return l, lifeline, l.start
}

// prepare plans a line. Once that has a watch, it counts as running.
func (d *daemon) prepare(l *line, caller Session) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.getReady(caller.Tools); err != nil {
		return err
	}
	d.settleLingering()
	d.settleViews()
	if l.unconfined() || l.HostNetwork() {
		d.confinement.publish() // it reaches the session's servers as the host does
	}
	d.indexes.Git = caller.Git()
	survey := d.surveyor.Survey(l.Line, d.indexes.Git)
	if !l.unconfined() {
		survey.Prepare(d.confinement.enforcement())
	}
	l.watch = d.guard.Begin(survey)
	l.start.Alone = len(d.running) == 0 && len(d.lingering) == 0
	d.running = append(d.running, l)
	fromTmp := d.tmp.Before(l.Line)
	l.start.Secrets = survey.Secrets()
	if l.unconfined() {
		return nil
	}
	return d.layOut(l, survey, fromTmp)
}

var errJobsKilled = errors.New("the session's processes were ended meanwhile")

// connect gives a line its sandbox, and returns the lifeline. Other lines go on while a sandbox is built.
func (d *daemon) connect(l *line) (*os.File, error) {
	if err := d.assignSandbox(l); err != nil {
		return nil, err
	}
	lifeline, err := l.sandbox.Lifeline()
	if err != nil {
		return nil, err
	}
	if err := d.openGateway(l); err != nil {
		lifeline.Close()
		return nil, err
	}
	return lifeline, nil
}

// warmPatience is how long an idle supervisor has to answer. A job may have stopped it.
const warmPatience = 2 * time.Second

func (d *daemon) assignSandbox(l *line) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	c := d.confinement
	if c == nil {
		return errJobsKilled
	}
	if l.reusable() {
		l.sandbox = c.takeWarm(l.layout.Plan, l.caller)
	}
	if l.sandbox != nil {
		l.start.Patience = warmPatience
		return nil
	}
	if err := d.makeMountPoints(l); err != nil {
		return err
	}
	started, err := c.Start(l.layout.Plan, l.caller)
	if err == nil {
		l.sandbox = &sandbox{started, c, l.layout.Plan, l.caller}
	}
	return err
}

// end does what is left to do once bash has ended.
func (d *daemon) end(l *line, e ending) (after Aftermath) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running = slices.DeleteFunc(d.running, func(other *line) bool { return other == l })
	if l.unconfined() && e.Jobs && e.Group > 1 {
		d.hostGroups = append(d.hostGroups, e.Group)
	}
	if !l.unconfined() {
		d.endConfined(l, e)
	}
	d.note(d.tmp.After(l.Line)...)
	// A view may list a working tree that is only now in its place, and the guard has to find that tree listed.
	after.Incomplete = !d.applyViews(l, e)
	d.guard.End(l.watch, e.Jobs)
	if e.Ran {
		after.Notes, d.notes = append(d.guard.Notes(), d.notes...), nil
	}
	return after
}

func (d *daemon) endConfined(l *line, e ending) {
	if l.gateway != nil {
		l.gateway.Close()
	}
	if s := l.sandbox; s != nil {
		current := s.in == d.confinement
		if current && e.Jobs && e.Group > 1 {
			s.in.Adopt(e.Group)
		}
		if current && e.Ran && !e.Jobs && s.Reusable && l.reusable() {
			s.in.keepWarm(s)
		} else {
			s.Close()
		}
		if !e.Ran {
			s.in.dropWarm() // whatever spoilt this one may have spoilt them all
		}
	}
	if e.Ran {
		l.detachClones()
		d.note(l.home.End()...)
		d.noteMissing(l)
	}
	if e.Jobs {
		d.applyStages(l, false)
		d.lingering = append(d.lingering, l)
	} else {
		d.release(l)
	}
}

// settleLingering applies what jobs have written to granted paths, for the last time if they have all ended.
func (d *daemon) settleLingering() {
	if len(d.lingering) == 0 {
		return
	}
	idle := jobs{d}.Idle()
	for _, l := range d.lingering {
		if idle {
			l.detachClones()
			d.release(l)
			d.releaseViews(l)
		} else {
			d.applyStages(l, false)
		}
	}
	if idle {
		d.lingering = nil
		d.settleViews()
	}
}

// release is for a line of which no process is left.
func (d *daemon) release(l *line) {
	d.applyStages(l, true)
	for _, stage := range l.stages {
		stage.Close()
	}
	if l.home != nil {
		l.home.Release()
	}
	if l.proxyFolder != "" {
		_ = os.RemoveAll(l.proxyFolder) // or else it goes with the session's folder
	}
}

// applyStages does to the granted files what the line has done to them.
func (d *daemon) applyStages(l *line, final bool) {
	for _, stage := range l.stages {
		strays := l.strays(stage)
		if len(strays) > 0 && !l.keepRemoved {
			l.keepRemoved = true
			d.noteStrays(l, strays)
		}
	}
	for _, stage := range l.stages {
		if err := stage.ApplyWrites(final); err != nil {
			l.keepRemoved = true
			d.note(err.Error())
		}
	}
	if l.keepRemoved {
		return
	}
	for _, stage := range l.stages {
		if err := stage.ApplyRemovals(final); err != nil {
			d.note(err.Error())
		}
	}
}
