package shim_test

import (
	"bufio"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"loopsh/gate/settings"
	"loopsh/internal/testenv"
	"loopsh/shim"
)

func planScript(t *testing.T, h testenv.Home, script string) (shim.ServerPlan, error) {
	return shim.PlanServer(open(t, nil).Settings, shim.ServerCommand{
		Path: "/bin/sh", Args: []string{"sh", "-c", script}, Env: []string{"OWN=set"}, Dir: h.Root,
	})
}

func startScript(t *testing.T, h testenv.Home, script string) *shim.Server {
	t.Helper()
	plan, err := planScript(t, h, script)
	if err != nil {
		t.Fatal(err)
	}
	server, err := plan.Start()
	if errors.Is(err, shim.ErrNoServer) {
		testenv.Lacks(t, "a working sandbox: "+err.Error())
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	return server
}

func TestServerIsConfined(t *testing.T) {
	h := newHome(t, `{"autoReview": {"apiKeyEnv": "PLAIN_NAME"},
		"permissions": {"deny": ["Read(./denied)"], "ask": ["Read(./asked)"], "allow": ["Read(./.env)"]}}`)
	h.Write("denied", "by a deny rule\n")
	h.Write("asked", "by an ask rule\n")
	t.Setenv("PLAIN_NAME", "the key")
	t.Setenv("PATH", h.Path("bin")+":relative:"+os.Getenv("PATH"))
	server := startScript(t, h, `read question; echo "$question|$OWN|$PLAIN_NAME"
		cat src/main.js denied asked .env ~/.ssh/id_ed25519; touch new
		case $PATH in *"$PWD"* | *relative*) echo "$PATH" ;; esac
		echo end; read wait`)
	if _, err := io.WriteString(server, "hello\n"); err != nil {
		t.Fatal(err)
	}
	var output strings.Builder
	for lines := bufio.NewScanner(server); lines.Scan() && lines.Text() != "end"; {
		output.WriteString(lines.Text() + "\n")
	}
	if want := "hello|set|\n" + h.Read("src/main.js"); output.String() != want || exists("new") {
		t.Errorf("it wrote a file: %v; it printed %q", exists("new"), output.String())
	}
}

func TestServerSaysWhyItEnded(t *testing.T) {
	server := startScript(t, newHome(t, `{}`), "echo no such option >&2; exit 3")
	<-server.Done()
	if got := server.Err().Error(); got != "it ended with status 3: no such option" {
		t.Error(got)
	}
}

func TestServerPlanChangesOnlyWithItsConfinement(t *testing.T) {
	h := newHome(t, `{}`)
	first, err := planScript(t, h, "true")
	if err != nil {
		t.Fatal(err)
	}
	for text, same := range map[string]bool{
		`{"permissions": {"deny": ["Bash(rm:*)"]}}`:      true,
		`{"permissions": {"ask": ["Read(./notes/**)"]}}`: false,
		`{"permissions": {"deny": ["Read(./notes)"]}}`:   false,
	} {
		h.Write("../"+settings.UserFile, text)
		if plan, err := planScript(t, h, "true"); err != nil || plan.Equal(first) != same {
			t.Errorf("with %s, Equal is %v: %v", text, !same, err)
		}
	}
}

func TestNoServerWithoutKnownConfinement(t *testing.T) {
	for _, text := range []string{`{"sandbox": {"enabled": false}}`, `{"permissions": `} {
		if _, err := planScript(t, newHome(t, text), "true"); !errors.Is(err, shim.ErrNoServer) {
			t.Errorf("with %s: %v", text, err)
		}
	}
}
