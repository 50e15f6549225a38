package main_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"loopsh/cmd/loopcode/internal/agent/agenttest"
	"loopsh/gate/ask"
	"loopsh/gate/settings"
)

// approvals opens the Approvals view, with a waiting request for each line, in that order.
func approvals(t *testing.T, lines ...string) (p *page, ended []func(status int) string) {
	t.Helper()
	p = openPage(t, agenttest.New(t))
	p.show("approvals")
	for _, line := range lines {
		ended = append(ended, p.ask(line))
		p.see("#waiting .line", line)
	}
	p.ready("#waiting")
	return p, ended
}

// request returns the open request for a line.
func (p *page) request(line string) ask.Pending {
	p.t.Helper()
	open := ask.QueueIn(p.State).Unanswered()
	at := slices.IndexFunc(open, func(n ask.Pending) bool { return n.Line == line })
	if at < 0 {
		p.t.Fatalf("%q is not open, so something has answered it", line)
	}
	return open[at]
}

// pause lets more time pass in the page than any of its guards waits for.
func (p *page) pause() {
	evaluate[bool](p, `new Promise((resume) => setTimeout(resume, 1000, true))`)
}

// typeSlowly presses each key by itself, with a pause before and after.
func (p *page) typeSlowly(keys string) {
	for _, key := range keys {
		p.pause()
		p.press(string(key))
	}
	p.pause()
}

type point struct{ X, Y float64 }

// aim moves the pointer to the middle of the first element that matches.
func (p *page) aim(selector string) point {
	p.t.Helper()
	at := evaluate[point](p, fmt.Sprintf(`((box) => ({X: box.x + box.width / 2, Y: box.y + box.height / 2}))
		(%s[0].getBoundingClientRect())`, all(selector)))
	p.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at.X, at.Y))
	return at
}

// clickAt clicks whatever is at a point. nth is 2 for the second click of a double click.
func (p *page) clickAt(at point, nth int) {
	p.t.Helper()
	p.do(chromedp.MouseClickXY(at.X, at.Y, chromedp.ClickCount(nth)))
}

func (p *page) exists(name string) bool {
	_, err := os.Stat(p.Path(name))
	return err == nil
}

func TestAReasonOutlastsItsRequest(t *testing.T) {
	const first, second = "git tag first", "git commit --allow-empty -m Second"
	for name, c := range map[string]struct {
		end            func(*page)
		status         int
		title, onEnter string
	}{
		"killed": {func(p *page) {
			line, err := os.FindProcess(p.request(first).Waiter)
			check(p.t, err)
			check(p.t, line.Kill())
		}, -1, "Allow this next time?", "Denied: " + first},
		"answered elsewhere": {func(p *page) {
			check(p.t, p.Command("loopsh", "deny", p.request(first).ID).Run())
		}, 126, "No longer open", "your reason was not sent"},
	} {
		t.Run(name, func(t *testing.T) {
			p, ended := approvals(t, first, second)
			p.write("#waiting > :first-child input", "use ")
			c.end(p)
			ended[0](c.status)
			p.pause()
			p.typeSlowly("ay")
			p.request(second)
			p.see("#waiting h3", c.title)
			if text := evaluate[string](p, `document.activeElement.value ?? ""`); text != "use ay" {
				t.Errorf("the field in focus holds %q", text)
			}
			p.press(kb.Enter)
			p.see("main", c.onEnter)
			p.request(second)
			if p.exists(settings.LocalFile) {
				t.Error("a rule was saved")
			}
		})
	}
}

func TestTypingOutsideAFieldAnswersNothing(t *testing.T) {
	p, ended := approvals(t, "git tag typed-at")
	p.pause()
	p.press("and")
	p.typeSlowly("y")
	p.request("git tag typed-at")
	p.see("#refused", "you were typing")

	p.click("#waiting h3")
	p.press("n")
	ended[0](126)
	p.see("#done", "Denied: git tag typed-at")
}

func TestAKeyDoesNotPassToTheNextRequest(t *testing.T) {
	p, ended := approvals(t, "git tag first", "git tag second")
	finish(t, p.Command("loopsh", "approve", p.request("git tag first").ID), 0)
	ended[0](0)
	p.count(".request", 1)
	p.typeSlowly("a")
	p.request("git tag second")
	p.see("#refused", "another request has taken the place")
}

func TestAKeyDoesNotAnswerARequestOffScreen(t *testing.T) {
	p, ended := approvals(t, "git tag one", "git tag two", "git tag three", "git tag four")
	evaluate[bool](p, `!document.querySelector("#waiting > :last-child").scrollIntoView()`)
	p.typeSlowly("y")
	p.request("git tag one")
	p.see("#refused", "not all on screen")

	evaluate[bool](p, `!document.querySelector("#waiting > :first-child").scrollIntoView()`)
	p.typeSlowly("a")
	ended[0](0)
	p.see("#done", "Saved Bash(git tag:*): git tag one")
}

func TestAClickDoesNotAnswerTheRequestThatTookItsPlace(t *testing.T) {
	p, ended := approvals(t, "git tag first", "git tag second", "git tag third")
	at := p.aim("#waiting [data-choice=once]")
	finish(t, p.Command("loopsh", "deny", p.request("git tag first").ID), 0)
	p.count(".request", 2)
	p.pause()
	p.clickAt(at, 1)
	p.pause()
	p.request("git tag second")
	p.see("#refused", "the page had changed")

	p.clickAt(at, 1)
	ended[1](0)
	p.pause()
	p.clickAt(at, 2)
	p.pause()
	p.request("git tag third")
	p.see("#done", "Allowed once: git tag second")
}

// changes opens the Changes view after a line has made the file one.txt.
func changes(t *testing.T) *page {
	t.Helper()
	p := openPage(t, agenttest.New(t))
	finish(t, p.Command("loopsh", "-c", "echo 1 > one.txt"), 0)
	p.show("changes")
	p.see(".change ins", "1")
	p.pause()
	return p
}

func TestADoubleClickUndoesOnce(t *testing.T) {
	p := changes(t)
	at := p.aim(".change > button")
	p.clickAt(at, 1)
	p.see(".change > button", "Redo")
	p.clickAt(at, 2)
	p.pause()
	if p.exists("one.txt") {
		t.Fatal("the second click redid the change")
	}
	p.see("#done", "Undone: echo 1 > one.txt")

	p.click(".change > button")
	p.see("#done", "Redone")
	if !p.exists("one.txt") {
		t.Error("a click of its own did not redo the change")
	}
}

func TestAChangeThatArrivesBeforeAClickIsNotUndone(t *testing.T) {
	p := changes(t)
	at := p.aim(".change > button")
	finish(t, p.Command("loopsh", "-c", "echo 2 > two.txt"), 0)
	p.count(".change", 2)
	p.clickAt(at, 1)
	p.pause()
	if !p.exists("one.txt") || !p.exists("two.txt") {
		t.Fatal("the click undid a change")
	}
	p.see("#refused", "the page had changed")

	p.click(".change:last-child > button")
	p.see("#done", "Undone: echo 1 > one.txt")
	if p.exists("one.txt") || !p.exists("two.txt") {
		t.Error("the wrong change was undone")
	}
}

func TestSettingsThatChangeBeforeAClickAreNotTrusted(t *testing.T) {
	b := agenttest.New(t)
	b.Write(settings.ProjectFile, `{"permissions": {"allow": ["Bash(git tag:*)"]}}`)
	p := openPage(t, b)
	p.show("permissions")
	p.pause()
	at := p.aim("#trust")
	b.Write(settings.ProjectFile, `{"permissions": {"allow": ["Bash(git push:*)"]}}`)
	p.see(".waiting", "git push")
	p.clickAt(at, 1)
	p.pause()
	p.write("#try", "git push")
	p.see("#explanation", "Asks you")
	p.see("#refused", "the page had changed")
}

func TestThePageSaysWhenARuleCannotBeSaved(t *testing.T) {
	p, ended := approvals(t, "git tag unsaved")
	p.Write("../ignored", "")
	p.Link(".loopcode/.gitignore", "../ignored")
	p.click("#waiting [data-choice=always]")
	p.see("#waiting .error", "the rule could not be saved", ".gitignore is a symlink")
	p.see("#refused", "the rule could not be saved")
	p.click("#waiting [data-choice=once]")
	ended[0](0)
	p.see("#done", "Allowed once: git tag unsaved")
	p.count(".request", 0)
}

func TestARequestOffersAllowReads(t *testing.T) {
	p := openPage(t, agenttest.New(t))
	p.show("approvals")
	p.Git("remote", "add", "origin", "https://github.com/acme/app.git")
	ended := p.ask(listsRemote)
	p.see("#waiting", "git in your allowReads")
	p.ready("#waiting")
	p.typeSlowly("o")
	ended(0)
	if got := p.Read("../" + settings.UserFile); !strings.Contains(got, "allowReads") {
		t.Error(got)
	}
}

func TestTheProxysRequestTakesYesOrNo(t *testing.T) {
	p := openPage(t, withProxy(agenttest.New(t)))
	p.show("approvals")
	ended := p.ask("sh get.sh || exit 3")
	p.see("#waiting", "Let the running line do this?")
	p.ready("#waiting")
	if text := evaluate[string](p, all("#waiting")+"[0].innerText"); strings.Contains(text, "Rule to save") {
		t.Error(text)
	}
	p.typeSlowly("n")
	ended(3)
}
