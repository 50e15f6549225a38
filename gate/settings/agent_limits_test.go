package settings_test

import (
	"slices"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

func TestLimitsLeaveTheHostsThatBothAllow(t *testing.T) {
	t.Parallel()
	type hosts = action.Domains
	for _, c := range []struct {
		network               string
		allowed, denied, want hosts
	}{
		{`{}`, hosts{"a.example"}, nil, nil},
		{`{"enabled": true}`, nil, nil, nil},
		{`{"enabled": true}`, hosts{"a.example", "*.b.example"}, nil, hosts{"a.example", "*.b.example"}},
		{`{"allowedDomains": ["a.example", "c.example"]}`, hosts{"a.example", "b.example"}, nil, hosts{"a.example"}},
		{`{"allowedDomains": ["*.example"]}`, hosts{"a.example"}, nil, hosts{"a.example"}},
		{`{"allowedDomains": ["a.example"]}`, hosts{"*"}, nil, hosts{"a.example"}},
		{`{"enabled": true}`, hosts{"*.a.example", "b.example"}, hosts{"x.a.example"}, hosts{"b.example"}},
		{`{"enabled": true}`, hosts{"x*.example", "*.test"}, hosts{"*y.example"}, hosts{"*.test"}},
		{`{"enabled": true}`, hosts{"A.example"}, hosts{"*.example"}, nil},
	} {
		h := testenv.NewHome(t)
		h.Write("../.loopcode/settings.json", `{"sandbox": {"network": `+c.network+`}}`)
		box := &action.SandboxLimits{AllowedDomains: c.allowed, DeniedDomains: c.denied}
		s := settings.Load(t.Context(), settings.Sources{Places: h.Places, Limits: []action.Limits{{Sandbox: box}}})
		if s.Sandbox.Network || !slices.Equal(s.Sandbox.Domains, c.want) {
			t.Errorf("%s, limited to %q less %q, got %+v, want %q", c.network, c.allowed, c.denied, s.Sandbox, c.want)
		}
	}
}
