package remotetest_test

import (
	"io"
	"net/http"
	"strings"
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

const listed = `{"sandbox": {"network": {"allowedDomains": ["listed.example"]}}}`

func TestListedDomainGoesThroughThePersonsProxy(t *testing.T) {
	m := newMachine(t, "curl")
	m.site("listed.example")
	m.site("other.example")
	m.settings(listed)
	m.Write("get.sh", "for url; do curl -sS $url; done\n")
	const line = "sh get.sh https://listed.example/a https://listed.example/b http://listed.example https://other.example"
	m.expect(m.person(line), "this is other.example")
	m.internet.TakeRequests()

	out, _ := m.send(line)
	m.expect(out, strings.Repeat("this is listed.example\n", 3))
	m.expect(out, "other.example is not in sandbox.network.allowedDomains")
	for _, r := range m.internet.TakeRequests() {
		if r.Host != "listed.example" || r.Header.Get("Proxy-Authorization") != "" {
			t.Errorf("the internet saw %+v", r)
		}
	}
	log := m.person(binary + " audit tail")
	m.expect(log, "contacted listed.example (3 times)")
	m.expect(log, "refused other.example: it is not in")
}

func TestPersonIsAskedAboutAHostWhileTheLineRuns(t *testing.T) {
	m := newMachine(t, "curl")
	m.site("binaries.example")
	m.site("telemetry.example")
	m.settings(listed)
	m.Write("get.sh", "curl -sS https://$1/; curl -sS http://$1/\n")
	watch := m.watch()

	out := watch.while("sh get.sh binaries.example", "binaries.example", "y")
	m.expect(out, strings.Repeat("this is binaries.example\n", 2))
	// A yes was for that line alone.
	out = watch.while("sh get.sh binaries.example", "binaries.example", "n")
	m.expect(out, "binaries.example is not in")
	m.internet.TakeRequests()

	// A no lasts. If this asked, it would wait for good.
	out, _ = m.send("sh get.sh binaries.example")
	m.expect(out, "binaries.example is not in")

	// So would these, where the settings leave nothing to ask.
	for _, text := range []string{
		`{"sandbox": {"allowUnsandboxedCommands": false, "network": {"allowedDomains": ["listed.example"]}}}`,
		`{"permissions": {"deny": ["WebFetch(domain:telemetry.example)"]}, ` + listed[1:],
		`{"permissions": {"defaultMode": "dontAsk"}, ` + listed[1:],
	} {
		m.settings(text)
		out, _ = m.send("sh get.sh telemetry.example")
		m.expect(out, "telemetry.example is not in")
	}
	if seen := m.internet.TakeRequests(); len(seen) > 0 {
		t.Errorf("the internet saw %+v", seen)
	}
}

func TestQuestionEndsWithItsLine(t *testing.T) {
	m := newMachine(t, "curl")
	m.settings(listed)
	m.Write("get.sh", "curl -s https://slow.example/ & until [ -e done ]; do sleep 0.05; done; kill $!\n")
	watch := m.watch()
	ended := make(chan error)
	go func() { ended <- m.command(binary, "-c", "sh get.sh").Run() }()
	watch.until("slow.example")
	m.Write("done", "")
	if err := <-ended; err != nil {
		t.Fatal(err)
	}
	if out := m.person(binary + " approve 2>&1 || true"); strings.Contains(out, "slow.example") {
		t.Errorf("the question is still open:\n%s", out)
	}
}

func TestYesToAHostDoesNotReachTheLinesJobs(t *testing.T) {
	m := newMachine(t, "curl")
	m.site("listed.example")
	m.site("once.example")
	m.settings(listed)
	m.Write("job.sh", `curl -sS https://once.example
(until [ -e go ]; do sleep 0.05; done; curl -sS https://once.example https://listed.example; touch done) > job.txt 2>&1 &`)
	m.expect(m.watch().while("sh job.sh", "once.example", "y"), "this is once.example")
	out := m.unasked("touch go; until [ -e done ]; do sleep 0.05; done; cat job.txt")
	m.expect(out, "this is listed.example")
	if strings.Contains(out, "this is once.example") {
		t.Errorf("the job kept the host:\n%s", out)
	}
}
