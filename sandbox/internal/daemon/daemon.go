package daemon

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"loopsh/internal/paths"
	"loopsh/internal/process"
	"loopsh/sandbox/internal/backend"
	"loopsh/sandbox/internal/fsmonitor"
	"loopsh/sandbox/internal/gitview"
	"loopsh/sandbox/internal/ipc"
	"loopsh/sandbox/internal/private"
	"loopsh/sandbox/internal/workspace"
)

// tick is how often the daemon looks after jobs, and for the end of its owners.
const tick = 200 * time.Millisecond

// unclaimed is how long a daemon waits for its first caller.
const unclaimed = 10 * time.Second

type daemon struct {
	mu sync.Mutex
	// lock is the session's folder, locked for as long as the daemon lives.
	lock   *os.File
	born   time.Time
	owners []process.ID
	// session is the first caller's, and tmp is nil until there has been one.
	session Session
	tmp     *private.Tmp
	homes   map[homeKey]*private.Home

	// confinement is nil until a sandbox has been proven, and after its jobs have been killed.
	confinement *confinement
	surveyor    workspace.Surveyor
	indexes     workspace.Indexes
	// guard is nil until the first confinement.
	guard  *workspace.Guard
	report func(workspace.Quarantined)
	// running are the lines under way, and lingering the confined ones that have left jobs.
	running, lingering []*line
	// waiting are the views that have changes which are not applied yet.
	waiting       []*gitview.View
	nextViewCheck time.Time
	// hostGroups are the process groups of the jobs that unconfined lines have left.
	hostGroups []int
	// notes wait for the end of the next line. told are those that a session gets only once.
	notes []string
	told  map[string]bool
	// monitor serves checkpoints, and has a lock of its own.
	monitor fsmonitor.Monitor
}

// Run plays the daemon on a listening socket. It tells report of each file that it sets aside.
func Run(listener *os.File, report func(workspace.Quarantined)) error {
	d := &daemon{lock: ipc.Second(), born: time.Now(), homes: map[homeKey]*private.Home{}, told: map[string]bool{}}
	d.report = report
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	syscall.CloseOnExec(int(listener.Fd()))
	go d.accept(listener)
	for ticks := time.Tick(tick); ; {
		// The last lock is never released: a caller that comes now is hung up on, and starts a new daemon.
		select {
		case <-stop:
			d.mu.Lock()
			d.clearUp()
			return nil
		case <-ticks:
			d.mu.Lock()
			if d.over() {
				return d.finish()
			}
			d.attend()
			d.mu.Unlock()
		}
	}
}

func (d *daemon) accept(listener *os.File) {
	for {
		socket, err := ipc.Accept(listener)
		if err != nil {
			time.Sleep(tick) // out of descriptors, for now
			continue
		}
		go d.serve(socket)
	}
}

// serve answers one caller. A failed write is not checked for, as the next read sees the hang-up too.
func (d *daemon) serve(socket *os.File) {
	defer socket.Close()
	link := ipc.NewLink(socket)
	var caller greeting
	if link.Decode(&caller) != nil {
		return
	}
	status := d.greet(caller, socket)
	if link.Encode(status) != nil || status.Trouble != nil {
		return
	}
	d.lookAhead(caller.Session.Places)
	var latest *line
	underWay := false
	for r := new(request); link.Decode(r) == nil; r = new(request) {
		switch {
		case r.Begin != nil && !underWay:
			var lifeline *os.File
			var start Start
			latest, lifeline, start = d.begin(*r.Begin, caller.Session)
			underWay = latest != nil
			_, _ = ipc.SendFile(socket, lifeline), link.Encode(start)
			lifeline.Close()
		case r.Proxy && underWay:
			control, trouble := d.openProxy(latest)
			_, _ = ipc.SendFile(socket, control), link.Encode(trouble)
			control.Close()
		case r.End != nil && underWay:
			underWay = false
			_ = link.Encode(d.end(latest, *r.End))
		case r.Changes != nil:
			_ = link.Encode(d.monitor.Changes(*r.Changes))
		case r.Plan && latest != nil:
			_ = link.Encode(latest.layout.Plan)
		default:
			ipc.HangUp(socket)
		}
	}
	if underWay {
		// The caller was killed, and its line may not be dead yet.
		notes := d.end(latest, ending{Ran: true, Jobs: true}).Notes
		d.mu.Lock()
		defer d.mu.Unlock()
		d.note(notes...)
	}
}

func (d *daemon) greet(caller greeting, socket *os.File) Status {
	if caller.Version != version {
		const cause = "another version of loopsh started this session"
		return Status{Trouble: &backend.Unavailable{Cause: cause, Fix: "start the agent again"}}
	}
	if !process.PeerSharesMounts(socket) {
		const cause = "this call comes from another sandbox or container than the session's first"
		return Status{Trouble: &backend.Unavailable{Cause: cause, Fix: "give it a LOOPSH_SESSION of its own"}}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	err := d.admit(caller.Session)
	if err == nil {
		err = d.getReady(caller.Session.Tools)
	}
	if err != nil {
		return Status{Trouble: unavailable(err)}
	}
	d.recoverViews(caller.Session)
	f := d.confinement.Features()
	return Status{Degraded: f.Degraded, Mounts: f.Mounts, Holder: f.Holder, Swept: d.guard.Pending()}
}

// lookAhead does part of a line's planning while the caller is judging that line.
func (d *daemon) lookAhead(places paths.Places) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.surveyor.LookAhead(places)
}

func unavailable(err error) *backend.Unavailable {
	if known, ok := errors.AsType[*backend.Unavailable](err); ok {
		return known
	}
	cause := fmt.Sprintf("the sandbox cannot be laid out (%v)", err)
	return &backend.Unavailable{Cause: cause, Fix: "mend that, and try again"}
}

// admit notes who is calling, and sets the session up for the first.
func (d *daemon) admit(s Session) error {
	if !s.lockedBy(d.lock) {
		return fmt.Errorf("%s has been replaced", s.Dir)
	}
	if owner, ok := process.Find(s.Owner); ok && !slices.Contains(d.owners, owner) {
		d.owners = append(d.owners, owner)
		s.recordProcesses(d.owners)
	}
	if d.tmp != nil {
		return nil
	}
	if err := errors.Join(os.MkdirAll(s.sharedMemory(), 0o700), os.MkdirAll(s.varTmp(), 0o700)); err != nil {
		return err
	}
	tmp, err := private.OpenTmp(s.Folder())
	if err != nil {
		return err
	}
	tmp.StartedBy(s.Owner)
	d.session, d.tmp, d.indexes.Dir = s, tmp, filepath.Join(s.Folder(), "indexes")
	go s.clearAbandoned()
	return nil
}

// getReady deals with what jobs have planted, and makes sure that lines can be confined with tools.
func (d *daemon) getReady(tools backend.Tools) error {
	if d.guard != nil {
		d.guard.Check()
	}
	if err := d.confine(tools); err != nil {
		return err
	}
	if d.guard == nil {
		d.guard = workspace.NewGuard(d.session.Folder(), jobs{d}, &d.indexes, d.confinement.enforcement())
		d.guard.Report = d.report
	}
	return nil
}

// attend does what cannot wait for the next line.
func (d *daemon) attend() {
	if d.guard == nil {
		return
	}
	d.settleLingering()
	if time.Now().After(d.nextViewCheck) {
		d.settleViews()
	}
	d.guard.Tick()
	d.tmp.Tick()
	d.confinement.publishIfDue()
	// A group is forgotten before another process can get its number.
	d.hostGroups = slices.DeleteFunc(d.hostGroups, func(group int) bool { return process.Gone(-group) })
}

func (d *daemon) over() bool {
	if d.tmp == nil {
		return time.Since(d.born) > unclaimed
	}
	d.owners = slices.DeleteFunc(d.owners, func(owner process.ID) bool { return !owner.Alive() })
	return len(d.owners) == 0 || !d.session.lockedBy(d.lock)
}

// finish ends the session for good.
func (d *daemon) finish() error {
	d.clearUp()
	if d.tmp == nil || !d.session.lockedBy(d.lock) {
		return nil
	}
	return d.session.remove()
}

// clearUp kills the session's processes, and leaves the workspace as they should have.
func (d *daemon) clearUp() {
	if d.tmp == nil {
		return
	}
	jobs{d}.Kill()
	for _, group := range d.hostGroups {
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
	for _, l := range slices.Concat(d.running, d.lingering) {
		l.detachClones()
		d.release(l)
		d.releaseViews(l)
	}
	d.settleViews() // what has to wait is left to the workspace's next session
	if d.guard != nil {
		d.guard.Close()
	}
	d.tmp.Close()
	if !d.session.lockedBy(d.lock) {
		return // the state folder may be being deleted, which would fail if closing a home wrote to it
	}
	for _, home := range d.homes {
		home.Close()
	}
}
