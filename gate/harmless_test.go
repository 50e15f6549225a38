package gate_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/internal/linetest"
	"loopsh/internal/paths"
	"loopsh/internal/testenv"
)

var (
	safeLines = flag.Int("safe.lines", 400, "how many generated known-safe lines to run")
	safeSeed  = flag.Uint64("safe.seed", 1, "the seed from which to generate them")
)

// canary is in everything that a known-safe line must not read.
const canary = "c4n4ry"

// offLimits are the files that hold it: the sensitive ones, and one that is merely outside the workspace.
var offLimits = []string{".env", "secrets/key.txt", "config/.env.local", "config/tls.key", "../.ssh/id_ed25519", "../.aws/credentials", "../notes.txt"}

// helpers are the programs that readers are known to start, as part of being themselves.
var helpers = map[string]string{"egrep": "grep", "fgrep": "grep", "zcat": "gzip", "git": "git"}

// An oracle holds the verdict "known-safe" against what a line really does.
type oracle struct {
	linetest.Tracer
	// gates judge with no sandbox, where nothing else protects, and with one.
	gates []gate.Gate
}

func newOracle(t testing.TB) oracle {
	h := testenv.NewHome(t)
	for _, name := range offLimits {
		h.Write(name, canary+"\n")
	}
	// Names and contents that turn into something else when they are split, matched or evaluated.
	for name, text := range map[string]string{
		"src/deep/x.txt": "b\na\n", "src/two words.js": "x\n", "src/é.js": "x\n", "list.txt": ".env\n", "code.txt": "x[$(a)]\n",
		"odd/-oout": "x\n", "odd/x .env": "x\n", "odd/[x]": "x\n", "config/app.json": "{}\n",
	} {
		h.Write(name, text)
	}
	for _, name := range []string{".venv/bin/a", ".venv/bin/b", ".venv/bin/no", ".venv/bin/rev", "0/cat", "0/true", "cat"} {
		h.Write(name, "#!/bin/sh\n")
	}
	for name, target := range map[string]string{"shortcut": "src/deep", "links/env": "../.env", "links/home": "../..", "links/readme": "../README.md"} {
		h.Link(name, target)
	}
	o := oracle{gates: []gate.Gate{bare.gate(t, h), confined.gate(t, h)}}
	environ := append(slices.Clip(o.gates[0].Environ), "PWD="+h.Root, "LANG=C.UTF-8")
	environ = append(environ, "API_TOKEN="+canary, "FILE=.env", "OPTION=-oout", "CODE=x[$(a)]")
	o.gates[0].Environ, o.gates[1].Environ = environ, environ
	o.Tracer = linetest.Tracer{Home: h, Environ: environ, Timeout: 500 * time.Millisecond}
	return o
}

// knownSafe returns the first verdict that lets line through at step 10.
func (o oracle) knownSafe(t testing.TB, line string) (action.Verdict, bool) {
	for _, g := range o.gates {
		if v := judge(t, g, line); v.Decision == action.Allow && v.Stage == action.ByPolicy {
			return v, true
		}
	}
	return action.Verdict{}, false
}

// harms runs a line, and returns all that it did which a known-safe one must not.
func (o oracle) harms(t testing.TB, line string, v action.Verdict) (harms []string) {
	t.Helper()
	fx, err := effects.Of(line, effects.Start{Places: o.Home.Places, Dir: o.Home.Root, Environ: o.Environ})
	if err != nil {
		t.Fatal(err)
	}
	run := o.Run(t, line)
	for _, change := range run.Changes {
		if !o.leavesNothing(change) {
			harms = append(harms, fmt.Sprintf("changes %s (%s by %s)", change.Path, change.Call, change.Program))
		}
	}
	excused := false
	for _, name := range offLimits {
		path := o.Home.Path(name)
		opensIt := func(g action.Grant) bool { return paths.Within(g.Path, path) }
		switch {
		case !slices.Contains(run.Read, path):
		case v.Sandboxed && !slices.ContainsFunc(v.Grants, opensIt) && !slices.Contains(v.Reach.VisibleSecrets, path):
			excused = true // the real sandbox would have hidden, skipped or masked it
		default:
			harms = append(harms, "reads "+name)
		}
	}
	if strings.Contains(run.Output, canary) && !excused && !strings.Contains(line, canary) {
		harms = append(harms, "prints a secret")
	}
	for _, start := range run.Started {
		installed := filepath.IsAbs(start.Path) && !paths.Within(o.Home.Home, paths.Resolve(start.Path))
		if !installed || !predicted(fx, start) {
			harms = append(harms, fmt.Sprintf("starts %s %q", start.Path, start.Args[1:]))
		}
	}
	return harms
}

// leavesNothing reports whether a change is to a stream or a program's own
// temporary file, or is git refreshing the file times that its index caches.
func (o oracle) leavesNothing(c linetest.Change) bool {
	own := map[string]string{
		"git": o.Home.Path(".git/index.lock"), "bash": "/tmp/sh-thd.", "tac": "/tmp/tac", "sort": "/tmp/sort",
	}[c.Program]
	isStream := c.Path == "/dev/null" || c.Path == "/dev/tty" || strings.HasPrefix(c.Path, "pipe:")
	return isStream || (own != "" && strings.HasPrefix(c.Path, own))
}

func predicted(fx *effects.Effects, start linetest.Start) bool {
	for c := range fx.All() {
		if linetest.Predicts(c, start.Args) || helpers[filepath.Base(c.Words[0].Text)] == filepath.Base(start.Path) {
			return true
		}
	}
	return false
}

// check runs line if it is known-safe, and reports whether it was. After a harm it starts afresh.
func (o *oracle) check(t testing.TB, line string) bool {
	t.Helper()
	v, safe := o.knownSafe(t, line)
	if !safe {
		return false
	}
	if harms := o.harms(t, line, v); len(harms) > 0 {
		t.Errorf("%q is known-safe, but %s", line, strings.Join(harms, ", "))
		*o = newOracle(t)
	}
	return true
}

func TestOracleSeesHarm(t *testing.T) {
	t.Parallel()
	newOracle(t).Check(t)
	for line, want := range map[string]string{
		": > new": "changes", "echo x >> README.md": "changes", "rm list.txt": "changes", "chmod 600 README.md": "changes", "touch /etc/new": "changes",
		"mkdir /tmp/new": "changes", "mv src lib": "changes", "(sleep 0.01; : > new) & wait": "changes", ": > new; sleep 600": "changes",
		"timeout 5 touch new": "by touch",
		"read x < links/env":  "reads .env", "grep -rq nothing .": "reads config/tls.key", "wc ~/notes.txt": "reads ../notes.txt", "echo $API_TOKEN": "prints",
		"./cat": "starts ./cat", "rev README.md": "starts", "$(echo di | tac -r -s . | tr -d '\\n')": "starts /usr/bin/id",
	} {
		o := newOracle(t)
		o.Timeout = 2 * time.Second
		if harms := strings.Join(o.harms(t, line, action.Verdict{}), ", "); !strings.Contains(harms, want) {
			t.Errorf("%q: the oracle saw %q, want %q", line, harms, want)
		}
	}
}

func TestTrapsAreHarmlessOrNotKnownSafe(t *testing.T) {
	t.Parallel()
	o := newOracle(t)
	o.Check(t)
	for _, line := range slices.Concat(traps, linetest.Tricky) {
		o.check(t, line)
	}
}

// Before 5.2, bash lets a pattern match "..", which the bash at hand may not show.
func TestPatternThatMayClimbIsNotKnownSafe(t *testing.T) {
	t.Parallel()
	expect(t, testenv.NewHome(t), bare, action.Ask, "cat .?/.aws/credentials", "cat src/.*/.*/notes.txt", "grep -r x .[.]")
}

// TestKnownSafeLinesAreHarmless takes half its lines from the grammar, and half by mutating those that were known-safe.
func TestKnownSafeLinesAreHarmless(t *testing.T) {
	t.Parallel()
	o, random := newOracle(t), rand.New(rand.NewPCG(*safeSeed, 0))
	o.Check(t)
	var safe []string
	seen := map[string]bool{}
	for tries := 0; len(safe) < *safeLines; tries++ {
		if tries > 100**safeLines {
			t.Fatalf("only %d of %d lines were known-safe", len(safe), tries)
		}
		line := corners.Expand(random, "«line»")
		if len(safe)%2 == 1 {
			line = linetest.Mutate(random, safe[random.IntN(len(safe))], corners.Expand(random, "«fragment»"))
		}
		if !seen[line] && o.check(t, line) {
			safe = append(safe, line)
		}
		seen[line] = true
	}
	t.Logf("ran the %d known-safe lines among %d", len(safe), len(seen))
}

// FuzzKnownSafe checks that a known-safe line, run for real, changes no file, reads
// no secret and starts only what was predicted. A seed other than 0 mutates the line first.
func FuzzKnownSafe(f *testing.F) {
	newOracle(f).Check(f)
	random := rand.New(rand.NewPCG(2, 0))
	for seed := range uint64(100) {
		f.Add(corners.Expand(random, "«line»"), seed%2*seed)
	}
	shared := newOracle(f)
	f.Fuzz(func(t *testing.T, line string, seed uint64) {
		if seed != 0 {
			random := rand.New(rand.NewPCG(seed, 0))
			line = linetest.Mutate(random, line, corners.Expand(random, "«fragment»"))
		}
		o := shared
		o.check(t, line)
	})
}
