package settings

import (
	"cmp"
	"context"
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
	// Amendments carry the file's permissions over to its Target.
	Amendments []Amendment
	// Adapted has a sentence on each entry that was added or rewritten to keep the
	// file's meaning, and Left one on each entry that stays behind.
	Adapted, Left []string
}

// An importer turns one ClaudeFile into a ClaudeImport.
type importer struct {
	ClaudeImport
	places       paths.Places
	from, target *document
	// folder is where the paths of the user's file start. It is empty for a project's file.
	folder string
	limits *claudeLimits
	// slashes is as in a reader.
	slashes func(rule string) string
}

// notInClaude are keys of ours that do nothing in Claude Code's file, and so must not widen anything from there.
var notInClaude = []string{"sandbox.network.enabled", "sandbox.network.allowLocalPorts", "sandbox.env.keep"}

// FromClaude returns what becomes of each file. Nothing is carried that would allow
// more here than it did there, and no value of a target's is replaced.
func FromClaude(ctx context.Context, places paths.Places, files []ClaudeFile) ([]ClaudeImport, error) {
	limits := &claudeLimits{}
	var importers []*importer
	for _, f := range files {
		from, err := decode(f.Text, places.Display(f.Path))
		if err != nil {
			return nil, err
		}
		target, err := decode(f.TargetText, places.Display(f.Target))
		if err != nil {
			return nil, err
		}
		im := &importer{places: places, from: from, target: target, limits: limits}
		if f.Target == filepath.Join(places.Home, UserFile) {
			im.folder = filepath.Dir(f.Path)
		}
		im.slashes = slashFinder(ctx, places, layer{slash: cmp.Or(im.folder, places.Root)})
		limits.gather(im)
		importers = append(importers, im)
	}
	var imports []ClaudeImport
	for _, im := range importers {
		im.members("", im.from.root, false)
		im.keepWorkspaceReadable()
		imports = append(imports, im.ClaudeImport)
	}
	return imports, nil
}

// MatchEachCommand returns the value that the text of a settings file gives that key, if it gives one.
func MatchEachCommand(text []byte) (on, given bool) {
	d, err := decode(text, "")
	if err != nil {
		return false, false
	}
	for _, v := range d.values(matchEachKey) {
		on, given = v.Value.Kind() == 't', shapeOf(v) != ""
	}
	return on, given
}

func (im *importer) anchors() rules.Anchors {
	return rules.Anchors{Home: im.places.Home, Root: im.places.Root, Slash: im.places.Root}
}

func (im *importer) leave(v hujson.Value, what, why string) {
	im.Left = append(im.Left, fmt.Sprintf("%s: %s %s", im.from.position(v), what, why))
}

func (im *importer) adapt(v hujson.Value, how string) {
	im.Adapted = append(im.Adapted, im.from.position(v)+": "+how)
}

// members goes through an object. Claude Code passes over a mistyped key, and all
// but the last of a repeated one. Of what is so unread, only the restrictions are carried.
func (im *importer) members(prefix string, v hujson.Value, unread bool) {
	last := map[string]int{}
	for i, member := range membersOf(v) {
		last[nameOf(member)] = i
	}
	for i, member := range membersOf(v) {
		name, value := prefix+nameOf(member), member.Value
		if meant := meantRestriction(name, value); meant != "" {
			im.adapt(member.Name, fmt.Sprintf("%q is read as %s, for its restrictions only", name, meant))
			im.value(meant, value, true)
		} else if prefix != "" || name == "permissions" || name == "sandbox" {
			im.value(name, value, unread || i != last[nameOf(member)])
		}
	}
}

func (im *importer) value(name string, v hujson.Value, unread bool) {
	switch k, got := findKey(name), shapeOf(v); {
	case got == "":
	case name == "sandbox.credentials.files":
		im.credentialFiles(v)
	case k == nil && got == object:
		im.members(name+".", v, unread)
	case k == nil && claudeLimit(name, v):
		im.leave(v, name, "is a limit that loopsh does not have")
	case k == nil || k.shared == never:
		im.leave(v, name, "has no counterpart in loopsh")
	case got != k.shape:
		im.leave(v, name, "must be "+string(k.shape))
	case slices.Contains(notInClaude, name) && !isEmpty(v):
		im.leave(v, name, "does nothing in Claude Code, but would widen the sandbox here")
	case unread && !k.restricts(v):
		im.leave(v, name, "is under a mistyped or repeated key, so Claude Code does not read it")
	case got == list:
		for _, item := range itemsOf(v) {
			im.item(k, item)
		}
	default:
		im.single(k, v)
	}
}

// credentialFiles carries the files that Claude Code hides or masks in its sandbox as denyRead.
func (im *importer) credentialFiles(v hujson.Value) {
	for _, file := range itemsOf(v) {
		path := file.Find("/path")
		if path == nil {
			im.leave(file, "an item of sandbox.credentials.files", "has no path")
			continue
		}
		im.item(findKey(denyReadKey), *path)
		im.adapt(*path, fmt.Sprintf("the credential file %q is hidden by %s", literalOf(*path), denyReadKey))
	}
}

func (im *importer) single(k *key, v hujson.Value) {
	literal := v.Value.(hujson.Literal)
	what := k.name + " " + string(literal)
	present := im.target.root.Find("/" + strings.ReplaceAll(k.name, ".", "/"))
	if present == nil && k.name == modeKey {
		present = im.target.root.Find("/permissions/" + modeKey)
	}
	trial := &Settings{}
	switch err := k.apply(trial, Entry{Value: literal.String()}); {
	case err != nil:
		im.leave(v, what, "is not valid: "+err.Error())
	case present != nil && same(*present, v):
	case present != nil:
		im.leave(v, what, "differs from the value in "+im.target.name+", which stays")
	case k.standing(literal.String()) == never || (k.name == "sandbox.enabled" && !literal.Bool()):
		im.leave(v, what, "would switch loopsh's protection off: set it yourself if you mean that")
	case trial.Mode == action.Auto && im.limits.noAutoMode:
		im.leave(v, what, "is switched off by disableAutoMode")
	case trial.Mode == action.Auto && im.folder == "":
		im.leave(v, what, "does nothing in a project's files in Claude Code")
	default:
		im.Amendments = append(im.Amendments, Amendment{Key: k.name, Value: []byte(literal)})
	}
}
