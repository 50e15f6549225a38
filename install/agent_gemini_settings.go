package install

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/joho/godotenv"

	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

// geminiSettings is the part of a settings file of Gemini CLI, or of its fork Qwen Code, that restricts commands.
type geminiSettings struct {
	PolicyPaths []string
	Security    struct{ ToolSandboxing *bool }
	// HooksConfig is Gemini CLI's, and DisableAllHooks Qwen Code's.
	HooksConfig     struct{ Enabled *bool }
	DisableAllHooks *bool
	Tools           struct {
		// Sandbox is a boolean, a program's name or an object.
		Sandbox          json.RawMessage
		ExecutionSandbox json.RawMessage
	}
}

// A geminiLayer is one such file.
type geminiLayer struct {
	path string
	// shared is set for a project's, which counts only if the person trusts it.
	shared bool
	geminiSettings
}

// readGeminiLayers reads the four files from the lowest layer up.
func readGeminiLayers(defaults, user, project, system string) ([]geminiLayer, error) {
	layers := []geminiLayer{{path: defaults}, {path: user}, {path: project, shared: project != user}, {path: system}}
	for i := range layers {
		text, err := readIfExists(layers[i].path)
		if err == nil {
			err = settings.Unmarshal(text, layers[i].path, &layers[i].geminiSettings)
		}
		if err != nil {
			return nil, unreadableLimits(layers[i].path, err)
		}
	}
	return layers, nil
}

// noteHooksOffIn warns if the highest layer that says so switches the agent's hooks off.
func (l *Launch) noteHooksOffIn(layers []geminiLayer, title string) {
	var source string
	for _, layer := range layers {
		enabled, disabled := layer.HooksConfig.Enabled, layer.DisableAllHooks
		switch {
		case (enabled != nil && !*enabled) || (disabled != nil && *disabled):
			source = l.places.Display(layer.path)
		case enabled != nil || disabled != nil:
			source = ""
		}
	}
	if source != "" {
		l.hooksOff(source, title)
	}
}

// refuseContainer fails if Gemini CLI or Qwen Code would put its whole process in a
// sandbox. There is no loopsh in that, and loopsh confines only commands, not the agent.
// variable switches that sandbox, and folder is the name of the agent's own, such as ".gemini".
func (l *Launch) refuseContainer(variable, folder string, layers []geminiLayer) error {
	var source string
	for _, layer := range layers {
		if value := layer.Tools.Sandbox; value != nil && switchedOn(value) {
			source = "tools.sandbox in " + l.places.Display(layer.path)
		} else if value != nil && !layer.shared {
			source = ""
		}
	}
	for _, arg := range l.options() {
		if flag, value, _ := strings.Cut(arg, "="); hasWord("-s --sandbox", flag) && value != "false" {
			source = flag
		} else if hasWord("--no-sandbox --sandbox=false -s=false", arg) {
			source = ""
		}
	}
	var envFiles []string
	for _, dir := range append(append([]string{l.cwd}, paths.Parents(l.cwd)...), l.places.Home) {
		envFiles = append(envFiles, filepath.Join(dir, folder, ".env"), filepath.Join(dir, ".env"))
	}
	if value, where := lookUpEnv(variable, envFiles...); value != "" && switchedOn(jsonString(value)) {
		source = variable + " in " + l.places.Display(where)
	} else if where == fromEnvironment {
		source = ""
	}
	if source != "" {
		return limitLost(source+" puts the whole agent in a sandbox, while loopsh confines only its commands",
			"to use loopsh's sandbox in its place, set "+variable+"=false")
	}
	l.setenv(variable, "false")
	return nil
}

// switchedOn reports whether a value of tools.sandbox asks for a sandbox.
func switchedOn(value json.RawMessage) bool {
	var object struct{ Enabled bool }
	if json.Unmarshal(value, &object) == nil {
		return object.Enabled
	}
	text := strings.ToLower(strings.Trim(string(value), `" `))
	return text != "" && text != "false" && text != "0"
}

const fromEnvironment = "the environment"

// lookUpEnv returns a variable's value from the environment or, if it
// is not there, from the first .env file that sets it, and says where it was.
func lookUpEnv(name string, files ...string) (value, source string) {
	if value := os.Getenv(name); value != "" {
		return value, fromEnvironment
	}
	for _, file := range files {
		text, _ := readIfExists(file) // what cannot be read sets nothing for the agent either
		// The agents pass over a malformed line, where the library would give up on the file.
		for line := range strings.Lines(string(text)) {
			if variables, _ := godotenv.Unmarshal(strings.TrimPrefix(line, "\ufeff")); variables[name] != "" {
				return variables[name], file
			}
		}
	}
	return "", ""
}
