package spelling

import "testing"

func TestNear(t *testing.T) {
	for _, c := range []struct {
		typed, name string
		want        bool
	}{
		{"DENY", "deny", true}, {"denny", "deny", true}, {"dny", "deny", true}, {"dney", "deny", true},
		{"demy", "deny", true}, {"deny_read", "denyRead", true}, {"permisons", "permissions", true},
		{"dy", "deny", false}, {"", "ask", false}, {"denyWrite", "denyRead", false}, {"allow", "ask", false},
	} {
		if got := Near(c.typed, c.name); got != c.want {
			t.Errorf("Near(%q, %q) = %v", c.typed, c.name, got)
		}
	}
}
