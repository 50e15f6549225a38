package shim

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"loopsh/gate/action"
	"loopsh/sandbox"
)

// Interact reads lines from stdin and runs each in turn, keeping the folder and
// the exported variables from one to the next. show is given each outcome. It
// returns the last, at the end of input or once a line has ended its shell.
func (sh *Shell) Interact(ctx context.Context, call Call, show func(sandbox.Result, error)) (last sandbox.Result, err error) {
	input := newPrompter(os.Stdin)
	for {
		call.Line, err = input.command("loopsh " + action.Printable(abbreviated(sh.Settings.Places, sh.Dir)) + "$ ")
		if errors.Is(err, io.EOF) {
			return sandbox.Result{Code: last.Code}, nil
		} else if err != nil {
			return last, err
		}
		if strings.TrimSpace(call.Line) == "" {
			continue
		}
		var before, after *Ending
		call.began, call.Ended = func(e Ending) { before = &e }, func(e Ending) { after = &e }
		last, err = sh.Run(ctx, call)
		if show(last, err); err == nil && last.Signal == 0 && after == nil {
			return last, nil
		}
		exported := sh.exported
		if before != nil && after != nil {
			exported = carried(exported, before.Env, after.Env)
			sh.follow(*after)
		}
		// The settings are read again, since an answer may have added to them.
		if sh, err = Open(ctx, Options{Say: sh.say, Workspace: sh.Settings.Places.Root}); err != nil {
			return last, err
		}
		sh.exported = exported
	}
}

func abbreviated(places action.Places, dir string) string {
	places.Root = ""
	return places.Display(dir)
}

// follow moves to the folder in which a line ended.
func (sh *Shell) follow(e Ending) {
	dir := e.Dir
	if logical := lookUp(e.Env, "PWD"); filepath.IsAbs(logical) && action.Resolve(logical) == dir {
		dir = filepath.Clean(logical)
	}
	for _, next := range []string{dir, sh.Dir, sh.Settings.Places.Root} {
		if os.Chdir(next) == nil {
			if os.Setenv("PWD", next); next != dir {
				sh.say("now in " + next + ": the line's folder is gone, or is there only inside the sandbox")
			}
			return
		}
	}
}

// carried returns the changes to the environment so far, with those between a line's start and its end.
func carried(changes, before, after []string) []string {
	changes = slices.Clone(changes)
	note := func(name, change string) {
		if !syntax.ValidName(name) || strings.HasPrefix(name, "LOOPSH_") || slices.Contains([]string{"PWD", "SHLVL", "_"}, name) {
			return
		}
		if name == "OLDPWD" {
			os.Setenv(name, lookUp(after, name)) // it steers only "cd -", which the gate takes as unknown
			return
		}
		changes = append(slices.DeleteFunc(changes, func(old string) bool { return old == name || strings.HasPrefix(old, name+"=") }), change)
	}
	for _, pair := range after {
		if name, value, _ := strings.Cut(pair, "="); name == "PATH" && !slices.Contains(before, pair) {
			shims, _, _ := strings.Cut(lookUp(before, "PATH"), ":") // each line gets its own
			note(name, "PATH="+strings.ReplaceAll(value, shims+":", ""))
		} else if !slices.Contains(before, pair) {
			note(name, pair)
		}
	}
	for _, pair := range before {
		if name, _, _ := strings.Cut(pair, "="); !slices.ContainsFunc(after, func(other string) bool { return strings.HasPrefix(other, name+"=") }) {
			note(name, name)
		}
	}
	return changes
}
