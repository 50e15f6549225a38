package daemon

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"loopsh/internal/process"
	"loopsh/sandbox/internal/backend"
	"loopsh/sandbox/internal/ipc"
	"loopsh/sandbox/internal/private"
	"loopsh/sandbox/internal/workspace"
)

// tick is how often the keeper looks for new servers and for the end of its owners.
const tick = 200 * time.Millisecond

// unclaimed is how long a keeper waits for its first caller.
const unclaimed = 10 * time.Second

type keeper struct {
	mu sync.Mutex
	// lock is the session's folder, locked for as long as the keeper lives.
	lock   *os.File
	born   time.Time
	owners []process.ID
	// session is the first caller's, and tmp is nil until there has been one.
	session Session
	tmp     *private.Tmp
	// zombies is set once an orphan has been seen to stay one.
	zombies atomic.Bool

	confinement
	surveyor workspace.Surveyor
	indexes  workspace.Indexes
	guard    *workspace.Guard
	// running are the lines under way.
	running []*line
	// hostGroups are the process groups of the jobs that unconfined lines have left.
	hostGroups []int
}

// Keep plays the keeper.
func Keep(socket *os.File) error {
	listener, err := net.FileListener(socket)
	if err != nil {
		return err
	}
	k := &keeper{lock: ipc.Second(), born: time.Now()}
	go func() { k.zombies.Store(!process.OrphansAreReaped()) }()
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				time.Sleep(tick) // out of descriptors, for now
				continue
			}
			go k.serve(ipc.NewLink(conn))
		}
	}()
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	for ticks := time.Tick(tick); ; {
		// The last lock is never released: a caller that comes now is hung up on, and starts a new keeper.
		select {
		case <-stop:
			k.mu.Lock()
			k.clearUp()
			return nil
		case <-ticks:
			k.mu.Lock()
			if k.over() {
				k.clearUp()
				if k.tmp == nil || !k.session.lockedBy(k.lock) {
					return nil
				}
				return k.session.remove()
			}
			k.attend()
			k.mu.Unlock()
		}
	}
}

func (k *keeper) serve(link ipc.Link) {
	defer link.Close()
	for r := new(request); link.Decode(r) == nil; r = new(request) {
		k.mu.Lock()
		l, plan := k.answer(*r)
		k.mu.Unlock()
		_ = link.Encode(plan) // the next read sees a hang-up too
		if l != nil {
			k.follow(l, link)
		}
	}
}

// follow waits for a line to end.
func (k *keeper) follow(l *line, link ipc.Link) {
	var end ending
	heard := link.Decode(&end) == nil
	if !heard {
		end = ending{Jobs: true} // the caller was killed, and its line may not be dead yet
	}
	k.mu.Lock()
	k.end(l, end)
	var after Aftermath
	if heard {
		after = Aftermath{append(k.guard.Notes(), k.tmp.After(l.Line)...), l.refusal()}
	}
	k.mu.Unlock()
	_ = link.Encode(after)
}

func (k *keeper) answer(r request) (*line, Plan) {
	var l *line
	var plan Plan
	err := k.admit(r)
	if err == nil {
		k.guard.Check()
		err = k.confine(r.Session)
	}
	if err == nil && r.Line != nil {
		l, plan, err = k.begin(*r.Line, r.Session)
	}
	if trouble, ok := errors.AsType[*backend.Trouble](err); ok {
		return nil, Plan{Trouble: trouble}
	} else if err != nil {
		return nil, Plan{Trouble: &backend.Trouble{Cause: fmt.Sprintf("the sandbox cannot be laid out (%v)", err), Fix: "mend that, and try again"}}
	}
	plan.Degraded, plan.Swept, plan.Zombies = k.degraded, k.guard.Pending(), k.zombies.Load()
	if k.holder != nil {
		plan.Holder = k.holder.PID
	}
	return l, plan
}

// admit notes who is calling, and sets the session up for the first.
func (k *keeper) admit(r request) error {
	if r.Version != version {
		return &backend.Trouble{Cause: "another version of loopsh started this session", Fix: "start the agent again"}
	}
	s := r.Session
	if !s.lockedBy(k.lock) {
		return fmt.Errorf("%s has been replaced", s.Dir)
	}
	if owner, ok := process.Find(s.Owner); ok && !slices.Contains(k.owners, owner) {
		k.owners = append(k.owners, owner)
		s.noteOwners(k.owners)
	}
	if k.tmp != nil {
		return nil
	}
	tmp, err := private.OpenTmp(s.Folder())
	if err == nil {
		go s.clearAbandoned()
		k.session, k.tmp = s, tmp
		tmp.StartedBy(s.Owner)
		k.indexes.Dir = filepath.Join(s.Folder(), "indexes")
		enforcement := workspace.ByMounts
		if backend.Seatbelt {
			enforcement = workspace.ByPaths
		}
		k.guard = workspace.NewGuard(s.Folder(), sessionJobs{&k.confinement}, &k.indexes, enforcement)
		err = k.makeStandIns()
	}
	return err
}

func (k *keeper) over() bool {
	if k.tmp == nil {
		return time.Since(k.born) > unclaimed
	}
	k.owners = slices.DeleteFunc(k.owners, func(owner process.ID) bool { return !owner.Alive() })
	return len(k.owners) == 0 || !k.session.lockedBy(k.lock)
}

func (k *keeper) clearUp() {
	if k.tmp == nil {
		return
	}
	k.release()
	for _, group := range k.hostGroups {
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
	k.guard.Close()
	k.indexes.Unmark()
	k.tmp.Close()
}
