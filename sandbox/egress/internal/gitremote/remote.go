package gitremote

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/sandbox/egress/internal/service"
)

// A remote is one granted repository.
type remote struct {
	git.Address
	line   *service.Line
	grants []action.GitRemote

	account  func() (git.Account, error)
	upstream func() (*upstream, error)
}

func newRemote(line *service.Line, address git.Address, grant action.GitRemote) *remote {
	r := &remote{Address: address, line: line, grants: []action.GitRemote{grant}}
	r.account = sync.OnceValues(func() (git.Account, error) {
		dir := ""
		for _, grant := range r.grants {
			dir = cmp.Or(dir, grant.Dir)
		}
		return git.OpenAccount(line.Context, line.Places, line.Env, dir)
	})
	r.upstream = sync.OnceValues(r.connect)
	return r
}

func (r *remote) anonymous() bool {
	return !slices.ContainsFunc(r.grants, func(g action.GitRemote) bool { return !g.Anonymous })
}

func (r *remote) mayPush() bool {
	return slices.ContainsFunc(r.grants, func(g action.GitRemote) bool { return len(g.Pushes) > 0 || g.AskPushes })
}

func (r *remote) onGitHub() bool {
	return r.Host == "github.com" ||
		slices.ContainsFunc(r.line.Grant.GitHub, func(a action.GitHubAccess) bool { return a.Host == r.HostPort() })
}

// isAt reports whether an address is a spelling of r's.
func (r *remote) isAt(a git.Address) bool {
	sameName := a.Name() == r.Name() || (r.onGitHub() && strings.EqualFold(a.Name(), r.Name()))
	sameUser := r.Scheme != "ssh" || a.User == r.User
	return sameName && sameUser && a.Scheme == r.Scheme && a.HostPort() == r.HostPort()
}

// record logs a request, such as "fetch" or "push topic to", and returns err, which is why it was refused, or nil.
func (r *remote) record(what string, err error) error {
	contact := action.Contact{Host: r.HostPort(), What: what + " " + r.Name()}
	if err != nil {
		contact.Refused = err.Error()
	}
	r.line.Record(contact)
	return err
}

// firstRequest says for the log what the start of a program does. A push logs each of its commands later.
func firstRequest(program string) string {
	if program == uploadPack {
		return "fetch"
	}
	return "list the refs of"
}

// admit refuses a call that changes the repository, unless the line may push to it.
func (r *remote) admit(writes bool) error {
	if !writes || r.mayPush() {
		return nil
	}
	return r.record("push to", forbid("this line may only fetch from %s; %s", r.Name(), ownLine))
}

// forbid returns a refusal. Git prints the text of a 403, and does not ask for a password as it does after a 401.
func forbid(format string, args ...any) error {
	return service.StatusError{Status: http.StatusForbidden, Err: fmt.Errorf(format, args...)}
}
