//go:build linux

package main_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/gate/settings"
	"loopsh/internal/process"
	"loopsh/internal/testenv"
)

var (
	soakLines = flag.Int("soak.lines", 480, "how many lines TestSoak sends in all")
	soakSeed  = flag.Uint64("soak.seed", 1, "what TestSoak draws its lines and kills from")
)

const soakSessions = 8

// TestSoak has eight sessions, two to a workspace, send mixed lines while loopsh,
// its helpers and the agents are killed at random. At its full size it is
//
//	go test ./cmd/loopsh -run Soak -v -timeout 1h -soak.lines 10000
func TestSoak(t *testing.T) {
	h := testenv.NewHome(t)
	needsSandbox(t, h)
	h.Write("../"+settings.UserFile, soakSettings)
	h.Write("../tmp/.keep", "")
	plans := make([]soakPlan, soakSessions)
	for i := range plans {
		w := h
		if w.Root = fmt.Sprintf("%s%d", h.Root, i/2); i%2 == 0 {
			h.Git("clone", "-q", ".", w.Root)
			w.Write(".env", h.Read(".env"))
		}
		plans[i] = soakPlan{
			Binary: binary, Root: w.Root, Env: append(h.Env(), "TMPDIR="+h.Path("../tmp")), Name: fmt.Sprintf("soak-%d-%d", os.Getpid(), i),
			Seed: *soakSeed*soakSessions + uint64(i), Lines: *soakLines / soakSessions, Commits: i%2 == 0, Named: i%4 < 2,
		}
		w.Write(plans[i].Name+"/.keep", "")
	}
	before := filesUnder(t, h.Home)

	sent := runSoak(t, h, plans)
	// What a killed process could not clear away is the next session's to clear.
	for i := range plans {
		plans[i].Lines, plans[i].Calm, plans[i].Name = 2, true, plans[i].Name+"-last"
	}
	sent = append(sent, runSoak(t, h, plans)...)

	checkSoakLog(t, h, sent)
	checkSoakFiles(t, h, before, sent)
	if mounts, err := os.ReadFile("/proc/self/mountinfo"); err != nil || bytes.Contains(mounts, []byte(h.Home)) {
		t.Errorf("mounts are left (%v):\n%s", err, mounts)
	}
	kills := map[string]int{}
	for _, s := range sent {
		kills[s.Kill]++
	}
	t.Logf("%d lines, by what was killed during them: %v", len(sent), kills)
}

// runSoak runs the sessions side by side, and returns what they sent.
func runSoak(t *testing.T, h testenv.Home, plans []soakPlan) []sentLine {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	reports := make([]soakReport, len(plans))
	var sessions sync.WaitGroup
	for i, plan := range plans {
		sessions.Go(func() {
			text, _ := json.Marshal(plan) // it holds nothing that cannot be encoded
			cmd := command(t, h, self)
			cmd.Env, cmd.Stderr = append(cmd.Env, soakVariable+"="+string(text)), os.Stderr
			out, err := cmd.Output()
			if err == nil {
				err = json.Unmarshal(out, &reports[i])
			}
			if err != nil {
				t.Errorf("session %s: %v", plan.Name, err)
			}
		})
	}
	sessions.Wait()
	var sent []sentLine
	for _, report := range reports {
		sent = append(sent, report.Sent...)
		for _, fault := range report.Faults {
			t.Error(fault)
		}
	}
	return sent
}

// checkSoakLog holds the log against what was sent: a row for each line that ran, and for nothing else.
func checkSoakLog(t *testing.T, h testenv.Home, sent []sentLine) {
	files, _ := filepath.Glob(filepath.Join(h.State, "audit*.jsonl"))
	received := map[string]bool{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(text) {
			var event struct{ Event, ID string }
			// The kernel can cut a write short, at a page's end, when its process is killed.
			if err := json.Unmarshal(line, &event); err != nil && !cutAtPage(text, line) {
				t.Errorf("the log has %q: %v", line, err)
			} else if err == nil && received[event.ID] == (event.Event == "received") {
				t.Errorf("the log has an event out of turn: %s", line)
			}
			received[event.ID] = true
		}
	}

	all, _, err := audit.In(h.State).Tail(math.MaxInt32)
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string][]audit.Row{}
	for _, row := range all {
		if row.Parent == "" {
			rows[row.Line] = append(rows[row.Line], row)
		}
	}
	for _, s := range sent {
		own := rows[s.Text]
		delete(rows, s.Text)
		_, err := os.Stat(s.Makes)
		switch ran := s.Printed || err == nil; {
		case len(own) == 0 && !ran && s.Kill != "":
		case len(own) != 1:
			t.Errorf("%s has %d rows", s, len(own))
		case ran && own[0].Decision != action.Allow:
			t.Errorf("%s ran, but its row says %s: %s", s, own[0].Decision, own[0].Reason)
		case s.Exit >= 0 && (own[0].Exit == nil || *own[0].Exit != s.Exit):
			t.Errorf("%s exited with %d, which its row does not say", s, s.Exit)
		case s.Kill == "" && s.Makes != "" && !strings.Contains(s.Makes, "/.git/") && len(own[0].Changed) == 0:
			t.Errorf("the row of %s lists no change (%s)", s, own[0].Unsaved)
		}
	}
	for line := range rows {
		t.Errorf("the log has a row for %q, which nobody sent", line)
	}
}

func cutAtPage(text, line []byte) bool {
	return (bytes.Index(text, line)+len(bytes.TrimSuffix(line, []byte("\n"))))%os.Getpagesize() == 0
}

// lasting are the files that are meant to outlast a session, as patterns for their paths in home.
var lasting = []string{
	`\.local/(state/(loopsh/)?)?`,
	`work\d/\.git/(objects/.*|refs/.*|logs/.*|COMMIT_EDITMSG)`,
	`\.local/state/loopsh/(audit(\.\d+)?\.jsonl|sandboxes/|homes/.*)`,
	`\.local/state/loopsh/(checkouts/|git-views/([0-9a-f]+/)?)`,
	`\.local/state/loopsh/(history|memos|provenance|requests|sessions|workspaces)/([0-9a-f]+(\.[a-z]+)*)?`,
	`\.local/state/loopsh/undo/([0-9a-f]+/(store\.json|listings/\d*|repos/.*|running/|changes/([^.].*\.json)?|objects/([0-9a-f/]*|packs/(\w+\.pack)?))?)?`,
}

// checkSoakFiles checks that the only new files are those that lines made, and loopsh's records.
func checkSoakFiles(t *testing.T, h testenv.Home, before []string, sent []sentLine) {
	made := map[string]bool{}
	for _, s := range sent {
		made[s.Makes] = true
		if _, err := os.Stat(s.Makes); err != nil && s.Makes != "" && s.Kill == "" {
			t.Errorf("what %s made is gone: %v", s, err)
		}
	}
	kept := regexp.MustCompile(`^(` + strings.Join(lasting, "|") + `)$`)
	after, stray := filesUnder(t, h.Home), ""
	for _, name := range after {
		if _, old := slices.BinarySearch(before, name); !old && !made[filepath.Join(h.Home, name)] && !kept.MatchString(name) {
			if !strings.HasSuffix(stray, "/") || !strings.HasPrefix(name, stray) {
				stray = name
				t.Errorf("~/%s is left", name)
			}
		}
	}
	for _, name := range before {
		if _, stays := slices.BinarySearch(after, name); !stays {
			t.Errorf("~/%s is gone", name)
		}
	}
	checkSoakTmp(t, sent)
}

// checkSoakTmp checks that the host's /tmp has what lines wrote there, whole, and no unfinished copy.
func checkSoakTmp(t *testing.T, sent []sentLine) {
	exported, _ := filepath.Glob(fmt.Sprintf("/tmp/soak-%d-*", os.Getpid()))
	for _, path := range exported {
		text, _ := os.ReadFile(path)
		os.Remove(path)
		i := slices.IndexFunc(sent, func(s sentLine) bool { return strings.Contains(s.Text+";", path+";") })
		if i < 0 {
			t.Errorf("%s is left, which no line wrote", path)
		} else if sent[i].Kill == "" && !bytes.HasSuffix(text, []byte("\n")) {
			t.Errorf("%s left %q", sent[i], text)
		}
	}
	for _, s := range sent {
		_, path, wrote := strings.Cut(s.Text, "| tee ")
		if wrote && s.Kill == "" && strings.HasPrefix(path, "/tmp/") && !slices.Contains(exported, path) {
			t.Errorf("the host lacks what %s wrote", s)
		}
	}
	drafts, _ := filepath.Glob("/tmp/.loopsh-draft-*")
	for _, path := range drafts {
		var pid int
		if _, err := fmt.Sscanf(path, "/tmp/.loopsh-draft-%d-", &pid); err != nil || process.Gone(pid) {
			t.Errorf("%s is left", path)
		}
	}
}

// filesUnder returns the sorted paths in a tree. A folder's ends in a slash.
func filesUnder(t *testing.T, top string) (names []string) {
	err := fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			name += "/"
		}
		names = append(names, name)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(names)
	return names
}
