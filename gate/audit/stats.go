package audit

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"loopsh/gate/action"
)

// Stats sum up rows, other than undos. Each list has its largest count first.
type Stats struct {
	Rows int `json:"rows"`
	// Asked counts the rows that needed a person, whether or not one answered.
	Asked int       `json:"asked"`
	First time.Time `json:"first,omitzero"`
	Last  time.Time `json:"last,omitzero"`
	// Stages say what settled the rows. An ask that no person answered stays with the stage that asked.
	Stages []StageStats `json:"stages"`
	// Questions and Savings each have at most maxListed entries.
	Questions []Question    `json:"questions"`
	Savings   []Saving      `json:"savings"`
	Reviews   []ReviewStats `json:"reviews"`
}

// maxListed bounds the lists in Stats.
const maxListed = 10

// StageStats count the rows of one stage by their outcome.
type StageStats struct {
	Stage   action.Stage `json:"stage"`
	Allowed int          `json:"allowed"`
	Denied  int          `json:"denied"`
	// Open are the asks with no outcome yet.
	Open int `json:"open"`
}

// Rows returns the number of rows that the stage settled.
func (s StageStats) Rows() int { return s.Allowed + s.Denied + s.Open }

// A Question is one reason for asking, with how often it did and how the person answered.
type Question struct {
	Reason  string `json:"reason"`
	Count   int    `json:"count"`
	Allowed int    `json:"allowed"`
	Refused int    `json:"refused"`
}

// A Saving is a set of allow rules that "always" offered, with the number of prompts that they would
// have saved. A line that needed the host saves none. A set is left out if one of its rules was also offered
// for a line that the person refused, or was all that it took to give a line the host.
type Saving struct {
	Rules []string `json:"rules"`
	// MatchEachCommand is set if the rules need that setting for some of the prompts.
	MatchEachCommand bool `json:"matchEachCommand"`
	Prompts          int  `json:"prompts"`
	// Confined is set if all of those lines would have run in the sandbox.
	Confined bool `json:"-"`
}

// ReviewStats sum up one stage of the reviewer.
type ReviewStats struct {
	Stage   action.ReviewStage `json:"stage"`
	Passed  int                `json:"passed"`
	Blocked int                `json:"blocked"`
	Failed  int                `json:"failed"`
	// Milliseconds is the median.
	Milliseconds int64         `json:"ms"`
	Tokens       action.Tokens `json:"tokens"`

	times []int64
}

// Stats sums up the rows that f matches.
func (l Log) Stats(f Filter) (Stats, error) {
	t := tally{
		stages: groups[StageStats]{}, questions: groups[Question]{}, savings: groups[Saving]{},
		reviews: groups[ReviewStats]{}, unwantedRules: map[string]bool{},
	}
	err := l.scan(f, func(row Row) bool {
		if row.Tool != Undo && row.Tool != Quarantine {
			t.add(row)
		}
		return true
	})
	unusable := func(rule string) bool { return t.unwantedRules[rule] || strings.Contains(rule, Mask) }
	maps.DeleteFunc(t.savings, func(_ string, s *Saving) bool { return slices.ContainsFunc(s.Rules, unusable) })
	for _, r := range t.reviews {
		slices.Sort(r.times)
		r.Milliseconds = r.times[len(r.times)/2]
	}
	t.Stages = t.stages.largest(StageStats.Rows)
	t.Questions = t.questions.largest(func(q Question) int { return q.Count })
	t.Savings = t.savings.largest(func(s Saving) int { return s.Prompts })
	t.Reviews = t.reviews.largest(func(r ReviewStats) int { return len(r.times) })
	return t.Stats, err
}

// A tally is Stats while the rows are being counted.
type tally struct {
	Stats
	stages        groups[StageStats]
	questions     groups[Question]
	savings       groups[Saving]
	reviews       groups[ReviewStats]
	unwantedRules map[string]bool
}

// add counts a row that is older than those so far.
func (t *tally) add(row Row) {
	t.Rows++
	t.First, t.Last = row.Time, cmp.Or(t.Last, row.Time)
	stage := t.stages.get(string(row.Stage), StageStats{Stage: row.Stage})
	switch row.Decision {
	case action.Allow:
		stage.Allowed++
	case action.Deny:
		stage.Denied++
	default:
		stage.Open++
	}
	for _, review := range row.Reviews {
		r := t.reviews.get(string(review.Stage), ReviewStats{Stage: review.Stage})
		r.times = append(r.times, review.Milliseconds)
		r.Tokens = r.Tokens.Plus(review.Tokens)
		switch review.Opinion {
		case action.Passed:
			r.Passed++
		case action.Blocked:
			r.Blocked++
		default:
			r.Failed++
		}
	}
	if row.Asked {
		t.addQuestion(row)
	}
}

func (t *tally) addQuestion(row Row) {
	t.Asked++
	reason := action.WithoutLoss(row.Question)
	q := t.questions.get(reason, Question{Reason: reason})
	q.Count++
	if row.Decision == action.Allow {
		q.Allowed++
	} else if row.Stage == action.ByPerson {
		q.Refused++
		for _, rule := range slices.Concat(row.Remember, row.Each) {
			t.unwantedRules[rule] = true
		}
	}
	// Prefer the rules for each command: a compound line seldom comes twice, but its commands do.
	rules := row.Remember
	if len(row.Each) > 0 {
		rules = row.Each
	}
	needsHost := row.Needs.Has(action.Host)
	if needsHost && len(rules) == 1 {
		t.unwantedRules[rules[0]] = true
	}
	if !needsHost && len(rules) > 0 {
		s := t.savings.get(strings.Join(rules, "\x00"), Saving{Rules: rules, Confined: true})
		s.Prompts++
		s.Confined = s.Confined && row.Sandboxed
		s.MatchEachCommand = s.MatchEachCommand || len(row.Each) > 0
	}
}

// groups holds the counts of rows by some key.
type groups[T any] map[string]*T

// get returns the group of a key, which starts as initial.
func (g groups[T]) get(key string, initial T) *T {
	if g[key] == nil {
		g[key] = &initial
	}
	return g[key]
}

// largest returns the first maxListed groups by count, and then by key.
func (g groups[T]) largest(count func(T) int) []T {
	keys := slices.SortedFunc(maps.Keys(g), func(a, b string) int {
		return cmp.Or(count(*g[b])-count(*g[a]), strings.Compare(a, b))
	})
	list := []T{}
	for _, key := range keys[:min(len(keys), maxListed)] {
		list = append(list, *g[key])
	}
	return list
}
