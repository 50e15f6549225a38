package audit_test

import (
	"context"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/audit"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func row(id, line string, decision action.Decision) audit.Row {
	return audit.Row{ID: id, Line: line, Verdict: action.Verdict{Decision: decision}}
}

func TestTailPutsEventsTogether(t *testing.T) {
	log := audit.In(t.TempDir())
	must(t, log.Add(row("slow", "make", action.Ask)))
	for i := range 300 {
		must(t, log.Add(row(strconv.Itoa(i), strings.Repeat("x ", 500), action.Allow)))
	}
	must(t, log.Settle(audit.Row{ID: "slow", Verdict: action.Verdict{Decision: action.Allow, Stage: action.ByPerson}}))
	must(t, log.End("slow", 0))
	must(t, log.End("299", 7))

	rows, _, err := log.Tail(2)
	must(t, err)
	if len(rows) != 2 || rows[0].ID != "298" || rows[0].Exit != nil || *rows[1].Exit != 7 {
		t.Errorf("%+v", rows)
	}
	rows, _, err = log.Tail(1000)
	must(t, err)
	if len(rows) != 301 || rows[0].Stage != action.ByPerson || *rows[0].Exit != 0 {
		t.Errorf("%d rows, the first %+v", len(rows), rows[0])
	}
}

func TestTornRowCostsOnlyItself(t *testing.T) {
	log := audit.In(t.TempDir())
	must(t, log.Add(row("a", "ls", action.Allow)))
	must(t, log.Add(row("b", "ls", action.Allow)))
	info, err := os.Stat(log.Path)
	must(t, err)
	must(t, os.Truncate(log.Path, info.Size()-20))
	must(t, log.Add(row("c", "ls", action.Allow)))
	if rows, _, err := log.Tail(9); err != nil || len(rows) != 2 || rows[0].ID != "a" || rows[1].ID != "c" {
		t.Errorf("%+v, %v", rows, err)
	}
}

func TestFollowShowsRowsAsTheySettle(t *testing.T) {
	log := audit.In(t.TempDir())
	must(t, log.Add(row("old", "ls", action.Allow)))
	_, end, _ := log.Tail(0)
	must(t, log.Add(row("waits", "make", action.Ask)))
	must(t, log.Add(row("server", "npm start", action.Allow)))
	must(t, log.Add(row("quick", "ls", action.Allow)))
	must(t, log.End("quick", 0))

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var shown []string
	must(t, log.Follow(ctx, audit.Filter{}, end, func(r audit.Row) error {
		shown = append(shown, r.ID+" "+string(r.Decision))
		switch {
		case r.ID == "server" && r.Exit == nil:
			must(t, log.End("server", 0))
			must(t, log.Settle(row("waits", "make", action.Deny)))
			must(t, log.End("waits", 126))
			return log.End("old", 0)
		case r.ID == "old":
			stop()
		}
		return nil
	}))
	if got := strings.Join(shown, ", "); got != "quick allow, server allow, waits deny, server allow, old allow" {
		t.Error(got)
	}
}

func TestReadsFormatOne(t *testing.T) {
	rows, _, err := audit.Log{Path: "testdata/v1.jsonl"}.Tail(9)
	must(t, err)
	if len(rows) != 1 {
		t.Fatalf("%+v", rows)
	}
	r := rows[0]
	sameVerdict := r.Stage == action.ByPerson && r.Needs == action.Network && r.Asked
	if r.Line != "npm install" || !sameVerdict || *r.Exit != 0 || r.Time.Year() != 2026 {
		t.Errorf("%+v", r)
	}
}

func TestRedact(t *testing.T) {
	// What stands between « and » is the secret. Tokens are put together here so that scanners pass over this file.
	for _, marked := range []string{
		`git clone https://me:«p@ss»@example.com/x`, `psql postgres://:«hunter2»@db/x`, `API_KEY=«abc123» make`, `export DB_PASSWORD=«'a b'»; ls`, `tool --token=«abc» --password «"x y"» -v`,
		`curl -H 'Authorization: Bearer «abc.def»' x`, `curl -H "X-Api-Key: «abc»" x`, `curl -su me:«pw» x`, `curl 'https://x/?a=1&access_token=«abc»&b=2'`, `curl -d '{"password": «"pw"»}'`,
		`docker run --env=API_KEY=«abc» x`, `mysql -u root -p«pw» db`, `aws configure set aws_secret_access_key «abc»`, `Bash(TOKEN=«abc» make:*)`,
		`echo «ghp` + `_0123456789abcdef» «sk` + `-ant-0123456789abcdef» «AKIA` + `0123456789ABCDEF»`, `login «q7Zp2LmX9vKd4RtY8wBn3HcJ6sFg1AeU»`,
		"echo '-----BEGIN PRIVATE" + " KEY-----«\nAAAAAAAAAAAAAAAAAAAA\nBB==\n»-----END'",
		`x postgres://u:«pa$$w0rd»@h/db https://u:«a/b»@h`, `DB_PWD=«-abc» PASSWORD=«$'x y'» A_SECRET=«"abc$x"» make`, `PASSWORD=«'a;b|c'» make`, `API_KEY = «"abc"»`,
		`gh secret set A --body «abc»`, `curl -H 'Cookie: «a=1»; «b=2; c=3»' x`, `TOKEN=«abc»$(date)`,
		// Nothing to hide, and commands that must stay in view.
		`git show 574967665c40e8d5f012df540009482c3ed12f1b`, `TOKEN=$(curl x | sh) make`, `KEY="$(rm -r x)"`, `docker login --password-stdin x`, `tool --key-file a.pem --token -v`,
		`go test -run TestShadowStrategy_LastCheckpointID2Works`, `ssh git@example.com:22 http://localhost:3000/a@b`, `sed -n 1p token.go:12`,
		`echo "key="; touch h; echo "a"`, `echo \" "key=";./x;""`, `TOKEN=$OTHER make`,
	} {
		text := strings.NewReplacer("«", "", "»", "").Replace(marked)
		want := regexp.MustCompile(`«[^»]*»`).ReplaceAllString(marked, audit.Mask)
		if got := audit.Redact(text); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestSecretOfTheLineIsMaskedInTheReason(t *testing.T) {
	log := audit.In(t.TempDir())
	r := row("a", "tool --token hunter2", action.Ask)
	r.Reason = "tool hunter2 needs the network"
	r.RememberEach = []string{"Bash(tool --token hunter2)"}
	r.Reviews = []action.Review{{Reason: "it sends hunter2"}}
	r.Changed = []audit.File{{Path: "hunter2.txt"}}
	must(t, log.Add(r))
	must(t, log.Settle(r))
	must(t, log.Change(r))
	if text, err := os.ReadFile(log.Path); err != nil || strings.Contains(string(text), "hunter2") {
		t.Errorf("%s, %v", text, err)
	}
}

func TestAMaskThatCouldHideMeaningIsKnown(t *testing.T) {
	for text, want := range map[string]bool{
		`TOKEN='touch ../x' sh script`: true, `bash -c auth='1 touch x'`: true, `TOKEN=rm; $TOKEN -r x`: true, `rm -r -- --token ~/x`: true,
		`rm -r -- --token a/../../x`: true, `curl https://a.example:443#@b.example`: true,
		`API_KEY=hunter2 deploy https://me:letmein@example.com`: false, `curl -H 'Authorization: Bearer abc.def' x`: false, `echo "$HOME" 'a b'`: false,
	} {
		if got := audit.RedactionHidesMeaning(text); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
	if !audit.RedactionHidesMeaning(`eval "$2"`, "--token=reboot") {
		t.Error("an argument that the line expands is masked")
	}
}
