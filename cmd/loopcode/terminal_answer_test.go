package main_test

import (
	"testing"

	"loopsh/cmd/loopcode/internal/agent/agenttest"
	"loopsh/cmd/loopcode/internal/model"
	"loopsh/gate/ask"
)

func TestAQuestionIsAskedAgainWhenItsRuleCannotBeSaved(t *testing.T) {
	t.Parallel()
	b := agenttest.New(t, bash("git tag v1"), say("Tagged."))
	b.Write("../ignored", "")
	b.Link(".loopcode/.gitignore", "../ignored")
	s := openScreen(t, b, "Tag it")
	s.answer("a")
	s.see("the rule could not be saved")
	s.answer("y")
	s.see("Allowed once: git tag v1", "Tagged.")
	s.leave()
}

func TestAKeyForAWithdrawnQuestionDoesNotAnswerTheNext(t *testing.T) {
	t.Parallel()
	b := agenttest.New(t, bash("git tag first"), bash("git tag second"), say("Neither, then."))
	s := openScreen(t, b, "Tag it")
	s.see("Press a key to answer.")
	finish(t, b.Command("loopsh", "deny", ask.QueueIn(b.State).Unanswered()[0].ID), 0)
	s.see("answered elsewhere", "git tag second", "This is another question.")
	s.write("a")
	s.see("› a")
	s.press("BSpace")
	s.see("This is another question.")
	s.press("Tab")
	s.answer("n")
	s.see("Denied: git tag second", "Neither, then.")
	s.leave()
}

func TestUndoShowsAChangeThatThePersonHasNotSeen(t *testing.T) {
	t.Parallel()
	b := agenttest.New(t, bash("echo mine > mine.txt"), say("Written."))
	s := openScreen(t, b, "Write it")
	s.see("Written.")
	finish(t, b.Command("loopsh", "-c", "echo theirs > theirs.txt"), 0)
	s.send("/undo")
	s.see("Undo this change?", "+ theirs")
	finish(t, b.Command("loopsh", "-c", "echo later > later.txt"), 0)
	s.answer("y")
	s.see("Undid")
	if got := s.file("mine.txt") + s.file("theirs.txt") + s.file("later.txt"); got != "mine\nlater\n" {
		t.Errorf("the files hold %q", got)
	}
	s.leave()
}

// listsRemote would only read from a remote. It stops before it reaches the network.
const listsRemote = "test ! -e nothing || git ls-remote origin"

func TestAQuestionOffersAllowReads(t *testing.T) {
	t.Parallel()
	b := agenttest.New(t, bash(listsRemote), bash(listsRemote+" main"), say("Listed."))
	b.Git("remote", "add", "origin", "https://github.com/acme/app.git")
	s := openScreen(t, b, "List them")
	s.see("the proxy lets it fetch from", "add git to your allowReads")
	s.answer("o")
	s.see("Added git to allowReads", "Listed.")
	s.leave()
}

// withProxy gives lines the proxy, and writes a script that wants a host which is not listed.
func withProxy(b *agenttest.Bench) *agenttest.Bench {
	b.Configure(model.Messages, `"sandbox": {"network": {"allowedDomains": ["listed.invalid"]}}`)
	b.Write("get.sh", "curl -sS https://other.invalid/\n")
	return b
}

func TestTheProxysQuestionTakesYesOrNo(t *testing.T) {
	t.Parallel()
	s := openScreen(t, withProxy(agenttest.New(t, bash("sh get.sh"), say("Refused."))), "Get it")
	s.see("Let the running line do this?", "other.invalid", "sh get.sh", "until the line ends")
	s.answer("n")
	s.see("Denied: Connect(other.invalid", "Refused.")
	s.leave()
}
