// Package settings loads the layers of settings, decides which entries of a
// project's own file count, and saves the rules that the person approves.
//
//	s := settings.Load(ctx, settings.Sources{Places: places})
//
// Load never fails. A restriction is anything that tightens, such as a deny rule. One that is mistyped
// counts as it was plainly meant, with a warning. One whose meaning is in doubt, or a file that cannot
// be read, sets Settings.Broken, under which the gate allows nothing unasked.
//
// # Adding a setting
//
//  1. Add a field to Settings, below. If its default is not the zero value, set that in Load.
//  2. Add a row to the table in keys.go: the key, its JSON type, its trust rule and its setter.
//  3. Choose the trust rule with care, since a project's file may be hostile. A value
//     that widens anything must be afterTrust or never.
//  4. Describe the key in settings.schema.json. A test compares that with the table.
//  5. Document it in docs/settings.md.
//
// # Files
//
//	keys.go, setters.go  the table of keys, and the functions that check and store their values
//	readable.go          what allowRead and Read rules show to confined lines
//	load.go              the order of the layers
//	document.go          one file's text, parsed as JSON with comments
//	reader.go            from a parsed file to its entries
//	mistyped_*.go        what a mistyped file name, key or rule was meant as
//	trust.go             which of a project's entries the person has accepted
//	local_file.go        whether the local file needs trust too
//	agent_limits.go      the limits that an agent had before it was put behind loopsh
//	report.go            what "loopsh permissions" shows
//	amend.go, save.go    editing a file so that its comments stay, and saving an approved rule
//	user_file.go         reading and editing the user's file by itself
//	claude_*.go          Claude Code's keys, and "loopsh import claude"
//	model.go             the settings of the reviewer's model and of loopcode's
package settings

import (
	"fmt"
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// Settings is all the layers taken together.
type Settings struct {
	// Places is Sources.Places, with the folders and files that the settings add.
	Places paths.Places
	Mode   action.Mode
	// Deny includes denyWrite, and denyRead less allowRead.
	Allow, Ask, Deny rules.List
	// AllowConfined are Bash rules that count only for a confined line that can be undone.
	AllowConfined    rules.List
	MatchEachCommand bool
	Sandbox          Sandbox
	AutoReview       AutoReview
	// Undo is undo.enabled.
	Undo            bool
	Model           Model
	LanguageServers map[string]LanguageServer
	// Limits is Sources.Limits. The other fields are already tightened to them.
	Limits []action.Limits

	// InForce lists each entry that counts, from the lowest layer up.
	InForce []Entry
	// Waiting lists the project's entries that will count once they are trusted.
	Waiting  []Entry
	Warnings []string
	// Urgent are those of the Warnings that are about a restriction. They are shown when a line runs.
	Urgent []string
	// Broken is the first fault that leaves the settings in doubt, with its position. Later ones are Warnings.
	Broken error

	// needTrust lists the project's entries that need trust, whether or not they have it.
	needTrust []Entry
	// allowRead is what the entries of that key show beyond the workspace.
	allowRead paths.Globs
	// denyReadRules are the indexes in Deny of the rules that come from denyRead.
	denyReadRules []int
	// deniedDomains are the items of Claude Code's key of that name, which loopsh cannot enforce.
	deniedDomains []deniedDomain
}

// Sandbox is the settings of the sandbox, other than its paths.
type Sandbox struct {
	Enabled, AllowUnsandboxed, FailIfUnavailable bool
	// Excluded are the commands that need the host.
	Excluded   rules.List
	Network    bool
	Domains    action.Domains
	Reads      []action.ReadService
	LocalPorts []uint16
	KeepEnv    []string
	Devices    []action.Device
}

// An Entry is one value, or one item of a list, in one layer.
type Entry struct {
	// Key, Value and Source are text, as the person is shown them and as trust records them.
	Key    string `json:"key"`
	Value  string `json:"value"`
	Source string `json:"source"`

	key *key
	// position is file:line:column, or what else the entry came from.
	position string
	anchors  rules.Anchors
	// guessed is set when the entry was found under a mistyped name. It may then only tighten.
	guessed bool
	// managed is set when the entry is from the administrator's file.
	managed bool
}

// Anchors returns where the paths in a local or session rule start.
func (s *Settings) Anchors() rules.Anchors { return anchorsAt(s.Places, s.Places.Root) }

// anchorsAt returns the anchors under which a path with one leading slash starts at slashRoot.
func anchorsAt(places paths.Places, slashRoot string) rules.Anchors {
	return rules.Anchors{Home: places.Home, Root: places.Root, Worktrees: places.Worktrees, Slash: slashRoot}
}

// ManagedMode reports whether the managed file sets the mode, so that nothing else can.
func (s *Settings) ManagedMode() bool {
	return slices.ContainsFunc(s.InForce, func(e Entry) bool { return e.managed && e.key.name == modeKey })
}

// fail records a fault that leaves the settings in doubt.
func (s *Settings) fail(err error) {
	if s.Broken == nil {
		s.Broken = err
	} else {
		s.Warnings = append(s.Warnings, err.Error())
	}
}

func (s *Settings) failf(position, format string, args ...any) {
	s.fail(fmt.Errorf("%s: %w", position, fmt.Errorf(format, args...)))
}

func (s *Settings) warnf(position, format string, args ...any) {
	s.Warnings = append(s.Warnings, position+": "+fmt.Sprintf(format, args...))
}

// urgentf is warnf for a warning about a restriction.
func (s *Settings) urgentf(position, format string, args ...any) {
	s.warnf(position, format, args...)
	s.Urgent = append(s.Urgent, s.Warnings[len(s.Warnings)-1])
}
