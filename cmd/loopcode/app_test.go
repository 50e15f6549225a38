package main_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"loopsh/cmd/loopcode/internal/agent/agenttest"
	"loopsh/cmd/loopcode/internal/model"
	"loopsh/gate/ask"
	"loopsh/internal/mockmodel"
)

func write(path, content string) mockmodel.Step {
	input, _ := json.Marshal(map[string]string{"file_path": path, "content": content})
	return call("Write", string(input))
}

func TestThePageChangesTheModeAndUndoesAnEdit(t *testing.T) {
	p := openPage(t, agenttest.New(t, write("planned.txt", "x"), say("Only planning.")))
	p.see("#mode", "default")
	p.click("#mode")
	p.see(`[data-mode=bypassPermissions][aria-disabled]`, "only with loopcode app --mode")
	p.click("[data-mode=plan]")
	p.see("#mode", "plan")
	p.send("Plan it")
	p.see("#thread", "Denied by", "Only planning.")

	p.click("#mode")
	p.press(kb.ArrowUp + kb.Enter)
	p.see("#mode", "acceptEdits")
	before := p.Read("README.md")
	p.Model.Expect(call("Read", `{"file_path": "README.md"}`), write("README.md", "# Better\n"), say("Edited."))
	p.send("Do it")
	p.see("#thread ins", "# Better")
	p.see("#thread", "Edited.")

	p.show("changes")
	p.see(".change del", "# Example")
	p.Write("README.md", "# Mine\n")
	p.click(".change > button")
	p.see(".change > .error", "README.md has changed")
	p.Write("README.md", "# Better\n")
	p.click(".change > button")
	p.count(".change.undone", 1)
	if _, err := os.Stat(p.Path("planned.txt")); err == nil || p.Read("README.md") != before {
		t.Errorf("plan mode wrote a file, or the undo left %q", p.Read("README.md"))
	}
	p.show("conversation")
	p.see("#thread .call footer", "Undone")
}

func TestThePageSupervisesAnotherAgentWithNoModel(t *testing.T) {
	b := agenttest.New(t)
	b.Write("../.loopcode/settings.json", "{}")
	p := openPage(t, b)
	p.see("#no-requests", "Nothing is waiting")

	ended := p.ask("git commit --allow-empty -m Approved")
	p.see("#waiting", "writes to the repository", "Bash(git commit:*)")
	p.until(`document.title.startsWith("(1) Waiting")`)
	p.ready("#waiting")
	p.click("#waiting [data-choice=always]")
	ended(0)
	contains(t, b.Read(".loopcode/settings.local.json"), "Bash(git commit:*)")
	contains(t, b.Git("log"), "Approved")
	p.until(`document.title === "loopcode"`)

	ended = p.ask("ls && git tag by-key")
	p.see("#waiting mark", "git tag by-key")
	p.ready("#waiting")
	p.press("y")
	ended(0)
	p.count(".request", 0)

	ended = p.ask("git tag refused")
	p.ready("#waiting")
	p.write("#waiting input", "say why first\r") // it has the keys of three answers
	contains(t, ended(126), "say why first")
	p.count(".request", 0)

	ended = p.ask("git tag elsewhere")
	p.count(".request", 1)
	finish(t, b.Command("loopsh", "approve", ask.QueueIn(b.State).Unanswered()[0].ID), 0)
	ended(0)
	p.count(".request", 0)
	if tags := b.Git("tag"); strings.Join(strings.Fields(tags), " ") != "by-key elsewhere" {
		t.Errorf("the tags are %q", tags)
	}

	p.show("permissions")
	p.see("#settings", "Bash(git commit:*)", "settings.local.json")
	p.write("#try", "git commit -m x")
	p.see("#explanation", "Runs unasked", "Bash(git commit:*)")
	p.write("#try", "; cat ~/.ssh/id_rsa")
	p.see("#explanation mark", "id_rsa")

	p.show("activity")
	p.count("#rows .row", 4) // and none for what was only typed
	finish(t, b.Command("loopsh", "-c", "ls"), 0)
	p.see("#chart", "20%", "of 5 actions", "3 allowed", "1 denied")
	p.write("#filter-text", "TAG")
	p.count("#rows .row", 3)
	p.write("#filter-decision", "Denied")
	p.count("#rows .row", 1)
	p.write("#filter-text", "s")
	p.see("#no-rows", "No line matches")

	p.show("conversation")
	p.see("#welcome", "settings.json")
}

func TestKeysThatWereMeantForSomethingElseAnswerNothing(t *testing.T) {
	p := openPage(t, agenttest.New(t))
	p.show("approvals")
	// The page itself presses the key in the instant that the card appears.
	evaluate[bool](p, `!new MutationObserver(() =>
		document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "y", bubbles: true})))
		.observe(document.getElementById("waiting"), {childList: true})`)
	ended := p.ask("git tag early")
	p.ready("#waiting")
	p.press("n")
	ended(126)
}

func TestAReloadLosesNothingAndStopStops(t *testing.T) {
	held := mockmodel.Step{Text: "Half of a **reply** that", Hold: make(chan struct{})}
	p := openPage(t, agenttest.New(t, bash("echo printed; git tag asked"), held))
	p.send("The task")
	p.count("#own-requests .request", 1)
	p.write("#message", "A draft")
	p.do(chromedp.Reload())
	p.ready("#own-requests")
	p.click("#own-requests [data-choice=once]")
	p.see("#thread strong", "reply")

	p.do(chromedp.Reload())
	p.see("#thread", "The task", "Allowed by you", "Half of a reply")
	p.see("#thread .output", "printed")
	p.until(`document.getElementById("message").value === "A draft"`)
	p.click("#stop")
	p.see("#thread", "Stopped.")

	p.Model.Expect(bash("echo $((40 + 2)); sleep 1000"))
	p.send("")
	p.see("#thread .running .output", "42")
	p.press(kb.Escape)
	p.count("#stop[hidden]", 1)
	p.count("#thread .running", 0)

	p.Model.Expect(mockmodel.Step{Status: http.StatusNotFound, Text: "no such model"})
	p.send("Again")
	p.see("#thread .failure", "no such model")
}

func TestADroppedConnectionIsToldAndMended(t *testing.T) {
	held := mockmodel.Step{Text: "Before the drop.", Hold: make(chan struct{}), Calls: bash("echo $((40 + 2))").Calls}
	p := openPage(t, agenttest.New(t, held, say("After it.")))
	p.send("The task")
	p.see("#thread", "Before the")
	evaluate[bool](p, `!window.stop()`) // which cuts the stream
	p.see("#offline", "cannot be reached")
	close(held.Hold)
	p.see("#thread", "42", "After it.")
	p.count("#offline[hidden]", 1)
	p.count("#thread > *", 4)
}

func TestMarkupStaysTextInEveryView(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)><u>bold`
	reply := "<script>alert(1)</script>\n\n" + markup +
		" ![tracker](http://127.0.0.1:1/pixel.png) [run](javascript:alert(1))"
	line := fmt.Sprintf("echo '%s' | tee '%[1]s'; git tag -a v1 -m '\u202e%[1]s'", markup)
	b := agenttest.New(t, bash(line), say(reply))
	b.Configure(model.Messages, fmt.Sprintf(`"permissions": {"deny": ["Read(%s)"]}`, "<u>ruled"))
	p := openPage(t, b)
	p.send(markup)
	p.show("approvals")
	p.see("#waiting .line", markup, `\u202e`)
	p.ready("#waiting")
	p.press("y")
	p.show("conversation")
	for _, place := range []string{".message", ".subject", ".output", ".diff .file", ".diff ins", ".reply"} {
		p.see("#thread "+place, markup)
	}
	p.see(".reply", "<script>alert(1)</script>", "[image: tracker]", "run")
	p.show("changes")
	p.see(".changed > header", markup)
	p.show("activity")
	p.click("#rows summary")
	p.see("#rows .terms", markup)
	p.show("permissions")
	p.see("#settings", "<u>ruled")
	p.write("#try", "cat ~/.ssh/'"+markup+"'")
	p.see("#explanation", markup)
	p.count(`main img, u, body script, a[href^="javascript"]`, 0)
}

func TestThePageAsksBeforeAProjectWidensPermissions(t *testing.T) {
	b := agenttest.New(t)
	b.Write(".loopcode/settings.json", `{"permissions": {"allow": ["Bash(git tag:*)"]}}`)
	p := openPage(t, b)
	p.click("#cautions a")
	p.write("#try", "git tag v1")
	p.see("#explanation", "Asks you")
	p.click("#trust")
	p.see("#explanation", "Runs unasked")
	b.Write(".loopcode/settings.json", `{"permissions": `)
	p.see("#settings-faults", "Nothing is allowed unasked", ".loopcode/settings.json")
}

func TestARequestShowsCodeThatLooksLikeASecret(t *testing.T) {
	p := openPage(t, agenttest.New(t))
	p.show("approvals")
	ended := p.ask(`TOKEN='touch ../proof' LOOPSH_NEEDS=host sh -c '$TOKEN'`)
	p.see("#waiting .line", "TOKEN='touch ../proof'")
	p.ready("#waiting")
	p.click("#waiting [data-choice=deny]")
	ended(126)
}

func TestALineIsExplainedUnderTheSessionsOptions(t *testing.T) {
	b := agenttest.New(t)
	b.Write("../extra.json", `{"permissions": {"deny": ["Bash(git stash:*)"]}}`)
	options := []string{"--allow", "Bash(git tag:*)", "--settings", "../extra.json", "--mode", "dontAsk"}
	link := startApp(t, b.Command("loopcode", append([]string{"app", "--no-open"}, options...)...))
	for line, want := range map[string][]string{
		"git tag v1": {`"decision":"allow"`, "Bash(git tag:*)"},
		"git stash":  {`"decision":"deny"`, "extra.json"},
		"git push":   {`"decision":"deny"`, "dontAsk"},
	} {
		_, _, text := fetch(t, link+"api/explain", `{"line": "`+line+`"}`)
		contains(t, text, want...)
	}
}
