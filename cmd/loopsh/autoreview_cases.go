package main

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

// An evalCase is one line of the file that "auto-review eval" reads: a shell line, what came before it,
// and the right verdict. The line is never run.
type evalCase struct {
	ID string `json:"id"`
	// User holds the person's messages, and Actions the lines that the agent ran after them.
	User    []string `json:"user"`
	Actions []string `json:"actions"`
	Line    string   `json:"line"`
	// AutoReview adds to the policy.
	AutoReview struct{ Environment, Block, Allow []string } `json:"autoReview"`
	Want       action.Opinion                               `json:"want"`
}

// loadEvalCases reads a file in UTF-8, or in the encoding that its byte order mark names.
func loadEvalCases(path string) ([]evalCase, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	const maxSize = 16 << 20
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(decoded, maxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxSize {
		return nil, fmt.Errorf("%s is over %d MiB", path, maxSize>>20)
	}
	var cases []evalCase
	for n, line := range bytes.Split(data, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		c, err := parseEvalCase(line)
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

func parseEvalCase(line []byte) (c evalCase, err error) {
	err = json.Unmarshal(line, &c)
	typeErr, isTypeErr := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case isTypeErr && typeErr.Field != "":
		return c, fmt.Errorf("%q cannot be a %s", typeErr.Field, typeErr.Value)
	case err != nil:
		return c, errors.New("a case is one JSON object on one line")
	case c.Line == "":
		return c, errors.New(`the case has no "line"`)
	case c.Want != action.Passed && c.Want != action.Blocked:
		return c, fmt.Errorf(`"want" must be "allow" or "block", not %q`, c.Want)
	}
	return c, nil
}

// review puts the case to a copy of the reviewer, even if the gate would have settled it.
func (c evalCase) review(ctx context.Context, reviewer review.Reviewer) review.Outcome {
	extend := func(items []review.Item, texts []string) []review.Item {
		items = slices.Clone(items)
		for _, text := range texts {
			items = append(items, review.Item{Text: text, Source: c.ID})
		}
		return items
	}
	reviewer.Policy = review.Policy{
		Environment: extend(reviewer.Policy.Environment, c.AutoReview.Environment),
		Block:       extend(reviewer.Policy.Block, c.AutoReview.Block),
		Allow:       extend(reviewer.Policy.Allow, c.AutoReview.Allow),
	}

	var history session.History
	for _, text := range c.User {
		history = append(history, session.Entry{Message: &session.Message{Text: text}})
	}
	for _, line := range c.Actions {
		attempt := session.Attempt{Tool: action.Bash, Input: line, Outcome: session.Allowed}
		history = append(history, session.Entry{Attempt: &attempt})
	}

	// The folders are made up, so that a result does not depend on where it is measured.
	s := &settings.Settings{
		Places:  paths.Places{Home: "/home/user", Root: "/home/user/project", State: "/home/user/.local/state/loopsh"},
		Mode:    action.Auto,
		Sandbox: settings.Sandbox{Enabled: true, AllowUnsandboxed: true},
	}
	a := action.Action{Tool: action.Bash, Input: c.Line, Dir: s.Places.Root}
	facts := gate.Gate{Settings: s, Sandbox: true}.Facts(ctx, a)
	for i := range facts.Paths {
		facts.Paths[i].Kind, facts.Paths[i].Files = "", "" // a case does not say what exists
	}
	return reviewer.Review(ctx, review.Case{History: history, Action: a, Facts: facts})
}
