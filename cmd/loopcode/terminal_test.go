package main_test

import (
	"regexp"
	"strings"
	"testing"

	"loopsh/cmd/loopcode/internal/agent/agenttest"
	"loopsh/gate/settings"
)

func TestAnEditIsAskedShownAndUndone(t *testing.T) {
	t.Parallel()
	b := agenttest.New(t,
		call("Read", `{"file_path": "notes.txt"}`),
		call("Edit", `{"file_path": "notes.txt", "old_string": "milk", "new_string": "tea"}`),
		bash("echo bread >> notes.txt; echo appended"), say("# Done\n\nI bought **two** things:\n\n- tea\n- bread"),
	)
	b.Write("notes.txt", "milk\n")
	s := openScreen(t, b)
	s.see("default mode · sandbox on")
	s.send("Change my list")
	s.see("Allow this Edit?", "- milk", "+ tea", "[y] allow once", "[s] allow for this session", "[a] always",
		"[n] deny", "Edit(")
	s.answer("y")
	s.see("│ appended", "+ bread", "allowed by sandbox · confined", "I bought two things:", "• bread")
	if got := s.file("notes.txt"); got != "tea\nbread\n" {
		t.Fatalf("the file holds %q", got)
	}
	s.see("Say what to do")
	s.send("/undo")
	s.see(": echo bread")
	s.send("/undo")
	s.send("/undo")
	s.see("no change is left to undo")
	if s.file("notes.txt") != "milk\n" {
		t.Errorf("after two undos the file holds %q", s.file("notes.txt"))
	}
	s.leave()

	s = openScreen(t, b, "--continue")
	s.see("› Change my list", "I bought two things:", "The conversation goes on from here.")
	s.leave()
}

func TestKeysTypedAheadDoNotAnswer(t *testing.T) {
	t.Parallel()
	b := agenttest.New(t, bash("git commit --allow-empty -m One"), say("Refused, then."))
	s := openScreen(t, b)
	s.send("Commit")
	// These come before the prompt, as it appears, and after.
	for !strings.Contains(s.text(), "Allow this line?") {
		s.write("ya")
	}
	s.write("yes, and say so")
	s.see("Press Tab, then a key to answer.", "Bash(git commit:*)", "yes, and say so")
	s.press("Tab")
	s.answer("r")
	s.see("Enter denies")
	s.send("not today")
	s.see("denied by you: not today", "Refused, then.", "yes, and say so")
	contains(t, strings.Join(b.Model.Last().Results(), ""), "the user refused it: not today")
}

func TestAlwaysSavesTheRuleThatWasShown(t *testing.T) {
	t.Parallel()
	b := agenttest.New(t,
		bash("git commit --allow-empty -m One"), bash("git commit --allow-empty -m Two"), say("Both are in."),
	)
	s := openScreen(t, b, "Commit twice")
	s.see("rule  Bash(git commit:*)", ".git writable")
	s.answer("a")
	s.see("allowed by rule Bash(git commit:*)", "Both are in.")
	s.send("/permissions")
	s.see("allow Bash(git commit:*)", "settings.local.json")
	contains(t, s.file(settings.LocalFile), "Bash(git commit:*)")
	s.leave()
}

func TestTheModeCountsFromTheNextAction(t *testing.T) {
	t.Parallel()
	b := agenttest.New(t,
		bash("echo waiting; until [ -e go ]; do sleep 0.05; done"),
		call("Write", `{"file_path": "new.txt", "content": "x"}`), say("I could not."),
	)
	s := openScreen(t, b)
	s.send("Wait, then write")
	s.see("│ waiting", "Esc interrupts")
	for _, mode := range []string{"acceptEdits", "plan", "auto", "default", "acceptEdits", "plan"} {
		s.press("BTab")
		s.see(mode + " mode · sandbox on")
	}
	b.Write("go", "")
	s.see("denied by plan mode", "I could not.")
	if s.file("new.txt") != "" {
		t.Error("plan mode let a file be written")
	}
	s.send("/mode bypassPermissions")
	s.see("only in a session that started with it")
	s.leave()

	s = openScreen(t, b, "--mode", "bypassPermissions")
	for _, mode := range []string{"bypassPermissions", "default", "acceptEdits", "plan", "auto", "bypassPermissions"} {
		s.see(mode + " mode · sandbox on")
		s.press("BTab")
	}
	s.leave()
}

func TestEscStopsACommandAndTheComposerKeepsItsHistory(t *testing.T) {
	t.Parallel()
	b := agenttest.New(t, bash("echo started; sleep 600"), say("Here again."))
	s := openScreen(t, b)
	s.see("sandbox on")
	s.write("First line")
	s.press("C-j")
	s.send("second line")
	s.see("│ started")
	s.press("Escape")
	s.see("Interrupted.")
	s.leave()

	s = openScreen(t, b)
	s.see("sandbox on")
	s.press("Up", "Up")
	s.see("› First line\n  second line")
	s.press("Enter")
	s.see("Here again.")
	contains(t, b.Model.Last().Messages[1].Text, "First line\nsecond line")
	s.send("/clear")
	s.see("A new conversation starts here.")
	s.leave()
}

func TestTextFromOutsideCannotDriveTheTerminal(t *testing.T) {
	t.Parallel()
	const title = "\x1b]2;taken\a"
	b := agenttest.New(t,
		bash(`printf '\033]2;taken\007\033[2Jout' | tee "$(printf 'a\033[2Jb')"`),
		say("Said"+title+" and &#27;]2;taken&#7; too. The end."),
	)
	s := openScreen(t, b, "--mode", "bypassPermissions", "Print it")
	s.see("The end.", `\x1b]2;taken`, "› Print it")
	if got := s.tmux("display-message", "-p", "#{pane_title}"); strings.Contains(got, "taken") {
		t.Errorf("the title became %q", got)
	}
	s.leave()
}

func TestALongLineCanBeReadWholeBeforeItIsAllowed(t *testing.T) {
	t.Parallel()
	b := agenttest.New(t,
		bash("git commit --allow-empty -m 'Top"+strings.Repeat("\nmiddle", 60)+"\nBottom'"), say("Left alone."),
	)
	s := openScreen(t, b, "Commit")
	s.see("rows 1-", "[y] allow once", "default mode")
	s.press("End")
	s.see("│ Bottom'")
	s.resize(30, 14)
	s.see("[n]", "sandbox on")
	s.resize(120, 40)
	s.answer("n")
	s.see("Left alone.")
	s.leave()
}

func TestTrustIsAskedBeforeTheFirstMessage(t *testing.T) {
	t.Parallel()
	b := agenttest.New(t, bash("git commit --allow-empty -m One"), say("Committed."))
	b.Write(settings.ProjectFile, `{"permissions": {"allow": ["Bash(git commit:*)"]}}`)
	s := openScreen(t, b, "Commit")
	s.see("Trust this project's settings?", "allow Bash(git commit:*)", "Press a key")
	if len(b.Model.Requests()) > 0 {
		t.Error("the message went before the answer")
	}
	s.answer("y")
	s.see("allowed by rule", "Committed.")
	s.leave()
}

func TestWithNoModelTheTerminalSaysWhatToSet(t *testing.T) {
	t.Parallel()
	b := agenttest.New(t)
	b.Write("../"+settings.UserFile, "{}")
	s := openScreen(t, b)
	s.see("~/.loopcode/settings.json", "ANTHROPIC_API_KEY", "no model")
	s.send("/help")
	s.see("/permissions", "Shift+Tab")
	s.leave()
}

func TestNoColorLeavesOnlyWeightAndSlant(t *testing.T) {
	t.Parallel()
	colour := regexp.MustCompile(`\x1b\[(\d+;)*([349][0-8]|10[0-7])[;m]`)
	// Any value but the empty one counts.
	for value, coloured := range map[string]bool{"": true, "0": false} {
		b := agenttest.New(t,
			bash("echo more >>README.md"), bash("git commit -am More"),
			say("# Heading\n\n```go\nfunc main() {}\n```\n\nThe `end`."),
		)
		s := openScreenOn(t, b, []string{"env", "NO_COLOR=" + value, agenttest.Program(t, "loopcode"), "Go"})
		s.see("+ more", "Press a key to answer.")
		shown := s.tmux("capture-pane", "-p", "-e", "-S", "-")
		s.answer("n")
		s.see("func main")
		s.send("/permissions")
		s.send("/help")
		s.see("/output")
		shown += s.tmux("capture-pane", "-p", "-e", "-S", "-")
		if colour.MatchString(shown) != coloured {
			t.Errorf("NO_COLOR=%s:\n%q", value, shown)
		}
		s.leave()
	}
}
