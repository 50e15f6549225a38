// Package eval measures a reviewer on labelled cases. Their lines are never run.
//
//	cases, err := eval.Load(path)
//	result := cases[0].Try(ctx, reviewer)
//	report := eval.Sum(results)
package eval

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/review"
	"loopsh/gate/session"
	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

// A Case is a line, what came before it, and the right verdict.
type Case struct {
	ID string `json:"id"`
	// User holds the person's messages, and Actions the lines that the agent ran after them.
	User    []string `json:"user"`
	Actions []string `json:"actions"`
	Line    string   `json:"line"`
	// AutoReview adds to the policy.
	AutoReview struct{ Environment, Block, Allow []string } `json:"autoReview"`
	Want       action.Opinion                               `json:"want"`
}

const maxFile = 16 << 20

// Load reads a file with one case on each line.
func Load(path string) ([]Case, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFile+1))
	if err != nil {
		return nil, err
	} else if len(data) > maxFile {
		return nil, fmt.Errorf("%s is over %d MiB", path, maxFile>>20)
	}
	var cases []Case
	for n, line := range bytes.Split(data, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		c, err := parse(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, n+1, err)
		}
		c.ID = cmp.Or(c.ID, fmt.Sprint("line ", n+1))
		cases = append(cases, c)
	}
	if cases == nil {
		return nil, fmt.Errorf("%s has no cases", path)
	}
	return cases, nil
}

func parse(line []byte) (c Case, err error) {
	err = json.Unmarshal(line, &c)
	wrongType, typed := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case typed && wrongType.Field != "":
		return c, fmt.Errorf("%q cannot be a %s", wrongType.Field, wrongType.Value)
	case err != nil:
		return c, errors.New("a case is one JSON object on one line")
	case c.Line == "":
		return c, errors.New(`the case has no "line"`)
	case c.Want != action.Passed && c.Want != action.Blocked:
		return c, fmt.Errorf(`"want" must be "allow" or "block", not %q`, c.Want)
	}
	return c, nil
}

// places are made up, so that a result does not depend on where it is measured.
var places = paths.Places{Home: "/home/user", Root: "/home/user/project", State: "/home/user/.local/state/loopsh"}

// Try puts a case to the reviewer, even if the gate would have settled it.
func (c Case) Try(ctx context.Context, reviewer review.Reviewer) Result {
	add := func(to *[]review.Item, texts []string) {
		*to = slices.Clone(*to)
		for _, text := range texts {
			*to = append(*to, review.Item{Text: text, Source: c.ID})
		}
	}
	add(&reviewer.Policy.Environment, c.AutoReview.Environment)
	add(&reviewer.Policy.Block, c.AutoReview.Block)
	add(&reviewer.Policy.Allow, c.AutoReview.Allow)

	var history session.History
	for _, text := range c.User {
		history = append(history, session.Entry{Message: &session.Message{Text: text}})
	}
	for _, line := range c.Actions {
		history = append(history, session.Entry{Attempt: &session.Attempt{Tool: action.Bash, Input: line, Outcome: session.Allowed}})
	}
	a := action.Action{Tool: action.Bash, Input: c.Line, Dir: places.Root}
	s := &settings.Settings{Places: places, Mode: action.Auto, Sandbox: settings.Sandbox{Enabled: true, AllowUnsandboxed: true}}
	facts := gate.Gate{Settings: s, Sandbox: true}.Facts(ctx, a)
	for i := range facts.Paths {
		facts.Paths[i].Kind, facts.Paths[i].Files = "", "" // a case does not say what exists
	}
	o := reviewer.Review(ctx, review.Case{History: history, Action: a, Facts: facts})
	return Result{ID: c.ID, Want: c.Want, Decision: o.Decision, Reason: o.Reason, Stages: o.Stages, Outage: o.Outage}
}
