package install

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"loopsh/shim/wrapper"
)

// catchCodex has a hook rewrite each command into a call of the stand-in. Codex
// takes its shell from the password database, and lets the model choose another;
// whichever it starts does nothing but hand over.
func catchCodex(ctx context.Context, l *Launch) error {
	for i, arg := range l.options() {
		if strings.HasSuffix(arg, "hooks") && (strings.HasPrefix(arg, "--disable=") || (i > 0 && l.args[i-1] == "--disable")) {
			return &Uncaught{"it is caught by a hook, and hooks are being disabled", "leave --disable hooks out"}
		}
	}
	// Any other failure of a hook lets the command go ahead.
	command := wrapper.Quote(self(l.places)) + " hook --shell " + wrapper.Quote(l.shell()) + " codex || exit 2"
	flags := codexFlags(command)
	if err := l.proveCodexHook(ctx, flags, command); err != nil {
		return &Uncaught{"it does not take loopsh's hook (" + err.Error() + ")", "use a version of Codex that docs/agents.md names, with hooks not forbidden by its administrator"}
	}
	l.addOptions(flags...)
	if !slices.Contains(l.options(), "--no-daemon") && !listed("exec e review app-server", append(l.args, "")[0]) {
		l.args = append([]string{"--no-daemon"}, l.args...) // a shared server would not have our flags
	}
	// These it looks up on PATH, where a command could plant one. PowerShell would also misread the handover.
	return l.shadow("bash", "sh", "zsh", "pwsh", "powershell")
}

// codexFlags add the hooks and trust them, for this run alone.
func codexFlags(command string) []string {
	overrides := []string{
		"features.hooks=true", "features.shell_snapshot=false", "allow_login_shell=false",
		`sandbox_mode="danger-full-access"`, // loopsh could neither log nor confine inside Codex's own
	}
	quoted := jsonString(command)
	var trusted []string
	for _, event := range [][2]string{{"PreToolUse", "pre_tool_use"}, {"UserPromptSubmit", "user_prompt_submit"}} {
		overrides = append(overrides, fmt.Sprintf(`hooks.%s=[{hooks=[{type="command",command=%s,timeout=%d}]}]`, event[0], quoted, hookSeconds))
		identity := fmt.Appendf(nil, `{"event_name":%q,"hooks":[{"async":false,"command":%s,"timeout":%d,"type":"command"}]}`, event[1], quoted, hookSeconds)
		trusted = append(trusted, fmt.Sprintf(`"/<session-flags>/config.toml:%s:0:0"={enabled=true,trusted_hash="sha256:%x"}`, event[1], sha256.Sum256(identity)))
	}
	var flags []string
	for _, override := range append(overrides, "hooks.state={"+strings.Join(trusted, ",")+"}") {
		flags = append(flags, "--config="+override)
	}
	return flags
}

// proveCodexHook asks Codex itself whether it will run the hook, since it skips an untrusted one in silence.
func (l *Launch) proveCodexHook(ctx context.Context, flags []string, command string) error {
	const requests = `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"loopsh","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{}}
`
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	server := exec.CommandContext(ctx, l.program, slices.Concat([]string{"app-server", "--config=features.plugins=false"}, flags)...)
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	server.Cancel = func() error { return syscall.Kill(-server.Process.Pid, syscall.SIGKILL) }
	var complaints strings.Builder
	server.Stderr, server.WaitDelay = &complaints, time.Second
	in, err := server.StdinPipe()
	if err != nil {
		return err
	}
	out, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return err
	}
	_, _ = io.WriteString(in, requests) // a server that has ended gives no answer, which is reported
	err = readCodexHooks(out, command)
	in.Close()
	_ = server.Wait() // only its answer matters
	if said := strings.TrimSpace(complaints.String()); err != nil && said != "" {
		return fmt.Errorf("%w: %s", err, said[strings.LastIndexByte(said, '\n')+1:])
	}
	return err
}

func readCodexHooks(from io.Reader, command string) error {
	type hook struct {
		EventName, Command, TrustStatus string
		Enabled                         bool
	}
	rows := bufio.NewScanner(from)
	rows.Buffer(nil, 16<<20)
	for rows.Scan() {
		var reply struct {
			ID     int
			Result struct{ Data []struct{ Hooks []hook } }
		}
		if json.Unmarshal(rows.Bytes(), &reply) != nil || reply.ID != 2 {
			continue
		}
		if data := reply.Result.Data; len(data) > 0 && slices.Contains(data[0].Hooks, hook{"preToolUse", command, "trusted", true}) {
			return nil
		}
		return errors.New("it is not among the trusted ones")
	}
	return errors.New("its app-server gave no list of hooks")
}
