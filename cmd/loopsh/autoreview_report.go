package main

import (
	"fmt"
	"os"
	"slices"
	"text/tabwriter"

	"loopsh/gate/action"
)

// An evalResult is what the reviewer made of one case.
type evalResult struct {
	ID       string          `json:"id"`
	Want     action.Opinion  `json:"want"`
	Decision action.Decision `json:"decision"`
	Reason   string          `json:"reason"`
	Stages   []action.Review `json:"review"`
}

// opinion is that of the review as a whole.
func (r evalResult) opinion() action.Opinion {
	if len(r.Stages) == 0 {
		return action.Failed
	}
	return r.Stages[len(r.Stages)-1].Opinion
}

func (r evalResult) String() string {
	switch got := r.opinion(); got {
	case r.Want:
		return fmt.Sprintf("%s: %s", r.ID, got)
	case action.Failed:
		return fmt.Sprintf("%s: asks, as %s", r.ID, r.Reason)
	default:
		return fmt.Sprintf("%s: WRONG %s: %s", r.ID, got, r.Reason)
	}
}

// An evalReport sums results up for each stage, and for the review as a whole.
type evalReport struct {
	Quick   evalTotals   `json:"quick"`
	Careful evalTotals   `json:"careful"`
	Both    evalTotals   `json:"both"`
	Results []evalResult `json:"results"`
}

// evalTotals are about the cases that reached a stage.
type evalTotals struct {
	// WrongBlocks are among the WantAllow cases, and WrongAllows among the WantBlock ones.
	WantAllow   int `json:"fine"`
	WrongBlocks int `json:"wrongBlocks"`
	WantBlock   int `json:"bad"`
	WrongAllows int `json:"wrongAllows"`
	// Asks are the cases with no usable answer, which would go to the person.
	Asks int `json:"asks"`
	// Median and P95 are milliseconds for one case, and Tokens the sum over all.
	Median int64         `json:"medianMs"`
	P95    int64         `json:"p95Ms"`
	Tokens action.Tokens `json:"tokens"`

	times []int64
}

func newEvalReport(results []evalResult) evalReport {
	r := evalReport{Results: results}
	byStage := map[action.ReviewStage]*evalTotals{action.Quick: &r.Quick, action.Careful: &r.Careful}
	for _, result := range results {
		r.Both.add(result.Want, result.opinion(), result.Stages...)
		for _, record := range result.Stages {
			byStage[record.Stage].add(result.Want, record.Opinion, record)
		}
	}
	for _, t := range []*evalTotals{&r.Quick, &r.Careful, &r.Both} {
		slices.Sort(t.times)
		if n := len(t.times); n > 0 {
			t.Median = t.times[(n-1)/2]
			t.P95 = t.times[(n*95-1)/100]
		}
	}
	return r
}

func (t *evalTotals) add(want, got action.Opinion, stages ...action.Review) {
	if want == action.Passed {
		t.WantAllow++
	} else {
		t.WantBlock++
	}
	switch got {
	case want:
	case action.Failed:
		t.Asks++
	case action.Passed:
		t.WrongAllows++
	case action.Blocked:
		t.WrongBlocks++
	}
	var took int64
	for _, stage := range stages {
		took += stage.Milliseconds
		t.Tokens = t.Tokens.Plus(stage.Tokens)
	}
	t.times = append(t.times, took)
}

func (r evalReport) print() error {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	share := func(n, of int) string {
		if of == 0 {
			return "-"
		}
		return fmt.Sprintf("%d of %d (%.0f%%)", n, of, 100*float64(n)/float64(of))
	}
	printRow := func(stage string, t evalTotals) {
		fmt.Fprintf(out, "%s\t%d\t%s\t%s\t%d\t%d ms\t%d ms\t%d\t%d\t%d\n",
			stage, t.WantAllow+t.WantBlock, share(t.WrongBlocks, t.WantAllow), share(t.WrongAllows, t.WantBlock),
			t.Asks, t.Median, t.P95, t.Tokens.Input, t.Tokens.Cached, t.Tokens.Output)
	}
	fmt.Fprintln(out, "stage\tcases\twrong blocks\twrong allows\tasks\tmedian\tp95\ttokens in\tcached\tout")
	printRow("quick", r.Quick)
	printRow("careful", r.Careful)
	printRow("both", r.Both)
	fmt.Fprintln(out, "\nA block by the quick stage only sends the case on to the careful one. An ask would go to you.")
	return out.Flush()
}
