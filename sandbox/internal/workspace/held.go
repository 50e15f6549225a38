package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"loopsh/internal/display"
	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// Held are changes by one line that could make a program run code. They take effect only after the person's yes.
type Held struct {
	Files    []HeldFile    `json:"files,omitempty"`
	Settings []HeldSetting `json:"settings,omitempty"`
}

// A HeldFile is a file or folder that the line has made, changed or removed.
type HeldFile struct {
	// Path is its real place.
	Path string `json:"path"`
	// Kept is where its new contents lie. It is empty if the line has removed it.
	Kept string `json:"kept,omitempty"`
}

// A HeldSetting is a change to one of git's settings.
type HeldSetting struct {
	// File is the real settings file.
	File string `json:"file"`
	git.SettingChange
}

// Empty reports whether there is no change.
func (h Held) Empty() bool { return len(h.Files)+len(h.Settings) == 0 }

// HasFile reports whether one of the changes is to the file at path.
func (h Held) HasFile(path string) bool {
	return slices.ContainsFunc(h.Files, func(file HeldFile) bool { return file.Path == path })
}

// Describe returns a line for each change, the settings first. The lines are safe to print.
func (h Held) Describe(places paths.Places) []string {
	var lines []string
	for _, s := range h.Settings {
		where := ""
		if s.File != filepath.Join(places.Root, git.DotGit, "config") {
			where = " (in " + places.Display(s.File) + ")"
		}
		for _, value := range s.New {
			lines = append(lines, s.Key+" = "+value+where)
		}
		if len(s.New) == 0 {
			lines = append(lines, "unset "+s.Key+where)
		}
	}
	for _, file := range h.Files {
		if file.Kept == "" {
			lines = append(lines, "remove "+places.Display(file.Path))
		} else {
			lines = append(lines, places.Display(file.Path))
		}
	}
	for i, line := range lines {
		lines[i] = display.Printable(line)
	}
	return lines
}

// mapped returns a copy with convert applied to every text.
func (h Held) mapped(convert func(string) string) Held {
	each := func(texts []string) (converted []string) {
		for _, text := range texts {
			converted = append(converted, convert(text))
		}
		return converted
	}
	var out Held
	for _, file := range h.Files {
		out.Files = append(out.Files, HeldFile{convert(file.Path), convert(file.Kept)})
	}
	for _, s := range h.Settings {
		change := git.SettingChange{Key: convert(s.Key), Old: each(s.Old), New: each(s.New)}
		out.Settings = append(out.Settings, HeldSetting{convert(s.File), change})
	}
	return out
}

// quoted and unquoted convert for a record. JSON cannot hold every name and value as it is.
func (h Held) quoted() Held { return h.mapped(strconv.Quote) }

func (h Held) unquoted() Held {
	return h.mapped(func(quoted string) string {
		text, _ := strconv.Unquote(quoted) // an empty path is refused when it is applied
		return text
	})
}

// newHeld returns an entry with no changes yet. Nothing is stored until it has one.
func (q Quarantine) newHeld(workspace string) Quarantined {
	entry := newEntry(workspace)
	entry.Kept = filepath.Join(q.folder, entry.ID)
	return entry
}

// save writes the record of an entry of held changes.
func (q Quarantine) save(entry *Quarantined) error {
	if err := os.MkdirAll(entry.Kept, 0o700); err != nil {
		return err
	}
	return q.writeRecord(*entry)
}

// holdFrom moves name from parent into an entry, as the new contents of path.
func (q Quarantine) holdFrom(entry *Quarantined, parent *os.Root, name, path string) error {
	if _, err := parent.Lstat(name); err != nil {
		return err
	}
	at := len(entry.Held.Files)
	to := filepath.Join(entry.Kept, strconv.Itoa(at), filepath.Base(path))
	entry.Held.Files = append(entry.Held.Files, HeldFile{Path: path, Kept: to})
	// As in takeFrom, the record comes first, and a full disk must not leave the file in force.
	_ = os.MkdirAll(filepath.Dir(to), 0o700)
	_ = q.save(entry)
	kept, err := moveOut(parent, name, to)
	entry.Held.Files[at].Kept = kept
	if err != nil {
		entry.Held.Files = entry.Held.Files[:at]
	}
	if kept != to {
		_ = q.save(entry) // the question has the change too
	}
	return err
}

// hold adds changes to an entry, and moves their files into it.
func (q Quarantine) hold(entry *Quarantined, changes Held) error {
	var errs []error
	for _, file := range changes.Files {
		if file.Kept == "" {
			entry.Held.Files = append(entry.Held.Files, file)
			continue
		}
		parent, err := os.OpenRoot(filepath.Dir(file.Kept))
		if err == nil {
			err = q.holdFrom(entry, parent, filepath.Base(file.Kept), file.Path)
			parent.Close()
		}
		errs = append(errs, err)
	}
	entry.Held.Settings = append(entry.Held.Settings, changes.Settings...)
	return errors.Join(append(errs, q.save(entry))...)
}

// Apply makes the changes that an entry holds. The files that they replace or remove go into
// quarantine instead, and are returned. After a failure, another call makes the changes that are left.
func (q Quarantine) Apply(ctx context.Context, entry Quarantined, runner git.Runner) (*Quarantined, error) {
	displaced := q.newHeld(entry.Workspace)
	err := q.applyFiles(entry.Held.Files, &displaced)
	if err == nil {
		err = q.applySettings(ctx, entry.Held.Settings, runner)
	}
	if err == nil {
		os.Remove(q.recordOf(entry.ID))
		err = fsutil.Remove(filepath.Join(q.folder, entry.ID))
	}
	if displaced.Held.Empty() {
		return nil, err
	}
	return &displaced, err
}

func (q Quarantine) applyFiles(files []HeldFile, displaced *Quarantined) error {
	for _, file := range files {
		if !filepath.IsAbs(file.Path) {
			return errors.New("its record is damaged")
		}
		done := (file.Kept == "" && !mayExist(file.Path)) || (file.Kept != "" && !mayExist(file.Kept))
		if done {
			continue
		}
		if err := q.applyFile(file, displaced); err != nil {
			return err
		}
	}
	return nil
}

func (q Quarantine) applyFile(file HeldFile, displaced *Quarantined) error {
	parent, err := makeParent(file.Path)
	if err != nil {
		return err
	}
	defer parent.Close()
	if err := q.markRestored(file.Path, versionOf(file.Kept)); err != nil {
		return err
	}
	name := filepath.Base(file.Path)
	err = q.holdFrom(displaced, parent, name, file.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is in the way: %w", file.Path, err)
	}
	if file.Kept == "" {
		return nil
	}
	return moveIn(file.Kept, parent, name)
}

func (q Quarantine) applySettings(ctx context.Context, settings []HeldSetting, runner git.Runner) error {
	byFile := map[string][]git.SettingChange{}
	for _, s := range settings {
		byFile[s.File] = append(byFile[s.File], s.SettingChange)
	}
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		if err := runner.ChangeSettings(ctx, file, byFile[file]); err != nil {
			return err
		}
		_ = q.markRestored(file, versionOf(file)) // at worst, a session to which the repository is new asks again
	}
	return nil
}
