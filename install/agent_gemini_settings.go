package install

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"loopsh/internal/paths"
)

// geminiSettings is the part of a settings file of Gemini CLI, or of its fork Qwen Code, that restricts commands.
type geminiSettings struct {
	PolicyPaths []string
	Security    struct{ ToolSandboxing *bool }
	Tools       struct {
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
		if err := readJSON(layers[i].path, &layers[i].geminiSettings); err != nil {
			return nil, unreadableLimits(layers[i].path, err)
		}
	}
	return layers, nil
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
		return &LimitsError{
			source + " puts the whole agent in a sandbox, while loopsh confines only its commands",
			"to use loopsh's sandbox in its place, set " + variable + "=false",
		}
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
