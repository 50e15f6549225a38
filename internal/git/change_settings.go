package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"loopsh/internal/paths"
)

// A SettingChange gives one key of a settings file other values. A key that is not set has none.
type SettingChange struct {
	Key      string
	Old, New []string
}

// Values returns the values of key, in order.
func (all Settings) Values(key string) []string {
	var values []string
	for _, s := range all {
		if s.Key == key {
			values = append(values, s.Value)
		}
	}
	return values
}

// ChangeSettings makes all of the changes to a settings file, or none. It holds git's own lock meanwhile,
// and leaves the other keys and the comments as they are. It fails if a key has neither its old values nor its new.
func (g Runner) ChangeSettings(ctx context.Context, file string, changes []SettingChange) error {
	file = paths.Resolve(file) // as git does
	lock, err := createLock(file + ".lock")
	if err != nil {
		return err
	}
	err = errors.Join(copySettings(lock, file), lock.Close())
	if err == nil {
		err = g.editSettings(ctx, lock.Name(), changes)
	}
	if err == nil {
		err = os.Rename(lock.Name(), file)
	}
	if err != nil {
		os.Remove(lock.Name())
	}
	return err
}

// createLock creates one of git's lock files. It waits a moment for a git that has it.
func createLock(path string) (*os.File, error) {
	const attempts, pause = 100, 20 * time.Millisecond
	for range attempts {
		lock, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if !errors.Is(err, fs.ErrExist) {
			return lock, err
		}
		time.Sleep(pause)
	}
	return nil, fmt.Errorf("%s exists; if no git is running, remove it", path)
}

// copySettings gives to the text and the mode of a settings file, if that exists.
func copySettings(to *os.File, file string) error {
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	text, err := os.ReadFile(file)
	if err == nil {
		err = to.Chmod(info.Mode().Perm())
	}
	if err == nil {
		_, err = to.Write(text)
	}
	return err
}

func (g Runner) editSettings(ctx context.Context, file string, changes []SettingChange) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	settings, err := g.ParseSettings(ctx, string(text))
	if err != nil {
		return err
	}
	var edits [][]string
	for _, change := range changes {
		current := settings.Values(change.Key)
		if slices.Equal(current, change.New) {
			continue
		}
		if !slices.Equal(current, change.Old) {
			return fmt.Errorf("the setting %s has been changed meanwhile", change.Key)
		}
		edits = append(edits, editsFor(change)...)
	}
	for _, edit := range edits {
		command := Command{Args: append([]string{"config", "--file", file}, edit...)}
		if _, err := g.execute(ctx, "/", []string{"GIT_DIR=/dev/null", "GIT_CONFIG_NOSYSTEM=1"}, command); err != nil {
			return err
		}
	}
	return nil
}

// editsFor returns the arguments of the calls of git config that make a change.
func editsFor(change SettingChange) [][]string {
	if len(change.New) == 0 {
		return [][]string{{"--unset-all", "--", change.Key}}
	}
	edits := [][]string{{"--replace-all", "--", change.Key, change.New[0]}}
	for _, value := range change.New[1:] {
		edits = append(edits, []string{"--add", "--", change.Key, value})
	}
	return edits
}
