package install

// This file has the questions of "loopsh init". No answer to them allows a change to a remote, or a line that
// needs the host: each Bash rule goes into permissions.allowConfined, where the gate holds it to that.

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/rules"
	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

// everydayGit are the subcommands whose work undo can take back. Among those left out, config, remote and
// submodule choose what runs or which host is reached, and clean, gc and reflog discard what undo does not keep.
const everydayGit = "add am apply branch checkout cherry-pick commit fetch merge mv pull rebase reset restore " +
	"revert rm stash switch tag"

// A Step is one question, and what a yes adds to the user's file.
type Step struct {
	// Title names the subject, and About says in a few lines what a yes means.
	Title, About string
	Question     string
	// Amendments are those that the file lacks. With none, there is nothing to ask.
	Amendments []settings.Amendment
	// Notes say what is adapted or left out.
	Notes []string
	// Decided, if set, says how the person has already settled the matter. The recommended answer is then no.
	Decided string
}

// A Setup is one run of "loopsh init".
type Setup struct {
	gate   gate.Gate
	places paths.Places
	// found is the user's file at the start, and text is that with the accepted amendments.
	found, text settings.UserText
	accepted    []settings.Amendment
	// askedImport is set once the question about Claude Code's settings has been put.
	askedImport bool
}

// NewSetup reads the user's file. g is asked what imported rules would need.
func NewSetup(ctx context.Context, g gate.Gate) (*Setup, error) {
	found, err := settings.ReadUser(ctx, g.Settings.Places)
	return &Setup{gate: g, places: g.Settings.Places, found: found, text: found}, err
}

// Run passes each step to answer, and accepts those that get a yes. It writes nothing.
func (s *Setup) Run(ctx context.Context, answer func(Step) (yes bool, err error)) error {
	imported, err := s.importStep(ctx)
	if err != nil {
		return err
	}
	// A step is made only after the one before it has its answer, since an imported rule can settle it.
	for _, next := range []func() Step{func() Step { return imported }, s.gitStep, s.matchEachStep, s.readsStep} {
		step := next()
		if step.Title == "" {
			continue
		}
		step.Amendments = s.text.Lacks(step.Amendments)
		amended, failure := s.text.With(ctx, step.Amendments)
		if failure != nil && step.Decided == "" {
			return failure
		}
		yes, err := answer(step)
		switch {
		case err != nil:
			return err
		case yes && failure != nil:
			return failure
		case yes:
			s.text, s.accepted = amended, append(s.accepted, step.Amendments...)
		}
	}
	return nil
}

// Changes reports whether any accepted step adds something.
func (s *Setup) Changes() bool { return len(s.accepted) > 0 }

// Save writes the accepted steps to the user's file, and records that init has been run.
func (s *Setup) Save(ctx context.Context) error {
	if err := settings.AmendUser(ctx, s.places, s.accepted); err != nil {
		return err
	}
	mark(s.places, ranMarker)
	if s.askedImport {
		mark(s.places, importMarker)
	}
	return nil
}

func (s *Setup) gitStep() Step {
	step := Step{
		Title:    "Everyday git",
		Question: "Allow these git commands?",
		About: "These commands run in the sandbox, hooks included, and loopsh undo takes back what they do.\n" +
			"A push still asks. So does anything that would leave the sandbox, such as a signed commit.",
	}
	own := s.text.Settings
	start := effects.Start{Places: s.places, Dir: s.places.Root}
	for subcommand := range strings.FieldsSeq(everydayGit) {
		rule, _ := rules.Parse("Bash(git "+subcommand+":*)", action.Allow, own.Anchors()) // it is well formed
		if rule.Unusable(slices.Concat(own.Deny, own.Ask), start, false) != "" {
			step.Notes = append(step.Notes, "left out: "+rule.Text+" is ruled out by one of your ask or deny rules")
		} else if !slices.ContainsFunc(own.Allow, func(r rules.Rule) bool { return r.Text == rule.Text }) {
			step.Amendments = append(step.Amendments, settings.Add(settings.ConfinedKey, rule.Text))
		}
	}
	switch {
	case !own.Sandbox.Enabled:
		step.Decided = "your sandbox.enabled is false, and these rules count only in the sandbox"
	case !own.Undo:
		step.Decided = "your undo.enabled is false, and these rules count only while it is on"
	case s.found.Gives(settings.ConfinedKey):
		step.Decided = "you have a list of your own in " + settings.ConfinedKey
	}
	return step
}

func (s *Setup) matchEachStep() Step {
	step := Step{
		Title:    "Lines with several commands",
		Question: "Allow a line when each of its commands is allowed?",
		About: "Agents send lines such as: git add -A && git commit -m Fix\n" +
			"Without this, a rule such as Bash(git add:*) covers only a line with one command.",
		Amendments: []settings.Amendment{settings.Set(settings.MatchEachKey, true)},
	}
	if s.found.Gives(settings.MatchEachKey) {
		step.Decided = "you have set it to false"
	}
	return step
}

func (s *Setup) readsStep() Step {
	step := Step{
		Title:    "Reads from the network",
		Question: "Allow these reads?",
		About: "github    gh reads the workspace's own repositories, and public ones\n" +
			"git       git fetches from the workspace's remotes\n" +
			"packages  npm, pip, cargo, go and the like download any package from your registries\n" +
			"All this runs in the sandbox, install scripts included. loopsh adds your credentials\n" +
			"outside it, so the agent never sees them. A change, such as a push or a comment, still asks.",
		Amendments: settings.AllowingReads(action.GitHubReads, action.GitReads, action.PackageReads),
	}
	switch own := s.text.Settings; {
	case !own.Sandbox.Enabled:
		step.Decided = "your sandbox.enabled is false, and the proxy serves only lines in the sandbox"
	case s.found.Gives(settings.ReadsKey):
		step.Decided = "you have a list of your own in " + settings.ReadsKey
	case s.found.Gives("sandbox.network.enabled") && !own.Sandbox.Network:
		step.Decided = "you have set sandbox.network.enabled to false"
	}
	return step
}

// The markers are empty files in the state folder. The others are named after the command that has pointed to init.
const (
	ranMarker    = "ran"
	importMarker = "asked-import"
)

func markerPath(places paths.Places, name string) string {
	return filepath.Join(places.State, "init", name)
}

func marked(places paths.Places, name string) bool {
	_, err := os.Stat(markerPath(places, name))
	return err == nil
}

// mark reports whether it has made a marker that was not there.
func mark(places paths.Places, name string) bool {
	path := markerPath(places, name)
	if os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return false
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	return err == nil && file.Close() == nil
}

// PointsToInit reports whether a command should tell the person of "loopsh init". It is true once
// for each command, and never for someone who has run init, here or where their settings come from.
func PointsToInit(s *settings.Settings, command string) bool {
	isSetUp := marked(s.Places, ranMarker) || (len(s.AllowConfined) > 0 && s.MatchEachCommand)
	return !isSetUp && s.Broken == nil && mark(s.Places, "pointed-"+command)
}
