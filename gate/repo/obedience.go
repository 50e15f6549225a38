package repo

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/gitdir"
)

// Obedience is what git's settings make it run or heed when it only reads.
type Obedience struct {
	// Drivers are the keys that start a program on the workspace's files. It may load the project's code.
	Drivers []string
	// Files are the hooks, programs and further settings that are named, whether or not they exist.
	Files []string
}

const obeyedKeys = `^(core\.(hookspath|fsmonitor|pager)|pager\..*|gpg\.(.*\.)?program|include(if\..*)?\.path|hook\..*\.command|` +
	`diff\.(external|.*\.(textconv|command))|filter\..*\.(clean|smudge|process))$`

// readHook is the one hook that a read can set off, as it refreshes the index.
const readHook = "post-index-change"

// Obeys returns the Obedience of the work tree at top.
func (g Git) Obeys(ctx context.Context, top string) (Obedience, error) {
	var o Obedience
	fields, err := g.run(ctx, top, "\x00", "config", "-z", "--show-origin", "--get-regexp", obeyedKeys)
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) { // 1 says that none is set
		return o, err
	}
	named := func(from, path string) string { return action.Resolve(g.Places.Absolute(from, path)) }
	if own, ok := gitdir.Of(top); ok {
		common := gitdir.From(own, gitdir.Pointer(filepath.Join(own, "commondir")))
		o.Files = append(o.Files, named(common, "hooks/"+readHook))
	}
	for ; len(fields) >= 2; fields = fields[2:] {
		key, value, _ := strings.Cut(fields[1], "\n")
		words := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" \t\n\"'|;&=", r) })
		switch section, _, _ := strings.Cut(key, "."); {
		case len(words) == 0, slices.Contains([]string{"true", "false", "yes", "no", "on", "off", "1", "0"}, strings.ToLower(value)):
		case key == "core.hookspath":
			o.Files = append(o.Files, named(top, value+"/"+readHook))
		case section == "include" || section == "includeif":
			o.Files = append(o.Files, named(filepath.Dir(named(top, strings.TrimPrefix(fields[0], "file:"))), value))
		case key == "core.pager" || section == "pager" || section == "gpg" || selfContained(words[0]):
			for _, word := range words {
				if strings.Contains(word, "/") {
					o.Files = append(o.Files, named(top, word))
				}
			}
		default:
			o.Drivers = append(o.Drivers, key)
		}
	}
	return o, nil
}

// selfContained reports whether a filter is known to run nothing from the work tree.
func selfContained(program string) bool {
	return filepath.Base(program) == "git-lfs" || filepath.Base(program) == "git-crypt"
}
