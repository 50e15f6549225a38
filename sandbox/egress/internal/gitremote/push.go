package gitremote

// This file holds a push to its grant. Nothing in a push says that it is forced, so a ref may only
// move without Force if the proxy itself can prove that the old commit is an ancestor of the new one.
// The server in turn refuses a command whose old id is not the ref's.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/git"
)

// hold reads the commands of a push. If the grant covers them all, it returns the
// whole push, to be streamed. Otherwise it returns what to answer in the server's place.
func (r *remote) hold(ctx context.Context, push io.Reader) (checked io.Reader, refusal []byte) {
	head, err := readPushHead(push)
	if errors.Is(err, io.EOF) || errors.Is(err, os.ErrDeadlineExceeded) {
		return strings.NewReader(""), nil // git or the server has given up, as when a hook fails
	}
	if err != nil {
		err = r.record("push to", fmt.Errorf("this push cannot be checked, as %w", err))
		return nil, inBand(errorBand, fmt.Sprintf("loopsh: %v; start the line with LOOPSH_NEEDS=host\n", err))
	}
	check := pushCheck{remote: r, pack: strings.NewReader("")}
	if head.hasPack() {
		check.pack = &packReader{Reader: push, sum: git.NewHash(len(head.commands[0].to))}
	}
	defer check.close()
	reasons := make([]string, len(head.commands))
	refused := false
	for i, c := range head.commands {
		reasons[i] = "not sent, as another ref was refused"
		if err := check.command(ctx, c); err != nil {
			refused, reasons[i] = true, r.record(describe(c), err).Error()
		}
	}
	if refused {
		_, _ = io.Copy(io.Discard, check.pack) // git reads no answer before it has sent everything
		return nil, head.report(reasons, ownLine)
	}
	for _, c := range head.commands {
		_ = r.record(describe(c), nil)
	}
	return io.MultiReader(bytes.NewReader(head.raw), check.pack), nil
}

func describe(c command) string {
	if isZero(c.to) {
		return action.Push{Ref: c.ref, Delete: true}.String() + " from"
	}
	return action.Push{Ref: c.ref}.String() + " to"
}

// A pushCheck judges the commands of one push.
type pushCheck struct {
	*remote
	// pack is what is still to be sent after the commands.
	pack io.Reader
	// history is opened for the first command that needs it.
	history *git.History
}

func (p *pushCheck) command(ctx context.Context, c command) error {
	var granted, forced, mayAsk bool
	for _, grant := range p.grants {
		mayAsk = mayAsk || grant.AskPushes
		for _, push := range grant.Pushes {
			if matches(push.Ref, c.ref) && push.Delete == isZero(c.to) {
				granted, forced = true, forced || push.Force || push.Delete
			}
		}
	}
	moves := !isZero(c.from)
	switch {
	case forced:
		return nil
	case isZero(c.to):
		return forbid("this line may not delete it")
	case !granted && (!mayAsk || !p.line.Ask(ctx, p.HostPort(), describe(c)+" "+p.Name())):
		return forbid("this line may not push to it")
	case moves && strings.HasPrefix(c.ref, "refs/tags/"):
		return forbid("this line may not move a tag, which takes --force")
	case moves && !p.isFastForward(ctx, c):
		return forbid("this line may not force a push, and this is not shown to be a fast-forward")
	}
	return nil
}

// matches reports whether a ref fits a pattern, in which the first "*" stands for any text.
func matches(pattern, ref string) bool {
	prefix, suffix, isPattern := strings.Cut(pattern, "*")
	rest, hasPrefix := strings.CutPrefix(ref, prefix)
	return pattern == ref || (isPattern && hasPrefix && strings.HasSuffix(rest, suffix))
}

func (p *pushCheck) isFastForward(ctx context.Context, c command) bool {
	if p.history == nil {
		account, err := p.account()
		if err != nil {
			return false
		}
		// The pack has the commits of a repository that only the line can see, such as a clone in its /tmp.
		const packStart = 4 << 20
		start, _ := io.ReadAll(io.LimitReader(p.pack, packStart)) // the server refuses a pack that is cut short
		p.pack = io.MultiReader(bytes.NewReader(start), p.pack)
		// One that could not be opened proves nothing.
		history, _ := account.Runner().OpenHistory(ctx, len(c.to), p.objectFolders(), start)
		p.history = &history
	}
	return p.history.Proves(ctx, c.to, c.from)
}

func (p *pushCheck) objectFolders() []string {
	folders := slices.Clone(p.line.Objects)
	for _, grant := range p.grants {
		if repo, ok := git.Around(grant.Dir); ok {
			folders = append(folders, filepath.Join(repo.Common, "objects"))
		}
	}
	return folders
}

func (p *pushCheck) close() {
	if p.history != nil {
		p.history.Close()
	}
}
