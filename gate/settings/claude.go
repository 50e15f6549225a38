package settings

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"loopsh/gate/action"
	"loopsh/gate/rules"
)

// A ClaudeFile is one of Claude Code's settings files, with the file of ours that takes its place.
type ClaudeFile struct {
	// Path is where it is, and Target where its permissions go.
	Path, Target string
	// Text and TargetText are what the two hold now.
	Text, TargetText []byte
}

// An importer turns one ClaudeFile into amendments.
type importer struct {
	places       action.Places
	from, target *document
	// folder is where the file's paths start, if that is not the workspace.
	folder string

	carried []Amendment
	left    []string
}

// FromClaude returns the amendments that carry a file's permissions over, and a
// sentence on each entry that stays behind. Nothing is carried that would allow
// more here than it did there, and no value of the target's is replaced.
func FromClaude(places action.Places, f ClaudeFile) (carried []Amendment, left []string, err error) {
	im := importer{places: places}
	if im.from, err = decode(f.Text, places.Display(f.Path)); err != nil {
		return nil, nil, err
	}
	if im.target, err = decode(f.TargetText, places.Display(f.Target)); err != nil {
		return nil, nil, err
	}
	if f.Target == filepath.Join(places.Home, UserFile) {
		im.folder = filepath.Dir(f.Path)
	}
	for _, section := range []string{"permissions", "sandbox"} {
		if v := im.from.root.Find("/" + section); v != nil {
			im.value(section, *v)
		}
	}
	return im.carried, im.left, nil
}

func (im *importer) leave(v hujson.Value, what, why string) {
	im.left = append(im.left, fmt.Sprintf("%s: %s %s", im.from.position(v), what, why))
}

func (im *importer) value(name string, v hujson.Value) {
	shapes := map[hujson.Kind]shape{'t': boolean, 'f': boolean, '"': text, '[': list}
	switch k, kind := findKey(name), v.Value.Kind(); {
	case kind == 'n':
	case k == nil && kind == '{':
		for _, member := range v.Value.(*hujson.Object).Members {
			im.value(name+"."+member.Name.Value.(hujson.Literal).String(), member.Value)
		}
	case k == nil || k.shared == never:
		im.leave(v, name, "has no counterpart in loopsh")
	case shapes[kind] != k.shape:
		im.leave(v, name, "must be "+string(k.shape))
	case name == "sandbox.network.allowedDomains" && im.from.root.Find("/sandbox/network/deniedDomains/0") != nil:
		im.leave(v, name, "would allow too much without deniedDomains")
	case kind == '[':
		for _, item := range v.Value.(*hujson.Array).Elements {
			im.item(k, item)
		}
	default:
		im.single(k, v)
	}
}

func (im *importer) single(k *key, v hujson.Value) {
	literal := v.Value.(hujson.Literal)
	what := k.name + " " + string(literal)
	present := im.target.root.Find("/" + strings.ReplaceAll(k.name, ".", "/"))
	if present == nil && k.name == modeKey {
		present = im.target.root.Find("/permissions/" + modeKey)
	}
	switch err := k.apply(&Settings{}, Entry{Value: literal.String()}); {
	case err != nil:
		im.leave(v, what, "is not valid: "+err.Error())
	case present != nil && same(*present, v):
	case present != nil:
		im.leave(v, what, "differs from the value in "+im.target.name+", which stays")
	case k.standing(literal.String()) == never || (k.name == "sandbox.enabled" && !literal.Bool()):
		im.leave(v, what, "would switch loopsh's protection off: set it yourself if you mean that")
	default:
		im.carried = append(im.carried, Amendment{Key: k.name, Value: []byte(literal)})
	}
}

func (im *importer) item(k *key, v hujson.Value) {
	if v.Value.Kind() != '"' || strings.TrimSpace(v.Value.(hujson.Literal).String()) == "" {
		im.leave(v, "an item of "+k.name, "must be a string with something in it")
		return
	}
	written := strings.TrimSpace(v.Value.(hujson.Literal).String())
	item, at := im.anchored(k, written), rules.Anchors{Home: im.places.Home, Root: im.places.Root, Slash: im.places.Root}
	trial := &Settings{Places: im.places}
	err := k.apply(trial, Entry{Key: k.name, Value: item, at: at})
	if parsed := slices.Concat(trial.Allow, trial.Ask, trial.Deny); err == nil && strings.HasPrefix(k.name, "permissions.") && len(parsed) > 0 {
		err = unfit(parsed, k.name == allowKey)
	}
	if err != nil {
		im.leave(v, k.name+":", err.Error())
		return
	}
	im.carried = append(im.carried, Add(k.name, item))
}

// unfit says why a rule that loopsh can read should not be carried.
func unfit(one rules.List, allows bool) error {
	written := one[0].Text
	switch lower := strings.ToLower(written); {
	case len(one.For(action.Bash, action.Read, action.Edit, action.WebFetch)) == 0:
		return fmt.Errorf("rule %q is about a tool that loopsh does not judge; Claude Code still applies it", written)
	case slices.ContainsFunc([]string{"run_in_background", "timeout", "description", "dangerouslydisablesandbox"}, func(input string) bool {
		return strings.HasPrefix(lower, "bash("+input+":") && !strings.HasSuffix(lower, "timeout:*)")
	}):
		return fmt.Errorf("rule %q tests an input that a shell never sees", written)
	case allows && one.For(action.Bash).Bare() != nil:
		return fmt.Errorf("rule %q would let every line run unasked, even outside the sandbox", written)
	case allows && strings.HasPrefix(lower, "write("):
		return fmt.Errorf("rule %q does nothing in Claude Code, but would allow edits here", written)
	}
	return nil
}

// anchored rewrites a path that starts at the folder of the user's file, so that it means the same in ours.
func (im *importer) anchored(k *key, item string) string {
	if im.folder == "" {
		return item
	}
	folder := im.folder
	if action.Within(im.places.Home, folder) {
		folder = "~" + folder[len(im.places.Home):]
	}
	tool, spec, _ := strings.Cut(item, "(")
	switch {
	case strings.HasPrefix(k.name, "sandbox.filesystem.") && !strings.ContainsAny(item[:1], "/~$"):
		return filepath.Join(folder, item)
	case !slices.Contains([]string{"Read", "Edit", "Write"}, tool) || !strings.HasPrefix(spec, "/") || strings.HasPrefix(spec, "//"):
		return item
	case filepath.IsAbs(folder):
		return tool + "(/" + folder + spec
	}
	return tool + "(" + folder + spec
}
