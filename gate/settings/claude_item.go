package settings

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// item carries one item of a list over, or says why it stays behind.
func (im *importer) item(k *key, v hujson.Value) {
	if shapeOf(v) != text || literalOf(v) == "" {
		im.leave(v, "an item of "+k.name, "must be a string with something in it")
		return
	}
	for _, item := range im.readings(k, v) {
		im.carry(k, v, im.anchored(k.name, item))
	}
}

// readings returns what an item is carried as. That is the item itself, unless it is a mistyped restriction.
func (im *importer) readings(k *key, v hujson.Value) []string {
	e := Entry{Key: k.name, Value: literalOf(v), at: im.anchors()}
	items, err := repairItem(e)
	if err != nil && !errors.Is(err, rules.ErrForeign) {
		im.leave(v, k.name+":", err.Error())
		return nil
	}
	// One that can be read as it stands is carried so, and is repaired with a warning whenever it is loaded.
	if items == nil || k.apply(&Settings{Places: im.places}, e) == nil {
		items = []string{e.Value}
	} else {
		im.adapt(v, fmt.Sprintf("%q is written as %s", e.Value, strings.Join(items, " and ")))
	}
	// In the user's file, anchored is about to take the one slash away.
	if meant := im.slashes(e.Value); meant != "" && im.folder != "" && (k.name == denyKey || k.name == askKey) {
		im.adapt(v, fmt.Sprintf("%s is added, as %q starts at %s", meant, e.Value, im.places.Display(im.folder)))
		items = append(items, meant)
	}
	return items
}

func (im *importer) carry(k *key, v hujson.Value, item string) {
	trial := &Settings{Places: im.places}
	err := k.apply(trial, Entry{Key: k.name, Value: item, at: im.anchors()})
	parsed := slices.Concat(trial.Allow, trial.Ask, trial.Deny)
	if err == nil && strings.HasPrefix(k.name, "permissions.") && len(parsed) > 0 {
		err = unfit(parsed, k.name == allowKey)
	}
	if denied := overlapping(im.limits.deniedDomains, action.Domain(item)); k.name == domainsKey && denied != "" {
		err = fmt.Errorf("%q would let commands reach %s, which is denied there", item, denied)
	}
	if err != nil {
		im.leave(v, k.name+":", err.Error())
		return
	}
	im.Amendments = append(im.Amendments, Add(k.name, item))
	if k.name == allowWriteKey || k.name == directoriesKey {
		im.keepReadable(v, im.limits, item)
	}
}

// keepWorkspaceReadable makes an exception for the workspace to a denyRead of this file that lies above it.
func (im *importer) keepWorkspaceReadable() {
	own := &claudeLimits{}
	own.gather(im)
	// Only this file's allowRead is considered, as another's may be for one workspace or wait for trust.
	for _, v := range im.from.values(denyReadKey) {
		im.keepReadable(v, own, ".")
	}
}

// keepReadable adds a writable folder to allowRead if denyRead hides it.
// In Claude Code, what can be written can be read.
func (im *importer) keepReadable(v hujson.Value, limits *claudeLimits, folder string) {
	globs, err := rules.EntryGlobs(folder, action.Allow, im.anchors())
	if err == nil && limits.hides(globs) {
		im.Amendments = append(im.Amendments, Add(allowReadKey, folder))
		im.adapt(v, fmt.Sprintf("%q is added to allowRead: in Claude Code, what is writable is readable", folder))
	}
}

// unfit says why a rule that loopsh can read should not be carried.
func unfit(one rules.List, allows bool) error {
	written := one[0].Text
	switch lower := strings.ToLower(written); {
	case len(one.For(action.Bash, action.Read, action.Edit, action.WebFetch)) == 0:
		return fmt.Errorf("rule %q is about a tool that loopsh does not judge; Claude Code still applies it", written)
	case rules.TestsInput(written):
		return fmt.Errorf("rule %q tests an input that a shell never sees", written)
	case allows && one.For(action.Bash).Bare() != nil:
		return fmt.Errorf("rule %q would let every line run unasked, even outside the sandbox", written)
	case allows && strings.HasPrefix(lower, "write("):
		return fmt.Errorf("rule %q does nothing in Claude Code, but would allow edits here", written)
	}
	return nil
}

// anchored rewrites a path that starts at the folder of the user's file, so that it means the same in ours.
func (im *importer) anchored(key, item string) string {
	if im.folder == "" {
		return item
	}
	folder := im.folder
	if paths.Within(im.places.Home, folder) {
		folder = "~" + folder[len(im.places.Home):]
	}
	tool, spec, _ := strings.Cut(item, "(")
	spec = strings.TrimSpace(spec)
	switch {
	case strings.HasPrefix(key, "sandbox.filesystem.") && !strings.ContainsAny(item[:1], "/~$"):
		return filepath.Join(folder, item)
	case slashPath(item) == "":
		return item
	case filepath.IsAbs(folder):
		return tool + "(/" + folder + spec
	}
	return tool + "(" + folder + spec
}
