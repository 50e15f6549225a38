package install

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"loopsh/internal/paths"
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

// prepareGemini relies on Gemini CLI taking bash from PATH.
func prepareGemini(_ context.Context, l *Launch) error {
	layers, err := l.geminiLayers()
	if err != nil {
		return err
	}
	if err := l.refuseContainer("GEMINI_SANDBOX", ".gemini", layers); err != nil {
		return err
	}
	if err := l.refuseToolSandbox(layers); err != nil {
		return err
	}
	if err := l.disableGeminiPrompt(layers); err != nil {
		return err
	}
	if !geminiEdit(l.places).isApplied() {
		l.UnseenEdits = true
		l.note("Gemini CLI's file tools are not held to the rules and logged until you run: loopsh install gemini")
	}
	l.noteHooksOffIn(layers, "Gemini CLI")
	return l.putStandInsOnPath("bash")
}

func geminiFolder(places paths.Places) string {
	return filepath.Join(folderFromEnv("GEMINI_CLI_HOME", places.Home), ".gemini")
}

func (l *Launch) geminiLayers() ([]geminiLayer, error) {
	system := systemPath("/etc/gemini-cli/settings.json", "/Library/Application Support/GeminiCli/settings.json")
	system = cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), system)
	defaults := filepath.Join(filepath.Dir(system), "system-defaults.json")
	defaults = cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), defaults)
	user := filepath.Join(geminiFolder(l.places), "settings.json")
	project := filepath.Join(l.cwd, ".gemini", "settings.json")
	return readGeminiLayers(defaults, user, project, system)
}

// refuseToolSandbox fails if Gemini CLI would start its shell in a sandbox, which no flag switches off.
func (l *Launch) refuseToolSandbox(layers []geminiLayer) error {
	for _, layer := range slices.Backward(layers) {
		if on := layer.Security.ToolSandboxing; on != nil && *on {
			return shellNotReplaced(
				"with security.toolSandboxing in "+l.places.Display(layer.path)+", loopsh cannot log or confine",
				"to use loopsh's sandbox in its place, remove that setting")
		} else if on != nil {
			break
		}
	}
	return nil
}

// disableGeminiPrompt adds geminiPolicy, unless that would put other policies out of force.
func (l *Launch) disableGeminiPrompt(layers []geminiLayer) error {
	keep := func(why string) error {
		l.note("Gemini CLI's own prompt stays on, so that the policies of " + why + " still count")
		return nil
	}
	// Any policy of the user's outranks those of extensions.
	extensions := filepath.Join(geminiFolder(l.places), "extensions")
	if found, _ := fs.Glob(os.DirFS(extensions), "*/policies/*.toml"); found != nil { // the pattern is well formed
		return keep("its extensions")
	}
	// The flag takes the place of the policies in the settings, so they are named again.
	policies := l.takeOption("--policy")
	if len(policies) == 0 {
		for _, layer := range layers {
			if layer.shared && len(layer.PolicyPaths) > 0 {
				return keep("the project") // only Gemini CLI knows whether the person trusts it
			}
			policies = append(policies, layer.PolicyPaths...)
		}
	}
	if len(policies) == 0 {
		usual := filepath.Join(geminiFolder(l.places), "policies")
		if _, err := os.Stat(usual); err == nil {
			policies = []string{usual}
		}
	}
	policy, err := l.writeFile("shell.toml", []byte(geminiPolicy))
	for _, path := range append(policies, policy) {
		l.addOptions("--policy=" + path)
	}
	return err
}

// geminiEdit adds the hooks, which Gemini CLI takes from no flag, and from no file of one run's unless root owns it.
func geminiEdit(places paths.Places) edit {
	hooks := addHooks(hookCommandFor(places, "gemini"), hookSeconds*1000, "BeforeTool", "BeforeAgent", "AfterTool")
	return edit{filepath.Join(geminiFolder(places), "settings.json"), hooks}
}
