package settings_test

import (
	"slices"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/testenv"
)

func TestLimitsLeaveTheDomainsThatBothAllow(t *testing.T) {
	t.Parallel()
	type domains = action.Domains
	for _, c := range []struct {
		network               string
		allowed, denied, want domains
	}{
		{`{}`, domains{"a.example"}, nil, nil},
		{`{"enabled": true}`, nil, nil, nil},
		{`{"enabled": true}`, domains{"a.example", "*.b.example"}, nil, domains{"a.example", "*.b.example"}},
		{`{"allowedDomains": ["a.example", "c.example"]}`, domains{"a.example", "b.example"}, nil, domains{"a.example"}},
		{`{"allowedDomains": ["*.example"]}`, domains{"a.example"}, nil, domains{"a.example"}},
		{`{"allowedDomains": ["a.example"]}`, domains{"*"}, nil, domains{"a.example"}},
		{`{"enabled": true}`, domains{"*.a.example", "b.example"}, domains{"x.a.example"}, domains{"b.example"}},
		{`{"enabled": true}`, domains{"x*.example", "*.test"}, domains{"*y.example"}, domains{"*.test"}},
		{`{"enabled": true}`, domains{"A.example"}, domains{"*.example"}, nil},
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
