package settings

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/rules"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// addRestriction adds an item of a list that restricts, and what it was plainly meant as.
// The item as written counts too, if it is valid, so that a wrong guess never loosens anything.
func (r *reader) addRestriction(e Entry) {
	if e.key.listsRestrictingRules() && rules.IsComment(e.Value) {
		r.warnf(e.position, "%q is taken for a comment", e.Value)
		return
	}
	values, err := repairItem(e)
	switch {
	case errors.Is(err, rules.ErrUnknownTool):
		r.urgentf(e.position, "%v", err)
		return
	case err != nil:
		r.failf(e.position, "%w", err)
		return
	case values != nil:
		r.urgentf(e.position, "%q looks mistyped, and is read as %s", e.Value, strings.Join(values, " and "))
	}
	if values == nil || e.validate(r.Places) == nil {
		values = append(values, e.Value)
	}
	for _, value := range values {
		e.Value = value
		r.entries = append(r.entries, e)
		if e.key.listsRestrictingRules() {
			r.checkLeadingSlash(e)
		}
	}
}

// repairItem returns what a mistyped item of a list that restricts stands for. It returns nil for a correct one.
func repairItem(e Entry) ([]string, error) {
	if rules.IsComment(e.Value) {
		return nil, nil
	}
	switch e.key.name {
	case denyKey, askKey:
		return rules.Repair(e.Value, e.anchors)
	case denyReadKey, denyWriteKey:
		pattern, isRule := rulePath(e.Value)
		if !isRule {
			pattern = e.Value
		}
		repaired, err := rules.RepairPath(pattern)
		if err != nil {
			return nil, fmt.Errorf("%q %w", e.Value, err)
		}
		if !slices.Equal(repaired, []string{e.Value}) {
			return repaired, nil
		}
	}
	return nil, nil
}

// rulePath returns the pattern of a Read, Edit or Write rule.
func rulePath(rule string) (pattern string, ok bool) {
	tool, rest, _ := strings.Cut(rule, "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	isPathTool := slices.Contains([]string{"read", "edit", "write"}, strings.ToLower(strings.TrimSpace(tool)))
	return strings.TrimSpace(pattern), closed && isPathTool
}

// In a rule, as in Claude Code, a path with one leading slash starts at its layer's slashRoot and not at
// the file system's root. People often mean otherwise, as in Read(/etc/hosts). The rest of this file is about that.

const slashAdvice = "write // for the file system's root, or ./ for the workspace"

// oneSlashPath returns the pattern of a path rule if it starts with exactly one slash, and otherwise "".
func oneSlashPath(rule string) string {
	if path, ok := rulePath(rule); ok && strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "//") {
		return path
	}
	return ""
}

// checkLeadingSlash warns of a deny or ask rule whose leading slash misleads, and adds the rule that was meant.
func (r *reader) checkLeadingSlash(e Entry) {
	switch meant := guessSlashRule(r.ctx, r.Places, r.layer.slashRoot, e.Value); {
	case meant != "":
		r.urgentf(e.position, "rule %q starts at %s, and is also read as %s: %s",
			e.Value, r.slashRootName(), meant, slashAdvice)
		e.Value = meant
		r.entries = append(r.entries, e)
	case r.slashMisleads(e.Value):
		r.urgentf(e.position, "rule %q starts at %s: %s", e.Value, r.slashRootName(), slashAdvice)
	}
}

// slashMisleads reports whether a rule has one leading slash that is not the top of the
// workspace, or that leads to something which is at the file system's root and not in the workspace.
func (r *reader) slashMisleads(rule string) bool {
	path := oneSlashPath(rule)
	if path == "" {
		return false
	}
	base, _ := paths.Glob(path).Split()
	return r.layer.slashRoot != r.Places.Root || (exists(base) && !exists(filepath.Join(r.Places.Root, base)))
}

func (r *reader) slashRootName() string {
	if r.layer.slashRoot == r.Places.Root {
		return "the top of the workspace"
	}
	return r.Places.Display(r.layer.slashRoot)
}

// systemFolders are the folders at the root whose names are not also usual at the top of a project, as lib and tmp are.
var systemFolders = []string{
	"etc", "home", "root", "usr", "sbin", "opt", "proc", "sys", "boot", "mnt", "srv",
	"Users", "Volumes", "System", "Applications",
}

// guessSlashRule returns the rule that a restriction with one leading slash was meant as: one that
// starts at the file system's root, or in the workspace. It returns "" if the rule means what it says.
func guessSlashRule(ctx context.Context, places paths.Places, slashRoot, rule string) string {
	path := oneSlashPath(rule)
	if path == "" {
		return ""
	}
	absoluteRule := strings.Replace(rule, path, "/"+path, 1)
	workspaceRule := strings.Replace(rule, path, "."+path, 1)
	inProject := slashRoot == places.Root

	base, _ := paths.Glob(path).Split()
	if base == "/" { // the path starts with a wildcard
		if inProject || strings.Trim(path, "/*") == "" {
			return ""
		}
		return workspaceRule
	}
	first, _, deeper := strings.Cut(base[1:], "/")
	resolved := paths.Resolve(base)
	personal := paths.Within(places.Home, resolved) || (deeper && paths.Within(places.Root, resolved))
	looksAbsolute := personal || slices.Contains(systemFolders, first) || (exists(base) && (deeper || !inProject))
	switch {
	case inProject && !looksAbsolute, existsWithoutAgent(ctx, places, filepath.Join(slashRoot, base)):
		return ""
	case looksAbsolute:
		return absoluteRule
	}
	return workspaceRule
}

// existsWithoutAgent reports whether path exists, and the agent cannot have
// made it. Otherwise the agent could lift a restriction by making a file.
func existsWithoutAgent(ctx context.Context, places paths.Places, path string) bool {
	if !exists(path) {
		return false
	}
	if !places.Writable(path) || places.Protected(path) {
		return true
	}
	tracked, _ := git.Workspace{Places: places}.Tracked(ctx, path) // if git fails, the wider restriction applies
	return tracked
}
