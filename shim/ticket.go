package shim

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"loopsh/gate/action"
	"loopsh/internal/paths"
)

// A ticket carries a yes from an agent's own dialog to its shell. The hook adds
// one to the call that the dialog shows, so it reaches the shell only if the
// person allows that call. It is good once, for what the person was shown. It
// carries the reviewer's verdict too, which the hook needs in order to know whether to ask.
const (
	ticketMark = "\n# loopsh-ticket "
	ticketLife = 12 * time.Hour
)

// HasTicket reports whether a line ends in a ticket. The model's own never may.
func HasTicket(line string) bool {
	_, ticket := cutTicket(line)
	return ticket != ""
}

func cutTicket(text string) (line, ticket string) {
	at := strings.LastIndex(text, ticketMark)
	if at < 0 || strings.ContainsAny(text[at+len(ticketMark):], " \n") {
		return text, ""
	}
	return text[:at], text[at+len(ticketMark):]
}

// ticketFile is named after everything that a ticket is bound to.
func (sh *Shell) ticketFile(ticket, line string, v action.Verdict) string {
	const version = 1
	shown, _ := json.Marshal(v) // it holds nothing that cannot be encoded
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %q %q %q %q %s %s", version, ticket, sh.Session.Key(), paths.Resolve(sh.Dir), line, shown, grounds(v)))
	return filepath.Join(sh.Settings.Places.State, "tickets", fmt.Sprintf("%x", sum))
}

// A stub is what a ticket stands for: the verdict once the reviewer has had its say.
type stub struct {
	action.Verdict
	Hint string `json:"hint"`
}

// Prejudge judges a line for an agent's hook, as its shell later will. If the
// reviewer had a say or the person is to be asked, it returns the line with a
// ticket, so that neither is asked again. Otherwise it returns no line.
func (sh *Shell) Prejudge(ctx context.Context, line string) (v action.Verdict, ticketed string, err error) {
	g, _ := sh.Gate() // the shell reports a missing sandbox
	call := Call{Line: line}
	judged := g.Judge(ctx, sh.Action(call))
	if judged.Decision != action.Ask || sh.answered(sh.Action(call), call, judged) {
		return judged, "", nil
	}
	v = sh.review(ctx, g, sh.Action(call), call, judged)
	ticket := rand.Text()
	path := sh.ticketFile(ticket, line, judged)
	data, err := json.Marshal(stub{v, v.Hint})
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return v, "", err
	}
	others, _ := os.ReadDir(filepath.Dir(path))
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > ticketLife {
			os.Remove(filepath.Join(filepath.Dir(path), other.Name()))
		}
	}
	return v, line + ticketMark + ticket, os.WriteFile(path, data, 0o600)
}

// redeem spends the call's ticket, if it has one for the gate's verdict v. It
// then puts the reviewer's say in v, and the person's yes in call.
func (sh *Shell) redeem(call *Call, v *action.Verdict) bool {
	if call.ticket == "" {
		return false
	}
	path := sh.ticketFile(call.ticket, call.Line, *v)
	info, statErr := os.Stat(path)
	data, readErr := os.ReadFile(path)
	var s stub
	if errors.Join(statErr, readErr, os.Remove(path), json.Unmarshal(data, &s)) != nil || time.Since(info.ModTime()) > ticketLife {
		return false
	}
	v.Decision, v.Stage, v.Reason, v.Remember, v.Reviews, v.Hint = s.Decision, s.Stage, s.Reason, s.Remember, s.Reviews, s.Hint
	call.approved = true
	return true
}
