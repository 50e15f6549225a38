package main

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"strings"
)

// A suite holds the kinds of work that are measured, one to a method.
type suite struct {
	loopsh, scratch string
	rounds          int
}

const (
	compound     = "git status --short && grep -rn TODO src | head -20; cat README.md | wc -l"
	userSettings = ".loopcode/settings.json"
	// mayWrite is not a known read, so like project code it gets a writable workspace, a checkpoint and shims.
	mayWrite = "umask 022"

	mostMegabytes       = 15
	mostHelperMegabytes = 60
	mostTimesBubblewrap = 1.3
)

func (s suite) shell(name string, h home, line string, target float64) candidate {
	return candidate{name: name, home: h, argv: []string{s.loopsh, "-c", line}, target: target}
}

func (s suite) checker(name string, h home, line string, target float64) candidate {
	return candidate{name: name, home: h, argv: []string{s.loopsh, "check", "-c", line}, target: target}
}

// firstCall has a parent of its own each time, and so starts a session.
func (s suite) firstCall(h home) candidate {
	argv := []string{"sh", "-c", `"$0" -c true; exit`, s.loopsh}
	return candidate{name: "loopsh -c, a session's first call", home: h, argv: argv}
}

func bubblewrap(h home) candidate {
	return candidate{name: "bare bubblewrap", home: h, argv: []string{
		"bwrap", "--unshare-user", "--unshare-pid", "--unshare-net", "--ro-bind", "/", "/",
		"--dev", "/dev", "--proc", "/proc", "--bind", h.workspace(), h.workspace(), "bash", "-c", "true",
	}}
}

func (s suite) memory() error {
	h, err := newHome(s.scratch, nil)
	if err != nil {
		return err
	}
	err = compareMemory("Peak memory",
		s.checker("loopsh check", h, compound, mostMegabytes),
		s.shell("loopsh -c, the compound line", h, compound, mostMegabytes),
		s.shell("loopsh -c, a line that may write", h, mayWrite, mostMegabytes),
		s.shell("loopsh -c, a line that rewrites 30 MB", h, "head -c 30000000 /dev/urandom > large", mostMegabytes))
	if err != nil {
		return err
	}
	helperMemory(h)
	return nil
}

func (s suite) check() error {
	h, err := newHome(s.scratch, nil)
	if err != nil {
		return err
	}
	ruled, err := newHome(s.scratch, files{"work/.loopcode/settings.local.json": denying(20)})
	if err != nil {
		return err
	}
	return compareTimes("Judging "+compound, s.rounds,
		candidate{name: "bash -c true", home: h, argv: []string{"bash", "-c", "true"}},
		s.checker("loopsh check", h, compound, 4),
		s.checker("loopsh check, 20 rules in a local file", ruled, compound, 4),
		safetyNet(h, compound))
}

// sandboxed reports whether there is a bare bubblewrap to compare with, and says so if not.
func sandboxed(h home) bool {
	_, err := h.run("", bubblewrap(h).argv...)
	if err != nil {
		fmt.Printf("\nConfined lines are not measured: %v\n", err)
	}
	return err == nil
}

func (s suite) confined() error {
	h, err := newHome(s.scratch, sandboxSettings(""))
	if err != nil || !sandboxed(h) {
		return err
	}
	if err := compareTimes("Confined true, a later call of a session", s.rounds,
		bubblewrap(h), s.shell("loopsh -c", h, "true", mostTimesBubblewrap),
		s.shell("loopsh -c, a line that may write", h, mayWrite, 0),
		nono(h, "wrap", "true"), nono(h, "run", "true"), codex(h, "true"), sandboxRuntime(h, "true"),
	); err != nil {
		return err
	}
	return compareTimes("What a session pays once", s.rounds/10+1, bubblewrap(h), s.firstCall(h))
}

func (s suite) largeTree() error {
	all := sandboxSettings("**/.env")
	all[userSettings] = `{"permissions": {"deny": ["Read(**/.env)"]}}`
	for i := range 50_000 {
		all[fmt.Sprintf("work/lib/%d/%d/%d.js", i/1000, i/10%100, i)] = ""
	}
	h, err := newHome(s.scratch, all)
	if err != nil || !sandboxed(h) {
		return err
	}
	if err := compareTimes("The same in 50,000 files, with **/.env denied", s.rounds,
		bubblewrap(h), s.shell("loopsh -c", h, "true", mostTimesBubblewrap),
		codex(h, "true"), sandboxRuntime(h, "true"),
	); err != nil {
		return err
	}
	if err := h.write(files{"work/lib/7/7/.env": "secret", "work/lib/7/7/.eat": "plain"}); err != nil {
		return err
	}
	// The gate cannot see these names, so only the sandbox can hide one.
	ran, _ := h.run("", s.loopsh, "-c", `for name in $(echo tae. vne. | rev); do cat "lib/7/7/$name" 2>/dev/null; done`)
	if !strings.Contains(ran.output, "plain") || strings.Contains(ran.output, "secret") {
		return fmt.Errorf("with a new .env beside a plain file, a line read %q", ran.output)
	}
	fmt.Println("  a new .env is hidden from the next line")

	return compareTimes("What has to look at all 50,000 files", s.rounds/10+1, bubblewrap(h), s.firstCall(h))
}

// denying returns settings with that many deny rules, half for commands and half for files.
func denying(rules int) string {
	texts := make([]string, 0, rules)
	for i := range rules / 2 {
		texts = append(texts, fmt.Sprintf(`"Bash(tool%d run:*)"`, i), fmt.Sprintf(`"Read(./folder%d/**)"`, i))
	}
	return `{"permissions": {"deny": [` + strings.Join(texts, ", ") + `]}}`
}

func (s suite) manyRules() error {
	few, err := newHome(s.scratch, files{userSettings: denying(100)})
	if err != nil {
		return err
	}
	many, err := newHome(s.scratch, files{userSettings: denying(1000)})
	if err != nil {
		return err
	}
	err = compareTimes("Ten times the rules, judged", s.rounds/4+1,
		s.checker("100 rules", few, compound, 0), s.checker("1,000 rules", many, compound, 10))
	if err != nil {
		return err
	}
	return compareTimes("Ten times the rules, run", s.rounds/4+1,
		s.shell("100 rules", few, compound, 0), s.shell("1,000 rules", many, compound, 10))
}

func (s suite) longLine() error {
	h, err := newHome(s.scratch, nil)
	if err != nil {
		return err
	}
	line := func(size int) string { return strings.Repeat(compound+"\n", size/(len(compound)+1)) }
	return compareTimes("Ten times the line, judged", s.rounds/10+1,
		s.checker("12 KB of commands", h, line(12_000), 0), s.checker("120 KB", h, line(120_000), 10))
}

func (s suite) stream() error {
	h, err := newHome(s.scratch, nil)
	if err != nil {
		return err
	}
	through := func(name string, shell ...string) candidate {
		// Each sh would be a session of its own, whose start is measured elsewhere.
		const pipeline = `export LOOPSH_SESSION=stream LOOPSH_OWNER=$PPID
			test "$(head -c 1000000000 /dev/zero | "$@" -c cat | wc -c)" -eq 1000000000`
		return candidate{name: name, home: h, argv: append([]string{"sh", "-c", pipeline, "sh"}, shell...)}
	}
	candidates := []candidate{through("bash -c", "bash"), through("loopsh -c", s.loopsh)}
	if runtime.GOOS == "linux" {
		// A confined line is cut off from the terminal in this way, and the scheduler then groups it apart.
		candidates = append(candidates, through("setsid bash -c", "setsid", "bash"))
	}
	return compareTimes("1 GB piped through cat", s.rounds/10+1, candidates...)
}

// masking also checks that the last line of the output, a secret, is masked.
func (s suite) masking() error {
	var env strings.Builder
	for i := range 20 {
		fmt.Fprintf(&env, "SERVICE_%d_TOKEN=%x\n", i, sha256.Sum256([]byte{byte(i)}))
	}
	h, err := newHome(s.scratch, files{"work/.env.local": env.String()})
	if err != nil || !sandboxed(h) {
		return err
	}
	const fill = `yes 'ok example.com/app/store 0.012s coverage: 81.4% of statements' | head -c 100000000`
	if _, err := h.run("", "sh", "-c", fill+" > output; echo "+token+" >> output"); err != nil {
		return err
	}
	through := func(name, end string, target float64, shell string) candidate {
		const pipeline = `export LOOPSH_SESSION=masking LOOPSH_OWNER=$PPID
			"$0" -c 'cat output' | tail -c 40 | grep -qF "$1"`
		return candidate{name: name, home: h, target: target, argv: []string{"sh", "-c", pipeline, shell, end}}
	}
	return compareTimes("100 MB of output, with 21 secrets to mask", s.rounds/10+1,
		through("bash -c", token, 0, "bash"), through("loopsh -c", "[secret:TOKEN]", 2, s.loopsh))
}
