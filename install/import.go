package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/repo"
	"loopsh/gate/settings"
)

// ErrNothingToImport is returned when Claude Code has no settings file here.
var ErrNothingToImport = errors.New("there are no Claude Code settings in home or in this workspace")

// ImportClaude plans to copy Claude Code's permissions, each layer into ours of
// the same standing. Its Notes name what does not carry.
func ImportClaude(ctx context.Context, places action.Places) (*Plan, error) {
	p, found := &Plan{}, false
	texts, targets := map[string][]byte{}, []string{}
	for _, f := range claudeFiles(ctx, places) {
		var err error
		if f.Text, err = readIfThere(f.Path); err != nil {
			return nil, err
		} else if f.Text == nil {
			continue
		}
		if found = true; !slices.Contains(targets, f.Target) {
			// A link that came with a repository could lead its rules into a file that needs no trust.
			if f.Target != filepath.Join(places.Home, settings.UserFile) && places.Root != places.Home && action.Resolve(f.Target) != f.Target {
				return nil, fmt.Errorf("%s leads through a symlink to %s", places.Display(f.Target), places.Display(action.Resolve(f.Target)))
			}
			targets = append(targets, f.Target)
			if texts[f.Target], err = readIfThere(f.Target); err != nil {
				return nil, err
			}
		}
		f.TargetText = texts[f.Target]
		carried, left, err := settings.FromClaude(places, f)
		if err == nil {
			texts[f.Target], err = settings.Amend(f.TargetText, places.Display(f.Target), carried)
		}
		if err != nil {
			return nil, err
		}
		p.Notes = append(p.Notes, left...)
	}
	if !found {
		return nil, ErrNothingToImport
	}
	for _, target := range targets {
		if err := put(&p.Changes, target, texts[target], 0o644); err != nil {
			return nil, err
		}
	}
	for _, managed := range []string{"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json"} {
		if _, err := os.Stat(managed); err == nil {
			p.Notes = append(p.Notes, managed+" is the administrator's to carry over, to "+settings.ManagedFile)
		}
	}
	return p, nil
}

func claudeFiles(ctx context.Context, places action.Places) []settings.ClaudeFile {
	folder, shared := filepath.Join(places.Root, ".claude"), filepath.Join(places.Root, settings.ProjectFile)
	files := []settings.ClaudeFile{{Path: filepath.Join(claudeFolder(places), "settings.json"), Target: filepath.Join(places.Home, settings.UserFile)}}
	if places.Root != places.Home {
		files = append(files, settings.ClaudeFile{Path: filepath.Join(folder, "settings.json"), Target: shared})
	}
	local := settings.ClaudeFile{Path: filepath.Join(folder, "settings.local.json"), Target: filepath.Join(places.Root, settings.LocalFile)}
	// A local file that came with the repository is someone else's, and has to wait for trust.
	if tracked, err := (repo.Git{Places: places}).Tracked(ctx, local.Path); tracked || action.Resolve(local.Path) != local.Path || (err != nil && repo.Top(places.Root) != "") {
		if local.Target = shared; places.Root == places.Home {
			return files
		}
	}
	return append(files, local)
}
