package session_test

import (
	"os"
	"os/exec"
	"strconv"
	"testing"

	"loopsh/gate/session"
)

func outsideAgents(t *testing.T) {
	for _, name := range []string{
		"LOOPSH_SESSION", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "QWEN_CODE_SESSION_ID",
		"LOOPSH_OWNER", "CLAUDE_PID", "OPENCODE_PID",
	} {
		t.Setenv(name, "")
	}
}

func TestIdentity(t *testing.T) {
	outsideAgents(t)
	if s := session.Current(""); s.ID != "pid-"+strconv.Itoa(os.Getppid()) || s.Named() || !s.Running() {
		t.Errorf("with no variable: %+v", s)
	}
	t.Setenv("CODEX_THREAD_ID", "thread")
	if s := session.Current(""); s.ID != "thread" || !session.UnderAgent() {
		t.Errorf("under an agent: %+v", s)
	}
	t.Setenv("LOOPSH_SESSION", "../mine")
	if s := session.Current(""); s.ID != "../mine" || len(s.Key()) != 16 {
		t.Errorf("named: %+v", s)
	}
}

func TestStateEndsWithItsProcess(t *testing.T) {
	outsideAgents(t)
	state := t.TempDir()
	agent := exec.CommandContext(t.Context(), "cat")
	stdin, _ := agent.StdinPipe()
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	remember := func() session.Session {
		s := session.Current(state)
		if _, err := s.Update(func(m *session.State) { m.Rules = []string{"Read"} }); err != nil {
			t.Fatal(err)
		}
		return s
	}
	t.Setenv("OPENCODE_PID", strconv.Itoa(agent.Process.Pid))
	first := remember()
	if m, err := first.Load(); err != nil || len(m.Rules) != 1 {
		t.Errorf("while it runs: %+v, %v", m, err)
	}
	stdin.Close()
	_ = agent.Wait()
	remember()
	if m, err := first.Load(); err != nil || len(m.Rules) != 0 || len(session.All(state)) != 1 {
		t.Errorf("after it has ended: %+v, %v", m, err)
	}
}
