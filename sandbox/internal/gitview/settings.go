package gitview

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/git"
	"loopsh/sandbox/internal/workspace"
)

// A settingsMerge compares the three versions of one settings file, key by key.
type settingsMerge struct {
	*merge
	name string
	// was, is and now have the values in the base, in the view and in the real file.
	was, is, now map[string][]string
}

func valuesByKey(settings git.Settings) map[string][]string {
	values := map[string][]string{}
	for _, s := range settings {
		values[s.Key] = append(values[s.Key], s.Value)
	}
	return values
}

// mergeSettings applies the changes that are harmless or approved, and holds the others back.
func (m *merge) mergeSettings(name string) error {
	s := settingsMerge{merge: m, name: name}
	keys, err := s.read()
	if err != nil {
		return err
	}
	var accepted []git.SettingChange
	whole := same(m.base[name], m.real[name])
	for _, key := range keys {
		change := git.SettingChange{Key: key, Old: s.now[key], New: s.is[key]}
		switch {
		case slices.Equal(s.was[key], s.is[key]):
			// An include lets the order of the lines decide between values.
			whole = whole && !strings.HasPrefix(key, "include")
		case slices.Equal(s.now[key], s.is[key]):
		case s.changesFormat(key):
			return refuse("a confined line cannot change how a repository is stored (%s)", key)
		case !s.accepts(key):
			held := workspace.HeldSetting{File: m.view.real(name), SettingChange: change}
			m.held.Settings = append(m.held.Settings, held)
			whole = false
		case !slices.Equal(s.was[key], s.now[key]):
			return conflict("the setting " + key)
		default:
			accepted = append(accepted, change)
		}
	}
	if whole {
		m.edits[name] = m.next[name]
		return nil
	}
	return s.edit(accepted)
}

// read parses the three versions, and returns their keys in the order of the view's file.
func (s *settingsMerge) read() (keys []string, err error) {
	base, errBase := s.parseSettings(s.name, s.base[s.name])
	next, errNext := s.parseSettings(s.name, s.next[s.name])
	current := base
	if !same(s.base[s.name], s.real[s.name]) {
		current, err = s.parseSettings(s.name, s.real[s.name])
	}
	if err := errors.Join(errBase, errNext, err); err != nil {
		return nil, err
	}
	s.was, s.is, s.now = valuesByKey(base), valuesByKey(next), valuesByKey(current)
	seen := map[string]bool{}
	for _, setting := range slices.Concat(next, base) {
		if !seen[setting.Key] {
			seen[setting.Key], keys = true, append(keys, setting.Key)
		}
	}
	if s.view.Line.HidePasswords {
		err = s.restorePasswords()
	}
	return keys, err
}

// restorePasswords puts back into the view's values what they were given without.
func (s *settingsMerge) restorePasswords() error {
	cleaned, err := s.parseSettings(s.name, s.view.withoutPasswords(s.real[s.name]))
	original := map[string]string{}
	for key, values := range valuesByKey(cleaned) {
		if len(values) != len(s.now[key]) {
			continue
		}
		for i, value := range values {
			if value != s.now[key][i] {
				original[value] = s.now[key][i]
			}
		}
		if slices.Equal(s.was[key], values) {
			s.was[key] = s.now[key]
			if slices.Equal(s.is[key], values) {
				s.is[key] = s.now[key]
			}
		}
	}
	// A key that is new may be that of a remote that has been renamed.
	for key, values := range s.is {
		for i, value := range values {
			if original[value] != "" && s.wasMoved(git.Setting{Key: key, Value: original[value]}) {
				values[i] = original[value]
			}
		}
	}
	return err
}

// edit has git make the changes to a copy of the real file.
func (s *settingsMerge) edit(changes []git.SettingChange) error {
	if len(changes) == 0 {
		return nil
	}
	draft := filepath.Join(s.view.scratch(), "config")
	if err := os.WriteFile(draft, []byte(s.real[s.name].text()), 0o600); err != nil {
		return err
	}
	if err := s.view.git.ChangeSettings(context.Background(), draft, changes); err != nil {
		return err
	}
	text, err := os.ReadFile(draft)
	s.edits[s.name] = newFile(string(text))
	if current := s.real[s.name]; current.isRegular() {
		s.edits[s.name].Mode = current.Mode
	}
	return err
}

func (s *settingsMerge) changesFormat(key string) bool {
	if key == "core.repositoryformatversion" {
		return !slices.Equal(s.is[key], []string{"0"}) && !slices.Equal(s.is[key], []string{"1"})
	}
	return (key == "extensions.objectformat" || key == "extensions.refstorage") && !s.isNew(s.repo)
}
