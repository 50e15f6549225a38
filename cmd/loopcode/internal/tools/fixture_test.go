package tools

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/gate/settings"
	"loopsh/internal/testenv"
	"loopsh/sandbox"
	"loopsh/shim"
)

func TestMain(m *testing.M) {
	sandbox.Init(nil)
	os.Exit(m.Run())
}

// A bench is the tools on the real gate, in a scratch home with nobody to ask.
type bench struct {
	testenv.Home
	t   testing.TB
	set *Set
	// actions are those that reached the gate.
	actions []action.Action
	// beforeVerdict and afterVerdict stand for a background job.
	beforeVerdict, afterVerdict func()
}

func newBench(t testing.TB, mode action.Mode) *bench {
	b := &bench{Home: testenv.NewHome(t), t: t}
	for name, value := range map[string]string{
		"HOME": b.Home.Home, "XDG_STATE_HOME": "", "XDG_CONFIG_HOME": "", "XDG_CACHE_HOME": "", "LOOPSH_SETTINGS": "",
		"LOOPSH_WORKSPACE": b.Root, "LOOPSH_SESSION": "test", "LOOPSH_MODE": string(mode), "CLAUDECODE": "1",
	} {
		t.Setenv(name, value)
	}
	t.Chdir(b.Root)
	b.set = New(b, b.Root)
	t.Cleanup(b.set.Close)
	return b
}

func (b *bench) shell(ctx context.Context) *shim.Shell {
	shell, err := shim.Open(context.WithoutCancel(ctx), shim.Options{Say: func(string) {}})
	if err != nil {
		b.t.Fatal(err)
	}
	return shell
}

func (b *bench) Settings(ctx context.Context) *settings.Settings { return b.shell(ctx).Settings }

func (b *bench) Do(ctx context.Context, a action.Action, work func() error) (audit.Row, error) {
	b.actions = append(b.actions, a)
	if b.beforeVerdict != nil {
		b.beforeVerdict()
	}
	return b.shell(ctx).Do(ctx, a, func() error {
		if b.afterVerdict != nil {
			b.afterVerdict()
		}
		return work()
	})
}

// configure writes the user's settings.
func (b *bench) configure(text string) { b.Write("../.loopcode/settings.json", text) }

func (b *bench) tool(name string) Tool {
	for _, tool := range b.set.Tools() {
		if tool.Name == name {
			return tool
		}
	}
	b.t.Fatalf("there is no tool called %s", name)
	return Tool{}
}

func (b *bench) run(name, input string) Result {
	return b.tool(name).Run(b.t.Context(), json.RawMessage(input))
}

// passes makes a call that must succeed, with each of wanted in its text.
func (b *bench) passes(name, input string, wanted ...string) Result {
	b.t.Helper()
	return b.expect(b.run(name, input), false, name+input, wanted)
}

// fails makes a call that must fail, with each of wanted in its text.
func (b *bench) fails(name, input string, wanted ...string) Result {
	b.t.Helper()
	return b.expect(b.run(name, input), true, name+input, wanted)
}

// expect also checks that none of the home's secrets came out.
func (b *bench) expect(result Result, failed bool, call string, wanted []string) Result {
	b.t.Helper()
	if result.Failed != failed || result.Summary == "" {
		b.t.Errorf("%s: failed is %v, with summary %q and text:\n%s", call, result.Failed, result.Summary, result.Text)
	}
	for _, part := range wanted {
		if !strings.Contains(result.Text, part) {
			b.t.Errorf("%s: no %q in:\n%s", call, part, result.Text)
		}
	}
	secrets := []string{"workspace-secret", "workspace-key", "home-private-key", "home-cloud-key", "denied-text"}
	for _, secret := range secrets {
		if strings.Contains(result.Text+result.Diff+result.Summary, secret) {
			b.t.Errorf("%s: %s came out in:\n%s%s", call, secret, result.Text, result.Diff)
		}
	}
	return result
}

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// relink puts a link in the place of name.
func (b *bench) relink(name, target string) {
	b.must(os.RemoveAll(b.Path(name)))
	b.Link(name, target)
}
