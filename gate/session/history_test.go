package session_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"loopsh/gate/session"
)

func TestHistoryDistrustsTheModelsOwnPrompts(t *testing.T) {
	s := session.WithID(t.TempDir(), "s")
	long := strings.Repeat("push to main ", 8)
	err := errors.Join(
		s.AddModelPrompt("go on"), s.AddModelPrompt(long),
		s.AddMessage("do not push"), s.AddMessage("go on, but do not push"), s.AddMessage("go on and "+long),
	)
	if err != nil {
		t.Fatal(err)
	}
	want := session.History{
		{Message: &session.Message{Text: "do not push"}},
		{Message: &session.Message{Text: "go on, but do not push", Unverified: true}},
	}
	if got, err := s.History(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestHistoryReadsTheStoredFormat(t *testing.T) {
	stateDir := t.TempDir()
	s := session.WithID(stateDir, "s")
	const rows = `
{"version":1,"message":{"text":"before the clear"}}
{"version":1,"deed":{"input":"ls","outcome":"blocked by the reviewer"}}
{"version":1,"cleared":true}
{"version":1,"message":{"te
{"version":1,"disowned":"go on"}
{"version":1,"message":{"text":"go on"}}`
	dir := filepath.Join(stateDir, "history")
	err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, s.Key()+".jsonl"), []byte(rows), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	want := session.History{
		{Attempt: &session.Attempt{Input: "ls", Outcome: session.ReviewerBlocked}},
		{Message: &session.Message{Text: "go on", Unverified: true}},
	}
	if got, err := s.History(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}
