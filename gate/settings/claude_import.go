package settings

import (
	"cmp"
	"context"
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

// A ClaudeFile is one of Claude Code's settings files, with the file of ours that takes its place.
type ClaudeFile struct {
	// Path is where it is, and Target where its permissions go.
	Path, Target string
	// Text and TargetText are what the two hold now.
	Text, TargetText []byte
}

// A ClaudeImport is what becomes of one ClaudeFile.
type ClaudeImport struct {
	// Amendments copy the file's permissions to its Target.
	Amendments []Amendment
	// Adapted has a sentence on each entry that was added or rewritten to keep the file's meaning.
	Adapted []string
	// Left has a sentence on each entry that is not copied.
	Left []string
}

// An importer turns one ClaudeFile into a ClaudeImport.
type importer struct {
	ClaudeImport
	ctx            context.Context
	places         paths.Places
	anchors        rules.Anchors
	source, target *document
	// userFolder is the folder of the source if that is the user's file, and empty if it is a project's.
	userFolder string
	// limits are those of all the files that are being imported.
	limits *claudeLimits
}

// FromClaude returns what becomes of each file. Nothing is copied that would allow
// more here than it did there, and no value of a target's is replaced.
func FromClaude(ctx context.Context, places paths.Places, files []ClaudeFile) ([]ClaudeImport, error) {
	limits, anchors := &claudeLimits{}, anchorsAt(places, places.Root)
	var importers []*importer
	for _, f := range files {
		source, sourceErr := parseDocument(f.Text, places.Display(f.Path))
		target, targetErr := parseDocument(f.TargetText, places.Display(f.Target))
		if err := cmp.Or(sourceErr, targetErr); err != nil {
			return nil, err
		}
		im := &importer{ctx: ctx, places: places, anchors: anchors, source: source, target: target, limits: limits}
		if f.Target == filepath.Join(places.Home, UserFile) {
			im.userFolder = filepath.Dir(f.Path)
		}
		im.addLimitsTo(limits)
		importers = append(importers, im)
	}
	var imports []ClaudeImport
	for _, im := range importers {
		im.importSection("", im.source.root, false)
		im.keepWorkspaceReadable()
		imports = append(imports, im.ClaudeImport)
	}
	return imports, nil
}

// MatchEachCommand returns the value that the text of a settings file gives that key, if it gives one.
func MatchEachCommand(text []byte) (on, given bool) {
	d, err := parseDocument(text, "")
	if err != nil {
		return false, false
	}
	for _, member := range d.find(matchEachKey) { // the last one counts
		on, given = member.Value.Value.Kind() == 't', typeOf(member.Value) != jsonNull
	}
	return on, given
}

// skipf records why a value is not copied.
func (im *importer) skipf(v hujson.Value, format string, args ...any) {
	im.Left = append(im.Left, im.source.position(v)+": "+fmt.Sprintf(format, args...))
}

// adaptf records how a value was rewritten, or what was added for it.
func (im *importer) adaptf(v hujson.Value, format string, args ...any) {
	im.Adapted = append(im.Adapted, im.source.position(v)+": "+fmt.Sprintf(format, args...))
}

// importSection imports the members of an object. ignored is set where Claude Code does not read them:
// under a mistyped key, or all but the last of a repeated one. Only restrictions are copied from there.
func (im *importer) importSection(section keyName, object hujson.Value, ignored bool) {
	last := map[string]int{}
	for i, member := range membersOf(object) {
		last[nameOf(member)] = i
	}
	for i, member := range membersOf(object) {
		name := section.child(nameOf(member))
		if meant := guessRestriction(name, member.Value); meant != "" {
			im.adaptf(member.Name, "%q is read as %s, for its restrictions only", name, meant)
			im.importMember(meant, member.Value, true)
		} else if section != "" || name == "permissions" || name == "sandbox" {
			im.importMember(name, member.Value, ignored || i != last[nameOf(member)])
		}
	}
}

// notInClaude are keys of ours that do nothing in Claude Code's file, and so must not widen anything from there.
var notInClaude = []keyName{
	confinedKey, "sandbox.network.enabled", "sandbox.network.allowLocalPorts", "sandbox.network.allowReads",
	"sandbox.env.keep",
}

func (im *importer) importMember(name keyName, v hujson.Value, ignored bool) {
	switch k, got := findKey(name), typeOf(v); {
	case got == jsonNull:
	case name == "sandbox.credentials.files":
		im.importCredentialFiles(v)
	case k == nil && got == jsonObject:
		im.importSection(name, v, ignored)
	case k == nil && isClaudeLimit(name, v):
		im.skipf(v, "%s is a limit that loopsh does not have", name)
	case k == nil || k.trust == never:
		im.skipf(v, "%s has no counterpart in loopsh", name)
	case got != k.jsonType:
		im.skipf(v, "%s must be %s", name, k.jsonType)
	case slices.Contains(notInClaude, name) && !isEmpty(v):
		im.skipf(v, "%s does nothing in Claude Code, but would widen the sandbox here", name)
	case ignored && !k.restricts(v):
		im.skipf(v, "%s is under a mistyped or repeated key, so Claude Code does not read it", name)
	case got == jsonList:
		for _, item := range itemsOf(v) {
			im.importItem(k, item)
		}
	default:
		im.importValue(k, v)
	}
}

// importCredentialFiles copies the files that Claude Code hides or masks in its sandbox to denyRead.
func (im *importer) importCredentialFiles(v hujson.Value) {
	for _, file := range itemsOf(v) {
		path := file.Find("/path")
		if path == nil {
			im.skipf(file, "an item of sandbox.credentials.files has no path")
			continue
		}
		im.importItem(findKey(denyReadKey), *path)
		im.adaptf(*path, "the credential file %q is hidden by %s", literalOf(*path), denyReadKey)
	}
}

// importValue imports a key that is not a list.
func (im *importer) importValue(k *key, v hujson.Value) {
	literal := v.Value.(hujson.Literal)
	e := im.entry(k, literal.String())
	existing := im.target.root.Find(k.name.pointer())
	if existing == nil && k.name == modeKey {
		existing = im.target.root.Find("/permissions/defaultMode")
	}
	mode, _ := action.ParseMode(e.Value)
	setting := e.Key + " " + string(literal)
	switch err := e.validate(im.places); {
	case err != nil:
		im.skipf(v, "%s is not valid: %v", setting, err)
	case existing != nil && equalJSON(*existing, v):
	case existing != nil:
		im.skipf(v, "%s differs from the value in %s, which stays", setting, im.target.name)
	case k.trustFor(e.Value) == never || (k.name == sandboxEnabledKey && isFalse(v)):
		im.skipf(v, "%s would switch loopsh's protection off: set it yourself if you mean that", setting)
	case mode == action.Auto && im.limits.noAutoMode:
		im.skipf(v, "%s is switched off by disableAutoMode", setting)
	case mode == action.Auto && im.userFolder == "":
		im.skipf(v, "%s does nothing in a project's files in Claude Code", setting)
	default:
		im.Amendments = append(im.Amendments, Amendment{Key: e.Key, Value: []byte(literal)})
	}
}

func (im *importer) entry(k *key, value string) Entry {
	return Entry{Key: string(k.name), Value: value, key: k, anchors: im.anchors}
}

// importItem copies one item of a list, or records why not.
func (im *importer) importItem(k *key, v hujson.Value) {
	if typeOf(v) != jsonString || literalOf(v) == "" {
		im.skipf(v, "an item of %s must be a string with something in it", k.name)
		return
	}
	for _, item := range im.repair(k, v) {
		item = im.rebase(k.name, item)
		if err := im.checkItem(im.entry(k, item)); err != nil {
			im.skipf(v, "%s: %v", k.name, err)
			continue
		}
		im.Amendments = append(im.Amendments, Add(string(k.name), item))
		if k.name == allowWriteKey || k.name == directoriesKey {
			im.keepReadable(v, im.limits, item)
		}
	}
}

// repair returns what an item is copied as. That is the item itself, unless it is a mistyped restriction.
func (im *importer) repair(k *key, v hujson.Value) []string {
	e := im.entry(k, literalOf(v))
	items, err := repairItem(e)
	if err != nil && !errors.Is(err, rules.ErrUnknownTool) {
		im.skipf(v, "%s: %v", k.name, err)
		return nil
	}
	// A valid item is copied as written, even if it looks mistyped. Load then repairs it, with a warning.
	if items == nil || e.validate(im.places) == nil {
		items = []string{e.Value}
	} else {
		im.adaptf(v, "%q is written as %s", e.Value, strings.Join(items, " and "))
	}
	// Load cannot do the same for one leading slash in the user's file, since rebase removes it.
	if im.userFolder != "" && k.listsRestrictingRules() {
		if meant := guessSlashRule(im.ctx, im.places, im.userFolder, e.Value); meant != "" {
			im.adaptf(v, "%s is added, as %q starts at %s", meant, e.Value, im.places.Display(im.userFolder))
			items = append(items, meant)
		}
	}
	return items
}

// rebase rewrites a path that starts at the folder of the user's file, so that it means the same in ours.
func (im *importer) rebase(name keyName, item string) string {
	folder := im.userFolder
	if folder == "" {
		return item
	}
	if paths.Within(im.places.Home, folder) {
		folder = "~" + folder[len(im.places.Home):]
	}
	tool, rest, _ := strings.Cut(item, "(")
	rest = strings.TrimSpace(rest)
	switch {
	case name.isUnder("sandbox.filesystem") && !strings.ContainsAny(item[:1], "/~$"):
		return filepath.Join(folder, item)
	case oneSlashPath(item) == "":
		return item
	case filepath.IsAbs(folder):
		return tool + "(/" + folder + rest
	}
	return tool + "(" + folder + rest
}

// checkItem returns the reason why an item must not be copied, or nil.
func (im *importer) checkItem(e Entry) error {
	denied := im.limits.deniedDomains
	if i := indexOverlap(denied, action.Domain(e.Value)); e.key.name == domainsKey && i >= 0 {
		return fmt.Errorf("%q would let commands reach %s, which is denied there", e.Value, denied[i])
	}
	scratch := &Settings{Places: im.places}
	err := e.key.set(scratch, e)
	allows := e.key.name == allowKey
	if err != nil || (!allows && !e.key.listsRestrictingRules()) {
		return err
	}
	switch rule := slices.Concat(scratch.Allow, scratch.Ask, scratch.Deny)[0]; {
	case !isForOurTools(rule):
		return fmt.Errorf("rule %q is about a tool that loopsh does not judge; Claude Code still applies it", rule.Text)
	case rules.TestsInput(rule.Text):
		return fmt.Errorf("rule %q tests an input that a shell never sees", rule.Text)
	case scratch.Allow.For(action.Bash).WithoutSpecifier() != nil:
		return fmt.Errorf("rule %q would let every line run unasked, even outside the sandbox", rule.Text)
	case allows && strings.HasPrefix(strings.ToLower(rule.Text), "write("):
		return fmt.Errorf("rule %q does nothing in Claude Code, but would allow edits here", rule.Text)
	}
	return nil
}

// claudeLimits are the entries of Claude Code's files that change what an entry in any of them means.
type claudeLimits struct {
	deniedDomains action.Domains
	denyRead      rules.List
	allowRead     paths.Globs
	noAutoMode    bool
}

// addLimitsTo adds the limits in the source to l. An invalid one is left out here, and reported by importItem.
func (im *importer) addLimitsTo(l *claudeLimits) {
	for _, domain := range im.source.strings(deniedDomainsKey) {
		l.deniedDomains = append(l.deniedDomains, action.Domain(domain))
	}
	l.deniedDomains = append(l.deniedDomains, ClaudeFetchDomains(im.source.strings(denyKey))...)
	for _, path := range im.source.strings(denyReadKey) {
		if rule, err := rules.DenyPath(action.Read, im.rebase(denyReadKey, path), im.anchors); err == nil {
			l.denyRead = append(l.denyRead, rule)
		}
	}
	for _, path := range im.source.strings(allowReadKey) {
		globs, _ := rules.EntryGlobs(im.rebase(allowReadKey, path), action.Allow, im.anchors)
		l.allowRead = append(l.allowRead, globs...)
	}
	l.noAutoMode = l.noAutoMode || len(im.source.strings(disableAutoModeKey)) > 0
}

// hidesFromAbove reports whether a denyRead rule that is wider than folder hides it, despite allowRead.
func (l *claudeLimits) hidesFromAbove(folder paths.Globs) bool {
	base, _ := folder[0].Split()
	return slices.ContainsFunc(l.denyRead, func(rule rules.Rule) bool {
		rule.Exempt(l.allowRead)
		hidden := rules.List{rule}.Path(base) != nil
		rule.Exempt(folder) // which does nothing unless the rule is wider
		return hidden && rules.List{rule}.Path(base) == nil
	})
}

// keepReadable adds a writable folder to allowRead if denyRead hides it.
// In Claude Code, what can be written can be read.
func (im *importer) keepReadable(v hujson.Value, limits *claudeLimits, folder string) {
	globs, err := rules.EntryGlobs(folder, action.Allow, im.anchors)
	if err == nil && limits.hidesFromAbove(globs) {
		im.Amendments = append(im.Amendments, Add(string(allowReadKey), folder))
		im.adaptf(v, "%q is added to allowRead: in Claude Code, what is writable is readable", folder)
	}
}

// keepWorkspaceReadable is keepReadable for the workspace. It goes by this file's
// limits alone, as another's allowRead may be for one workspace, or wait for trust.
func (im *importer) keepWorkspaceReadable() {
	own := &claudeLimits{}
	im.addLimitsTo(own)
	for _, member := range im.source.find(denyReadKey) {
		im.keepReadable(member.Value, own, ".")
	}
}
