package repo

import (
	"context"
	"os"
	"path/filepath"
	"slices"
)

// A line can wreck a repository and change no ref, as with "find . -size +10M -delete".

// deletedObjects returns a step of kindObjects if the history was whole and now lacks objects.
// It asks git only if a pack or the folder of packs has gone, as after git gc, which takes far longer.
func (p *pair) deletedObjects(ctx context.Context) []Step {
	if p.rest == "" || !p.now.existed() || !p.lostAPack() {
		return nil
	}
	if p.now.hasHistory(ctx) || !p.old.hasHistory(ctx) {
		return nil
	}
	dir := p.now.gitDir
	dir.Top = p.now.top(ctx)
	return []Step{{gitDir: dir, Kind: kindObjects, Before: Value{Text: "whole"}}}
}

func (p *pair) lostAPack() bool {
	packs, err := os.ReadDir(filepath.Join(p.rest, "objects/pack"))
	isGone := func(pack os.DirEntry) bool { return !isPresent(p.now.path("objects/pack/" + pack.Name())) }
	return err == nil && (!isPresent(p.now.path("objects/pack")) || slices.ContainsFunc(packs, isGone))
}

// hasHistory reports whether all objects are there that the refs reach.
func (r *reading) hasHistory(ctx context.Context) bool {
	refs, err := r.values(ctx, kindRef)
	if err != nil {
		return false
	}
	db, err := r.objectDatabase(nil)
	return err == nil && r.findMissing(ctx, db, needs{tips: refs.objectsUnder("")}, nil) == nil
}
