package lsp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopsh/gate/settings"
	"loopsh/internal/paths"
	"loopsh/shim"
)

// A serverConfig says how to run one kind of server.
type serverConfig struct {
	name string
	settings.LanguageServer
	// options are its initializationOptions, and env holds more environment variables.
	options json.RawMessage
	env     []string
	// quietPeriod is how long it may pause between two reports on one change.
	quietPeriod time.Duration
}

func program(command, extensions string, args ...string) settings.LanguageServer {
	return settings.LanguageServer{Command: command, Args: args, Extensions: strings.Fields(extensions)}
}

var builtIn = []serverConfig{{
	name:           "gopls",
	LanguageServer: program("gopls", ".go"),
	// With a delay, gopls reports on the file first and on what depends on it later.
	options:     []byte(`{"diagnosticsDelay": "0s"}`),
	quietPeriod: 100 * time.Millisecond,
}, {
	name:           "typescript-language-server",
	LanguageServer: program("typescript-language-server", ".ts .tsx .mts .cts .js .jsx .mjs .cjs", "--stdio"),
	options:        []byte(`{"disableAutomaticTypingAcquisition": true, "tsserver": {"useSyntaxServer": "never"}}`),
	quietPeriod:    time.Second,
}, {
	name:           "pyright",
	LanguageServer: program("pyright-langserver", ".py .pyi", "--stdio"),
}, {
	name:           "rust-analyzer",
	LanguageServer: program("rust-analyzer", ".rs"),
	// The workspace is read-only, and /tmp is the server's own.
	env: []string{"CARGO_TARGET_DIR=/tmp/target"},
}}

// configured returns the user's servers, then the built-in ones that they do not override.
func configured(s *settings.Settings) (configs []serverConfig) {
	for _, name := range slices.Sorted(maps.Keys(s.LanguageServers)) {
		c := serverConfig{name: name}
		if at := slices.IndexFunc(builtIn, func(c serverConfig) bool { return c.name == name }); at >= 0 {
			c = builtIn[at]
		}
		own := s.LanguageServers[name]
		c.Command = cmp.Or(own.Command, c.Command)
		c.Disabled = own.Disabled
		if own.Args != nil {
			c.Args = own.Args
		}
		if own.Extensions != nil {
			c.Extensions = own.Extensions
		}
		configs = append(configs, c)
	}
	for _, c := range builtIn {
		if _, overridden := s.LanguageServers[c.name]; !overridden {
			configs = append(configs, c)
		}
	}
	return configs
}

// choose returns the first installed server that handles a file, and the path of its program.
func choose(s *settings.Settings, path string) (serverConfig, string, error) {
	matches := func(extension string) bool {
		return strings.HasSuffix(strings.ToLower(path), strings.ToLower(extension))
	}
	why := errors.New("the user can name one under languageServers in ~/.loopcode/settings.json")
	for _, c := range configured(s) {
		if c.Disabled || !slices.ContainsFunc(c.Extensions, matches) {
			continue
		}
		binary, err := findProgram(s.Places, c.Command)
		if err == nil {
			return c, binary, nil
		}
		why = err
	}
	return serverConfig{}, "", fmt.Errorf("%w for %s: %w", shim.ErrNoServer, filepath.Base(path), why)
}

// findProgram returns a program that neither the agent nor the project can have put there.
func findProgram(places paths.Places, command string) (string, error) {
	if !strings.Contains(command, "/") {
		binary, err := places.LookPath(command)
		if err == nil && !shim.Installed(places, binary) {
			return "", fmt.Errorf("%s is in a folder that the agent can write", binary)
		}
		return binary, err
	}
	if rest, ok := strings.CutPrefix(command, "~/"); ok {
		command = filepath.Join(places.Home, rest)
	}
	switch {
	case !shim.Installed(places, filepath.Dir(command)) || !shim.Installed(places, command):
		return "", fmt.Errorf("%s is in a folder that the agent can write", command)
	case !paths.Executable(command):
		return "", fmt.Errorf("%s is not a program", command)
	}
	return paths.Resolve(command), nil
}

// languageOf returns the protocol's name for a file's language, which is mostly its extension.
func languageOf(path string) string {
	extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	return cmp.Or(map[string]string{
		"ts": "typescript", "mts": "typescript", "cts": "typescript", "tsx": "typescriptreact",
		"js": "javascript", "mjs": "javascript", "cjs": "javascript", "jsx": "javascriptreact",
		"py": "python", "pyi": "python", "rs": "rust", "rb": "ruby", "cs": "csharp", "kt": "kotlin", "hs": "haskell",
		"h": "c", "cc": "cpp", "cxx": "cpp", "hpp": "cpp",
		"sh": "shellscript", "ex": "elixir", "ml": "ocaml", "md": "markdown", "yml": "yaml",
	}[extension], extension)
}
