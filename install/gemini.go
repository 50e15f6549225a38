package install

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/shim/wrapper"
)

// geminiPolicy switches Gemini CLI's prompt off for shell commands. Its priority
// is the lowest, so the user's own policies still hold. Having a pattern exempts
// it from the heuristics that would bring the prompt back.
const geminiPolicy = `[[rule]]
toolName = "run_shell_command"
argsPattern = "command"
decision = "allow"
priority = 0
modes = ["default", "autoEdit"]
allowRedirection = true
allowCommandSubstitution = true
`

// catchGemini relies on Gemini CLI taking bash from PATH.
func catchGemini(_ context.Context, l *Launch) error {
	policy, err := l.write("shell.toml", []byte(geminiPolicy))
	if err != nil {
		return err
	}
	// The flag takes the place of the user's policies, so they are named again.
	policies := l.takeOption("--policy")
	if len(policies) == 0 {
		policies = geminiPolicies(l.places)
	}
	for _, path := range append(policies, policy) {
		l.addOptions("--policy=" + path)
	}
	l.setenv("GEMINI_SANDBOX", "false") // its container has no loopsh
	if !settleGemini(l.places).made() {
		l.Notes = append(l.Notes, "Gemini CLI's file tools are not held to the rules until you run: loopsh install gemini")
	}
	return l.shadow("bash")
}

func geminiFolder(places action.Places) string {
	return filepath.Join(folderFrom("GEMINI_CLI_HOME", places.Home), ".gemini")
}

func geminiPolicies(places action.Places) []string {
	var own struct{ PolicyPaths []string }
	text, _ := os.ReadFile(filepath.Join(geminiFolder(places), "settings.json"))
	if settings.Unmarshal(text, "", &own) == nil && len(own.PolicyPaths) > 0 { // Gemini CLI reports a broken file itself
		return own.PolicyPaths
	}
	return slices.DeleteFunc([]string{filepath.Join(geminiFolder(places), "policies")}, func(dir string) bool {
		_, err := os.Stat(dir)
		return err != nil
	})
}

// settleGemini adds the hooks, which Gemini CLI takes from no flag, and from no file of one run's unless root owns it.
func settleGemini(places action.Places) edit {
	command := wrapper.Quote(self(places)) + " hook gemini"
	tools := strings.Join([]string{"read_file", "read_many_files", "grep_search", "write_file", "replace", "web_fetch"}, "|")
	return edit{filepath.Join(geminiFolder(places), "settings.json"), []settings.Amendment{
		settings.Add("hooks.BeforeTool", newHook("^("+tools+")$", command, hookSeconds*1000)),
		settings.Add("hooks.BeforeAgent", newHook("", command, hookSeconds*1000)),
	}}
}
