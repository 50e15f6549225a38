package main_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

const ownSettings = "../" + settings.UserFile

// newcomer returns a home whose repository has a remote on GitHub.
func newcomer(t *testing.T) testenv.Home {
	t.Helper()
	h := testenv.NewHome(t)
	needsSandbox(t, h)
	h.Git("remote", "add", "origin", "https://github.com/acme/app.git")
	return h
}

// decides checks that each of the lines gets the decision. None is run.
func decides(t *testing.T, h testenv.Home, want action.Decision, lines ...string) {
	t.Helper()
	for _, line := range lines {
		var v action.Verdict
		err := json.Unmarshal([]byte(send(t, h, "", "check", "--json", "-c", line).stdout), &v)
		if err != nil || v.Decision != want {
			t.Errorf("%q: %s (%s, %v), want %s", line, v.Decision, v.Reason, err, want)
		}
	}
}

func noOwnSettings(t *testing.T, h testenv.Home) {
	t.Helper()
	if _, err := os.Lstat(h.Path(ownSettings)); err == nil {
		t.Errorf("settings were written: %s", h.Read(ownSettings))
	}
}

func TestInitAllowsEverydayWorkAndNoMore(t *testing.T) {
	t.Parallel()
	h := newcomer(t)
	if got := send(t, h, "", "init"); got.status != "exit status 1" || !strings.Contains(got.stderr, "init --yes") {
		t.Errorf("with no terminal: %q", got)
	}
	contains(t, ran(t, send(t, h, "", "init", "--dry-run")), `"Bash(git commit:*)"`, "matchEachCommand: true", `"packages"`)
	noOwnSettings(t, h)

	ran(t, send(t, h, "", "init", "--yes"))
	written := h.Read(ownSettings)
	contains(t, ran(t, send(t, h, "", "init", "--yes")), "Nothing to change")
	if again := h.Read(ownSettings); again != written {
		t.Errorf("a second run made %s of %s", again, written)
	}
	decides(t, h, action.Allow, "git fetch origin && git rebase origin/main", "gh pr view 12 --json body | jq -r .body")
	decides(t, h, action.Ask, "git push", "git commit -m x && git push", "gh pr comment 1 -b x", "git clean -fdx",
		"git fetch https://example.com/a.git", "git fetch https://github.com/acme/other.git", "git submodule add /x",
		"git rebase --exec 'make test' main", "LOOPSH_NEEDS=host git commit -m x", "git remote add up /x", "git gc")
	decides(t, h, action.Deny, "loopsh init --yes", "loopsh audit stats --save --yes", "loopsh audit stats -save=1")

	h.Write("README.md", "unsaved work\n")
	ran(t, send(t, h, "agent", "-c", "git stash -q && git stash drop -q"))
	ran(t, send(t, h, "agent", "undo"))
	if got := h.Read("README.md"); got != "unsaved work\n" {
		t.Errorf("undo left %q", got)
	}

	h.Git("config", "commit.gpgsign", "true")
	decides(t, h, action.Ask, "git commit -m x", "git pull")
}

func TestInitImportsNothingThatLeavesTheSandbox(t *testing.T) {
	t.Parallel()
	h := newcomer(t)
	leftOut := []string{
		"Bash", "Bash(git push:*)", "Bash(git:*)", "Bash(gh:*)", "Bash(docker:*)", "Bash(curl:*)", "Edit", "Edit(~/**)",
	}
	h.Write("../.claude/settings.json", `{"permissions": {"defaultMode": "bypassPermissions",
		"allow": ["`+strings.Join(leftOut, `", "`)+`", "Bash(npm:*)", "Read(~/notes/**)", "Edit(docs/**)"],
		"ask": ["Bash(git rebase:*)"], "deny": ["Bash(git reset --hard:*)"]}, "sandbox": {"excludedCommands": ["make"]}}`)
	h.Write(".claude/settings.json", `{"permissions": {"allow": ["Bash(git gc:*)"]}}`)
	shown := ran(t, send(t, h, "", "init", "--yes"))
	contains(t, shown, "bypassPermissions", `"make" in excludedCommands`, "Bash(git rebase:*) is ruled out", "loopsh import claude")
	for _, rule := range leftOut {
		if strings.Contains(h.Read(ownSettings), `"`+rule+`"`) || !strings.Contains(shown, rule) {
			t.Errorf("%s was written, or left out in silence:\n%s", rule, shown)
		}
	}
	decides(t, h, action.Allow, "npm install", "cat ~/notes/a", "git reset", "make")
	decides(t, h, action.Ask, "npm publish", "git push", "docker ps", "git rebase main", "git gc", "mv ~/.claude ~/b")
	contains(t, h.Read(ownSettings), "Edit(docs/**)")
	decides(t, h, action.Deny, "git reset --hard")

	// What the person takes out stays out.
	shorter := strings.Replace(h.Read(ownSettings), `"Bash(npm:*)",`, "", 1)
	h.Write(ownSettings, shorter)
	contains(t, ran(t, send(t, h, "", "init", "--yes")), "Nothing to change")
}

func TestInitKeepsWhatThePersonHasDecided(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		`{"permissions": {"matchEachCommand": false, "allowConfined": ["Bash(git add:*)"]}, "sandbox": {"network": {"allowReads": []}}}`,
		`{"permissions": {"matchEachCommand": false}, "undo": {"enabled": false}, "sandbox": {"network": {"enabled": false}}}`,
		`{"permissions": {"matchEachCommand": true}, "sandbox": {"enabled": false}}`,
	} {
		h := testenv.NewHome(t)
		h.Write(ownSettings, text)
		contains(t, ran(t, send(t, h, "", "init", "--yes")), "Left as it is")
		if got := h.Read(ownSettings); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestInitStopsAtBrokenSettings(t *testing.T) {
	t.Parallel()
	for _, name := range []string{ownSettings, "../.claude/settings.json"} {
		h := testenv.NewHome(t)
		const text = `{"permissions": {"deny": ["Bash(git commit:*)"`
		h.Write(name, text)
		got := send(t, h, "", "init", "--yes")
		if got.status != "exit status 1" || !strings.Contains(got.stderr, name[2:]+":2:1") || h.Read(name) != text {
			t.Errorf("%s: %q", name, got)
		}
		if name != ownSettings {
			noOwnSettings(t, h)
		}
	}
}

func TestInitAsksAtATerminal(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	cmd := command(t, h, "sh", "-c", `read -r _; $L init; echo end=$?; $L init; echo end=$?; read -r _`)
	cmd.Env = append(cmd.Env, "L="+binary, "NO_COLOR=1")
	term := openTerminal(t, cmd)
	reply := func(question, keys string) string {
		t.Helper()
		shown := term.until(question)
		term.write(keys)
		return shown
	}
	term.write("\ny\ny\ny\n")
	contains(t, reply("git commands? [Y/n]", "y\r"), "~/.loopcode/settings.json", `"Bash(git add:*)"`)
	reply("is allowed? [Y/n]", "\x03")
	contains(t, term.finish("1"), "nothing was written")
	noOwnSettings(t, h)

	reply("git commands? [Y/n]", "n\r")
	reply("is allowed? [Y/n]", "perhaps\r")
	reply("is allowed? [Y/n]", "\r")
	reply("reads? [Y/n]", "No\r")
	term.finish("0")
	if got, want := strings.Join(strings.Fields(h.Read(ownSettings)), ""), `{"permissions":{"matchEachCommand":true}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRunAndDoctorPointToInitOnce(t *testing.T) {
	t.Parallel()
	points := func(h testenv.Home, args ...string) bool {
		got := send(t, h, "", args...)
		return strings.Contains(got.stdout+got.stderr, "loopsh init")
	}
	fresh, setUp := testenv.NewHome(t), testenv.NewHome(t)
	setUp.Write(ownSettings, `{"sandbox": {"enabled": false}}`)
	ran(t, send(t, setUp, "", "init", "--yes"))
	ran(t, send(t, fresh, "", "init", "--dry-run"))
	for _, args := range [][]string{{"doctor"}, {"run", "--", "true"}} {
		if first, second, afterInit := points(fresh, args...), points(fresh, args...), points(setUp, args...); !first || second || afterInit {
			t.Errorf("%s points: first %v, second %v, after init %v", args, first, second, afterInit)
		}
	}
}

func TestAScriptCannotRunInit(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	const text = `{"sandbox": {"enabled": false}, "permissions": {"allow": ["Bash(sh:*)"]}}`
	h.Write(ownSettings, text)
	h.Write("../.claude/settings.json", `{"permissions": {"allow": ["Bash(make:*)"]}}`)
	for _, args := range []string{"init --yes", "import claude", "audit stats --save --yes"} {
		h.Write("setup.sh", binary+" "+args)
		contains(t, send(t, h, "agent", "-c", "sh setup.sh").stderr, "cannot be used by a line")
	}
	if got := h.Read(ownSettings); got != text {
		t.Error(got)
	}
}

func TestThePromptOffersAllowReads(t *testing.T) {
	t.Parallel()
	h := newcomer(t)
	h.Write(ownSettings, "// mine\n{}\n")
	const read = "gh pr view 12 --json body | jq -r .body"
	denied := send(t, h, "agent", "-c", read)
	contains(t, denied.stderr, `"loopsh init"`)
	change := send(t, h, "agent", "-c", "gh pr comment 12 -b x")
	if got := send(t, h, "", "approve", requestID(t, change), "--reads"); strings.Contains(change.stderr, "init") || got.status != "exit status 1" {
		t.Errorf("a change was offered allowReads: %q, %q", change, got)
	}
	contains(t, ran(t, send(t, h, "", "approve")), "--reads adds github")
	contains(t, ran(t, send(t, h, "", "approve", requestID(t, denied), "--reads")), "Added github to allowReads")
	contains(t, h.Read(ownSettings), "// mine\n")
	decides(t, h, action.Allow, read, "gh issue list")
	decides(t, h, action.Ask, "gh pr comment 12 -b x", "git ls-remote origin")

	// The line stops before it would reach the network.
	cmd := command(t, h, "sh", "-c", `$L -c 'test -e nothing && git ls-remote origin && npm install'; echo end=$?; read -r _`)
	cmd.Env = append(cmd.Env, "L="+binary, "NO_COLOR=1")
	term := openTerminal(t, cmd)
	contains(t, term.answer("o"), "[o] always allow such reads", "adding git and packages to", "with the network")
	contains(t, term.finish("1"), "Added git and packages to allowReads")
	decides(t, h, action.Allow, "git ls-remote origin", "npm install")
	rows := logged(t, h)
	if last := rows[len(rows)-1]; last.Needs != 0 || len(last.Remote.Packages) == 0 || last.Stage != action.ByPerson {
		t.Errorf("the line did not run under allowReads: %+v", last.Verdict)
	}
}

func TestWatchOffersAllowReads(t *testing.T) {
	t.Parallel()
	h := newcomer(t)
	term := watching(t, h)
	// The line stops before it would reach the network.
	done := sendAside(t, h, "agent", "test -e nothing && git ls-remote origin; echo ran")
	contains(t, term.answer("o"), "[o] always allow such reads", "adding git to")
	term.until("Added git to allowReads")
	contains(t, ran(t, <-done), "ran")
	decides(t, h, action.Allow, "git ls-remote origin")
	decides(t, h, action.Ask, "gh issue list")
}

func TestStatsSavesItsRulesButNoneForTheHost(t *testing.T) {
	t.Parallel()
	h := newcomer(t)
	for _, line := range []string{
		"git commit -m x", "git tag v1 && git tag v2", "git remote add up /x", "docker ps", "git merge x", "git merge -S x",
	} {
		requestID(t, send(t, h, "agent", "-c", line))
	}
	if got := send(t, h, "", "audit", "stats", "--save"); !strings.Contains(got.stderr, "needs a terminal") {
		t.Errorf("with no terminal: %q", got)
	}
	suggestions := func() string {
		_, rules, _ := strings.Cut(ran(t, send(t, h, "", "audit", "stats", "--json")), `"savings"`)
		return rules
	}
	if got := suggestions(); strings.Contains(got, "docker") || strings.Contains(got, "-S") || !strings.Contains(got, "commit") {
		t.Errorf("suggested: %s", got)
	}
	contains(t, ran(t, send(t, h, "", "audit", "stats", "--save", "--yes")), `allowConfined: "Bash(git commit:*)"`)
	decides(t, h, action.Allow, "git commit -m y", "git tag v3 && git tag v4", "git remote add up /x")
	decides(t, h, action.Ask, "docker ps", "git merge -S x")
	contains(t, ran(t, send(t, h, "", "audit", "stats", "--save", "--yes")), "Nothing to save")

	h.Git("config", "commit.gpgsign", "true")
	decides(t, h, action.Ask, "git commit -m y")
	if got := suggestions(); strings.Contains(got, "commit") {
		t.Errorf("suggested although commits are signed: %s", got)
	}
}
