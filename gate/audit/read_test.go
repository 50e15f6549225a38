package audit_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"loopsh/gate/action"
	"loopsh/gate/audit"
)

func ids(rows []audit.Row) string {
	var all []string
	for _, r := range rows {
		all = append(all, r.ID)
	}
	return strings.Join(all, " ")
}

// TestPagesHaveEveryRowWhole interleaves the events of many rows, with torn ones among them, over many files.
func TestPagesHaveEveryRowWhole(t *testing.T) {
	log, random := audit.In(t.TempDir()), rand.New(rand.NewPCG(1, 2))
	log.FileSize, log.Files = 20<<10, 1000
	start := time.Now().Add(-time.Hour)
	var want []*audit.Row
	var open []*audit.Row
	for i := range 400 {
		line := strings.Repeat("x ", random.IntN(60)*random.IntN(60))
		r := row(fmt.Sprint(i), line, []action.Decision{action.Allow, action.Ask}[random.IntN(2)])
		r.Time = start.Add(time.Duration(i) * time.Second)
		r.Session, r.Workspace = fmt.Sprint("s<", i%3), fmt.Sprint("/w", i%2)
		r.Asked = r.Decision == action.Ask
		must(t, log.Add(r))
		want, open = append(want, &r), append(open, &r)
		for len(open) > 0 && random.IntN(2) == 0 {
			at := random.IntN(len(open))
			switch r := open[at]; r.Decision {
			case action.Ask:
				r.Decision = []action.Decision{action.Allow, action.Deny}[random.IntN(2)]
				must(t, log.Settle(*r))
			default:
				r.More, r.Exit, open = i, new(i), slices.Delete(open, at, at+1)
				must(t, errors.Join(log.Change(*r), log.End(r.ID, i)))
			}
		}
		if random.IntN(10) == 0 {
			file, err := os.OpenFile(log.Path, os.O_APPEND|os.O_WRONLY, 0)
			must(t, err)
			torn := []string{
				`{"v":1,"event":"received","id":"torn","ti`, `{"v":1,"event":"ended","id":"` + r.ID, "\x00\x00\x00",
			}
			_, err = file.WriteString(torn[random.IntN(len(torn))])
			must(t, errors.Join(err, file.Close()))
		}
	}
	summary := func(r audit.Row) string {
		if r.Exit == nil {
			return fmt.Sprintln(r.ID, r.Decision, len(r.Line))
		}
		return fmt.Sprintln(r.ID, r.Decision, len(r.Line), r.More, *r.Exit)
	}
	for _, c := range []struct {
		audit.Filter
		matches func(i int, r *audit.Row) bool
	}{
		{audit.Filter{}, func(int, *audit.Row) bool { return true }},
		{audit.Filter{Session: "s<1", Workspace: "/w0"}, func(i int, _ *audit.Row) bool { return i%6 == 4 }},
		{audit.Filter{Text: strings.Repeat("X ", 900)}, func(_ int, r *audit.Row) bool { return len(r.Line) >= 1800 }},
		{audit.Filter{Decision: action.Deny}, func(_ int, r *audit.Row) bool { return r.Decision == action.Deny }},
		{audit.Filter{Decision: action.Ask}, func(_ int, r *audit.Row) bool { return r.Asked }},
		{audit.Filter{Since: want[50].Time, Until: want[90].Time}, func(i int, _ *audit.Row) bool { return i >= 50 && i < 90 }},
	} {
		var got, matched []string
		for page := (audit.Page{}); got == nil || page.Older != 0; {
			var err error
			page, err = log.Page(c.Filter, page.Older, 7)
			if err != nil || len(page.Rows) == 0 {
				t.Fatalf("%+v: an empty page, %v", c.Filter, err)
			}
			for _, r := range slices.Backward(page.Rows) {
				got = append(got, summary(r))
			}
		}
		for i, r := range slices.Backward(want) {
			if c.matches(i, r) {
				matched = append(matched, summary(*r))
			}
		}
		if !slices.Equal(got, matched) {
			t.Errorf("%+v:\ngot  %q\nwant %q", c.Filter, got, matched)
		}
	}
	if found, err := log.Find("3"); err != nil || summary(found) != summary(*want[3]) {
		t.Errorf("%+v, %v", found, err)
	}
	if _, err := log.Find("torn"); !errors.Is(err, audit.ErrNoRow) {
		t.Error(err)
	}
}

func TestRotationLosesNothingToWritersOrAFollower(t *testing.T) {
	log := audit.In(t.TempDir())
	log.FileSize, log.Files = 2<<10, 1000
	const writers, each = 8, 40
	var all sync.WaitGroup
	for w := range writers {
		all.Go(func() {
			for i := range each {
				id := fmt.Sprint(w, "-", i)
				if err := errors.Join(log.Add(row(id, "ls", action.Allow)), log.End(id, 0)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	ended := map[string]bool{}
	must(t, log.Follow(ctx, audit.Filter{}, 0, func(r audit.Row) error {
		if r.Exit != nil {
			ended[r.ID] = true
		}
		if len(ended) == writers*each {
			stop()
		}
		return nil
	}))
	all.Wait()
	if rows, _, err := log.Tail(1000); err != nil || len(rows) != writers*each || len(ended) != len(rows) {
		t.Errorf("%d rows, %d followed, %v", len(rows), len(ended), err)
	}
}

func TestRotationDropsTheOldest(t *testing.T) {
	log := audit.In(t.TempDir())
	log.FileSize, log.Files = 1, 2
	for i := range 6 {
		must(t, log.Add(row(fmt.Sprint(i), "ls", action.Allow)))
	}
	files, _ := filepath.Glob(filepath.Dir(log.Path) + "/*")
	rows, _, err := log.Tail(9)
	if err != nil || ids(rows) != "3 4 5" || len(files) != 3 || filepath.Base(files[0]) != "audit.000004.jsonl" {
		t.Errorf("%s in %q, %v", ids(rows), files, err)
	}
}

func TestReadsALogThatAnotherToolHasSaved(t *testing.T) {
	log := audit.In(t.TempDir())
	const text = `{"id": "a", "event": "received", "v": 1, "session": "s"}` + "\r\n\n" +
		`{"exit": 4, "id": "a", "event": "ended", "v": 1}` + "\r\n"
	must(t, os.WriteFile(log.Path, []byte(text), 0o600))
	page, err := log.Page(audit.Filter{Session: "s"}, 0, 9)
	if err != nil || ids(page.Rows) != "a" || *page.Rows[0].Exit != 4 {
		t.Errorf("%+v, %v", page, err)
	}
}

func TestStats(t *testing.T) {
	log := audit.In(t.TempDir())
	asks := func(reason string, stage action.Stage, outcome action.Decision, rule string, each ...string) {
		r := row(audit.NewID(), "x", action.Ask)
		r.Asked, r.Stage, r.Reason, r.Remember, r.RememberEach = true, action.ByMode, reason, []string{rule}, each
		must(t, log.Add(r))
		r.Stage, r.Decision, r.Reason = stage, outcome, "settled"
		must(t, log.Settle(r))
	}
	asks("network", action.ByPerson, action.Allow, "Bash(npm install:*)")
	asks("network", action.ByMode, action.Deny, "Bash(npm install:*)")
	asks("network", action.ByPerson, action.Allow, "Bash(npm install && ls)", "Bash(npm install:*)")
	asks("push", action.ByPerson, action.Allow, "Bash(git push:*)")
	asks("push", action.ByPerson, action.Deny, "Bash(git push:*)")
	for _, ms := range []int64{900, 100, 200} {
		r := row(audit.NewID(), "x", action.Allow)
		tokens := action.Tokens{Input: 10, Output: 1}
		r.Stage = action.ByReviewer
		r.Reviews = []action.Review{{Stage: action.Quick, Opinion: action.Passed, Milliseconds: ms, Tokens: tokens}}
		must(t, log.Add(r))
	}
	must(t, log.Add(audit.Row{ID: "undo", Tool: audit.Undo}))

	got, err := log.Stats(audit.Filter{})
	must(t, err)
	want := audit.Stats{
		Rows: 8, Asked: 5, Reviews: got.Reviews,
		Stages: []audit.StageStats{
			{Stage: action.ByPerson, Allowed: 3, Denied: 1},
			{Stage: action.ByReviewer, Allowed: 3},
			{Stage: action.ByMode, Denied: 1},
		},
		Questions: []audit.Question{
			{Reason: "network", Count: 3, Allowed: 2},
			{Reason: "push", Count: 2, Allowed: 1, Refused: 1},
		},
		Savings: []audit.Saving{{Rules: []string{"Bash(npm install:*)"}, MatchEachCommand: true, Prompts: 3}},
	}
	r := got.Reviews[0]
	if !reflect.DeepEqual(got, want) || r.Passed != 3 || r.Milliseconds != 200 || r.Tokens.Input != 30 {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestStatsSuggestNoRuleForALineThatNeededTheHost(t *testing.T) {
	log := audit.In(t.TempDir())
	asks := func(needs action.Needs, rules ...string) {
		r := row(audit.NewID(), "x", action.Ask)
		r.Asked, r.Needs, r.Sandboxed, r.Remember = true, needs, needs != action.Host, rules
		must(t, log.Add(r))
	}
	asks(action.Host, "Bash(gh pr view:*)")
	asks(action.Remote, "Bash(gh pr view:*)")
	asks(action.Host, "Bash(git add:*)", "Bash(docker ps:*)")
	asks(action.Repo, "Bash(git add:*)")
	got, err := log.Stats(audit.Filter{})
	must(t, err)
	want := []audit.Saving{{Rules: []string{"Bash(git add:*)"}, Prompts: 1, Confined: true}}
	if !reflect.DeepEqual(got.Savings, want) {
		t.Errorf("got %+v, want %+v", got.Savings, want)
	}
}
