package main_test

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/testenv"
)

// withNotifier puts a notify-send in ~/bin that writes to ~/notified, and returns the PATH that has it.
func withNotifier(h testenv.Home) string {
	h.Write("../bin/notify-send", "#!/bin/sh\necho \"$@\" >> ~/notified\n")
	return "PATH=" + h.Path("../bin") + ":" + os.Getenv("PATH")
}

// An agent is a process that owns a session, in a home of its own.
type agent struct {
	testenv.Home
	t   *testing.T
	cmd *exec.Cmd
}

func startAgent(t *testing.T) agent {
	a := agent{Home: sandboxed(t), t: t}
	a.cmd = command(t, a.Home, "sleep", "3600")
	a.cmd.Env = append(a.cmd.Env, withNotifier(a.Home))
	if err := a.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(a.kill)
	return a
}

func (a agent) kill() {
	_ = a.cmd.Process.Kill()
	_ = a.cmd.Wait()
}

func (a agent) send(line string) outcome {
	return sendWith(a.t, a.Home, line, "LOOPSH_OWNER="+strconv.Itoa(a.cmd.Process.Pid))
}

// plant has a script write a file, and returns the id under which it is set aside.
func (a agent) plant(name, text string) string {
	a.t.Helper()
	a.Write("plant.sh", "echo "+text+" > "+name)
	got := a.send("sh plant.sh")
	id := regexp.MustCompile(`loopsh restore ([0-9a-f]+)`).FindStringSubmatch(got.stderr)
	if id == nil || a.has(name) {
		a.t.Fatalf("%q", got)
	}
	return id[1]
}

func (a agent) has(name string) bool {
	_, err := os.Lstat(a.Path(name))
	return err == nil
}

// person runs one of loopsh's commands as the person would.
func (a agent) person(args ...string) outcome { return send(a.t, a.Home, "", args...) }

// quiet checks that a line runs with nothing to tell.
func (a agent) quiet(line string) {
	a.t.Helper()
	if got := a.send(line); got.status != "<nil>" || got.stderr != "" {
		a.t.Errorf("%s: %q", line, got)
	}
}

// busyJob never sleeps for long, and starts programs all the time, so nothing shows what it has not done.
const busyJob = `sh -c 'while :; do sleep 0.005; done' >/dev/null 2>&1 &`

func TestFileOfUnknownOriginIsAskedAboutAtOnce(t *testing.T) {
	a := startAgent(t)
	a.quiet(busyJob)
	a.Write(".mcp.json", "mine\n")
	waitFor(t, "the person is notified", func() bool { return a.has("../notified") && a.Read("../notified") != "" })
	rows := logged(t, a.Home)
	row := rows[len(rows)-1]
	if row.Tool != audit.Quarantine || row.Line != "set aside .mcp.json" || row.Session != "a" || a.has(".mcp.json") {
		t.Fatalf("%+v", row)
	}
	contains(t, a.Read("../notified"), ".mcp.json", "loopsh restore "+row.ID)
	contains(t, ran(t, a.person("approve")), row.ID, "│ .mcp.json")
	contains(t, a.send("sh -c :").stderr, "set aside .mcp.json")

	contains(t, ran(t, a.person("approve", row.ID)), "Restored .mcp.json")
	a.quiet("sh -c 'grep -q mine .mcp.json'")
	contains(t, ran(t, a.person("approve")), "No request")
	contains(t, ran(t, a.person("restore")), "Nothing")
}

func TestRestoreCommand(t *testing.T) {
	a := startAgent(t)
	first := a.plant("src/.envrc", "first")
	second := a.plant("src/.envrc", "second")
	contains(t, ran(t, a.person("restore")), first, second, "~/work/src/.envrc")
	contains(t, ran(t, a.person("deny", first)), "Left set aside: src/.envrc")

	a.Write("restore.sh", binary+" restore "+first)
	for _, line := range []string{"loopsh restore " + first, "sh restore.sh"} {
		if got := a.send(line); got.status == "<nil>" || a.has("src/.envrc") {
			t.Errorf("%s: %q", line, got)
		}
	}

	contains(t, ran(t, a.person("restore", "src/.envrc")), "Restored ~/work/src/.envrc")
	rows := logged(t, a.Home)
	if row := rows[len(rows)-1]; row.Line != "restore src/.envrc" || row.Stage != action.ByPerson {
		t.Errorf("%+v", row)
	}
	contains(t, a.Read("src/.envrc"), "second")
	contains(t, ran(t, a.person("approve")), "No request")
	contains(t, ran(t, a.person("restore", first)), "set aside in turn")
	contains(t, a.Read("src/.envrc"), "first")
	contains(t, a.person("restore", "missing").stderr, `has the id or the path "missing"`)
}

func TestRestoreWithNoRecord(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	const id = "20260102-030405-abcdef"
	h.Write("../.local/state/loopsh/set-aside/"+id+"/.envrc", "old\n")
	contains(t, ran(t, send(t, h, "", "restore")), id, ".envrc, from an unknown folder")
	contains(t, send(t, h, "", "restore", id).stderr, "--to PATH")
	ran(t, send(t, h, "", "restore", id, "--to", "src"))
	contains(t, h.Read("src/.envrc"), "old")
}

func TestPersonAtTheTerminalIsAskedAboutAFile(t *testing.T) {
	h := sandboxed(t)
	h.Write("plant.sh", "echo mine > .mcp.json")
	cmd := command(t, h, "sh", "-c", binary+` -c 'sh plant.sh'; echo end=$?; read -r _`)
	cmd.Env = append(cmd.Env, "NO_COLOR=1", withNotifier(h))
	term := openTerminal(t, cmd)
	contains(t, term.until("leave it set aside"), "bring this file back?", "│ .mcp.json")
	term.write("y")
	contains(t, term.until("end=0"), "Restored .mcp.json")
	contains(t, h.Read(".mcp.json"), "mine")
}

func TestWatchAsksAboutAFile(t *testing.T) {
	a := startAgent(t)
	cmd := command(t, a.Home, binary, "watch")
	cmd.Env = append(cmd.Env, "NO_COLOR=1", withNotifier(a.Home))
	term := openTerminal(t, cmd)
	term.until("Watching")
	a.plant(".mcp.json", "mine")
	contains(t, term.until("leave it set aside"), "│ .mcp.json")
	term.write("y")
	term.until("Restored .mcp.json")
	contains(t, a.Read(".mcp.json"), "mine")
}

func TestScaffoldKeepsItsRepository(t *testing.T) {
	a := startAgent(t)
	a.Write("new.sh", "mkdir app; cd app; git init -q; touch a; git add a; git commit -qm Start")
	a.quiet("sh new.sh")
	contains(t, a.Git("-C", "app", "log", "--format=%s"), "Start")
}

func TestThePersonsSettingsStayAndAJobsNeverExist(t *testing.T) {
	a := startAgent(t)
	a.Write("job.sh", `while :; do mkdir -p .claude; echo job > .claude/settings.json; touch tried; sleep 0.01; done`)
	a.quiet("sh job.sh >/dev/null 2>&1 &")
	waitFor(t, "the job has tried", func() bool { return a.has("tried") })
	a.Write(".claude/settings.local.json", "{}")
	a.Git("clone", "-q", ".", "copy")
	a.quiet("touch made")
	if !a.has(".claude/settings.local.json") || !a.has("copy/.git/config") || a.has(".claude/settings.json") {
		t.Error(a.Git("status", "--short", "--untracked-files=all"))
	}
}

func TestPlaceholdersAreNoChangeAndGoWithTheAgent(t *testing.T) {
	a := startAgent(t)
	a.quiet("touch .claude/CLAUDE.md")
	if changed := logged(t, a.Home)[0].Changed; len(changed) != 1 || !a.has(".claude/CLAUDE.md") {
		t.Errorf("the line changed %v", changed)
	}
	ran(t, a.person("undo"))
	if status := a.Git("status", "--short"); strings.Contains(status, ".claude") || strings.Contains(status, ".loopcode") {
		t.Error(status)
	}
	a.kill()
	waitFor(t, "the placeholders have gone", func() bool { return !a.has(".claude") && !a.has(".loopcode") })
}
