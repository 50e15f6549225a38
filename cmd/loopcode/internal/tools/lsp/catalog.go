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
)

// An entry says how to run one kind of server.
type entry struct {
	name string
	settings.LanguageServer
	// options are its initializationOptions, and env further variables.
	options json.RawMessage
	env     []string
	// settle is how long it may pause between two reports on one change.
	settle time.Duration
}

func program(command string, extensions string, args ...string) settings.LanguageServer {
	return settings.LanguageServer{Command: command, Args: args, Extensions: strings.Fields(extensions)}
}

var builtIn = []entry{
	// With a delay, gopls reports on the file first and on what depends on it later.
	{name: "gopls", LanguageServer: program("gopls", ".go"), options: []byte(`{"diagnosticsDelay": "0s"}`), settle: 100 * time.Millisecond},
	{
		name: "typescript-language-server", LanguageServer: program("typescript-language-server", ".ts .tsx .mts .cts .js .jsx .mjs .cjs", "--stdio"),
		options: []byte(`{"disableAutomaticTypingAcquisition": true, "tsserver": {"useSyntaxServer": "never"}}`), settle: time.Second,
	},
	{name: "pyright", LanguageServer: program("pyright-langserver", ".py .pyi", "--stdio")},
	// The workspace is read-only, and /tmp is the server's own.
	{name: "rust-analyzer", LanguageServer: program("rust-analyzer", ".rs"), env: []string{"CARGO_TARGET_DIR=/tmp/target"}},
}

// ErrNoServer means that no server is to be had for a file. It is nobody's fault, and may be passed over in silence.
var ErrNoServer = errors.New("there is no language server")

// choose returns the entry that serves a file, and its program. The user's own come first.
func choose(in *settings.Settings, path string) (entry, string, error) {
	var entries []entry
	for _, name := range slices.Sorted(maps.Keys(in.LanguageServers)) {
		e, own := entry{name: name}, in.LanguageServers[name]
		if at := slices.IndexFunc(builtIn, func(e entry) bool { return e.name == name }); at >= 0 {
			e = builtIn[at]
		}
		if e.Command, e.Disabled = cmp.Or(own.Command, e.Command), own.Disabled; own.Args != nil {
			e.Args = own.Args
		}
		if own.Extensions != nil {
			e.Extensions = own.Extensions
		}
		entries = append(entries, e)
	}
	for _, e := range builtIn {
		if _, replaced := in.LanguageServers[e.name]; !replaced {
			entries = append(entries, e)
		}
	}
	why := errors.New("the user can name one under languageServers in ~/.loopcode/settings.json")
	for _, e := range entries {
		if e.Disabled || !slices.ContainsFunc(e.Extensions, func(ending string) bool { return strings.HasSuffix(strings.ToLower(path), strings.ToLower(ending)) }) {
			continue
		}
		var binary string
		if binary, why = find(in.Places, e.Command); why == nil {
			return e, binary, nil
		}
	}
	return entry{}, "", fmt.Errorf("%w for %s: %w", ErrNoServer, filepath.Base(path), why)
}

// find returns a program that neither the agent nor the project can have put there.
func find(places paths.Places, command string) (string, error) {
	if !strings.Contains(command, "/") {
		binary, err := places.LookPath(command)
		if err == nil && !trusted(places, binary) {
			return "", fmt.Errorf("%s is in a folder that the agent can write", binary)
		}
		return binary, err
	}
	if rest, ok := strings.CutPrefix(command, "~/"); ok {
		command = filepath.Join(places.Home, rest)
	}
	switch {
	case !filepath.IsAbs(command) || !trusted(places, filepath.Dir(command)) || !trusted(places, command):
		return "", fmt.Errorf("%s is in a folder that the agent can write", command)
	case !paths.Executable(command):
		return "", fmt.Errorf("%s is not a program", command)
	}
	return paths.Resolve(command), nil
}

func trusted(places paths.Places, path string) bool {
	return !slices.ContainsFunc([]string{filepath.Clean(path), paths.Resolve(path)}, func(path string) bool {
		return places.Writable(path) || places.InTmp(path)
	})
}

// languageOf returns the protocol's name for a file's language, which is mostly its extension.
func languageOf(path string) string {
	extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	return cmp.Or(map[string]string{
		"ts": "typescript", "mts": "typescript", "cts": "typescript", "tsx": "typescriptreact",
		"js": "javascript", "mjs": "javascript", "cjs": "javascript", "jsx": "javascriptreact",
		"py": "python", "pyi": "python", "rs": "rust", "rb": "ruby", "cs": "csharp", "kt": "kotlin", "hs": "haskell",
		"h": "c", "cc": "cpp", "cxx": "cpp", "hpp": "cpp", "sh": "shellscript", "ex": "elixir", "ml": "ocaml", "md": "markdown", "yml": "yaml",
	}[extension], extension)
}
