// Package settings loads the layers of settings, decides how far a project's
// own file is believed, and saves the rules that a person approves.
//
//	s := settings.Load(ctx, settings.Sources{Places: places})
//
// Load never fails. A mistyped restriction counts as it was plainly meant, with a warning. One whose
// meaning is in doubt, or a file that cannot be read, sets Broken, under which the gate allows nothing.
package settings

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// Where the files are. The first two are in the workspace, and the user's is in home.
const (
	ProjectFile = ".loopcode/settings.json"
	LocalFile   = ".loopcode/settings.local.json"
	UserFile    = ".loopcode/settings.json"
	ManagedFile = "/etc/loopcode/managed-settings.json"
)

// Sources says where settings come from.
type Sources struct {
	// Places has Home, Root, State and Own.
	Places paths.Places
	// Managed is the administrator's file, if there can be one.
	Managed string
	// File is a further settings file, which must exist, and Mode a mode's name.
	// They come from flags, or from LOOPSH_SETTINGS and LOOPSH_MODE.
	File, Mode string
	// Session holds the allow rules that the person granted for this session, and
	// SessionMode the mode that they put it in, which is above Mode.
	Session     []string
	SessionMode action.Mode
	// Limits are those that the session's agent had before it was put behind loopsh.
	Limits []action.Limits
}

// Settings is all the layers taken together.
type Settings struct {
	// Places is that of the Sources, with what the settings add.
	Places paths.Places
	Mode   action.Mode
	// Deny includes denyWrite, and denyRead less allowRead.
	Allow, Ask, Deny rules.List
	MatchEachCommand bool
	Sandbox          Sandbox
	AutoReview       AutoReview
	// Undo is undo.enabled.
	Undo            bool
	Model           Model
	LanguageServers map[string]LanguageServer
	// Limits are those of the Sources. The other fields are already tightened to them.
	Limits []action.Limits

	// InForce lists each entry that counts, from the lowest layer up, and Waiting
	// those of the project's that will count once they are trusted.
	InForce, Waiting []Entry
	Warnings         []string
	// Urgent are those of the Warnings that are about a restriction. They are shown when a line runs.
	Urgent []string
	// Broken is the first fault that leaves the settings in doubt, with its position. Later ones are Warnings.
	Broken error

	// trustable are the project's entries that need trust, whether or not they have it.
	trustable []Entry
	// deniedDomains are the items of Claude Code's key of that name, which loopsh cannot enforce.
	deniedDomains []Entry
}

// Sandbox is the settings of the sandbox, other than its paths.
type Sandbox struct {
	Enabled, AllowUnsandboxed, FailIfUnavailable bool
	// Excluded are the commands that need the host.
	Excluded   rules.List
	Network    bool
	Domains    action.Domains
	LocalPorts []uint16
	KeepEnv    []string
}

// An Entry is one value, or one item of a list, in one layer.
type Entry struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Source string `json:"source"`

	// position is file:line:column.
	position string
	at       rules.Anchors
	// guessed is set when the entry was found under a mistyped name. It may then only tighten.
	guessed bool
}

// A layer is one settings file.
type layer struct {
	path string
	// slash is where its paths start, when they start with one slash in a rule.
	slash string
	// shared is set when someone other than the user may have written it.
	shared, user, required bool
	// misnamed is set when the file is not where settings belong. Only its restrictions count.
	misnamed bool
}

// Load reads every layer.
func Load(ctx context.Context, from Sources) *Settings {
	s := &Settings{Places: from.Places, Mode: action.Default, Sandbox: Sandbox{Enabled: true, AllowUnsandboxed: true}, Undo: true}
	s.AutoReview.Timeout = 20 * time.Second
	s.Places.Own = slices.Clone(s.Places.Own)
	root := s.Places.Root
	user, project, local := filepath.Join(s.Places.Home, UserFile), filepath.Join(root, ProjectFile), filepath.Join(root, LocalFile)

	entries := s.read(ctx, layer{path: user, slash: filepath.Dir(user), user: true})
	if project != user {
		entries = append(entries, s.read(ctx, layer{path: project, slash: root, shared: true})...)
	}
	if _, err := os.Lstat(local); err == nil {
		entries = append(entries, s.read(ctx, layer{path: local, slash: root, shared: !ownLocalFile(ctx, s.Places)})...)
	}
	entries = append(entries, s.readMisnamed(ctx, from)...)
	for _, rule := range from.Session {
		entries = append(entries, Entry{Key: allowKey, Value: rule, Source: "this session", position: "this session", at: s.Anchors()})
	}
	if from.File != "" {
		entries = append(entries, s.read(ctx, layer{path: from.File, slash: paths.Resolve(filepath.Dir(from.File)), required: true})...)
	}
	if from.Mode != "" {
		entries = append(entries, Entry{Key: modeKey, Value: from.Mode, Source: "--mode or LOOPSH_MODE", position: "LOOPSH_MODE"})
	}
	if from.SessionMode != "" {
		entries = append(entries, Entry{Key: modeKey, Value: string(from.SessionMode), Source: "loopsh mode", position: "loopsh mode"})
	}
	if from.Managed != "" {
		entries = append(entries, s.read(ctx, layer{path: from.Managed, slash: root})...)
	}

	s.Waiting = s.untrusted()
	waiting := setOf(s.Waiting)
	for _, e := range entries {
		if !waiting[e] {
			s.apply(e)
		}
	}
	s.applyAllowRead(from.Managed)
	s.checkDeniedDomains()
	s.applyLimits(from.Limits)
	return s
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// Anchors returns where the paths in a local or session rule start.
func (s *Settings) Anchors() rules.Anchors {
	return rules.Anchors{Home: s.Places.Home, Root: s.Places.Root, Slash: s.Places.Root}
}

// ManagedMode reports whether the managed file sets the mode, so that nothing else can.
func (s *Settings) ManagedMode() bool {
	return slices.ContainsFunc(s.InForce, func(e Entry) bool { return e.Key == modeKey && e.Source == ManagedFile })
}

func (s *Settings) fail(err error) {
	if s.Broken == nil {
		s.Broken = err
	} else {
		s.Warnings = append(s.Warnings, err.Error())
	}
}

// alert is warn for what is about a restriction.
func (s *Settings) alert(position, text string) {
	s.warn(position, text)
	s.Urgent = append(s.Urgent, position+": "+text)
}

func (s *Settings) warn(position, text string) { s.Warnings = append(s.Warnings, position+": "+text) }
