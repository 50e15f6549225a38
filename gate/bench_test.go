package gate_test

import (
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/internal/testenv"
)

// A shape is an input that can be made in any size.
type shape struct {
	name string
	// The line is head, then part over and over, then tail. Each "§" in part is its number.
	head, part, tail string
	// Each of the rules is given many times, numbered likewise, to the list with the effect.
	effect action.Decision
	rules  []string
}

const fewBranches = "[ -f a ] && a=1; [ -f b ] && b=1; [ -f c ] && c=1; [ -f d ] && d=1; "

var (
	commandRules = []string{"Bash(tool§ run:*)", "Bash(tool§ * --force)", "Bash(git tool§ -f:*)", "Bash(curl§ * | sh)"}
	pathRules    = []string{"Read(./dir§/**)", "Read(*.ext§)", "Edit(**/name§)", "Read(~/dir§/*.txt)"}
)

var shapes = []shape{
	{name: "chain", part: "cat README.md && ", tail: "ls"},
	{name: "list", part: "ls;"},
	{name: "pipeline", part: "cat|", tail: "ls"},
	{name: "programs", part: "tool§ x; "},
	{name: "words", head: "cat", part: " src/main.js"},
	{name: "short-words", head: "echo", part: " a"},
	{name: "files", head: "cat", part: " f§"},
	{name: "arguments", head: "tool", part: " f§"},
	{name: "options", head: "grep x", part: " -n"},
	{name: "long-word", head: "cat ", part: "a"},
	{name: "long-path", head: "cat ", part: "a/"},
	{name: "quotes", head: "echo ", part: `'a'"b"\c`},
	{name: "assignments", part: "a=$b; b=x$a; "},
	{name: "variables", part: "v§=1; "},
	{name: "prefixes", part: "v§=1 ", tail: "ls"},
	{name: "exports", part: "export v§=1; "},
	{name: "appends", head: "a=; ", part: "a+=xy; "},
	{name: "array", head: "a=(); ", part: "a+=(x); "},
	{name: "shifts", head: "set -- {1..4000}; ", part: "shift; "},
	{name: "arithmetic", head: "i=0; ", part: "v§=$((i+1)); "},
	{name: "sum", head: "echo $((1", part: "+1", tail: "))"},
	{name: "trims", head: "a=x.y; ", part: ": ${a%.*}; "},
	{name: "branches", part: "if [ -f x ]; then v§=1; fi; "},
	{name: "states", head: fewBranches, part: "v§=1; ls; "},
	{name: "elifs", head: "if a; then :; ", part: "elif a; then v=§; ", tail: "fi"},
	{name: "cases", head: "case $x in ", part: "§) v=§;; ", tail: "esac"},
	{name: "tests", head: "[[ a", part: " && -f f§", tail: " ]]"},
	{name: "loops", part: "for i in a b; do echo $i; done; "},
	{name: "whiles", part: "while read v§; do break; done; "},
	{name: "functions", part: "f§() { ls; }; "},
	{name: "calls", head: "f() { local a=$1; cat $a; }; ", part: "f x; "},
	{name: "substitutions", head: "echo", part: " $(pwd)"},
	{name: "evals", part: "eval ls; "},
	{name: "traps", part: "trap 'echo §' EXIT; "},
	{name: "cds", part: "cd src; cd ..; "},
	{name: "descents", part: "cd a && ", tail: "ls"},
	{name: "pushds", part: "pushd .; "},
	{name: "globs", head: "ls", part: " src/*.js"},
	{name: "patterns", head: "ls", part: " *.x§"},
	{name: "braces", head: "echo", part: " {a,b}{c,d}"},
	{name: "redirections", head: "ls", part: " >f§"},
	{name: "writes", part: "echo >f§; ls *.md; "},
	{name: "moves", part: "mv a§ b§; "},
	{name: "one-move", head: "mv", part: " f§", tail: " src/"},
	{name: "one-copy", head: "cp", part: " f§", tail: " src/"},
	{name: "copies", part: "cp -r a§ b§; "},
	{name: "links", part: "ln -s a§ b§; cat b§; "},
	{name: "folders", part: "mkdir d§; touch d§/f; "},
	{name: "secrets", part: "cat .env.§; "},
	{name: "fetches", part: "curl https://h§.example -o f§; "},
	{name: "pushes", part: "cp a§ b§; git push b§; "},
	{name: "commits", part: "echo > f§; git commit -m §; git switch main; "},
	{name: "remotes", part: "echo > f§; git push b§; "},
	{name: "additions", part: "git add f§; git checkout b§; "},
	{name: "removals", part: "rm -r d§; "},
	{name: "searches", part: "grep -r x§ src; "},
	{name: "gits", part: "git status; "},
	{name: "document", head: "cat <<E\n", part: "some $HOME text\n", tail: "E"},
	{name: "documents", part: "cat <<E\nx\nE\n"},
	{name: "comments", part: "ls # x \\\n"},

	{name: "deny-commands", head: "cat README.md | grep x && npm test", effect: action.Deny, rules: commandRules},
	{name: "deny-paths", head: "grep -r x src > out; rm -r src", effect: action.Deny, rules: pathRules},
	{name: "allow-commands", head: "npm install", effect: action.Allow, rules: commandRules},
	{name: "allow-paths", head: "cat ../x > out", effect: action.Allow, rules: pathRules},

	// In these the line and the rules both grow.
	{name: "deny-commands-by-commands", part: "git log -n § | cat; ", effect: action.Deny, rules: commandRules},
	{name: "deny-paths-by-files", part: "cat f§ > g§; ", effect: action.Deny, rules: pathRules},
	{name: "deny-paths-by-searches", part: "grep -r x d§; ", effect: action.Deny, rules: pathRules},
	{name: "allow-commands-by-commands", part: "tool1 run §; ", effect: action.Allow, rules: commandRules},
	{name: "allow-paths-by-secrets", part: "cat dir1/.env.§; ", effect: action.Allow, rules: pathRules},
	{name: "allow-paths-by-files", part: "echo > dir1/f§/name1; ", effect: action.Allow, rules: pathRules},
}

// at returns the input at a scale from 1 to 10, which is a line of 120 KB and 1,000 rules.
func (s shape) at(scale int, g gate.Gate) (gate.Gate, string) {
	numbered := func(text string, n int) string { return strings.ReplaceAll(text, "§", strconv.Itoa(n)) }
	var line strings.Builder
	line.WriteString(s.head)
	for n := 0; s.part != "" && line.Len() < scale*12_000; n++ {
		line.WriteString(numbered(s.part, 10_000+n)) // the numbers are of one length at every scale
	}
	var texts []string
	for n := 0; s.rules != nil && n < scale*100; n++ {
		texts = append(texts, numbered(s.rules[n%len(s.rules)], n/len(s.rules)))
	}
	if texts != nil {
		g = adding(g, s.effect, texts...)
		g.Settings.MatchEachCommand = true
	}
	return g, line.String() + s.tail
}

// processorTime is how long the process has computed, which other work on the machine does not change.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkGrowth reports how much more time and allocation ten times the input
// takes, of which linear growth is 10, and what the larger input costs. A line
// that is given up as too intricate has cost less than it would to follow.
func BenchmarkGrowth(b *testing.B) {
	h := testenv.NewHome(b)
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			var gates [2]gate.Gate
			var lines [2]string
			var spent [2]time.Duration
			var allocated [2]uint64
			gates[0], lines[0] = s.at(1, confined.gate(b, h))
			gates[1], lines[1] = s.at(10, confined.gate(b, h))
			var v action.Verdict
			for b.Loop() {
				for i := range gates {
					var before, after runtime.MemStats
					runtime.GC()
					runtime.ReadMemStats(&before)
					start := processorTime()
					v = judge(b, gates[i], lines[i])
					spent[i] += processorTime() - start
					runtime.ReadMemStats(&after)
					allocated[i] += after.TotalAlloc - before.TotalAlloc
				}
			}
			if v.Stage == action.ByInput {
				b.ReportMetric(1, "given-up")
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "x-time")
			b.ReportMetric(float64(allocated[1])/float64(allocated[0]), "x-bytes")
			b.ReportMetric(spent[1].Seconds()*1e3/float64(b.N), "ms")
			b.ReportMetric(float64(allocated[1])/1e6/float64(b.N), "MB-allocated")
		})
	}
}
