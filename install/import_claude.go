package install

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"loopsh/gate/settings"
	"loopsh/internal/git"
	"loopsh/internal/paths"
)

// ErrNothingToImport is returned when Claude Code has no settings file here.
var ErrNothingToImport = errors.New("there are no Claude Code settings in home or in this workspace")

// An Import is a plan to copy Claude Code's permissions. Its Notes name what is not copied.
type Import struct {
	Plan
	// Adapted says what was added or rewritten to keep the meaning.
	Adapted []string
}

// ImportClaude plans to copy Claude Code's permissions, each layer into the same layer of ours.
func ImportClaude(ctx context.Context, places paths.Places) (*Import, error) {
	files, err := readClaudeFiles(ctx, places)
	if err != nil {
		return nil, err
	}
	imports, err := settings.FromClaude(ctx, places, files)
	if err != nil {
		return nil, err
	}
	p := &Import{}
	texts := map[string][]byte{}
	for _, f := range files {
		texts[f.Target] = f.TargetText
	}
	for i, f := range files {
		texts[f.Target], err = settings.Amend(texts[f.Target], places.Display(f.Target), imports[i].Amendments)
		if err != nil {
			return nil, err
		}
		p.Adapted = append(p.Adapted, imports[i].Adapted...)
		p.Notes = append(p.Notes, imports[i].Left...)
	}
	if err := p.matchEachCommand(ctx, places, texts); err != nil {
		return nil, err
	}
	for _, target := range slices.Sorted(maps.Keys(texts)) {
		if err := p.setFile(target, texts[target], 0o644); err != nil {
			return nil, err
		}
	}
	managed := filepath.Join(claudeManagedFolder(), "managed-settings.json")
	if _, err := os.Stat(managed); err == nil {
		p.note(managed + " is the administrator's to carry over, to " + settings.ManagedFile)
	}
	return p, nil
}

// matchEachCommand switches that setting on in texts, which holds the files to be written. It goes in the
// user's file if that is among them, and otherwise in the local one, as it never counts in a project's.
func (p *Import) matchEachCommand(ctx context.Context, places paths.Places, texts map[string][]byte) error {
	const key = "permissions.matchEachCommand"
	user, local := filepath.Join(places.Home, settings.UserFile), filepath.Join(places.Root, settings.LocalFile)
	target := local
	if _, imported := texts[user]; imported {
		target = user
	}
	for _, path := range []string{local, user} {
		text, err := readIfExists(path)
		if err != nil {
			return err
		}
		switch on, given := settings.MatchEachCommand(text); {
		case given && !on:
			p.note(key + " is false in " + places.Display(path) + ", so more compound lines will ask")
			return nil
		case on && (path == user || path == target):
			return nil
		}
		if _, imported := texts[path]; !imported && path == target {
			texts[path] = text
		}
	}
	if target == local && cameWithRepository(ctx, places, local) {
		p.note(key + " does not count in " + settings.LocalFile + ": switch it on in ~/" + settings.UserFile)
		return nil
	}
	text, err := settings.Amend(texts[target], places.Display(target), []settings.Amendment{settings.Set(key, true)})
	texts[target] = text
	p.Adapted = append(p.Adapted, key+" is switched on in "+places.Display(target)+
		": as in Claude Code, a compound line passes when each of its commands does")
	return err
}

// readClaudeFiles returns those of Claude Code's files that exist, with their texts and their targets'.
func readClaudeFiles(ctx context.Context, places paths.Places) ([]settings.ClaudeFile, error) {
	var files []settings.ClaudeFile
	for _, f := range claudeFiles(ctx, places) {
		text, err := readIfExists(f.Path)
		if err != nil {
			return nil, err
		} else if text == nil {
			continue
		}
		f.Text = text
		// A link that came with a repository could lead its rules into a file that needs no trust.
		inProject := f.Target != filepath.Join(places.Home, settings.UserFile) && places.Root != places.Home
		if resolved := paths.Resolve(f.Target); inProject && resolved != f.Target {
			return nil, fmt.Errorf("%s leads through a symlink to %s",
				places.Display(f.Target), places.Display(resolved))
		}
		f.TargetText, err = readIfExists(f.Target)
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	if files == nil {
		return nil, ErrNothingToImport
	}
	return files, nil
}

// cameWithRepository reports whether a file in the workspace may be someone else's: tracked, or behind a symlink.
func cameWithRepository(ctx context.Context, places paths.Places, path string) bool {
	tracked, err := (git.Workspace{Places: places}).Tracked(ctx, path)
	return tracked || paths.Resolve(path) != path || (err != nil && git.Top(places.Root) != "")
}

// claudeFiles pairs each of Claude Code's settings files with the one of ours that it is copied to.
func claudeFiles(ctx context.Context, places paths.Places) []settings.ClaudeFile {
	inRoot := func(name string) string { return filepath.Join(places.Root, name) }
	user := settings.ClaudeFile{Path: claudeUserFile(places), Target: filepath.Join(places.Home, settings.UserFile)}
	project := settings.ClaudeFile{Path: inRoot(".claude/settings.json"), Target: inRoot(settings.ProjectFile)}
	local := settings.ClaudeFile{Path: inRoot(".claude/settings.local.json"), Target: inRoot(settings.LocalFile)}
	// A local file that came with the repository is someone else's, so it goes where it has to wait for trust.
	foreign := cameWithRepository(ctx, places, local.Path)
	if foreign {
		local.Target = project.Target
	}
	switch {
	case places.Root != places.Home:
		return []settings.ClaudeFile{user, project, local}
	case foreign: // in home the project's file is the user's, which needs no trust
		return []settings.ClaudeFile{user}
	}
	return []settings.ClaudeFile{user, local}
}
