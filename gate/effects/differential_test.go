package effects_test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"loopsh/gate/effects"
	"loopsh/gate/internal/linetest"
	"loopsh/internal/testenv"
)

// stub records its directory and arguments in a file of its own. "no" fails.
const stub = `#!/bin/sh
printf '%s\0' "$(pwd -P)" "${0##*/}" "$@" > "$CALLS/$$"
[ "${0##*/}" != no ]
`

// A bashFixture runs lines in real bash, in a scratch home where a, b and no are stubs.
type bashFixture struct {
	testenv.Home
	env []string
}

func newBashFixture(t *testing.T) bashFixture {
	h := testenv.NewHome(t)
	for _, name := range []string{"a", "b", "no"} {
		h.Write("../stubs/"+name, stub)
	}
	for _, name := range []string{"src/util.js", "src/two words.js", "src/.hidden.js", "src/deep/x.txt", "odd[1].txt"} {
		h.Write(name, "text\n")
	}
	h.Link("shortcut", "src/deep")
	path := h.Path("../stubs") + ":/usr/bin:/bin"
	return bashFixture{h, []string{"HOME=" + h.Home, "PATH=" + path, "LC_ALL=C", "OUTSIDE=from outside"}}
}

// A call is a directory, a name and arguments.
type call []string

func (b bashFixture) run(t *testing.T, line string) []call {
	t.Helper()
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "bash", "--norc", "-c", line, "bash", "first arg", "second")
	cmd.Dir = b.Root
	cmd.Env = append(slices.Clip(b.env), "CALLS="+dir)
	_, _ = cmd.CombinedOutput() // lines may fail; this also waits for their background jobs
	files, _ := filepath.Glob(dir + "/*")
	var calls []call
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		calls = append(calls, strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00"))
	}
	return calls
}

// predicted returns the known calls of the stubs, and all the commands.
func (b bashFixture) predicted(t *testing.T, line string) ([]call, *effects.Effects) {
	t.Helper()
	start := effects.Start{Places: b.Places, Dir: b.Root, Environ: b.env, Args: []string{"bash", "first arg", "second"}}
	fx, err := effects.Of(line, start)
	if err != nil {
		t.Fatalf("%q: %v", line, err)
	}
	var calls []call
	for c := range fx.All() {
		if name := filepath.Base(c.Words[0].Text); name == "a" || name == "b" || name == "no" {
			dir, _ := filepath.EvalSymlinks(c.Dir)
			one := call{dir, name}
			for _, word := range c.Words[1:] {
				one = append(one, word.Text)
			}
			calls = append(calls, one)
		}
	}
	return calls, fx
}

func distinct(calls []call) []call {
	slices.SortFunc(calls, slices.Compare)
	return slices.CompactFunc(calls, slices.Equal)
}

func TestPredictsWhatBashRuns(t *testing.T) {
	t.Parallel()
	b := newBashFixture(t)
	for _, line := range linetest.Exact {
		predicted, fx := b.predicted(t, line)
		got, want := distinct(predicted), distinct(b.run(t, line))
		if !slices.EqualFunc(got, want, slices.Equal) || fx.Unexamined != nil {
			t.Errorf("%q (%v):\npredicted %q\nbash ran  %q", line, fx.Unexamined, got, want)
		}
	}
}

// predicts reports whether a real call is among those predicted, unknown words standing for anything.
func predicts(fx *effects.Effects, actual call) bool {
	if fx.Unexamined != nil {
		return true
	}
	for c := range fx.All() {
		dir, _ := filepath.EvalSymlinks(c.Dir)
		if c.NameUnknown() || ((c.Dir == "" || dir == actual[0]) && linetest.Predicts(c, actual[1:])) {
			return true
		}
	}
	return false
}

func TestNeverMissesWhatBashRuns(t *testing.T) {
	t.Parallel()
	b := newBashFixture(t)
	for _, line := range linetest.Tricky {
		_, fx := b.predicted(t, line)
		calls := b.run(t, line)
		if len(calls) == 0 {
			t.Logf("%q runs no stub in this version of bash", line)
		}
		for _, actual := range calls {
			if !predicts(fx, actual) {
				t.Errorf("%q: bash ran %q, which was not predicted", line, actual)
			}
		}
	}
}

func TestNeverMissesWhatBashRunsInRandomLines(t *testing.T) {
	t.Parallel()
	b := newBashFixture(t)
	random := rand.New(rand.NewPCG(1, 0))
	seen := 0
	grammar := linetest.Grammar{
		"S": {"«C»", "«C»", "«C»; «S»", "«C» && «S»", "«C» || «S»", "«C» | «C»", "(«S»); «C»", "{ «S»; }", "if «C»; then «S»; else «C»; fi", "for v in «W» «W»; do «S»; done", "f() { «C»; }; f «W»; «C»", "! «C»"},
		"C": {"a «W» «W»", "b «W»", "no «W»", "v=«W»", "w=«W»", "cd src", "cd ..", "cd deep", "export w=«W»", "timeout 9 a «W»", "set -- «W» «W»", "shift", "eval 'a $v'"},
		"W": {"«P»", "«P»", "«P»«P»", "«P»«P»«P»"},
		"P": {"x", "'y z'", `"$v"`, "$v", "${w}", `"$@"`, "$1", "*.js", "s*/", "{1,2}", "~", "/", `\ `, `""`, "$(echo p q)", `"${v%.js}"`, "${w:-d}", "="},
	}
	for range 250 {
		line := grammar.Expand(random, "v=«W»; w=«W»; «S»; a «W»")
		_, fx := b.predicted(t, line)
		for _, actual := range b.run(t, line) {
			seen++
			if !predicts(fx, actual) {
				t.Errorf("%q: bash ran %q, which was not predicted", line, actual)
			}
		}
	}
	if seen < 250 {
		t.Errorf("bash ran only %d stubs", seen)
	}
}
