package repo

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"loopsh/internal/git"
)

// logMessage is what the reflog says of a ref that is put back.
const logMessage = "loopsh undo"

// update runs a command that changes refs. env can name another committer than loopsh.
func (t tree) update(ctx context.Context, env []string, args ...string) error {
	return t.updateWith(ctx, git.Command{Args: args, Env: env})
}

func (t tree) updateWith(ctx context.Context, c git.Command) error {
	c.Env = append([]string{"GIT_COMMITTER_NAME=loopsh", "GIT_COMMITTER_EMAIL=loopsh@localhost"}, c.Env...)
	c.Locks = true
	_, err := t.run(ctx, c)
	return err
}

func (e editor) moveRefs(ctx context.Context, moves []Step) error {
	now, todo, err := e.pending(ctx, moves)
	if len(todo) == 0 {
		return err
	}
	if !now.usesReftable() {
		todo, err = e.moveDamagedRefs(now, todo)
		if err != nil {
			return err
		}
	}
	t, err := now.open(ctx)
	if err != nil {
		return err
	}
	// One transaction cannot replace a with a/b, or change both HEAD and its branch.
	coming, folders := values{}, map[text]bool{}
	for _, s := range where(todo, func(s Step) bool { return s.After.exists() }) {
		coming[s.Name] = s.After
		for i, c := range []byte(s.Name) {
			folders[s.Name[:i]] = folders[s.Name[:i]] || c == '/'
		}
	}
	var first, together, alone []Step
	for _, s := range todo {
		switch {
		case !s.After.exists() && (folders[s.Name] || coming.above(s.Name) != ""):
			first = append(first, s)
		case s.isRefUnder("refs/") && s.Before.target() == "" && s.After.target() == "":
			together = append(together, s)
		default:
			alone = append(alone, s)
		}
	}
	for _, batch := range slices.Concat([][]Step{first, together}, slices.Collect(slices.Chunk(alone, 1))) {
		// What an incidental ref held may have been pruned before it could be saved.
		if err := t.moveRefs(ctx, batch); err != nil && slices.ContainsFunc(batch, Step.visible) {
			return fmt.Errorf("put back %s: %w", batch[0].subject(), err)
		}
	}
	return nil
}

// moveRefs changes refs in one transaction, which fails unless each holds its Before. A symbolic After must come alone.
func (t tree) moveRefs(ctx context.Context, moves []Step) error {
	if len(moves) == 0 {
		return nil
	}
	if target := moves[0].After.target(); target != "" {
		return t.update(ctx, nil, "symbolic-ref", "-m", logMessage, "--", string(moves[0].Name), string(target))
	}
	// If loopsh dies while it writes this, git sees no commit and changes nothing.
	input := []string{"start"}
	for _, s := range moves {
		old := s.Before.object() // for a symbolic ref it is empty, which git does not check
		switch {
		case !s.After.exists():
			input = append(input, "delete "+string(s.Name), old)
		case !s.Before.exists():
			input = append(input, "create "+string(s.Name), s.After.object())
		default:
			input = append(input, "update "+string(s.Name), s.After.object(), old)
		}
	}
	args := []string{"update-ref", "--no-deref", "-m", logMessage, "-z", "--stdin"}
	if moves[0].isRefUnder("refs/") {
		args = append(args, "--create-reflog")
	}
	return t.updateWith(ctx, git.Command{Args: args, Stdin: terminated(append(input, "commit"), "\x00")})
}

// moveDamagedRefs writes as files the refs that git would refuse to change, and returns the other moves.
func (e editor) moveDamagedRefs(now *reading, moves []Step) (others []Step, err error) {
	if err := os.MkdirAll(now.common().path("refs"), 0o777); err != nil {
		return nil, err
	}
	for _, s := range moves {
		damaged := func(v Value) bool {
			valid := v.object() != "" || strings.HasPrefix(string(v.target()), "refs/")
			return !valid && (v.exists() || s.isHead())
		}
		file := now.files[s.Name].Value
		isEmptyFile := file.exists() && !s.Before.exists()
		if !damaged(s.Before) && !damaged(s.After) && !isEmptyFile {
			others = append(others, s)
			continue
		}
		var to Value
		if s.After.exists() {
			to = Value{Mode: unix.S_IFREG | 0o644, Text: s.After.Text + "\n"}
		}
		if err := e.job.swapFile(e.dir, s.Name, file, to); err != nil {
			return nil, fmt.Errorf("put back %s: %w", s.subject(), err)
		}
	}
	return others, nil
}
