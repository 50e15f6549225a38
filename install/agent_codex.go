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

// prepareCodex has a hook rewrite each command into a call of the stand-in. Codex
// takes its shell from the password database, and lets the model choose another;
// whichever it starts does nothing but call the stand-in.
func prepareCodex(ctx context.Context, l *Launch) error {
	disablesHooks := func(features string) bool { return strings.HasSuffix(features, "hooks") }
	if slices.ContainsFunc(l.optionValues("--disable"), disablesHooks) {
		return shellNotReplaced("it is caught by a hook, and hooks are being disabled", "leave --disable hooks out")
	}
	command := wrapper.Quote(loopshPath(l.places)) + " hook --shell " + wrapper.Quote(l.standIn()) + " codex"
	flags := codexFlags(command)
	dir := paths.Resolve(l.places.Absolute(l.cwd, lastOr(l.optionValues("--cd", "-C"), ".")))
	var overrides []string
	for _, override := range l.takeOption("--config", "-c") {
		overrides = append(overrides, "--config="+override)
	}
	report, err := l.askCodex(ctx, slices.Concat(overrides, flags), dir)
	if err == nil && !report.runsHook(command+orBlock) {
		err = errors.New("it is not among the trusted ones")
	}
	if err != nil {
		return shellNotReplaced("it does not take loopsh's hook ("+err.Error()+")",
			"use a version of Codex that docs/agents.md names, with hooks not forbidden by its administrator")
	}
	layers, err := l.codexLayers(report)
	if err != nil {
		return err
	}
	if err := l.keepCodexRules(layers); err != nil {
		return err
	}
	if err := l.keepCodexSandbox(report, layers, dir); err != nil {
		return err
	}
	// loopsh could neither log nor confine inside Codex's own sandbox, which a profile chosen by a flag would keep on.
	overrides = slices.DeleteFunc(overrides, func(flag string) bool {
		return strings.HasPrefix(flag, "--config=default_permissions")
	})
	l.addOptions(slices.Concat(overrides, flags, []string{`--config=sandbox_mode="danger-full-access"`})...)
	if !l.hasOption("--no-daemon") && !l.hasSubcommand("exec e review app-server") {
		l.args = slices.Insert(l.args, 0, "--no-daemon") // a shared server would not have our flags
	}
	// Codex looks for these shells on PATH, where a command could put its own. PowerShell would
	// also misread the rewritten command.
	return l.putStandInsOnPath("bash", "sh", "zsh", "pwsh", "powershell")
}

// orBlock ends the command of a hook that must stop the call if it fails. Codex goes ahead after any status but 2.
const orBlock = " || exit 2"

// runsHook reports whether Codex will run the hook. It would skip an untrusted one in silence.
func (r *codexReport) runsHook(command string) bool {
	wanted := codexHook{"preToolUse", command, "trusted", true}
	return len(r.hooks.Data) > 0 && slices.Contains(r.hooks.Data[0].Hooks, wanted)
}

// codexFlags add the hooks and trust them, for this run alone.
func codexFlags(command string) []string {
	// Codex trusts a hook by the hash of its identity, which is this JSON to the byte.
	const (
		hookFormat     = `hooks.%s=[{hooks=[{type="command",command=%s,timeout=%d}]}]`
		identityFormat = `{"event_name":%q,"hooks":[{"async":false,"command":%s,"timeout":%d,"type":"command"}]}`
		trustFormat    = `"/<session-flags>/config.toml:%s:0:0"={enabled=true,trusted_hash="sha256:%x"}`
	)
	overrides := []string{"features.hooks=true", "features.shell_snapshot=false", "allow_login_shell=false"}
	events := []struct{ name, id, command string }{
		{"PreToolUse", "pre_tool_use", command + orBlock},
		{"UserPromptSubmit", "user_prompt_submit", command + orBlock},
		{"PostToolUse", "post_tool_use", command},
		{"Stop", "stop", command},
	}
	var trusted []string
	for _, event := range events {
		overrides = append(overrides, fmt.Sprintf(hookFormat, event.name, jsonString(event.command), hookSeconds))
		identity := fmt.Appendf(nil, identityFormat, event.id, jsonString(event.command), hookSeconds)
		trusted = append(trusted, fmt.Sprintf(trustFormat, event.id, sha256.Sum256(identity)))
	}
	var flags []string
	for _, override := range append(overrides, "hooks.state={"+strings.Join(trusted, ",")+"}") {
		flags = append(flags, "--config="+override)
	}
	return flags
}
