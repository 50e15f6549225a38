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
	// Questions and Savings each have at most MaxListed entries.
	Questions []Question    `json:"questions"`
	Savings   []Saving      `json:"savings"`
	Reviews   []ReviewStats `json:"reviews"`
}

// MaxListed bounds the lists in Stats.
const MaxListed = 10

// StageStats count the rows of one stage by their outcome.
type StageStats struct {
	Stage   action.Stage `json:"stage"`
	Allowed int          `json:"allowed"`
	Denied  int          `json:"denied"`
	// Open are the asks with no outcome yet.
	Open int `json:"open"`
}

// Rows is their sum.
func (s StageStats) Rows() int { return s.Allowed + s.Denied + s.Open }

// A Question is one reason for asking, with how often it did and how the person answered.
type Question struct {
	Reason  string `json:"reason"`
	Count   int    `json:"count"`
	Allowed int    `json:"allowed"`
	Refused int    `json:"refused"`
}

// A Saving is the allow rules that would have spared the person some prompts: those
// that "always" offered. None has a rule that was offered for a line that they refused.
type Saving struct {
	Rules []string `json:"rules"`
	// MatchEachCommand is set if the rules need that setting for some of the prompts.
	MatchEachCommand bool `json:"matchEachCommand"`
	Prompts          int  `json:"prompts"`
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

// Stats returns those of the rows that f picks.
func (l Log) Stats(f Filter) (Stats, error) {
	t := tally{
		stages: map[string]*StageStats{}, questions: map[string]*Question{}, savings: map[string]*Saving{},
		reviews: map[string]*ReviewStats{}, refused: map[string]bool{},
	}
	err := l.each(f, func(row Row) bool {
		if row.Tool != Undo {
			t.add(row)
		}
		return true
	})
	maps.DeleteFunc(t.savings, func(_ string, s *Saving) bool {
		return slices.ContainsFunc(s.Rules, func(rule string) bool { return t.refused[rule] || strings.Contains(rule, Mask) })
	})
	for _, r := range t.reviews {
		slices.Sort(r.times)
		r.Milliseconds = r.times[len(r.times)/2]
	}
	t.Stages = largest(t.stages, StageStats.Rows)
	t.Questions = largest(t.questions, func(q Question) int { return q.Count })
	t.Savings = largest(t.savings, func(s Saving) int { return s.Prompts })
	t.Reviews = largest(t.reviews, func(r ReviewStats) int { return len(r.times) })
	return t.Stats, err
}

type tally struct {
	Stats
	stages    map[string]*StageStats
	questions map[string]*Question
	savings   map[string]*Saving
	reviews   map[string]*ReviewStats
	refused   map[string]bool
}

// add counts a row that is older than those so far.
func (t *tally) add(row Row) {
	t.Rows, t.First, t.Last = t.Rows+1, row.Time, cmp.Or(t.Last, row.Time)
	switch stage := entry(t.stages, string(row.Stage), StageStats{Stage: row.Stage}); row.Decision {
	case action.Allow:
		stage.Allowed++
	case action.Deny:
		stage.Denied++
	default:
		stage.Open++
	}
	for _, review := range row.Reviews {
		r := entry(t.reviews, string(review.Stage), ReviewStats{Stage: review.Stage})
		switch r.times = append(r.times, review.Milliseconds); review.Opinion {
		case action.Passed:
			r.Passed++
		case action.Blocked:
			r.Blocked++
		default:
			r.Failed++
		}
		r.Tokens = r.Tokens.Plus(review.Tokens)
	}
	if row.Asked {
		t.ask(row)
	}
}

func (t *tally) ask(row Row) {
	q := entry(t.questions, row.Question, Question{Reason: row.Question})
	t.Asked, q.Count = t.Asked+1, q.Count+1
	if row.Decision == action.Allow {
		q.Allowed++
	} else if row.Stage == action.ByPerson {
		q.Refused++
		for _, rule := range slices.Concat(row.Remember, row.Each) {
			t.refused[rule] = true
		}
	}
	// A compound line seldom comes twice, but its commands do.
	rules, each := row.Remember, len(row.Each) > 0
	if each {
		rules = row.Each
	}
	if len(rules) > 0 {
		s := entry(t.savings, strings.Join(rules, "\x00"), Saving{Rules: rules})
		s.Prompts, s.MatchEachCommand = s.Prompts+1, s.MatchEachCommand || each
	}
}

func entry[T any](in map[string]*T, key string, fresh T) *T {
	if in[key] == nil {
		in[key] = &fresh
	}
	return in[key]
}

// largest returns the first MaxListed by count, and then by key.
func largest[T any](from map[string]*T, count func(T) int) []T {
	keys := slices.SortedFunc(maps.Keys(from), func(a, b string) int { return cmp.Or(count(*from[b])-count(*from[a]), strings.Compare(a, b)) })
	list := []T{}
	for _, key := range keys[:min(len(keys), MaxListed)] {
		list = append(list, *from[key])
	}
	return list
}
