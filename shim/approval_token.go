package shim

import (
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
	"loopsh/gate/session"
	"loopsh/internal/paths"
)

const (
	// tokenPrefix starts the comment in which a token follows its line.
	tokenPrefix   = "\n# loopsh-ticket "
	tokenLifetime = 12 * time.Hour
)

// A tokenStore keeps approval tokens, which carry a yes from an agent's own dialog to its shell. The hook appends a
// token to the line that the dialog shows, so the token reaches the shell only if the person allows that line.
// It is good once, and only for what the person was shown. It also carries the reviewer's verdict, which the
// hook has had to get in order to know whether to ask.
type tokenStore struct {
	folder  string
	session session.Session
	cwd     string
}

// A storedVerdict is what a token stands for: the verdict after the review. A Verdict's own JSON omits the hint.
type storedVerdict struct {
	action.Verdict
	Hint string `json:"hint"`
}

// cutToken splits a text into the line and its token, which may be empty.
func cutToken(text string) (line, token string) {
	at := strings.LastIndex(text, tokenPrefix)
	if at < 0 || strings.ContainsAny(text[at+len(tokenPrefix):], " \n") {
		return text, ""
	}
	return text[:at], text[at+len(tokenPrefix):]
}

// HasToken reports whether a line ends in an approval token. A line from the model never may.
func HasToken(line string) bool {
	_, token := cutToken(line)
	return token != ""
}

// path returns a token's file. Its name is a hash of everything that the token is bound to.
func (s tokenStore) path(token, line string, judged action.Verdict) string {
	const version = 1
	shown, _ := json.Marshal(judged) // it holds nothing that cannot be encoded
	bound := fmt.Appendf(nil, "%d %q %q %q %q %s %s",
		version, token, s.session.Key(), paths.Resolve(s.cwd), line, shown, fingerprint(judged))
	return filepath.Join(s.folder, fmt.Sprintf("%x", sha256.Sum256(bound)))
}

// issue returns the line with a new token. judged is the gate's verdict, and reviewed the verdict after the review.
func (s tokenStore) issue(line string, judged, reviewed action.Verdict) (string, error) {
	data, err := json.Marshal(storedVerdict{reviewed, reviewed.Hint})
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(s.folder, 0o700); err != nil {
		return "", err
	}
	others, _ := os.ReadDir(s.folder)
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > tokenLifetime {
			os.Remove(filepath.Join(s.folder, other.Name()))
		}
	}
	token := rand.Text()
	return line + tokenPrefix + token, os.WriteFile(s.path(token, line, judged), data, 0o600)
}

// redeem uses up a request's token, if it has one that was issued for the gate's verdict v.
// It returns the verdict after the review. Without a valid token it returns v.
func (s tokenStore) redeem(r request, v action.Verdict) (_ action.Verdict, valid bool) {
	if r.token == "" {
		return v, false
	}
	path := s.path(r.token, r.Input, v)
	info, statErr := os.Stat(path)
	data, readErr := os.ReadFile(path)
	removeErr := os.Remove(path) // of two calls at the same time, only one succeeds here
	var stored storedVerdict
	parseErr := json.Unmarshal(data, &stored)
	if errors.Join(statErr, readErr, removeErr, parseErr) != nil || time.Since(info.ModTime()) > tokenLifetime {
		return v, false
	}
	v.Decision, v.Stage, v.Reason, v.Hint = stored.Decision, stored.Stage, stored.Reason, stored.Hint
	v.Remember, v.Reviews = stored.Remember, stored.Reviews
	return v, true
}
