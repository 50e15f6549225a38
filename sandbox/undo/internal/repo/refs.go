package repo

import (
	"context"
	"errors"
	"strings"

	"golang.org/x/sys/unix"

	"loopsh/internal/lazy"
)

const tablesList, stashRef = "reftable/tables.list", "refs/stash"

// reftableStubs hold no ref where there is a reftable, but git finds no repository without them.
var reftableStubs = []string{"HEAD", "refs/heads"}

func isTableFile(name string) bool { return strings.HasPrefix(name, "reftable/") }

func isRefFile(name string) bool {
	return name == "HEAD" || name == "packed-refs" || strings.HasPrefix(name, "refs/") || isTableFile(name)
}

// reftableSetting is searched for in the text, like sha256Setting.
var reftableSetting = lazy.Regexp(`(?im)^\s*refstorage\s*=\s*"?reftable`)

func (r *reading) usesReftable() bool {
	settings, _ := r.job.contents(r.main.files["config"].Value)
	return r.files[tablesList].exists() || reftableSetting().MatchString(settings)
}

// readRefs returns HEAD and the refs. The stash is a thing of its own.
func (r *reading) readRefs(ctx context.Context) (values, error) {
	if r.usesReftable() {
		return r.readTables(ctx)
	}
	refs, err := r.readRefFiles()
	delete(refs, stashRef)
	return refs, err
}

// readRefFiles needs no git, which would pass over a ref that is damaged or leads nowhere.
func (r *reading) readRefFiles() (values, error) {
	packed, err := r.job.contents(r.files["packed-refs"].Value)
	refs := values{}
	for _, line := range splitLines(packed) {
		if id, name, _ := strings.Cut(line, " "); strings.HasPrefix(name, "refs/") {
			refs[text(name)] = Value{Text: text(id)}
		}
	}
	for name, f := range r.files {
		switch {
		case name != "HEAD" && !strings.HasPrefix(string(name), "refs/"):
		case f.Mode == unix.S_IFLNK:
			refs[name] = Value{Text: symbolicPrefix + f.Text}
		default:
			refs[name] = Value{Text: text(strings.TrimSpace(string(f.Text)))}
		}
	}
	return refs, err
}

func (r *reading) readTables(ctx context.Context) (values, error) {
	if !r.files[tablesList].exists() {
		return nil, errors.New(tablesList + " is missing")
	}
	s, err := r.scratch(isTableFile)
	if err != nil {
		return nil, err
	}
	const format = "--format=%(refname) %(objectname) %(symref)"
	lines, err := s.lines(ctx, nil, "for-each-ref", "--include-root-refs", format)
	if err != nil {
		return nil, err
	}
	refs := values{}
	for _, line := range lines {
		switch fields := strings.Split(line, " "); {
		case len(fields) != 3 || fields[0] == stashRef:
		case fields[2] != "":
			refs[text(fields[0])] = Value{Text: text(symbolicPrefix + fields[2])}
		default:
			refs[text(fields[0])] = Value{Text: text(fields[1])}
		}
	}
	if !refs["HEAD"].exists() { // its branch has no commit yet
		if target, _ := s.lines(ctx, nil, "symbolic-ref", "HEAD"); len(target) == 1 {
			refs["HEAD"] = Value{Text: text(symbolicPrefix + target[0])}
		}
	}
	return refs, nil
}

// resolve returns the id of the object that a ref's value leads to, or "".
func (refs values) resolve(v Value) string {
	const maxDepth = 5 // as in git
	for range maxDepth {
		if v.target() != "" {
			v = refs[v.target()]
		}
	}
	return v.object()
}

// objectsUnder returns the ids in the refs whose names have one of some prefixes.
func (refs values) objectsUnder(prefixes ...string) []string {
	var ids []string
	for name, v := range refs {
		for _, prefix := range prefixes {
			if v.object() != "" && strings.HasPrefix(string(name), prefix) {
				ids = append(ids, v.object())
			}
		}
	}
	return ids
}

// excluding returns the arguments of git rev-list that leave out all that some objects reach.
func excluding(ids []string) []string {
	var args []string
	for _, id := range ids {
		if id != "" {
			args = append(args, "^"+id)
		}
	}
	return args
}
