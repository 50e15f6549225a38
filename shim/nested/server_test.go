package nested

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

// allowAll stands for a person who says yes to everything.
type allowAll struct{}

func (allowAll) Decide(context.Context, []string, string) Reply {
	return Reply{Allowed: true, Reason: "the server was asked"}
}

func (allowAll) Report(*Report) string { return "" }

func (allowAll) Delegated() []string { return nil }

func (allowAll) Run(context.Context, []string, bool) *Output { return nil }

func TestShimAsksOnlyItsOwnLinesServer(t *testing.T) {
	home := paths.Resolve(t.TempDir())
	s := &settings.Settings{Places: paths.Places{Home: home, Root: filepath.Join(home, "work")}}
	for _, text := range []string{"Bash(ls secret)", "Bash(not-installed)"} {
		rule, err := rules.Parse(text, action.Ask, s.Anchors())
		if err != nil {
			t.Fatal(err)
		}
		s.Ask = append(s.Ask, rule)
	}
	folder := filepath.Join(home, strings.Repeat("too-long-for-a-socket-", 5))
	shims, err := MakeShims(folder, s, filepath.SplitList(paths.DefaultPath), nil)
	if err != nil {
		t.Fatal(err)
	}
	server, err := Listen(t.Context(), folder, shims, allowAll{})
	if err != nil {
		t.Fatal(err)
	}
	endpoint := server.Endpoint(folder)
	for name, want := range map[string]bool{"ls": true, "rm": true, "not-installed": false, "cat": false} {
		if _, err := os.Lstat(filepath.Join(endpoint.Shims, name)); (err == nil) != want {
			t.Errorf("the shim for %s: %v", name, err)
		}
	}

	judge := func(address, arg string) Reply {
		t.Setenv(Variable, address)
		return (&Shim{folder: endpoint.Shims}).judge(t.Context(), []string{"ls", arg}, home)
	}
	if reply := judge(endpoint.Address, "other"); !reply.Allowed || reply.Reason != "" {
		t.Errorf("with no rule: %+v", reply)
	}
	if reply := judge(endpoint.Address, "secret"); !reply.Allowed || reply.Reason != "the server was asked" {
		t.Errorf("with a rule: %+v", reply)
	}
	if reply := judge(endpoint.Address+"x", "secret"); reply.Allowed {
		t.Errorf("with a wrong token: %+v", reply)
	}
	server.Close()
	if reply := judge(endpoint.Address, "secret"); reply.Allowed {
		t.Errorf("after the line has ended: %+v", reply)
	}
}
