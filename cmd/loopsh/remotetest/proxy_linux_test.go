package remotetest_test

import (
	"io"
	"net/http"
	"testing"
)

// site adds a host that answers every request with its own name.
func (m *machine) site(hostname string) {
	m.internet.Handle(hostname, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "this is "+hostname+"\n")
	}))
}

func TestWithNoSettingsNothingGetsOut(t *testing.T) {
	m := newMachine(t, "curl")
	m.site("example.com")
	m.Write("get.sh", "curl -sS https://example.com/\n")
	m.expect(m.person("sh get.sh"), "this is example.com")
	m.internet.TakeRequests()

	out, err := m.send("sh get.sh")
	if seen := m.internet.TakeRequests(); err == nil || len(seen) > 0 {
		t.Errorf("the script got out: %v, %v\n%s", err, seen, out)
	}
}
