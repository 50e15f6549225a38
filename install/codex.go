package install

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"loopsh/internal/paths"
	"loopsh/shim/wrapper"
)

// catchCodex has a hook rewrite each command into a call of the stand-in. Codex
// takes its shell from the password database, and lets the model choose another;
// whichever it starts does nothing but hand over.
func catchCodex(ctx context.Context, l *Launch) error {
	for i, arg := range l.options() {
		if strings.HasSuffix(arg, "hooks") && (strings.HasPrefix(arg, "--disable=") || (i > 0 && l.args[i-1] == "--disable")) {
			return &ShellNotReplacedError{"it is caught by a hook, and hooks are being disabled", "leave --disable hooks out"}
		}
	}
	// Any other failure of a hook lets the command go ahead.
	command := wrapper.Quote(self(l.places)) + " hook --shell " + wrapper.Quote(l.shell()) + " codex || exit 2"
	flags, dir := codexFlags(command), paths.Resolve(l.places.Absolute(l.cwd, last(l.optionValues("--cd", "-C"), ".")))
	var overrides []string
	for _, override := range l.takeOption("--config", "-c") {
		overrides = append(overrides, "--config="+override)
	}
	report, err := l.askCodex(ctx, slices.Concat(overrides, flags), dir)
	if err == nil {
		err = report.runsHook(command)
	}
	if err != nil {
		return &ShellNotReplacedError{
			"it does not take loopsh's hook (" + err.Error() + ")",
			"use a version of Codex that docs/agents.md names, with hooks not forbidden by its administrator",
		}
	}
	if err := l.carryCodexLimits(report, dir); err != nil {
		return err
	}
	// loopsh could neither log nor confine inside Codex's own sandbox, which a profile chosen by a flag would keep on.
	overrides = slices.DeleteFunc(overrides, func(flag string) bool {
		return strings.HasPrefix(flag, "--config=default_permissions")
	})
	l.addOptions(slices.Concat(overrides, flags, []string{`--config=sandbox_mode="danger-full-access"`})...)
	if !slices.Contains(l.options(), "--no-daemon") && !listed("exec e review app-server", append(l.args, "")[0]) {
		l.args = append([]string{"--no-daemon"}, l.args...) // a shared server would not have our flags
	}
	// These it looks up on PATH, where a command could plant one. PowerShell would also misread the handover.
	return l.shadow("bash", "sh", "zsh", "pwsh", "powershell")
}

// runsHook fails unless Codex will run the hook. It would skip an untrusted one in silence.
func (r *codexReport) runsHook(command string) error {
	wanted := codexHook{"preToolUse", command, "trusted", true}
	if data := r.hooks.Data; len(data) == 0 || !slices.Contains(data[0].Hooks, wanted) {
		return errors.New("it is not among the trusted ones")
	}
	return nil
}

func (l *Launch) carryCodexLimits(report *codexReport, dir string) error {
	layers, err := l.codexLayers(report)
	if err != nil {
		return err
	}
	if err := l.carryCodexRules(layers); err != nil {
		return err
	}
	return l.carryCodexSandbox(report, layers, dir)
}

// codexFlags add the hooks and trust them, for this run alone.
func codexFlags(command string) []string {
	overrides := []string{"features.hooks=true", "features.shell_snapshot=false", "allow_login_shell=false"}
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
