package tools

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"loopsh/gate/action"
	"loopsh/internal/testenv"
)

func (b *bench) gives(name, input, want string) {
	b.t.Helper()
	if got := b.passes(name, input).Text; got != want {
		b.t.Errorf("%s%s gives:\n%s\nwant:\n%s", name, input, got, want)
	}
}

func TestGlobPatterns(t *testing.T) {
	b := newBench(t, action.Default)
	for _, name := range []string{"a.go", "src/b.go", "src/deep/c.go", "app/[id]/d.ts", "line\nbreak.txt"} {
		b.Write(name, "")
	}
	for pattern, want := range map[string]string{
		"*.go":              "a.go src/b.go src/deep/c.go",
		"./*.go":            "a.go",
		"src/*.{go,js}":     "src/b.go src/main.js",
		"*/*/*.go":          "src/deep/c.go",
		"src/deep/":         "src/deep/c.go",
		"~/work/src/*/*":    "src/deep/c.go",
		b.Path("**/c.go"):   "src/deep/c.go",
		`app/\[id\]/*.ts`:   "app/[id]/d.ts",
		"{src,app}/**/*.ts": "app/[id]/d.ts",
		"*.txt":             `line\nbreak.txt`,
	} {
		b.gives("Glob", object("pattern", pattern), strings.ReplaceAll(want, " ", "\n")+"\n")
	}
	b.passes("Glob", `{"pattern": "*.rs"}`, "No file matches")
	b.fails("Glob", `{"pattern": "[a"}`, "unclosed")
	b.fails("Glob", `{"pattern": "*", "path": "a.go"}`, "is a file")
	b.fails("Glob", `{"pattern": "gone/*"}`, "does not exist")
	b.fails("Glob", `{"pattern": "../*"}`, "denied")
	b.fails("Glob", `{"pattern": "~/.ssh/*"}`, "denied")
}

func TestSearchesSkipWhatTheyMust(t *testing.T) {
	b := newBench(t, action.BypassPermissions)
	b.configure(`{"permissions": {"deny": ["Read(private/**)", "Read(./alias/by-name.txt)"], "ask": ["Read(*.csv)"]},
		"sandbox": {"filesystem": {"denyRead": ["hidden"]}}}`)
	for _, name := range []string{
		"private/a", "src/private/a", "a.csv", "hidden/a", ".env.local", "src/tls.key", "src/secrets/a",
		"node_modules/p/a", "vendor/a",
		"env/pyvenv.cfg", ".git/a", ".hg/a", "real/by-name.txt",
	} {
		b.Write(name, "denied-text")
	}
	b.Link("to-env", ".env")
	b.Link("to-home", "..")
	b.Link("alias", "real")
	b.must(syscall.Mkfifo(b.Path("pipe"), 0o600))
	b.passes("Grep", `{"pattern": ".", "path": "alias"}`, "No match")
	b.must(os.RemoveAll(b.Path("real")))
	b.gives("Glob", `{"pattern": "*"}`, "README.md\nalias\npackage.json\nsrc/main.js\nto-home\n")
	b.passes("Grep", `{"pattern": "."}`, "README.md:1:")
	b.passes("Grep", `{"pattern": "secret|key|denied", "path": "~", "glob": "!settings.json"}`, "No match")
	b.passes("Grep", `{"pattern": ".", "path": "secrets"}`, "No match")
	b.fails("Grep", `{"pattern": ".", "path": "private"}`, "denied: ")
	b.fails("Grep", `{"pattern": ".", "path": "a.csv"}`, "denied: ")
	b.gives("Glob", `{"pattern": "*", "path": "node_modules"}`, "node_modules/p/a\n")

	b.afterVerdict = func() { b.relink("src", "../.aws") }
	b.fails("Grep", `{"pattern": ".", "path": "src"}`, "link")
}

func TestIgnoredIsWhatGitIgnoresAndNothingRuns(t *testing.T) {
	b := newBench(t, action.Default)
	b.Write("../.gitconfig", "[core]\nexcludesFile = ~/ignore\n")
	b.Write("../ignore", "*.swp\n")
	b.Write(".git/info/exclude", "mine\n")
	b.Write(".gitignore", "\ufeff*.log\r\n!keep.log\r\n/build/\ndocs/**/gen\n.env\nsecrets\n")
	b.Write("src/.gitignore", "!debug.log\n/local\n")
	const names = `a.log keep.log a.swp mine build/a build/b.log src/build/a src/debug.log src/a.log
		src/local src/x/local local docs/a/b/gen/c docs/a/d`
	for name := range strings.FieldsSeq(names) {
		b.Write(name, "")
	}
	listed := map[string]string{}
	for _, folder := range []string{".", "src", "docs/a"} {
		files := b.Git("ls-files", "-co", "--exclude-standard", folder)
		listed[folder] = strings.Join(slices.Sorted(strings.Lines(files)), "")
	}
	b.Write("bin/git", "#!/bin/sh\n: >"+b.Path("ran"))
	b.Git("config", "core.fsmonitor", b.Path("bin/git"))
	b.Write(".git/info/exclude", "mine\nbin\n")
	t.Setenv("PATH", b.Path("bin")+":"+os.Getenv("PATH"))
	for folder, want := range listed {
		b.gives("Glob", object("pattern", "*", "path", folder), want)
	}
	b.gives("Glob", `{"pattern": "build/*"}`, "build/a\nbuild/b.log\n")
	if _, err := os.Stat(b.Path("ran")); err == nil {
		t.Error("the repository's program ran")
	}
}

func TestGrepOutput(t *testing.T) {
	b := newBench(t, action.Default)
	b.Write("a.txt", "one\r\nHit\r\nhit\r\nfour\r\nfive\r\nsix\r\nhit")
	b.Write("b.ini", "\xff\xfeh\x00i\x00t\x00")
	b.Write("c.bin", "hit\x00")
	b.gives("Grep", `{"pattern": "^hit$"}`, "a.txt:3:hit\na.txt:7:hit\nb.ini:1:hit\n")
	b.gives("Grep", `{"pattern": "hit", "ignore_case": true, "context": 1, "glob": "*.txt"}`,
		"a.txt-1-one\na.txt:2:Hit\na.txt:3:hit\na.txt-4-four\n--\na.txt-6-six\na.txt:7:hit\n")
	b.gives("Grep", `{"pattern": "hit", "output_mode": "count"}`, "a.txt:2\nb.ini:1\n")
	b.gives("Grep", `{"pattern": "hit", "output_mode": "files_with_matches", "glob": "!*.txt"}`, "b.ini\n")
	b.gives("Grep", `{"pattern": "hit", "path": "a.txt", "limit": 2}`, "a.txt:3:hit\na.txt:7:hit\n")
	b.passes("Grep", `{"pattern": "hit", "limit": 1}`, "the first 1 match in 1 file; there are more")
	for input, want := range map[string]string{
		`{"pattern": "f("}`:                      "missing closing )",
		`{"pattern": "a\\nb"}`:                   "within one line",
		`{"pattern": "a", "path": "c.bin"}`:      "not text",
		`{"pattern": "a", "path": "gone"}`:       "does not exist",
		`{"pattern": "a", "path": ".env"}`:       "denied: ",
		`{"pattern": "a", "output_mode": "all"}`: "files_with_matches",
		`{"pattern": "a", "context": -1}`:        "context",
		`{"path": "."}`:                          "pattern is required",
	} {
		b.fails("Grep", input, want)
	}
}

func TestSearchesAreBounded(t *testing.T) {
	b := newBench(t, action.Default)
	for i := range maxPaths + 20 {
		b.Write(fmt.Sprintf("many/%03d", i), strings.Repeat("x", 300)+"\n")
	}
	b.passes("Glob", `{"pattern": "many/*"}`, "many/499\n(the first 500 of 520")
	got := b.passes("Grep", `{"pattern": "xx", "limit": 9999}`, "many/000:1:", "there are more").Text
	if len(got) > maxOutput+200 {
		t.Errorf("got %d bytes", len(got))
	}
	b.Write("min.js", strings.Repeat("é", 1<<16)+"needle"+strings.Repeat("é", 1<<16))
	if got := b.passes("Grep", `{"pattern": "needle"}`, "éneedleé").Text; len(got) > 2*maxExcerpt {
		t.Errorf("got %d bytes", len(got))
	}
}

func TestCluesNeverHideAMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	join := func(parts ...string) (out string) {
		for range 1 + random.IntN(6) {
			out += parts[random.IntN(len(parts))]
		}
		return out
	}
	for range 20000 {
		pattern := join("s", "K", "ks", "é", "İ", "σ", "|", "(s|kk)", "?", "*", "+", ".", "(?i)", "[sS]", "\uFFFD")
		text := join("s", "S", "ſ", "k", "K", "\u212a", "é", "É", "İ", "ς", "\xff")
		m, err := compile(pattern, random.IntN(2) == 0)
		if err == nil && m.expression.MatchString(text) && !m.mayMatch(text) {
			t.Fatalf("%q matches %q, which lacks %q", m.expression, text, m.required)
		}
	}
}

// BenchmarkSearch runs each tool in turns with ripgrep, on 50,000 files of 2 kB.
func BenchmarkSearch(b *testing.B) {
	if _, err := exec.LookPath("rg"); err != nil {
		testenv.Lacks(b, "ripgrep")
	}
	in := newBench(b, action.Default)
	in.configure(`{"permissions": {"deny": ["Read(./**/.env)", "Read(private/**)"]}}`)
	in.Write(".gitignore", "*.log\nbuild/\n/dist\n*.tmp\n")
	for i := range 50_000 {
		in.Write(fmt.Sprintf("p%d/q%d/f%d.go", i/1000, i/25, i),
			strings.Repeat(fmt.Sprintf("func Name%d() error { return other(x) }\n", i), 50))
	}
	for _, c := range [][]string{
		{"Glob", "Glob", `{"pattern": "f4999?.go"}`, "--files", "-g", "f4999?.go"},
		{"Grep", "Grep", `{"pattern": "func \\w+49999"}`, `func \w+49999`, "."},
		{"GrepIgnoringCase", "Grep", `{"pattern": "name49999", "ignore_case": true}`, "-i", "name49999", "."},
	} {
		b.Run(c[0], func(b *testing.B) {
			var ours, theirs time.Duration
			for b.Loop() {
				start := time.Now()
				in.passes(c[1], c[2], "f49999.go")
				between := time.Now()
				in.must(exec.Command("rg", c[3:]...).Run())
				ours, theirs = ours+between.Sub(start), theirs+time.Since(between)
			}
			b.ReportMetric(float64(ours.Milliseconds())/float64(b.N), "ms")
			b.ReportMetric(float64(ours)/float64(theirs), "×ripgrep")
		})
	}
}
