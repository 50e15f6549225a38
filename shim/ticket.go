package shim

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"loopsh/gate/action"
)

// A ticket carries a yes from an agent's own dialog to its shell. The hook adds
// one to the call that the dialog shows, so it reaches the shell only if the
// person allows that call. It is good once, for what the person was shown.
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
	grounds, _ := json.Marshal(v) // it holds nothing that cannot be encoded
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %q %q %q %q %s", version, ticket, sh.Session.Key(), action.Resolve(sh.Dir), line, grounds))
	return filepath.Join(sh.Settings.Places.State, "tickets", fmt.Sprintf("%x", sum))
}

// WithTicket returns line with a ticket that answers the question in v.
func (sh *Shell) WithTicket(line string, v action.Verdict) (string, error) {
	ticket := rand.Text()
	path := sh.ticketFile(ticket, line, v)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	others, _ := os.ReadDir(filepath.Dir(path))
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > ticketLife {
			os.Remove(filepath.Join(filepath.Dir(path), other.Name()))
		}
	}
	return line + ticketMark + ticket, os.WriteFile(path, nil, 0o600)
}

// redeem takes the ticket off a line, and returns the function that spends it.
func (sh *Shell) redeem(text string) (line string, approved func(action.Verdict) bool) {
	line, ticket := cutTicket(text)
	if ticket == "" {
		return text, nil
	}
	return line, func(v action.Verdict) bool {
		path := sh.ticketFile(ticket, line, v)
		info, err := os.Stat(path)
		return err == nil && os.Remove(path) == nil && time.Since(info.ModTime()) < ticketLife
	}
}
