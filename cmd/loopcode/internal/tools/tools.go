// Package tools holds what the model can do besides running a shell line.
//
//	set := tools.New(gate, dir)
//	defer set.Close()
//	for _, tool := range set.Tools() { … tool.Spec() … }
//	result := tool.Run(ctx, input)
//
// Every file and address passes Gate.Do before it is touched. Language servers run
// in the sandbox, so the program must call sandbox.Init first in main and in TestMain.
package tools

import (
	"context"
	"encoding/json"

	"loopsh/cmd/loopcode/internal/tools/lsp"
	"loopsh/cmd/loopcode/internal/tools/web"
	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/gate/settings"
	"loopsh/internal/display"
	"loopsh/internal/netguard"
	"loopsh/internal/paths"
	"loopsh/shim"
)

// A Tool is one thing that the model can call. Its methods may be called concurrently.
type Tool interface {
	Spec() Spec
	// Run makes one call. Whatever goes wrong, malformed input included, is in the Result.
	Run(ctx context.Context, input json.RawMessage) Result
}

// A Proposer is a Tool that can show a change before anyone is asked about it.
type Proposer interface {
	// Propose returns the unified diff that Run would make, or "" if Run would fail.
	// It changes and logs nothing, and quotes only files that the gate has let be read.
	Propose(ctx context.Context, input json.RawMessage) string
}

// A Spec is what the model is told about a tool.
type Spec struct {
	Name, Description string
	// Schema is the JSON Schema of the input, which is an object.
	Schema json.RawMessage
	// About names the parameters that say what a call is about.
	About []string
}

// Subject returns the path, pattern or address of a call, as one printable line.
func (s Spec) Subject(input json.RawMessage) string {
	var parameters map[string]json.RawMessage
	_ = json.Unmarshal(input, &parameters) // malformed input has no subject
	subject := ""
	for _, name := range s.About {
		var value string
		if json.Unmarshal(parameters[name], &value) != nil || value == "" {
			continue
		}
		if subject != "" {
			subject += ", "
		}
		subject += value
	}
	return display.Printable(subject)
}

// A Result is the outcome of a call.
type Result struct {
	// Text goes to the model. It is bounded, valid UTF-8, and after a failure says what to do instead.
	Text   string
	Failed bool
	// Summary is one printable line for the person.
	Summary string
	// Row is the last verdict that was logged, or nil if the call did not reach the gate.
	Row *audit.Row
	// Refusal is set if the gate or the person said no. Text has its reason and hint.
	Refusal *shim.Refusal
	// Diff is the change that a Write or Edit made, as a unified diff. It is not escaped.
	Diff string
}

// A Gate judges and logs for the tools.
type Gate interface {
	// Do is shim.Shell.Do under the settings now in force. The tools never nest its calls.
	Do(ctx context.Context, a action.Action, work func() error) (audit.Row, error)
	// Settings returns the settings now in force, which the tools do not change.
	Settings(ctx context.Context) *settings.Settings
}

// A Set is the tools of one conversation, with what they remember.
type Set struct {
	gate Gate
	dir  string
	seen ledger
	// turn is held while a file is being changed.
	turn chan struct{}
	web  web.Client

	servers  lsp.Pool
	patience patience
}

// New returns the tools. Relative paths start at dir, which is absolute.
func New(gate Gate, dir string) *Set {
	return &Set{
		gate: gate, dir: paths.Resolve(dir), turn: make(chan struct{}, 1),
		web: web.Client{Network: netguard.System, Timeout: fetchTime}, patience: usualPatience,
	}
}

// Tools returns every tool, always in the same order.
func (s *Set) Tools() []Tool {
	return []Tool{readTool{s}, writeTool{s}, editTool{s}, globTool{s}, grepTool{s}, fetchTool{s}, lspTool{s}}
}

// Forget makes every file count as unread. It is for when the model loses its history.
func (s *Set) Forget() { s.seen.clear() }

// Close stops the language servers.
func (s *Set) Close() { s.servers.Close() }
