package shim

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopsh/gate/action"
	"loopsh/gate/ask"
	"loopsh/gate/audit"
	"loopsh/gate/session"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/internal/process"
	"loopsh/sandbox"
)

// ReportQuarantined logs what a session's daemon has set aside or held back, and asks the person whether they
// want it. It is for sandbox.Init, runs in the daemon, and does not wait for the answer.
func ReportQuarantined(q sandbox.Quarantined) {
	places := q.Places
	s, _ := session.WithKey(places.State, sessionKeyOf(places, q.SessionDir)) // without it, the row names no session
	name := places.Display(q.Path)
	reason := name + " can make a program run code, and a confined line or job may have made it"
	line, undo := "set aside "+name, "brings it back"
	request := ask.Request{
		ID: q.ID, Time: q.Time, Session: s.ID, Line: name, Dir: places.Root, Action: ask.Restore,
		Verdict: action.Verdict{
			Decision: action.Ask, Stage: action.BySandbox,
			Reason: reason + ", so it was moved to " + places.Display(q.Kept),
		},
	}
	if !q.Held.Empty() {
		changes := q.Held.Describe(places)
		reason = "a confined line made these changes, which can make a program run code"
		line, undo = "held back "+strings.Join(changes, ", "), "applies them"
		request.Line, request.Held, request.Verdict.Reason = strings.Join(changes, "\n"), true, reason
		if len(q.Held.Files) > 0 {
			request.Verdict.Reason += "; the new files are in " + places.Display(q.Kept)
		}
	}

	// The agent's note and "loopsh restore" tell of the file even if the log or the queue cannot be written.
	_ = logQuarantine(places, audit.Row{
		ID: q.ID, Session: s.ID, Line: line,
		Verdict: action.Verdict{
			Decision: action.Deny, Stage: action.BySandbox, Sandboxed: true,
			Reason: reason + "; loopsh restore " + q.ID + " " + undo,
		},
	}, RefusedStatus)
	// The question is shown by "loopsh watch" for as long as the daemon runs.
	queue := ask.QueueIn(places.State)
	_ = queue.Add(ask.Pending{
		Request: request, Fingerprint: cmp.Or(q.Path, places.Root+"\n"+request.Line), Workspace: places.Root,
		SessionKey: s.Key(), Waiter: os.Getpid(), Client: os.Getpid(),
	})
	if !queue.HasApprover() { // an approver sends its own notification
		// The daemon has no environment. The agent's is the person's own, and no line can change it.
		ask.Notify(places, process.Environ(s.Owner), request)
	}
}

func logQuarantine(places paths.Places, row audit.Row, exit int) error {
	row.Time, row.Tool, row.Cwd, row.Workspace = time.Now(), audit.Quarantine, places.Root, places.Root
	log := audit.In(places.State)
	if err := log.Add(row); err != nil {
		return err
	}
	return log.End(row.ID, exit)
}

// Restore moves a file from quarantine to path, or applies held changes, which have no path. It logs that, and
// closes the request. It returns what was in the way, which is now in quarantine itself.
func Restore(places paths.Places, q sandbox.Quarantined, path string) (displaced *sandbox.Quarantined, err error) {
	displaced, err = restore(places, q, path)
	if err == nil {
		ask.QueueIn(places.State).Remove(q.ID)
	}
	return displaced, err
}

func restore(places paths.Places, q sandbox.Quarantined, path string) (*sandbox.Quarantined, error) {
	if q.Workspace != "" {
		places.Root = q.Workspace
	}
	byPerson := action.Verdict{Decision: action.Allow, Stage: action.ByPerson, Reason: "the user restored " + q.ID}
	name := places.Display(path)
	var displaced *sandbox.Quarantined
	var err, logErr error
	if q.Held.Empty() {
		displaced, err = sandbox.QuarantineIn(places.State).Restore(q, path)
	} else {
		name = strings.Join(q.Held.Describe(places), ", ")
		displaced, err = sandbox.QuarantineIn(places.State).Apply(context.Background(), q, git.Find(places))
	}
	row := audit.Row{ID: audit.NewID(), Line: "restore " + name, Verdict: byPerson}
	if displaced != nil {
		byPerson.Reason = "it was in the way of " + q.ID + "; loopsh restore " + displaced.ID + " brings it back"
		line := "set aside " + cmp.Or(strings.Join(displaced.Held.Describe(places), ", "), name)
		logErr = logQuarantine(places, audit.Row{ID: displaced.ID, Line: line, Verdict: byPerson}, 0)
	}
	if err != nil {
		return displaced, fmt.Errorf("%s could not be restored: %w", name, err)
	}
	if err := cmp.Or(logErr, logQuarantine(places, row, 0)); err != nil {
		return displaced, fmt.Errorf("%s is restored, but the log cannot be written: %w", name, err)
	}
	return displaced, nil
}

// answerRestore carries out the answer to a request about a file in quarantine. After a denial, the file stays there.
func answerRestore(places paths.Places, id string, choice ask.Choice) error {
	if choice == ask.Deny {
		return nil
	}
	all, err := sandbox.QuarantineIn(places.State).List()
	if err != nil {
		return err
	}
	at := slices.IndexFunc(all, func(q sandbox.Quarantined) bool {
		return q.ID == id && (q.Path != "" || !q.Held.Empty())
	})
	if at < 0 {
		return fmt.Errorf("the file of request %s is no longer in quarantine", id)
	}
	_, err = restore(places, all[at], all[at].Path)
	return err
}

// askAboutQuarantine puts the session's open questions about files in quarantine on the person's terminal,
// if this line has one. A question that gets no answer there stays in the queue.
func (a asker) askAboutQuarantine(ctx context.Context) {
	if a.options.Client != nil || a.queue.HasApprover() {
		return
	}
	terminal := a.options.openTerminal()
	if terminal == nil {
		return
	}
	defer terminal.Close()
	release, err := a.queue.LockTerminal(ctx)
	if err != nil {
		return
	}
	defer release()
	for _, p := range a.queue.Unanswered() {
		if p.Action != ask.Restore || p.SessionKey != a.session.Key() {
			continue
		}
		_, err := terminal.Ask(ctx, p.Request, func(choice ask.Choice) error {
			// A denial changes nothing, so it ends the question even if that was settled elsewhere.
			if _, err := Answer(a.places, p.ID, ask.Answer{Choice: choice}); err != nil && choice != ask.Deny {
				return err
			}
			return nil
		})
		if err != nil {
			return
		}
	}
}

// sessionKeyOf returns the key of the session whose sandbox has the folder dir. See Shell.boxDir.
func sessionKeyOf(places paths.Places, dir string) string {
	rest := strings.TrimPrefix(dir, filepath.Join(places.State, sandbox.SessionsFolder)+"/")
	key, _, _ := strings.Cut(rest, "/")
	return key
}
