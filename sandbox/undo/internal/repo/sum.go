package repo

import (
	"cmp"
	"slices"
)

// Sum adds up two changes. gaps name in words what someone else changed between them, which undoing the sum would lose.
// The sum is nil if nothing is left that a person would call a change.
func Sum(earlier, later []Step) (sum []Step, gaps []string) {
	sum = slices.Clone(earlier)
	position := map[key]int{}
	for i, s := range sum {
		position[s.key()] = i
	}
	for _, s := range followHeads(sum, later) {
		if fetch, found := position[key{s.Dir, kindRef, s.Name}]; found && s.Kind == kindPush {
			sum[fetch].Before = sum[fetch].After // going back further would hide the push
		}
		i, found := position[s.key()]
		if !found || s.carries() {
			sum = append(sum, s)
			continue
		}
		var continuous bool
		sum[i], continuous = sum[i].then(s)
		if !continuous {
			gaps = append(gaps, s.subject())
		}
	}
	return tidy(withoutCancelled(sum)), gaps
}

// then joins two steps on one thing. continuous is false if someone else's change between them would be lost.
func (s Step) then(later Step) (sum Step, continuous bool) {
	sum = later
	sum.Top = cmp.Or(later.Top, s.Top)
	sum.Before = s.Before
	sum.Incidental = s.Incidental && later.Incidental
	sum.CheckedOutIn = cmp.Or(later.CheckedOutIn, s.CheckedOutIn)
	sum.Unpushed = slices.Concat(s.Unpushed, later.Unpushed)
	sum.Gained, sum.Lost = 0, 0
	switch {
	case s.Gained > 0 && later.Gained > 0 && s.Lost+later.Lost == 0:
		sum.Gained = s.Gained + later.Gained
	case s.Lost > 0 && later.Lost > 0 && s.Gained+later.Gained == 0:
		sum.Lost = s.Lost + later.Lost
	}
	switch {
	case s.After.same(later.Before), s.Kind == kindPush:
		return sum, true
	case s.Kind == kindStash:
		sum.Before, continuous = stashAfterUndo(s, later.Before)
		return sum, continuous
	case sum.Incidental && sum.isSettingsFile():
		// The old text lacks the other change. No file has this value, so undo goes by the keys.
		sum.After = Value{Text: "changed by someone else"}
		return sum, true
	case sum.yields():
		return later, true
	}
	return sum, false
}

// followHeads keeps true the commit that is noted for each end of a switch of HEAD, where the other change moves that
// branch. It changes earlier in place, and returns a changed copy of later.
func followHeads(earlier, later []Step) []Step {
	later = slices.Clone(later)
	follow := func(heads, others []Step, end func(*Step) *Value) {
		for i := range heads {
			head := &heads[i]
			if !head.isHead() {
				continue
			}
			branch := head.branchKey(end(head).target())
			if at := slices.IndexFunc(others, func(s Step) bool { return s.key() == branch }); at >= 0 {
				end(head).Commit = end(&others[at]).Commit
			}
		}
	}
	follow(earlier, later, func(s *Step) *Value { return &s.After })
	follow(later, earlier, func(s *Step) *Value { return &s.Before })
	return later
}

// withoutCancelled drops the steps that end where they began, and all steps of a directory that came and went.
// In a removed directory they stay, since its archive may have another value.
func withoutCancelled(steps []Step) []Step {
	removed, passing := map[text]bool{}, map[text]bool{}
	for _, s := range ofKind(steps, kindRepository) {
		removed[s.Dir] = s.removes()
		passing[s.Dir] = !s.Before.exists() && !s.After.exists()
	}
	return slices.DeleteFunc(steps, func(s Step) bool {
		matters := s.changes() || s.carries() || removed[s.Dir]
		return passing[s.Dir] || !matters
	})
}
