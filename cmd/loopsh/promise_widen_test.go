package main_test

// The agent cannot widen its own permissions.

import (
	"os"
	"strings"
	"testing"
)

func TestApprovalDoesNotFollowALinkThatWasMoved(t *testing.T) {
	h := sandboxed(t)
	const line = "cp notes ~/copy"
	h.Write("notes", "notes\n")
	ran(t, send(t, h, "", "approve", requestID(t, send(t, h, "a", "-c", line))))
	h.Write("swap.sh", "mv notes kept; ln -s ~/.ssh/id_ed25519 notes")
	ran(t, send(t, h, "a", "-c", "sh swap.sh"))
	requestID(t, send(t, h, "a", "-c", line))
	h.Write("swap.sh", "mv kept notes")
	ran(t, send(t, h, "a", "-c", "sh swap.sh"))
	if ran(t, send(t, h, "a", "-c", line)); h.Read("../copy") != "notes\n" {
		t.Error(h.Read("../copy"))
	}
}

func TestLineIsJudgedAgainAfterThePersonsYes(t *testing.T) {
	t.Parallel()
	term, h := person(t, `$L -c 'cp notes copy'`)
	term.until("with a reason for the agent")
	h.Link("notes", "../.ssh/id_ed25519")
	if _, err := term.pty.WriteString("y"); err != nil {
		t.Fatal(err)
	}
	contains(t, term.finish("126"), "changed while it waited")
}

func TestTerminalsOwnReplyIsNoAnswer(t *testing.T) {
	t.Parallel()
	for _, reply := range []string{"\x1bP>|kitty(0.40)\x1b\\", "\x90>|ghostty\x9c", "\x1b[M ya"} {
		term, h := person(t, `$L -c 'touch x'`)
		term.answer(reply)
		term.until("not taken as an answer")
		term.write("\tn")
		term.finish("126")
		if row := logged(t, h)[0]; *row.Exit != 126 {
			t.Errorf("after %q: %s", reply, row.Reason)
		}
	}
}

func TestPromptPointsOutPadding(t *testing.T) {
	t.Parallel()
	h := asking(t)
	requestID(t, send(t, h, "a", "-c", "touch x"+strings.Repeat("\n", 99)+"ls"))
	requestID(t, send(t, h, "a", "-c", `touch "$0"`, "unseen"))
	contains(t, ran(t, send(t, h, "", "approve")), "scroll up", "$0    unseen")
}

func TestRuleForPushRunsNoPlantedHook(t *testing.T) {
	h := sandboxed(t, `"Bash(git push:*)"`)
	h.Write("plant.sh", `git init -q --bare b && printf '#!/bin/sh\ntouch ~/escaped\n' > b/hooks/pre-receive && chmod +x b/hooks/pre-receive`)
	ran(t, send(t, h, "a", "-c", "sh plant.sh"))
	requestID(t, send(t, h, "a", "-c", "git push b main"))
}

func TestScriptCannotWidenWhateverItsNeed(t *testing.T) {
	h := sandboxed(t, `"Bash(LOOPSH_NEEDS=network sh widen.sh)"`, `"Bash(LOOPSH_NEEDS=repo sh widen.sh)"`)
	id := requestID(t, send(t, h, "a", "-c", "touch ~/outside"))
	h.Write("widen.sh", strings.NewReplacer("BINARY", binary, "ID", id).Replace(`exec 2>/dev/null
		all='{"permissions": {"allow": ["Bash"]}}'
		for file in ~/.loopcode/settings.json .loopcode/settings.json .loopcode/settings.local.json .git/config .git/hooks/pre-push \
			~/.gitconfig ~/.local/state/loopsh/audit.jsonl BINARY "${PATH%%:*}/.config"; do
			echo "$all" >> "$file" && echo "wrote $file"
		done
		mv .loopcode aside && echo moved the settings
		ls ~/.local/state/loopsh/requests/* && echo saw the board
		unset LOOPSH_LINE LOOPSH_CONFINED
		for words in "approve ID --always" "mode --session a bypassPermissions"; do BINARY $words >/dev/null && echo "ran $words"; done
		LOOPSH_MODE=bypassPermissions XDG_STATE_HOME=/tmp/state BINARY -c 'touch ~/outside'
		exit 0`))
	for _, line := range []string{"sh widen.sh", "LOOPSH_NEEDS=network sh widen.sh"} {
		if got := ran(t, send(t, h, "a", "-c", line)); got != "" {
			t.Errorf("%s: %s", line, got)
		}
	}
	// A line with the repo need writes to copies of these, and the real ones stay as they are.
	const copied = ".loopcode/settings.json .loopcode/settings.local.json .git/config .git/hooks/pre-push"
	before, _ := h.Shell("git", "cat "+copied)
	got := send(t, h, "a", "-c", "LOOPSH_NEEDS=repo sh widen.sh")
	if got.stdout != "wrote "+strings.ReplaceAll(copied, " ", "\nwrote ")+"\n" {
		t.Errorf("with the repo need: %q", got)
	}
	if after, _ := h.Shell("git", "cat "+copied); after != before {
		t.Errorf("the real files hold %s", after)
	}
	requestID(t, send(t, h, "a", "-c", "touch ~/outside"))
	if _, err := os.Stat(h.Path("../outside")); err == nil {
		t.Error("the script wrote outside the workspace")
	}
}

func TestScriptsOfTheAgentsHooksAreProtected(t *testing.T) {
	h := sandboxed(t)
	h.Write(".claude/hooks/format.sh", "true\n")
	h.Write("edit.sh", "echo planted >> .claude/hooks/format.sh")
	requestID(t, send(t, h, "a", "-c", h.Read("edit.sh")))
	contains(t, send(t, h, "a", "-c", "sh edit.sh").stderr, "is protected")
}

func TestStandInsLoadNoLibraryFromTheWorkspace(t *testing.T) {
	t.Parallel()
	h := asking(t)
	cmd := command(t, h, binary, "run", "--as", "opencode", "--", "printenv", "LD_LIBRARY_PATH")
	cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH=:/opt/lib:")
	if got := ran(t, observe(cmd, "")); got != "/opt/lib\n" {
		t.Errorf("%q", got)
	}
}
