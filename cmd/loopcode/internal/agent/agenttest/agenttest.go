// Package agenttest gives a test the real agent, gate, sandbox and loopsh in a
// scratch home, on a scripted model.
//
//	func TestMain(m *testing.M) { agenttest.Main(m) }
//
//	b := agenttest.New(t, mockmodel.Bash("git commit -am Fix"), mockmodel.Say("Done."))
//	a := b.Open(agent.Options{Attended: true})     // or run b.Command("loopcode", …)
//	b.Send("Commit it")
//	q := agenttest.Await[agent.Question](b)
package agenttest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"loopsh/cmd/loopcode/internal/agent"
	"loopsh/cmd/loopcode/internal/model"
	"loopsh/internal/mockmodel"
	"loopsh/internal/paths"
	"loopsh/internal/testenv"
	"loopsh/sandbox"
)

// bin is the folder of the built programs, and origin the environment that the tests started in.
var (
	bin    string
	origin []string
	built  sync.Map
)

// Main is the whole of TestMain.
func Main(m *testing.M) {
	sandbox.Init(nil)
	testenv.HearSignals()
	dir, err := os.MkdirTemp("", "loopcode-test-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(dir)
	bin, origin = paths.Resolve(dir), os.Environ()
	m.Run()
}

// Program returns the path of loopsh or loopcode, which is built on first use.
func Program(t testing.TB, name string) string {
	t.Helper()
	build, _ := built.LoadOrStore(name, sync.OnceValues(func() (string, error) { return testenv.Build(bin, name) }))
	path, err := build.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// A Bench is a home with a repository, and with settings that name a scripted model.
type Bench struct {
	testenv.Home
	Model *mockmodel.Server
	// Agent is the one that Open last returned, and Seen the events that Await has passed.
	Agent *agent.Agent
	Seen  []agent.Event

	t       testing.TB
	next    int
	entered bool
}

// New makes a Bench, in Anthropic's wire format. It ends the test where there is no sandbox.
func New(t testing.TB, steps ...mockmodel.Step) *Bench {
	t.Helper()
	Program(t, "loopsh")
	b := &Bench{Home: testenv.NewHome(t), Model: mockmodel.Start(t, steps...), t: t}
	if err := sandbox.Probe(b.Places); err != nil {
		testenv.Lacks(t, "a working sandbox: "+err.Error())
	}
	b.Configure(model.Messages, "")
	return b
}

// Configure writes the user's settings: the model in a wire format, and more members.
func (b *Bench) Configure(wire model.Wire, members string) {
	endpoint := b.Model.Settings(mockmodel.API(wire))
	b.Write("../.loopcode/settings.json", fmt.Sprintf(`{"model": %s, %s}`, endpoint, members))
}

// Env is the home's environment, with the built programs on PATH.
func (b *Bench) Env() []string {
	return append(b.Home.Env(), "PATH="+bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
}

// Command returns a call of loopsh or loopcode in the workspace.
func (b *Bench) Command(name string, args ...string) *exec.Cmd {
	b.t.Helper()
	cmd := exec.CommandContext(b.t.Context(), Program(b.t, name), args...)
	cmd.Dir, cmd.Env = b.Root, b.Env()
	return cmd
}

// Open opens an agent in this process, which is closed with the test. The first
// call moves the test into the workspace, and leaves it only the home's environment.
func (b *Bench) Open(options agent.Options) *agent.Agent {
	b.t.Helper()
	if !b.entered {
		b.Enter()
	}
	a, err := agent.Open(b.t.Context(), options)
	if err != nil {
		b.t.Fatal(err)
	}
	b.t.Cleanup(a.Close)
	b.Agent, b.Seen, b.next = a, nil, 0
	return a
}

// Enter is what Open does first. A variable that the test has set stays.
func (b *Bench) Enter() {
	env := b.Env()
	b.entered = true
	for _, pair := range origin {
		if name, value, _ := strings.Cut(pair, "="); os.Getenv(name) == value {
			b.t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		b.t.Setenv(name, value)
	}
	b.t.Chdir(b.Root)
}

// Send sends a message.
func (b *Bench) Send(text string) {
	b.t.Helper()
	if err := b.Agent.Send(text); err != nil {
		b.t.Fatal(err)
	}
}

// Turn sends a message, and waits for a turn that must finish.
func (b *Bench) Turn(text string) {
	b.t.Helper()
	b.Send(text)
	if ended := Await[agent.TurnEnded](b); ended.Outcome != agent.Finished {
		b.t.Fatalf("the turn ended so: %+v", ended)
	}
}

// Await returns the next event of a type. The test fails if a turn ends, or a question comes, first.
func Await[E agent.Event](b *Bench) (wanted E) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.t.Context(), 3*time.Minute)
	defer cancel()
	for n, event := range b.Agent.Events(ctx, b.next) {
		b.next, b.Seen = n+1, append(b.Seen, event)
		if e, ok := event.(E); ok {
			return e
		}
		if _, ended := event.(agent.TurnEnded); ended || agent.Kind(event) == "Question" {
			break
		}
	}
	for _, event := range b.Seen {
		data, _ := json.Marshal(event)
		b.t.Logf("%s %.400s", agent.Kind(event), data)
	}
	b.t.Fatalf("no %T came", wanted)
	return wanted
}

// All returns the events of a type that Await has passed.
func All[E agent.Event](b *Bench) (all []E) {
	for _, event := range b.Seen {
		if e, ok := event.(E); ok {
			all = append(all, e)
		}
	}
	return all
}
