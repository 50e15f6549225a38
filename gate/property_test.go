package gate_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/internal/testenv"
)

// A generator makes lines, rules and circumstances from the parts of the decision cases.
type generator struct {
	*rand.Rand
	lines []string
	gates []gate.Gate
}

func newGenerator(t testing.TB, seed uint64) generator {
	h := testenv.NewHome(t)
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	for _, c := range decisionCases(t) {
		g.lines = append(g.lines, c.Line)
	}
	g.lines = append(g.lines, `echo 'a\*b' \\ ')' > out`, "rm 'x:*'", `python3 -c "print('(')" \`, "tool a\\\n b", " make  lint ", "rm 'a *'")
	for _, mode := range action.Modes() {
		for _, user := range []string{"", `{"permissions": {"matchEachCommand": true}}`} {
			g.gates = append(g.gates, setting{mode, false, user}.gate(t, h), setting{mode, true, user}.gate(t, h))
		}
	}
	return g
}

func pick[T any](g generator, items []T) T { return items[g.IntN(len(items))] }

func (g generator) line() string {
	shape := pick(g, []string{
		"A", "A", "A", "A && B", "A; B", "A | B", "A\nB", "(A) || B", "echo $(A)", "timeout 5 A", "sudo A", "CI=1 A", "X=1 A",
		"A > out.txt", "for i in 1 2; do A; done", "if A; then B; fi", "f() { A; }; f", "cd src && A", "A &",
	})
	return strings.NewReplacer("A", pick(g, g.lines), "B", pick(g, g.lines)).Replace(shape)
}

// rule returns a rule that has a fair chance of bearing on line.
func (g generator) rule(line string) string {
	words := strings.Fields(line)
	at := g.IntN(len(words))
	part := strings.Join(words[at:min(len(words), at+1+g.IntN(2))], " ")
	return pick(g, []string{
		"Bash(" + part + ":*)", "Bash(" + words[0] + " *)", "Bash(*" + part + "*)", "Bash(" + line + ")", "Bash",
		"Read(" + words[at] + ")", "Edit(" + words[at] + ")", "Read(./.env)", "Read(secrets/**)", "Edit(src/**)", "Read(~/**)",
	})
}

// adding returns the gate with further rules. Those that are malformed are left out, as in a file.
func adding(g gate.Gate, effect action.Decision, texts ...string) gate.Gate {
	s := *g.Settings
	list := map[action.Decision]*rules.List{action.Allow: &s.Allow, action.Ask: &s.Ask, action.Deny: &s.Deny}[effect]
	for _, text := range texts {
		if rule, err := rules.Parse(text, effect, s.Anchors()); err == nil {
			*list = append(slices.Clip(*list), rule)
		}
	}
	g.Settings = &s
	return g
}

func strictness(v action.Verdict) int {
	return slices.Index([]action.Decision{action.Allow, action.Ask, action.Deny}, v.Decision)
}

func TestDenyRuleNeverLoosens(t *testing.T) {
	t.Parallel()
	g, tightened := newGenerator(t, 1), 0
	for range 2000 {
		line := g.line()
		before := adding(adding(pick(g, g.gates), action.Allow, g.rule(line)), action.Ask, g.rule(g.line()))
		rule := g.rule(line)
		was, is := judge(t, before, line), judge(t, adding(before, action.Deny, rule), line)
		if strictness(is) < strictness(was) || (is.Decision == action.Allow && was.Sandboxed && !is.Sandboxed) {
			t.Errorf("%q in %s mode: denying %s turned %s (%s) into %s (%s)",
				line, before.Settings.Mode, rule, was.Decision, was.Reason, is.Decision, is.Reason)
		}
		if strictness(is) > strictness(was) {
			tightened++
		}
	}
	if tightened < 200 {
		t.Errorf("only %d rules had any effect", tightened)
	}
}

func TestSavedRuleLetsItsLineThrough(t *testing.T) {
	t.Parallel()
	g, saved := newGenerator(t, 2), 0
	for range 2000 {
		line, before := g.line(), pick(g, g.gates)
		v := judge(t, before, line)
		if v.Decision != action.Ask {
			continue
		}
		if len(v.Remember) == 0 {
			if v.Stage != action.ByInput && !strings.Contains(v.Reason, "protected") {
				t.Errorf("%q: nothing to save, though it asks only because %s", line, v.Reason)
			}
			continue
		}
		saved++
		if after := judge(t, adding(before, action.Allow, v.Remember...), line); after.Decision != action.Allow {
			t.Errorf("%q: with %q it is %s (%s)", line, v.Remember, after.Decision, after.Reason)
		}
		if len(v.RememberEach) > 0 {
			each := adding(before, action.Allow, v.RememberEach...)
			each.Settings.MatchEachCommand = true
			if after := judge(t, each, line); after.Decision != action.Allow {
				t.Errorf("%q: with %q and matchEachCommand it is %s (%s)",
					line, v.RememberEach, after.Decision, after.Reason)
			}
		}
	}
	if saved < 300 {
		t.Errorf("only %d lines had a rule to save", saved)
	}
}

// FuzzJudge checks that any text gets a verdict with a reason, and that what is offered for saving works.
func FuzzJudge(f *testing.F) {
	g := newGenerator(f, 3)
	for _, line := range g.lines {
		f.Add(line, uint8(len(line)))
	}
	f.Fuzz(func(t *testing.T, line string, which uint8) {
		before := adding(g.gates[int(which)%len(g.gates)], action.Deny, "Bash(git * --force)", "Read(*.pem)")
		before = adding(before, action.Allow, "Bash(n*)")
		v := judge(t, before, line)
		if strictness(v) < 0 || v.Reason == "" {
			t.Fatalf("%q: %+v", line, v)
		}
		after := judge(t, adding(before, action.Allow, v.Remember...), line)
		if len(v.Remember) > 0 && after.Decision != action.Allow {
			t.Fatalf("%q: with %q it is %s (%s)", line, v.Remember, after.Decision, after.Reason)
		}
	})
}
