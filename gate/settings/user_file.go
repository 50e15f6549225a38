package settings

// This file reads and edits the user's file by itself, for "loopsh init" and for the answers that are saved there.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"loopsh/gate/action"
	"loopsh/internal/lock"
	"loopsh/internal/paths"
)

// The keys that other packages amend.
const (
	AllowKey     = string(allowKey)
	ConfinedKey  = string(confinedKey)
	MatchEachKey = string(matchEachKey)
	ReadsKey     = "sandbox.network.allowReads"
)

// A UserText is a text for the user's file, which need not have been saved.
type UserText struct {
	// Settings are what would be in force if no other file had any.
	Settings *Settings
	document *document
}

// ReadUser reads the user's file. A missing one is empty, and one that would break the settings is an error.
func ReadUser(ctx context.Context, places paths.Places) (UserText, error) {
	path := filepath.Join(places.Home, UserFile)
	d, err := openDocument(path, places.Display(path))
	if errors.Is(err, fs.ErrNotExist) {
		d, err = parseDocument(nil, places.Display(path))
	}
	if err != nil {
		return UserText{}, err
	}
	return loadUser(ctx, places, d)
}

func loadUser(ctx context.Context, places paths.Places, d *document) (UserText, error) {
	places.Additional, places.AllowWrite = nil, nil
	s := defaults(places)
	for _, e := range s.readDocument(ctx, Sources{Places: places}.userLayer(), d) {
		s.apply(e)
	}
	s.checkDeniedDomains()
	return UserText{s, d}, s.Broken
}

// Text returns the bytes of the file.
func (u UserText) Text() []byte { return u.document.stored }

// Gives reports whether the text has a value for a key, even if that is false or an empty list.
func (u UserText) Gives(key string) bool {
	for _, member := range u.document.find(keyName(key)) {
		if typeOf(member.Value) != jsonNull {
			return true
		}
	}
	return false
}

// Lacks returns those of the amendments that would change the text. One that cannot be made is among them.
func (u UserText) Lacks(amendments []Amendment) (lacking []Amendment) {
	for _, a := range amendments {
		repeats := func(earlier Amendment) bool { return earlier.Key == a.Key && slices.Equal(earlier.Value, a.Value) }
		if !u.document.has(a) && !slices.ContainsFunc(lacking, repeats) {
			lacking = append(lacking, a)
		}
	}
	return lacking
}

// With returns the text with the amendments made. It fails if they would break the settings.
func (u UserText) With(ctx context.Context, amendments []Amendment) (UserText, error) {
	text, err := Amend(u.Text(), u.document.name, amendments)
	if err != nil {
		return UserText{}, err
	}
	d, err := parseDocument(text, u.document.name)
	if err != nil {
		return UserText{}, err
	}
	return loadUser(ctx, u.Settings.Places, d)
}

// AmendUser makes amendments to the user's file as it is now. It writes through a symlink, as into a repository
// of dotfiles, and keeps the file's mode. Concurrent calls lose nothing, and a failure leaves the file as it was.
func AmendUser(ctx context.Context, places paths.Places, amendments []Amendment) error {
	unlock, err := lock.Folder(filepath.Dir(trustFile(places)), 0o700)
	if err != nil {
		return err
	}
	defer unlock()
	before, err := ReadUser(ctx, places)
	if err != nil {
		return err
	}
	after, err := before.With(ctx, amendments)
	if err != nil || slices.Equal(before.Text(), after.Text()) {
		return err
	}
	path := paths.Resolve(filepath.Join(places.Home, UserFile))
	err = os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = replaceFile(path, after.Text(), 0o644)
	}
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", places.Display(path), err)
	}
	return nil
}

// AllowingReads returns the amendments that add services to allowReads.
func AllowingReads(services ...action.ReadService) (amendments []Amendment) {
	for _, service := range services {
		amendments = append(amendments, Add(ReadsKey, service))
	}
	return amendments
}
