package repo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"loopsh/internal/git"
)

// formatKeys say how the repository is stored. Setting one back would not convert it, and would leave it unreadable.
var formatKeys = []string{"extensions.refstorage", "extensions.objectformat"}

// planSettings plans the undo of the steps on one git directory's settings. Each file gets one step with its
// whole new text, which is what Apply carries out. The steps on its keys are for Describe and for later undos.
func (p *planner) planSettings(ctx context.Context, now *reading, steps []Step) error {
	for _, name := range settingsFiles {
		keys := where(ofKind(steps, kindSetting), func(s Step) bool {
			file, _ := s.setting()
			return file == name
		})
		whole := Step{gitDir: steps[0].gitDir, Kind: kindFile, Name: text(name), Incidental: true}
		at := slices.IndexFunc(steps, func(s Step) bool { return s.key() == whole.key() })
		if at >= 0 {
			whole = steps[at]
		} else if len(keys) == 0 {
			continue
		}
		if err := p.planSettingsFile(ctx, now, whole, keys); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) planSettingsFile(ctx context.Context, now *reading, whole Step, keys []Step) error {
	current := now.files[whole.Name].Value
	for _, s := range keys {
		if _, key := s.setting(); slices.Contains(formatKeys, key) && current.exists() && whole.Before.exists() {
			return fmt.Errorf("%s has changed, and undo cannot convert a repository", s.subject())
		}
	}
	untouched := whole.changes() && current.same(whole.After)
	if untouched || (p.resumed && whole.changes() && current.same(whole.Before)) {
		p.reverseAll(append(keys, whole))
		return nil
	}
	if !whole.Incidental && p.forced {
		whole.After = current
		p.reverseAll([]Step{whole})
		return nil
	}
	if !whole.Incidental {
		p.conflict(whole)
		return nil
	}
	var changes []git.SettingChange
	for _, s := range keys {
		value, err := now.valueOf(ctx, s)
		if p.forced && !value.same(s.Before) {
			s.After = value
		}
		switch {
		case err != nil:
			return fmt.Errorf("read %s: %w", whole.subject(), err)
		case value.same(s.After), value.same(s.Before) && p.resumed:
			_, key := s.setting()
			change := git.SettingChange{Key: key, Old: s.After.settingValues(), New: s.Before.settingValues()}
			changes = append(changes, change)
			p.Steps = append(p.Steps, s.reversed())
		case !value.same(s.Before):
			p.conflict(s)
		}
	}
	if len(changes) == 0 {
		return nil
	}
	edited, err := p.job.editedSettings(ctx, current, changes)
	whole.Before, whole.After = current, edited
	p.Steps = append(p.Steps, whole)
	return err
}

// editedSettings returns a settings file with some changes. Its other keys and its comments stay.
func (j *job) editedSettings(ctx context.Context, file Value, changes []git.SettingChange) (Value, error) {
	folder, err := j.tempFolder()
	if err != nil {
		return Value{}, err
	}
	path := filepath.Join(folder, "config")
	contents, err := j.contents(file)
	if err == nil {
		err = os.WriteFile(path, []byte(contents), 0o600)
	}
	if err == nil {
		err = j.Runner.ChangeSettings(ctx, path, changes)
	}
	if err != nil {
		return Value{}, err
	}
	if !file.exists() {
		file.Mode = unix.S_IFREG | 0o644
	}
	return j.readValue(path, file.Mode)
}
