package shim

import (
	"context"
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/sandbox/egress"
)

// A proxyWatcher answers the proxy's questions about one running line, and logs what that line contacts.
type proxyWatcher struct {
	pipeline pipeline
	// line is that line's row.
	line audit.Row
	// contacts are the line's so far, and unlogged is set if the log has lower counts.
	contacts []action.Contact
	unlogged bool
}

// ask puts a question to the person, if one is there now. A line cannot wait for an answer that may never come.
func (w *proxyWatcher) ask(ctx context.Context, q egress.Question) egress.Answer {
	p := w.pipeline
	v := p.gate.JudgeConnection(ctx, w.line.Verdict, q.Host, q.What)
	if v.Decision != action.Ask || !p.person.present() {
		return egress.Unanswered
	}
	r := request{Action: action.Action{Tool: action.Connect, Input: q.Host}, parentLine: w.line.Line}
	if q.What != "" {
		r.Input += ": " + q.What
	}
	row := p.log.newRow(r.Action, v)
	row.Parent = w.line.ID
	err := p.logAndAsk(ctx, &r, &row, p.log.Add)
	p.person.queue.Remove(row.ID)
	if err == nil && row.Decision == action.Allow {
		return egress.Allowed
	}
	_ = p.log.End(row.ID, RefusedStatus) // the decision itself is logged
	if row.Stage == action.ByPerson {
		return egress.Declined
	}
	return egress.Unanswered
}

// present reports whether a question would reach the person now.
func (a asker) present() bool {
	if client := a.options.Client; client != nil {
		return client.Attended
	}
	terminal := a.options.openTerminal()
	if terminal != nil {
		terminal.Close()
	}
	return terminal != nil || a.queue.HasApprover()
}

// A row lists this many kinds of request, and then this many more hosts. The rest are counted together.
const maxContacts, maxFurtherHosts = 30, 20

// record counts a request. The first of each kind is logged at once, in case this process is killed.
func (w *proxyWatcher) record(c action.Contact) {
	summary := action.Contact{Host: c.Host, What: "other requests"}
	if c.Refused != "" {
		summary.Refused = "for various reasons"
	}
	if w.index(c) < 0 && len(w.contacts) >= maxContacts {
		c = summary
	}
	if w.index(c) < 0 && len(w.contacts) >= maxContacts+maxFurtherHosts {
		c.Host = "other hosts"
	}
	if i := w.index(c); i >= 0 {
		w.contacts[i].Count++
		w.unlogged = true
		return
	}
	c.Count = 1
	w.contacts = append(w.contacts, c)
	w.log()
}

// index returns where requests of the same kind as c are counted, or -1.
func (w *proxyWatcher) index(c action.Contact) int {
	return slices.IndexFunc(w.contacts, func(known action.Contact) bool {
		return known.Host == c.Host && known.What == c.What && known.Refused == c.Refused
	})
}

func (w *proxyWatcher) log() {
	row := w.line
	row.Contacts = w.contacts
	_ = w.pipeline.log.Contact(row) // the line's end reports a log that fails
	w.unlogged = false
}

// finish logs the final counts, and returns the contacts.
func (w *proxyWatcher) finish() []action.Contact {
	if w.unlogged {
		w.log()
	}
	return w.contacts
}
