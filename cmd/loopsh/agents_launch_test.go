package main_test

import (
	"encoding/json"
	"slices"
)

// What every agent is started with. The port is free, since each run has a network of its own.
const (
	mockAddress = "127.0.0.1:8765"
	mockURL     = "http://" + mockAddress
	mockKey     = "dummy-key"
	agentPrompt = "Run the commands."
)

type jsonObject = map[string]any

// A launch is how to start an agent without a screen, on the mock model, and with its updates and telemetry off.
type launch struct {
	args, env []string
	// noPromptsFlag keeps the agent from asking before it runs a command.
	noPromptsFlag string
	// settings is merged into settingsFile, which is relative to the home folder.
	settingsFile string
	settings     jsonObject
	// shellTool is the name of the tool that runs a line.
	shellTool string
}

func (d *driver) launch() launch {
	switch d.agent {
	case "claude":
		args := []string{"-p", agentPrompt}
		if d.terminal != nil {
			args = []string{agentPrompt}
		}
		return launch{
			args: args,
			env: []string{
				"ANTHROPIC_BASE_URL=" + mockURL, "ANTHROPIC_API_KEY=" + mockKey,
				"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1",
			},
			noPromptsFlag: "--allowedTools=Bash", // root may not bypass its permissions
			shellTool:     "Bash",
		}
	case "codex":
		return launch{
			args: []string{
				"exec", "--skip-git-repo-check", `--config=model="mock"`, `--config=model_provider="mock"`,
				`--config=model_providers.mock={name="mock",base_url="` + mockURL + `/v1",env_key="MOCK_API_KEY"}`,
				"--config=analytics.enabled=false", "--config=feedback.enabled=false",
				"--config=check_for_update_on_startup=false", "--config=features.plugins=false", agentPrompt,
			},
			env:           []string{"MOCK_API_KEY=" + mockKey},
			noPromptsFlag: "--dangerously-bypass-approvals-and-sandbox",
			shellTool:     "exec_command",
		}
	case "gemini":
		return launch{
			args: []string{"--model=gemini-2.5-pro", "-p", agentPrompt},
			env: []string{
				"GOOGLE_GEMINI_BASE_URL=" + mockURL, "GEMINI_API_KEY=" + mockKey,
				"GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_SANDBOX=false",
			},
			noPromptsFlag: "--approval-mode=yolo",
			settingsFile:  ".gemini/settings.json",
			settings:      geminiSettings("gemini-api-key"),
			shellTool:     "run_shell_command",
		}
	case "qwen":
		return launch{
			args: []string{"-p", agentPrompt},
			env: []string{
				"OPENAI_BASE_URL=" + mockURL + "/v1", "OPENAI_API_KEY=" + mockKey, "OPENAI_MODEL=mock",
				"QWEN_SANDBOX=false",
			},
			noPromptsFlag: "--approval-mode=yolo",
			settingsFile:  ".qwen/settings.json",
			settings:      geminiSettings("openai"),
			shellTool:     "run_shell_command",
		}
	case "opencode":
		permission := "ask"
		if d.noPrompts {
			permission = "allow"
		}
		return launch{
			args: []string{"run", "--model=mock/mock", agentPrompt},
			env: []string{
				opencodeConfig(permission), "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
				"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
			},
			shellTool: "bash",
		}
	case "pi":
		provider := jsonObject{
			"api": "openai-completions", "baseUrl": mockURL + "/v1", "apiKey": mockKey,
			"models": []jsonObject{{"id": "mock"}},
		}
		return launch{
			args:         []string{"--provider", "mock", "--model", "mock", "-p", agentPrompt},
			env:          []string{"PI_OFFLINE=1", "PI_TELEMETRY=0"},
			settingsFile: ".pi/agent/models.json",
			settings:     jsonObject{"providers": jsonObject{"mock": provider}},
			shellTool:    "bash",
		}
	}
	panic("unknown agent " + d.agent)
}

// arguments returns the agent's own, with the flag that switches its prompts off if that is wanted.
func (l launch) arguments(noPrompts bool) []string {
	if !noPrompts || l.noPromptsFlag == "" {
		return l.args
	}
	return slices.Concat(l.args, []string{l.noPromptsFlag})
}

// geminiSettings serves Qwen Code too, which is a fork of Gemini CLI.
func geminiSettings(authType string) jsonObject {
	return jsonObject{
		"general":   jsonObject{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"privacy":   jsonObject{"usageStatisticsEnabled": false},
		"security":  jsonObject{"auth": jsonObject{"selectedType": authType}},
		"telemetry": jsonObject{"enabled": false},
	}
}

// opencodeConfig returns the variable that configures OpenCode. An empty permission leaves that to its files.
func opencodeConfig(permission string) string {
	provider := jsonObject{
		"npm":     "@ai-sdk/openai-compatible",
		"options": jsonObject{"baseURL": mockURL + "/v1", "apiKey": mockKey},
		"models":  jsonObject{"mock": jsonObject{"name": "mock"}},
	}
	config := jsonObject{"provider": jsonObject{"mock": provider}, "share": "disabled"}
	if permission != "" {
		config["permission"] = permission
	}
	return "OPENCODE_CONFIG_CONTENT=" + encodeObject(config)
}

// mergeSettings adds settings to a JSON file, and keeps what the test has put there.
func (d *driver) mergeSettings(name string, settings jsonObject) {
	d.t.Helper()
	merged := jsonObject{}
	if d.exists(name) {
		if err := json.Unmarshal([]byte(d.Read(name)), &merged); err != nil {
			d.t.Fatalf("%s: %v", name, err)
		}
	}
	mergeObjects(merged, settings)
	d.Write(name, encodeObject(merged))
}

func mergeObjects(into, from jsonObject) {
	for key, value := range from {
		existing, hasObject := into[key].(jsonObject)
		added, isObject := value.(jsonObject)
		if hasObject && isObject {
			mergeObjects(existing, added)
		} else {
			into[key] = value
		}
	}
}

func encodeObject(object jsonObject) string {
	data, _ := json.Marshal(object) // it holds only plain values
	return string(data)
}
