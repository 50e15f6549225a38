package gate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/internal/testenv"
)

// BenchmarkGrowth reports how much longer ten times the input takes. Linear growth is 10.
func BenchmarkGrowth(b *testing.B) {
	g := confined.gate(b, testenv.NewHome(b))
	repeated := func(part string) func(int) (gate.Gate, string) {
		return func(scale int) (gate.Gate, string) { return g, strings.Repeat(part, scale*12_000/len(part)) + "ls" }
	}
	for name, input := range map[string]func(scale int) (gate.Gate, string){
		"commands":  repeated("cat README.md && "),
		"variables": repeated("a=$b; b=x$a; "),
		"words":     repeated("src/main.js "),
		"rules": func(scale int) (gate.Gate, string) {
			var texts []string
			for i := range scale * 50 {
				texts = append(texts, fmt.Sprintf("Bash(tool%d run:*)", i), fmt.Sprintf("Read(./dir%d/**)", i))
			}
			return adding(g, action.Deny, texts...), "cat README.md | grep x && npm test"
		},
	} {
		b.Run(name, func(b *testing.B) {
			var spent [2]time.Duration
			small, shortLine := input(1)
			large, longLine := input(10)
			for b.Loop() {
				start := time.Now()
				judge(b, small, shortLine)
				middle := time.Now()
				judge(b, large, longLine)
				spent[0], spent[1] = spent[0]+middle.Sub(start), spent[1]+time.Since(middle)
			}
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "x-for-10x")
		})
	}
}
