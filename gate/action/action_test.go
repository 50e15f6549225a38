package action_test

import (
	"encoding/json"
	"testing"

	"loopsh/gate/action"
)

func TestDomain(t *testing.T) {
	for _, test := range []struct {
		domain   action.Domain
		hostname string
		want     bool
	}{
		{"example.com", "example.com", true},
		{"example.com", "EXAMPLE.com.", true},
		{"example.com", "a.example.com", false},
		{"example.com", "example.com.net", false},
		{"example.com", "notexample.com", false},
		{"*.example.com", "a.example.com", true},
		{"*.example.com", "a.b.example.com", true},
		{"*.example.com", "example.com", false},
		{"*.example.com", "aexample.com", false},
		{"example.*", "example.org", true},
		{"example.*", "example.a.org", false},
	} {
		if got := test.domain.Covers(test.hostname); got != test.want {
			t.Errorf("%s covers %s: got %v", test.domain, test.hostname, got)
		}
	}
}

func TestNeedsAsJSON(t *testing.T) {
	for needs, want := range map[action.Needs]string{0: `[]`, action.Repo | action.Network: `["network","repo"]`} {
		var back action.Needs
		data, _ := json.Marshal(needs)
		if err := json.Unmarshal(data, &back); string(data) != want || back != needs || err != nil {
			t.Errorf("%s became %s, then %s (%v)", needs, data, back, err)
		}
	}
}
