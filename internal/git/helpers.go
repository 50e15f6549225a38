package git

import (
	"context"
	"path/filepath"
	"regexp"
	"strings"

	"loopsh/internal/paths"
)

// ReadHelpers is what git's settings make it run or heed when it only reads.
type ReadHelpers struct {
	// Drivers are the keys that start a program on the workspace's files. It may load the project's code.
	Drivers []string
	// Files are the hooks, programs and further settings that are named, whether or not they exist.
	Files []string
}

const obeyedKeys = `^(core\.(hookspath|fsmonitor|pager)|pager\..*|gpg\.(.*\.)?program|hook\..*\.command|` +
	`diff\.(external|.*\.(textconv|command))|filter\..*\.(clean|smudge|process))$`

// readHook is the one hook that a read can set off, as it refreshes the index.
const readHook = "post-index-change"

// ReadHelpers returns the Obedience of the work tree at top.
func (g Workspace) ReadHelpers(ctx context.Context, top string) (ReadHelpers, error) {
	var o ReadHelpers
	r, err := g.own(top)
	if err != nil {
		return o, err
	}
	runner := Find(g.Places)
	settings, err := runner.Settings(ctx, r)
	if err != nil {
		return o, err
	}
	named := func(from, path string) string { return paths.Resolve(g.Places.Absolute(from, path)) }
	o.Files = append(o.Files, named(r.Common, "hooks/"+readHook))
	obeyed := regexp.MustCompile(obeyedKeys)
	for _, s := range settings {
		words := strings.FieldsFunc(s.Value, func(r rune) bool { return strings.ContainsRune(" \t\n\"'|;&=", r) })
		_, isBoolean := s.Boolean()
		included, includes := runner.Included(s)
		switch key, section := s.Key, s.Section(); {
		case includes:
			o.Files = append(o.Files, paths.Resolve(included))
		case !obeyed.MatchString(key), len(words) == 0, isBoolean:
		case key == "core.hookspath":
			o.Files = append(o.Files, named(top, s.Value+"/"+readHook))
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
