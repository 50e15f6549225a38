package settings

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// Where the files are. The first two are in the workspace, and the user's is in home.
const (
	ProjectFile = ".loopcode/settings.json"
	LocalFile   = ".loopcode/settings.local.json"
	UserFile    = ".loopcode/settings.json"
	ManagedFile = "/etc/loopcode/managed-settings.json"
)

// InSettingsFolder reports whether path is, or lies in, a folder of loopsh's settings.
func InSettingsFolder(path string) bool {
	return slices.Contains(strings.Split(strings.ToLower(path), "/"), filepath.Dir(ProjectFile))
}

// Sources says where settings come from.
type Sources struct {
	// Places must have Home, Root, State and Own.
	Places paths.Places
	// Managed is the path of the administrator's file, or "" to read none.
	Managed string
	// File is a further settings file, which must exist, and Mode a mode's name.
	// They come from flags, or from LOOPSH_SETTINGS and LOOPSH_MODE.
	File, Mode string
	// Session holds the allow rules that the person granted for this session.
	Session []string
	// SessionMode is the mode that the person put this session in. It overrides Mode.
	SessionMode action.Mode
	// Limits are those that the session's agent had before it was put behind loopsh.
	Limits []action.Limits
}

// A layer is one settings file.
type layer struct {
	path string
	// slashRoot is where a rule's path starts if it has one leading slash.
	slashRoot string
	// project is set when someone other than the user may have written the file, so that trust rules apply.
	project bool
	// user and managed are set for the user's and the administrator's file, and required for one that must exist.
	user, managed, required bool
	// misnamed is set when the file is not where settings belong. Only its restrictions count.
	misnamed bool
}

func (from Sources) userLayer() layer {
	path := filepath.Join(from.Places.Home, UserFile)
	return layer{path: path, slashRoot: filepath.Dir(path), user: true}
}

func (from Sources) projectLayer() layer {
	return layer{path: filepath.Join(from.Places.Root, ProjectFile), slashRoot: from.Places.Root, project: true}
}

func (from Sources) managedLayer() layer {
	return layer{path: from.Managed, slashRoot: from.Places.Root, managed: true}
}

// Load reads every layer.
func Load(ctx context.Context, from Sources) *Settings {
	from.Places = git.WithWorktrees(from.Places)
	s := defaults(from.Places)
	entries := s.readLayers(ctx, from)
	s.Waiting = s.untrusted()
	waiting := map[string]bool{}
	for _, e := range s.Waiting {
		waiting[e.identity()] = true
	}
	for _, e := range entries {
		if len(waiting) == 0 || !waiting[e.identity()] {
			s.apply(e)
		}
	}
	s.applyAllowRead(from.Managed)
	s.checkDeniedDomains()
	s.applyLimits(from.Limits)
	return s
}

// defaults returns the settings that hold with no file.
func defaults(places paths.Places) *Settings {
	s := &Settings{
		Places:     places,
		Mode:       action.Default,
		Sandbox:    Sandbox{Enabled: true, AllowUnsandboxed: true},
		AutoReview: AutoReview{Timeout: 20 * time.Second},
		Undo:       true,
	}
	s.Places.Own = slices.Clone(s.Places.Own)
	return s
}

// readLayers returns the entries of all layers, from the lowest up. A later value replaces an earlier one.
func (s *Settings) readLayers(ctx context.Context, from Sources) []Entry {
	root := s.Places.Root
	user, project := from.userLayer(), from.projectLayer()

	entries := s.readFile(ctx, user)
	if project.path != user.path {
		entries = append(entries, s.readFile(ctx, project)...)
	}
	if path := filepath.Join(root, LocalFile); exists(path) {
		local := layer{path: path, slashRoot: root, project: !localFileIsUsers(ctx, s.Places)}
		entries = append(entries, s.readFile(ctx, local)...)
	}
	entries = append(entries, s.readMisnamed(ctx, from)...)
	for _, rule := range from.Session {
		e := findKey(allowKey).entry(rule, "this session", "this session")
		e.anchors = s.Anchors()
		entries = append(entries, e)
	}
	if from.File != "" {
		file := layer{path: from.File, slashRoot: paths.Resolve(filepath.Dir(from.File)), required: true}
		entries = append(entries, s.readFile(ctx, file)...)
	}
	if from.Mode != "" {
		entries = append(entries, findKey(modeKey).entry(from.Mode, "--mode or LOOPSH_MODE", "LOOPSH_MODE"))
	}
	if from.SessionMode != "" {
		entries = append(entries, findKey(modeKey).entry(string(from.SessionMode), "loopsh mode", "loopsh mode"))
	}
	if from.Managed != "" {
		entries = append(entries, s.readFile(ctx, from.managedLayer())...)
	}
	return entries
}

// readFile returns those of a layer's entries that can ever count. If the
// file is not at one of the usual paths, which are protected, it protects it.
func (s *Settings) readFile(ctx context.Context, l layer) []Entry {
	if resolved := paths.Resolve(l.path); resolved != l.path || l.required {
		s.Places.Own = append(s.Places.Own, resolved)
	}
	d, err := openDocument(l.path, s.Places.Display(l.path))
	missing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	if missing && !l.required {
		return nil
	}
	if err != nil {
		s.fail(err)
		return nil
	}
	return s.readDocument(ctx, l, d)
}

// apply puts an entry in force. A bad item that would widen is only skipped. A bad restriction
// or single value breaks the settings, since what is left might be looser than what was meant.
func (s *Settings) apply(e Entry) {
	if mode, err := action.ParseMode(e.Value); e.guessed && err == nil && strictness(mode) <= strictness(s.Mode) {
		return
	}
	isItem := e.key.jsonType == jsonList || e.key.jsonType == jsonObject
	switch err := e.key.set(s, e); {
	case err != nil && isItem && e.key.trust != atOnce:
		s.warnf(e.position, "%v", err)
	case err != nil:
		s.failf(e.position, "%w", err)
	case isItem:
		s.InForce = append(s.InForce, e)
	default:
		s.InForce = slices.DeleteFunc(s.InForce, func(lower Entry) bool { return lower.key == e.key })
		s.InForce = append(s.InForce, e)
	}
}

// identity tells apart the entries of all layers.
func (e Entry) identity() string {
	return fmt.Sprintf("%q %q %v %v", e.position, e.trustID(), e.guessed, e.managed)
}

// validate returns the error that applying the entry would give, and changes nothing.
func (e Entry) validate(places paths.Places) error { return e.key.set(&Settings{Places: places}, e) }

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
