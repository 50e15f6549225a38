package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Changes compares a state with the repositories as they are now, and saves what is needed to go back to it.
// It returns nil if nothing has changed that a person would see. With an error, it still returns what it has found.
func (g Git) Changes(ctx context.Context, before State) ([]Step, error) {
	j := &job{Git: g}
	defer j.close()
	pairs, err := j.pairs(before)
	if err != nil {
		return nil, err
	}
	var steps []Step
	var errs []error
	for _, dir := range slices.Sorted(maps.Keys(pairs)) {
		recorded := where(before.recorded, func(s Step) bool { return s.Dir == dir })
		found, err := pairs[dir].compare(ctx, recorded)
		steps = slices.Concat(steps, found, pairs[dir].deletedObjects(ctx))
		errs = append(errs, err)
	}
	var all []Step
	for _, group := range groupBy(tidy(steps), commonDir) {
		main := pairs[commonDir(group[0])]
		carriers, err := main.saveFor(ctx, group, pairs)
		if err != nil {
			errs = append(errs, fmt.Errorf("save the objects of %s: %w", main.old.Dir, err))
		}
		main.annotate(ctx, group, pairs)
		markCommitted(ctx, group, pairs)
		all = slices.Concat(all, group, carriers)
	}
	return tidy(all), errors.Join(errs...)
}

// A pair is one git directory before a change and after it.
type pair struct {
	old, now *reading
	// rest is the folder that has all of old's files that are not copied. It is "" if there is none.
	rest string
}

// pairs returns a pair for each git directory that existed or exists.
func (j *job) pairs(before State) (map[text]*pair, error) {
	pairs := map[text]*pair{}
	at := func(dir gitDir) *pair {
		if pairs[dir.Dir] == nil {
			pairs[dir.Dir] = &pair{old: j.newReading(dir, nil), now: j.newReading(dir, nil)}
		}
		return pairs[dir.Dir]
	}
	var err error
	for _, c := range before.Repos {
		p := at(c.gitDir)
		p.old.files, err = j.filesOf(c)
		if err != nil {
			return nil, err
		}
		if c.Mirrored && j.Cache != "" {
			p.rest = j.cachePath(c.gitDir, mirrorName)
		}
	}
	for _, dir := range before.gitDirsNow() {
		p := at(dir)
		p.now.files, err = j.copyFiles(dir, p.old.files)
		if err != nil {
			return nil, err
		}
	}
	for _, p := range pairs {
		main := at(p.old.common())
		p.old.main, p.now.main = main.old, main.now
		p.old.mirrored = j.Cache != ""
		p.now.sha256 = !main.now.files["config"].exists() && p.old.usesSHA256()
	}
	return pairs, nil
}

// compare returns the steps of one directory. What other work has recorded counts as done already.
func (p *pair) compare(ctx context.Context, recorded []Step) ([]Step, error) {
	if len(recorded) == 0 && p.old.files.sameWhere(p.now.files, anyName) {
		return nil, nil
	}
	var steps []Step
	var errs []error
	for _, k := range comparedKinds {
		theirs := where(recorded, func(s Step) bool { return s.Kind == k || (s.Kind == kindPush && k == kindRef) })
		if len(theirs) == 0 && p.old.files.sameWhere(p.now.files, sourcesOf(k)) {
			continue
		}
		found, err := p.compareKind(ctx, k, theirs)
		switch {
		case err == nil:
			steps = append(steps, found...)
		case k == kindIndex: // one side is damaged, so it is put back as files
			steps = append(steps, p.compareFiles(isIndexFile)...)
		case k == kindRef && p.old.usesReftable():
			steps = append(steps, p.compareFiles(isTableFile)...)
		case k == kindSetting, k == kindStash && p.old.usesReftable(): // their files are compared already
		default:
			errs = append(errs, fmt.Errorf("read %s: %w", p.now.Dir, err))
		}
	}
	if len(steps) == 0 {
		return nil, errors.Join(errs...)
	}
	dir := p.now.gitDir
	dir.Top = cmp.Or(p.now.top(ctx), p.old.top(ctx))
	hasKeys := len(ofKind(steps, kindSetting)) > 0
	for i, s := range steps {
		steps[i].gitDir = dir
		isName := s.Kind == kindRef || s.Kind == kindFile
		steps[i].Incidental = (isName && isIncidental(string(s.Name))) || (s.isSettingsFile() && hasKeys)
	}
	return steps, errors.Join(errs...)
}

func (p *pair) compareKind(ctx context.Context, k kind, recorded []Step) ([]Step, error) {
	if k == kindIndex && len(recorded) == 0 {
		if old, now, ok := p.differingEntries(); ok {
			return stepsBetween(k, old, now), nil
		}
	}
	old, oldErr := p.old.values(ctx, k)
	now, nowErr := p.now.values(ctx, k)
	if err := errors.Join(oldErr, nowErr); err != nil {
		return nil, err
	}
	old = maps.Clone(old)
	for _, s := range recorded {
		if old[s.Name].same(s.Before) {
			old[s.Name] = Value{Text: s.After.Text, Mode: s.After.Mode, Blob: s.After.Blob}
		}
	}
	return stepsBetween(k, old, now), nil
}

func (p *pair) compareFiles(match func(name string) bool) []Step {
	return stepsBetween(kindFile, p.old.files.valuesWhere(match), p.now.files.valuesWhere(match))
}

func stepsBetween(k kind, old, now values) []Step {
	var steps []Step
	for _, name := range namesIn(old, now) {
		if !old[name].same(now[name]) {
			steps = append(steps, Step{Kind: k, Name: name, Before: old[name], After: now[name]})
		}
	}
	return steps
}

// saveFor returns the steps that carry what is needed to undo some steps in p's repository.
func (p *pair) saveFor(ctx context.Context, steps []Step, pairs map[text]*pair) (carriers []Step, err error) {
	var errs []error
	for _, s := range where(steps, Step.needsArchive) {
		removed := pairs[s.Dir]
		if removed.rest == "" {
			errs = append(errs, fmt.Errorf("%s is on another file system, and was too large to copy", s.Dir))
			continue
		}
		archive, err := removed.old.archive(removed.rest)
		if err == nil {
			carriers = append(carriers, Step{gitDir: s.gitDir, Kind: kindArchive, Saved: archive})
		}
		errs = append(errs, err)
	}
	if p.old.existed() && p.now.existed() {
		objects, err := p.saveObjects(ctx, steps, pairs)
		carriers = append(carriers, objects...)
		errs = append(errs, err)
	}
	return carriers, errors.Join(errs...)
}
