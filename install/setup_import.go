package install

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

// importStep is "loopsh import claude" for the user's file alone, less what init never allows.
// It has no title if Claude Code has no settings.
func (s *Setup) importStep(ctx context.Context) (Step, error) {
	step := Step{
		Question: "Import them?",
		About:    "Its restrictions are copied as they are. Its rules that allow commands count only in the sandbox.",
	}
	const title = "Claude Code's settings"
	files := claudeFiles(ctx, s.places)
	for _, f := range files[1:] {
		if _, err := os.Stat(f.Path); err == nil {
			step.Title = title
			note := s.places.Display(f.Path) + " is this project's: loopsh import claude copies it"
			step.Notes = append(step.Notes, note)
		}
	}
	user := files[0]
	text, err := readIfExists(user.Path)
	if err != nil || text == nil {
		return step, err
	}
	user.Text, user.TargetText = text, s.text.Text()
	imports, err := settings.FromClaude(ctx, s.places, []settings.ClaudeFile{user})
	if err != nil {
		return step, err
	}
	step.Title, s.askedImport = title+" in "+s.places.Display(user.Path), true
	step.Notes = slices.Concat(step.Notes, imports[0].Adapted)
	for _, note := range imports[0].Left {
		step.Notes = append(step.Notes, "left out: "+note)
	}
	for _, a := range s.text.Lacks(imports[0].Amendments) {
		if confined, err := s.confine(ctx, a); err != nil {
			step.Notes = append(step.Notes, "left out: "+err.Error())
		} else {
			step.Amendments = append(step.Amendments, confined)
		}
	}
	if marked(s.places, importMarker) && len(s.found.Text()) > 0 {
		step.Decided = "an earlier loopsh init has asked about these settings"
	}
	return step, nil
}

// confine returns an imported amendment as init writes it, or the reason why init does not.
func (s *Setup) confine(ctx context.Context, a settings.Amendment) (settings.Amendment, error) {
	var value string
	_ = json.Unmarshal(a.Value, &value) // true and false are of no concern here
	mode, _ := action.ParseMode(value)
	switch {
	case a.Key == "sandbox.excludedCommands":
		return a, fmt.Errorf("%q in excludedCommands would run outside the sandbox", value)
	case !a.Item && mode == action.Auto:
		return a, fmt.Errorf("%s mode would let a model allow a push, or a line outside the sandbox", mode)
	case a.Key == "sandbox.network.allowedDomains" && value == "*":
		return a, fmt.Errorf("%q in allowedDomains would let commands send anything to any host", value)
	case a.Key != settings.AllowKey:
		return a, nil
	}
	// The user's rules hold in every workspace, so this one stands for any. Nothing else lies in it.
	anyRoot := filepath.Join(s.places.State, "workspace")
	rule, err := rules.Parse(value, action.Allow, rules.Anchors{Home: s.places.Home, Root: anyRoot, Slash: anyRoot})
	if err != nil {
		return a, err
	}
	if !editsOnlyIn(anyRoot, rule) {
		// Some such edits, as of a folder's name in home, cannot be made in the sandbox.
		return a, fmt.Errorf("%s would let commands change files outside the workspace and the sandbox", rule.Text)
	}
	if len(rules.List{rule}.For(action.Bash)) == 0 {
		return a, nil
	}
	a.Key = settings.ConfinedKey
	switch needs := UnconfinedNeeds(ctx, s.gate, rule); {
	case needs.Has(action.Host):
		return a, fmt.Errorf("%s would let commands run outside the sandbox", rule.Text)
	case needs.Has(action.Remote):
		return a, fmt.Errorf("%s would let commands use your credentials on a remote", rule.Text)
	case needs.Has(action.Network):
		return a, fmt.Errorf("%s would let commands send anything to any host", rule.Text)
	case needs != 0:
		return a, fmt.Errorf("%s would let commands change git's settings or remotes, or read secrets", rule.Text)
	}
	return a, nil
}

// editsOnlyIn reports whether all that a rule allows to be edited, if anything, lies in a folder.
func editsOnlyIn(folder string, rule rules.Rule) bool {
	edits := rules.List{rule}.For(action.Edit)
	return edits.WithoutSpecifier() == nil && !slices.ContainsFunc(edits.Globs(), func(glob paths.Glob) bool {
		base, _ := glob.Split()
		return !paths.Within(folder, base)
	})
}

// remoteChanges are lines that a rule for a whole program covers, although the program alone needs nothing.
var remoteChanges = []string{"git push", "gh pr merge 1"}

// UnconfinedNeeds returns what a Bash rule plainly grants in permissions.allow, and would not in allowConfined.
// It judges lines that are made from the rule's own text, so other arguments may need more.
func UnconfinedNeeds(ctx context.Context, g gate.Gate, rule rules.Rule) (needs action.Needs) {
	places := g.Settings.Places
	judge := func(line string, allow, confined rules.List) action.Verdict {
		g.Sandbox, g.SandboxLost = true, false
		g.Settings = &settings.Settings{
			Places: places, Mode: action.Default, Allow: allow, AllowConfined: confined, Undo: true,
			Sandbox: settings.Sandbox{Enabled: true, AllowUnsandboxed: true, Excluded: g.Settings.Sandbox.Excluded},
		}
		return g.Judge(ctx, action.Action{Tool: action.Bash, Input: line, Dir: places.Root})
	}
	alone := rules.List{rule}
	for _, line := range slices.Concat(rule.Examples(), remoteChanges) {
		v := judge(line, alone, nil)
		if v.Decision == action.Allow && judge(line, nil, alone).Decision != action.Allow {
			needs |= v.Needs
		}
	}
	return needs
}
