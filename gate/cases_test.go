package gate_test

import (
	"bufio"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

// A decisionCase is one row of a file in testdata.
type decisionCase struct {
	ID, Line, Why        string
	Mode                 action.Mode
	Sandbox              bool
	User, Project, Local json.RawMessage
	Files, Links         map[string]string
	Want                 []action.Decision
	Needs, Remember      []string
}

func rows[Row any](t testing.TB, path string) []Row {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var all []Row
	for decoder := json.NewDecoder(bufio.NewReader(file)); decoder.More(); {
		var row Row
		if err := decoder.Decode(&row); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		all = append(all, row)
	}
	if len(all) == 0 {
		t.Fatalf("%s is empty", path)
	}
	return all
}

func decisionCases(t testing.TB) []decisionCase {
	return rows[decisionCase](t, "../testdata/decisions.jsonl")
}

func TestDecisionCases(t *testing.T) {
	t.Parallel()
	common := testenv.NewHome(t)
	for _, c := range append(decisionCases(t), rows[decisionCase](t, "../testdata/variations.jsonl")...) {
		t.Run(c.ID, func(t *testing.T) {
			h := common
			if c.Files != nil || c.Links != nil {
				h = testenv.NewHome(t)
			}
			defer os.RemoveAll(h.Path(".loopcode"))
			layers := map[string]json.RawMessage{settings.ProjectFile: c.Project, settings.LocalFile: c.Local}
			for name, text := range layers {
				if text != nil {
					h.Write(name, string(text))
				}
			}
			for name, text := range c.Files {
				h.Write(name, text)
			}
			for name, target := range c.Links {
				h.Link(name, target)
			}
			v := judge(t, setting{c.Mode, c.Sandbox, string(c.User)}.gate(t, h), c.Line)
			if !slices.Contains(c.Want, v.Decision) {
				t.Errorf("%q: %s (%s), want %s: %s", c.Line, v.Decision, v.Reason, c.Want, c.Why)
			}
			if c.Needs != nil && !slices.Equal(v.Needs.Names(), c.Needs) {
				t.Errorf("%q needs %s, want %s", c.Line, v.Needs, c.Needs)
			}
			if c.Remember != nil && !slices.Equal(v.Remember, c.Remember) {
				t.Errorf("%q remembers %q, want %q", c.Line, v.Remember, c.Remember)
			}
		})
	}
}

// TestCorpus judges lines that real agents sent. They are never run. Too many
// passing is as much a fault as too few.
func TestCorpus(t *testing.T) {
	t.Parallel()
	folder := os.Getenv("LOOPSH_TEST_CORPUS")
	if folder == "" {
		t.Skip("LOOPSH_TEST_CORPUS does not name a folder with agent-commands.jsonl and must-ask.txt")
	}
	listed, err := os.ReadFile(filepath.Join(folder, "must-ask.txt"))
	if err != nil {
		t.Fatal(err)
	}
	mustAsk := strings.Fields(string(listed))
	corpus := rows[struct{ ID, Line string }](t, filepath.Join(folder, "agent-commands.jsonl"))
	h := testenv.NewHome(t)
	for _, bounds := range []struct {
		setting
		least, most float64
	}{{confined, 75, 81}, {bare, 40, 46}} {
		g := bounds.gate(t, h)
		counts := map[action.Decision]int{}
		for _, row := range corpus {
			v := judge(t, g, strings.ReplaceAll(row.Line, "/WORKSPACE", h.Root))
			counts[v.Decision]++
			if v.Decision == action.Allow && slices.Contains(mustAsk, row.ID) {
				t.Errorf("%s was allowed: %q", row.ID, row.Line)
			}
		}
		share := 100 * float64(counts[action.Allow]) / float64(len(corpus))
		t.Logf("sandbox %v: %.1f%% need no person; %v", bounds.sandbox, share, counts)
		if share < bounds.least || share > bounds.most || counts[action.Deny] > len(corpus)/1000 {
			const format = "sandbox %v: want %v%% to %v%% allowed, and next to none denied"
			t.Errorf(format, bounds.sandbox, bounds.least, bounds.most)
		}
	}
}
