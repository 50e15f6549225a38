package settings

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/rules"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// restriction adds an item of a list that restricts, and what it was plainly meant as.
// The item as written counts too, if it can, so that a wrong guess never loosens anything.
func (r *reader) restriction(e Entry) {
	if (e.Key == denyKey || e.Key == askKey) && rules.IsComment(e.Value) {
		r.warn(e.position, fmt.Sprintf("%q is taken for a comment", e.Value))
		return
	}
	meant, err := repairItem(e)
	if errors.Is(err, rules.ErrForeign) {
		r.alert(e.position, err.Error())
		return
	} else if err != nil {
		r.fail(fmt.Errorf("%s: %w", e.position, err))
		return
	}
	if meant != nil {
		r.alert(e.position, fmt.Sprintf("%q looks mistyped, and is read as %s", e.Value, strings.Join(meant, " and ")))
	}
	if meant == nil || findKey(e.Key).apply(&Settings{Places: r.Places}, e) == nil {
		meant = append(meant, e.Value)
	}
	for _, e.Value = range meant {
		r.entries = append(r.entries, e)
		if e.Key == denyKey || e.Key == askKey {
			r.oneSlash(e)
		}
	}
}

// repairItem returns what a mistyped item of a list that restricts stands for, and nothing for a sound one.
func repairItem(e Entry) ([]string, error) {
	if rules.IsComment(e.Value) {
		return nil, nil
	}
	switch e.Key {
	case denyKey, askKey:
		return rules.Repair(e.Value, e.at)
	case denyReadKey, denyWriteKey:
		spec := e.Value
		if inner, isRule := pathOf(spec); isRule {
			spec = inner
		}
		paths, err := rules.RepairPath(spec)
		if err != nil {
			return nil, fmt.Errorf("%q %w", e.Value, err)
		}
		if !slices.Equal(paths, []string{e.Value}) {
			return paths, nil
		}
	}
	return nil, nil
}

// pathOf returns the pattern of a Read, Edit or Write rule.
func pathOf(rule string) (path string, ok bool) {
	tool, rest, _ := strings.Cut(rule, "(")
	path, closed := strings.CutSuffix(rest, ")")
	isPathTool := slices.Contains([]string{"read", "edit", "write"}, strings.ToLower(strings.TrimSpace(tool)))
	return strings.TrimSpace(path), closed && isPathTool
}

// slashPath returns the pattern of a path rule if it starts with exactly one slash, and otherwise "".
func slashPath(rule string) string {
	if path, ok := pathOf(rule); ok && strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "//") {
		return path
	}
	return ""
}

const slashAdvice = "write // for the file system's root, or ./ for the workspace"

// oneSlash adds the other meaning of a restriction such as Read(/etc/hosts), if it has one.
func (r *reader) oneSlash(e Entry) {
	meant := r.slashes(e.Value)
	if meant == "" {
		r.explainSlash(e, r.alert)
		return
	}
	r.alert(e.position, fmt.Sprintf("rule %q starts at %s, and is also read as %s: %s",
		e.Value, r.slashName(), meant, slashAdvice))
	e.Value = meant
	r.entries = append(r.entries, e)
}

// explainSlash points out a rule whose one leading slash may mislead: it is not the top
// of the workspace, or what it names is at the file system's root and not in the workspace.
func (r *reader) explainSlash(e Entry, say func(position, text string)) {
	path := slashPath(e.Value)
	if path == "" {
		return
	}
	base, _ := paths.Glob(path).Split()
	if r.layer.slash != r.Places.Root || (exists(base) && !exists(filepath.Join(r.Places.Root, base))) {
		say(e.position, fmt.Sprintf("rule %q starts at %s: %s", e.Value, r.slashName(), slashAdvice))
	}
}

func (r *reader) slashName() string {
	if r.layer.slash == r.Places.Root {
		return "the top of the workspace"
	}
	return r.Places.Display(r.layer.slash)
}

// systemFolders are the folders at the root whose names are not also usual at the top of a project, as lib and tmp are.
var systemFolders = []string{
	"etc", "home", "root", "usr", "sbin", "opt", "proc", "sys", "boot", "mnt", "srv",
	"Users", "Volumes", "System", "Applications",
}

// slashFinder returns a function that gives the other rule that a restriction
// with one leading slash was meant as, or "" if it means what it says.
func slashFinder(ctx context.Context, places paths.Places, l layer) func(rule string) string {
	// A file that the agent could have made proves nothing, or making it would lift the restriction.
	present := func(path string) bool {
		if !exists(path) || !places.Writable(path) || places.Protected(path) {
			return exists(path)
		}
		tracked, _ := (git.Workspace{Places: places}).Tracked(ctx, path) // if git fails, the restriction is the wider one
		return tracked
	}
	return func(rule string) string {
		path := slashPath(rule)
		if path == "" {
			return ""
		}
		base, _ := paths.Glob(path).Split()
		first, _, deeper := strings.Cut(base[1:], "/")
		inProject := l.slash == places.Root
		resolved := paths.Resolve(base)
		personal := paths.Within(places.Home, resolved) || (deeper && paths.Within(places.Root, resolved))
		absolute := personal || slices.Contains(systemFolders, first) || (exists(base) && (deeper || !inProject))
		switch {
		case base == "/" && (inProject || strings.Trim(path, "/*") == ""):
			return ""
		case (inProject && !absolute) || (base != "/" && present(filepath.Join(l.slash, base))):
			return ""
		case absolute && base != "/":
			return strings.Replace(rule, path, "/"+path, 1)
		}
		return strings.Replace(rule, path, "."+path, 1)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
