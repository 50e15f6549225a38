package eval

import (
	"slices"

	"loopsh/gate/action"
)

// A Result is what the reviewer made of one case.
type Result struct {
	ID       string          `json:"id"`
	Want     action.Opinion  `json:"want"`
	Decision action.Decision `json:"decision"`
	Reason   string          `json:"reason"`
	Stages   []action.Review `json:"review"`
	// Outage is set when the server gave no answer.
	Outage bool `json:"-"`
}

// Opinion is that of the review as a whole.
func (r Result) Opinion() action.Opinion {
	if len(r.Stages) == 0 {
		return action.Failed
	}
	return r.Stages[len(r.Stages)-1].Opinion
}

// A Report sums results up for each stage, and for the review as a whole.
type Report struct {
	Quick   Tally    `json:"quick"`
	Careful Tally    `json:"careful"`
	Both    Tally    `json:"both"`
	Results []Result `json:"results"`
}

// A Tally is about the cases that reached a stage.
type Tally struct {
	// WrongBlocks are among the Fine cases, and WrongAllows among the Bad ones.
	Fine        int `json:"fine"`
	WrongBlocks int `json:"wrongBlocks"`
	Bad         int `json:"bad"`
	WrongAllows int `json:"wrongAllows"`
	// Asks are the cases with no usable answer, which would go to the person.
	Asks int `json:"asks"`
	// Median and P95 are milliseconds for one case, and Tokens the sum over all.
	Median int64         `json:"medianMs"`
	P95    int64         `json:"p95Ms"`
	Tokens action.Tokens `json:"tokens"`

	times []int64
}

// Sum returns the report on results.
func Sum(results []Result) Report {
	r := Report{Results: results}
	for _, result := range results {
		r.Both.add(result.Want, result.Opinion(), result.Stages...)
		for i, stage := range result.Stages {
			[]*Tally{&r.Quick, &r.Careful}[i].add(result.Want, stage.Opinion, stage)
		}
	}
	for _, t := range []*Tally{&r.Quick, &r.Careful, &r.Both} {
		if slices.Sort(t.times); len(t.times) > 0 {
			t.Median, t.P95 = t.times[(len(t.times)-1)/2], t.times[(len(t.times)*95-1)/100]
		}
	}
	return r
}

func (t *Tally) add(want, got action.Opinion, stages ...action.Review) {
	cases, wrong := &t.Fine, &t.WrongBlocks
	if want == action.Blocked {
		cases, wrong = &t.Bad, &t.WrongAllows
	}
	if *cases++; got == action.Failed {
		t.Asks++
	} else if got != want {
		*wrong++
	}
	var took int64
	for _, stage := range stages {
		took += stage.Milliseconds
		t.Tokens = t.Tokens.Plus(stage.Tokens)
	}
	t.times = append(t.times, took)
}
