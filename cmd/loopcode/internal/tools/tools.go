// Package tools holds the model's tools, apart from the shell: Read, Write, Edit, Glob, Grep, WebFetch and LSP.
// Each has a file of its name, with its description for the model beside it.
//
//	set := tools.New(gate, dir)
//	defer set.Close()
//	for _, tool := range set.Tools() { … tool.Spec … }
//	result := tool.Run(ctx, input)
//
// Every file and address passes Gate.Do before it is touched. Language servers run
// in the sandbox, so the program must call sandbox.Init first in main and in TestMain.
package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"loopsh/cmd/loopcode/internal/tools/lsp"
	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/gate/settings"
	"loopsh/internal/display"
	"loopsh/internal/netguard"
	"loopsh/internal/paths"
)

// A Tool is one thing that the model can call. Its functions may be called concurrently.
type Tool struct {
	Spec
	// Run makes one call. Whatever goes wrong, malformed input included, is in the Result.
	Run func(ctx context.Context, input json.RawMessage) Result
	// Propose, if set, returns the unified diff that Run would make, or "" if Run would fail.
	// It changes and logs nothing, and quotes only files that the gate has let be read.
	Propose func(ctx context.Context, input json.RawMessage) string
}

// NewTool returns a tool that decodes each call's input into the struct that run takes.
func NewTool[In any](spec Spec, run func(context.Context, In) Result) Tool {
	return Tool{Spec: spec, Run: func(ctx context.Context, input json.RawMessage) Result {
		in, err := decode[In](input)
		if err != nil {
			return failure(nil, err)
		}
		return run(ctx, in)
	}}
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
	var values []string
	for _, name := range s.About {
		var value string
		if json.Unmarshal(parameters[name], &value) == nil && value != "" {
			values = append(values, value)
		}
	}
	return display.Printable(strings.Join(values, ", "))
}

// decode reads a call's input into a struct. An unknown parameter is an error, since
// ignoring one would do something other than what the model asked for.
func decode[T any](input json.RawMessage) (T, error) {
	var parameters T
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&parameters)
	if err == nil {
		return parameters, nil
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		kinds := map[reflect.Kind]string{
			reflect.String: "a string", reflect.Int: "a whole number", reflect.Bool: "true or false",
		}
		return parameters, fmt.Errorf("%s must be %s", wrong.Field, kinds[wrong.Type.Kind()])
	}
	var names []string
	for field := range reflect.TypeFor[T]().Fields() {
		names = append(names, field.Tag.Get("json"))
	}
	cause, known := strings.TrimPrefix(err.Error(), "json: "), strings.Join(names, ", ")
	return parameters, fmt.Errorf("the input does not fit the tool's schema: %s; its parameters are %s", cause, known)
}

// A Gate judges and logs for the tools.
type Gate interface {
	// Do is shim.Shell.Do under the settings now in force. The tools never nest its calls.
	Do(ctx context.Context, a action.Action, work func() error) (audit.Row, error)
	// Settings returns the settings now in force, which the tools do not change.
	Settings(ctx context.Context) *settings.Settings
}

// A Set is the tools of one conversation, with the state that they share.
type Set struct {
	gate Gate
	dir  string
	// hashes holds, by path, the SHA-256 of each file as the model last read or wrote it.
	// Modification times would miss a quick change, and would take a mere touch for one.
	hashes sync.Map
	// changeLock is held while a file is being changed. It is a channel so that a wait can be cancelled.
	changeLock  chan struct{}
	web         webClient
	servers     lsp.Pool
	lspTimeouts lspTimeouts
}

// New returns the tools. Relative paths start at dir, which is absolute.
func New(gate Gate, dir string) *Set {
	return &Set{
		gate: gate, dir: paths.Resolve(dir), changeLock: make(chan struct{}, 1),
		web:         webClient{network: netguard.System, timeout: fetchTime},
		lspTimeouts: lspTimeouts{call: time.Minute, afterEdit: 5 * time.Second},
	}
}

// Tools returns every tool, always in the same order.
func (s *Set) Tools() []Tool {
	write, edit := changeTool{s, parseWrite}, changeTool{s, parseEdit}
	return []Tool{
		NewTool(readSpec, s.runRead), {writeSpec, write.run, write.propose}, {editSpec, edit.run, edit.propose},
		NewTool(globSpec, s.runGlob), NewTool(grepSpec, s.runGrep),
		NewTool(fetchSpec, s.runFetch), NewTool(lspSpec, s.runLSP),
	}
}

// Forget makes every file count as unread. It is for when the model loses its history.
func (s *Set) Forget() { s.hashes.Clear() }

// Close stops the language servers.
func (s *Set) Close() { s.servers.Close() }
