//go:build linux

package main_test

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// soakVariable holds a soakPlan, and makes the test binary play that session. Each
// is a process of its own, which adopts orphans: so all that a session has left
// behind descends from it, and nothing else can be hit by its kills.
const soakVariable = "SOAK_SESSION"

func init() {
	text := os.Getenv(soakVariable)
	if text == "" {
		return
	}
	var s soakSession
	must(json.Unmarshal([]byte(text), &s.soakPlan))
	must(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	if len(os.Args) > 1 {
		s.play()
	} else {
		s.outlive()
	}
	must(json.NewEncoder(os.Stdout).Encode(s.soakReport))
	os.Exit(0)
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A soakPlan is what one session is to do.
type soakPlan struct {
	Binary, Root string
	Env          []string
	// Name is that of its own folder in the workspace, and starts the mark in each of its lines.
	Name  string
	Seed  uint64
	Lines int
	// Only one session of a workspace Commits, since git fails when another git is at work.
	Commits bool
	// A session that is not Named is known by its agent's process.
	Named bool
	// A Calm one writes one file, asks once, and kills nothing.
	Calm bool
}

type soakReport struct {
	Sent   []sentLine
	Faults []string
}

// A sentLine is a line with what became of it.
type sentLine struct {
	Text, Makes string
	// Kill says what was killed while it ran, if anything was.
	Kill    string
	Printed bool
	// Exit is -1 if a signal ended loopsh.
	Exit int
}

func (s sentLine) String() string { return fmt.Sprintf("%q (killed: %q)", s.Text, s.Kill) }

type soakSession struct {
	soakPlan
	soakReport
	random *rand.Rand
	agent  *os.Process
	// usual is about how long a line takes.
	usual time.Duration
	// note is a file in the session's /tmp, and job one with the id of a background job, while they are sure to be there.
	note, job string
}

func (s *soakSession) faultf(format string, args ...any) {
	s.Faults = append(s.Faults, fmt.Sprintf(format, args...))
}

const soakSettings = `{"permissions": {
	"allow": ["Bash(git tag:*)", "Bash(git commit:*)", "Bash(LOOPSH_NEEDS=host cat:*)"],
	"deny": ["Bash(mkfifo:*)", "Read(**/.env)"]}}`

// A soakLine is a line and what it must do if nothing is killed. Stderr is a part of it, or else it is empty.
type soakLine struct {
	text           string
	status         int
	stdout, stderr string
	makes          string
	// note and job are those of the session afterwards.
	note, job string
}

// next draws a line. Each has the mark in it, so that no two are alike.
func (s *soakSession) next(mark string) soakLine {
	file, tmp := filepath.Join(s.Name, mark), "/tmp/"+mark
	if s.Calm && len(s.Sent) == 0 {
		return soakLine{text: "echo " + mark + " | tee " + mark, stdout: mark + "\n", makes: mark}
	} else if s.Calm {
		return soakLine{text: "touch ~/" + mark, status: 126, stderr: "nobody to ask"}
	}
	lines := []soakLine{
		{text: "echo MARK; head -1 README.md", stdout: "MARK\n# Example\n"},
		{text: "echo MARK; grep -r workspace-secret --include=.env --include=*.js .", status: 1, stdout: "MARK\n"},
		{text: "echo MARK; git log --max-parents=0 --format=%s", stdout: "MARK\nStart\n"},
		{text: "echo MARK; seq 20000 | sort -rn | tail -1", stdout: "MARK\n1\n"},
		{text: "echo MARK | tee " + file, stdout: "MARK\n", makes: file},
		{text: "cp README.md " + file + " && rm " + file + " && echo MARK > " + file, makes: file},
		{text: "echo MARK; echo failed >&2; exit 3", status: 3, stdout: "MARK\n", stderr: "failed"},
		{text: "echo MARK; sleep 0.03 & sleep 0.02; wait", stdout: "MARK\n"},
		{text: "echo MARK; mkfifo MARK", status: 126, stderr: "matches Bash(mkfifo:*)"},
		{text: `echo MARK; awk 'BEGIN { exit system("mk" "fifo MARK") }'`, status: 126, stdout: "MARK\n", stderr: "matches Bash(mkfifo:*)"},
		{text: "echo MARK; touch ~/MARK", status: 126, stderr: "nobody to ask"},
		{text: "git tag MARK", makes: ".git/refs/tags/MARK"},
		{text: "echo MARK | tee " + tmp, stdout: "MARK\n", note: mark},
		{text: "(exec -a MARK sleep 3600) >/dev/null 2>&1 & echo $! >" + tmp + "; echo MARK", stdout: "MARK\n", job: mark},
		{text: "git commit -q --allow-empty -m MARK"},
		{text: "cat /tmp/" + s.note + " # MARK", stdout: s.note + "\n"},
		{text: "LOOPSH_NEEDS=host cat /tmp/" + s.note + " # MARK", stdout: s.note + "\n"},
		{text: `kill "$(cat /tmp/` + s.job + `)" && echo MARK`, stdout: "MARK\n", job: "-"},
	}
	// What is drawn must not depend on the state, which depends on when kills land.
	l := lines[s.random.IntN(len(lines))]
	if (strings.HasPrefix(l.text, "git commit") && !s.Commits) || strings.Contains(l.text, "/tmp/ ") || strings.Contains(l.text, "/tmp/)") {
		l = lines[0]
	}
	for _, text := range []*string{&l.text, &l.stdout, &l.makes} {
		*text = strings.ReplaceAll(*text, "MARK", mark)
	}
	return l
}

// outlive has a child play the session, and waits for all that it leaves to end. A
// line whose agent is already dead belongs to its parent, so that has to end too.
func (s *soakSession) outlive() {
	player := exec.Command(os.Args[0], "play")
	player.Stderr = os.Stderr
	out, err := player.Output()
	must(err)
	must(json.Unmarshal(out, &s.soakReport))
	s.awaitEnd("the agent", func(int) bool { return true })
}

func (s *soakSession) play() {
	s.random, s.usual = rand.New(rand.NewPCG(s.Seed, 0)), 100*time.Millisecond
	for i := range s.Lines {
		mark := fmt.Sprintf("%s_%d.x", s.Name, i)
		s.send(s.next(mark), mark, s.nextKill())
	}
}

// A soakKill is a signal for a target, sent when a line has had a share of its usual time.
type soakKill struct {
	target string
	signal syscall.Signal
	share  float64
	// pick chooses among the helpers.
	pick int
}

func (s *soakSession) nextKill() soakKill {
	targets := []string{"loopsh", "loopsh", "loopsh", "group", "group", "group", "helper", "agent"}
	signals := []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT}
	k := soakKill{targets[s.random.IntN(len(targets))], signals[s.random.IntN(len(signals))], 1.2 * s.random.Float64(), s.random.IntN(1 << 16)}
	if s.random.IntN(4) > 0 || s.Calm {
		return soakKill{}
	}
	if k.target == "agent" {
		k.signal = syscall.SIGKILL
	}
	return k
}

// strike sends the signal, and returns the process that it is sure to end, if there is one.
func (s *soakSession) strike(k soakKill, loopsh int) (victim int) {
	switch k.target {
	case "loopsh":
		victim = loopsh
	case "group":
		victim = -loopsh
	case "agent":
		victim = s.agent.Pid
	case "helper":
		helpers := slices.DeleteFunc(descendants(os.Getpid()), func(pid int) bool {
			program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
			return pid == loopsh || (program != s.Binary && filepath.Base(program) != "bwrap")
		})
		if len(helpers) == 0 {
			return 0
		}
		victim = helpers[k.pick%len(helpers)]
	}
	if syscall.Kill(victim, k.signal) != nil || k.signal != syscall.SIGKILL {
		return 0
	}
	return victim
}

// send runs a line as an agent does, and checks what can be seen of it from there.
func (s *soakSession) send(l soakLine, mark string, k soakKill) {
	if s.agent == nil {
		agent := exec.Command("sleep", "86400")
		agent.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		must(agent.Start())
		s.agent = agent.Process
	}
	cmd := exec.Command(s.Binary, "-c", l.text)
	cmd.Dir, cmd.SysProcAttr = s.Root, &syscall.SysProcAttr{Setsid: true}
	if cmd.Env = append(slices.Clip(s.Env), fmt.Sprint("LOOPSH_OWNER=", s.agent.Pid)); s.Named {
		cmd.Env = append(cmd.Env, "LOOPSH_SESSION="+s.Name)
	}
	readOut, readErr := s.capture(&cmd.Stdout, l.text), s.capture(&cmd.Stderr, l.text)
	began := time.Now()
	must(cmd.Start())
	defer func() { must(cmd.Process.Release()) }()

	sent := sentLine{Text: l.text}
	if l.makes != "" {
		sent.Makes = filepath.Join(s.Root, l.makes)
	}
	status, ended, victim := syscall.WaitStatus(0), false, 0
	for due := time.Duration(k.share * float64(s.usual)); k.target != "" && !ended && sent.Kill == ""; time.Sleep(time.Millisecond) {
		if status, ended = reap(cmd.Process.Pid, syscall.WNOHANG); !ended && time.Since(began) >= due {
			victim, sent.Kill = s.strike(k, cmd.Process.Pid), k.target+" "+unix.SignalName(k.signal)
		}
	}
	if !ended {
		stuck := time.AfterFunc(soakPatience, func() { _ = cmd.Process.Kill() })
		if status, _ = reap(cmd.Process.Pid, 0); !stuck.Stop() {
			s.faultf("%s did not end", sent)
		}
	}
	stdout, stderr := readOut(), readErr()
	sent.Printed, sent.Exit = stdout != "", status.ExitStatus()
	s.Sent = append(s.Sent, sent)

	if sent.Kill != "" {
		s.recover(l, mark, k, victim)
		return
	}
	s.usual += (time.Since(began) - s.usual) / 8
	if sent.Exit != l.status || stdout != l.stdout || !strings.Contains(stderr, l.stderr) || (l.stderr == "" && stderr != "") {
		s.faultf("%s, after %v:\n got %d, %q, %q\nwant %d, %q, %q", sent, s.Sent[max(0, len(s.Sent)-2)], sent.Exit, stdout, stderr, l.status, l.stdout, l.stderr)
	}
	if l.note != "" {
		s.note = l.note
	}
	if l.job != "" {
		s.job = strings.TrimPrefix(l.job, "-")
	}
}

// recover waits until a kill has had its effect, and forgets what it may have cost.
func (s *soakSession) recover(l soakLine, mark string, k soakKill, victim int) {
	// A line that was over when the signal came has rightly left its job.
	s.awaitEnd(l.text, func(pid int) bool {
		words := commandLine(pid)
		return (pid == victim && words != "") || (l.job != mark && strings.Contains(words, mark))
	})
	if k.target == "helper" || k.target == "agent" || l.job != "" {
		s.note, s.job = "", ""
	}
	if k.target == "agent" {
		s.agent = nil
	}
	if strings.HasPrefix(l.text, "git ") {
		// A git that is killed leaves its locks, under any shell.
		_ = filepath.WalkDir(filepath.Join(s.Root, ".git"), func(path string, _ fs.DirEntry, _ error) error {
			if strings.HasSuffix(path, ".lock") && (strings.Contains(path, mark) || (strings.Contains(l.text, "commit") && !strings.Contains(path, "/tags/"))) {
				os.Remove(path)
			}
			return nil
		})
	}
}

// soakPatience is far longer than anything takes that ends at all.
const soakPatience = time.Minute

// capture puts a pipe in a command, and returns what reads it to its end once the command has ended.
func (s *soakSession) capture(stream *io.Writer, line string) func() string {
	r, w, err := os.Pipe()
	must(err)
	*stream = w
	return func() string {
		defer r.Close()
		must(w.Close())
		must(r.SetReadDeadline(time.Now().Add(soakPatience)))
		text, err := io.ReadAll(r)
		if err != nil {
			s.faultf("the output of %q stays open: %v", line, err)
		}
		return string(text)
	}
}

// awaitEnd waits until none of the chosen descendants is left. Those that stay are a fault, and are killed.
func (s *soakSession) awaitEnd(what string, chosen func(pid int) bool) {
	for began := time.Now(); ; time.Sleep(time.Millisecond + time.Since(began)/4) {
		reap(0, syscall.WNOHANG)
		left := slices.DeleteFunc(descendants(os.Getpid()), func(pid int) bool { return !chosen(pid) })
		if len(left) == 0 {
			return
		}
		if time.Since(began) > soakPatience {
			for _, pid := range left {
				s.faultf("%q has outlived %s", commandLine(pid), what)
			}
			for _, pid := range left {
				_ = syscall.Kill(pid, syscall.SIGKILL) // it may have gone with another
			}
			return
		}
	}
}

// reap collects children, as init would, until it has collected pid or, with WNOHANG, none has ended.
func reap(pid, options int) (status syscall.WaitStatus, found bool) {
	for {
		switch got, err := syscall.Wait4(-1, &status, options, nil); {
		case err == syscall.EINTR:
		case got <= 0:
			return 0, false
		case got == pid:
			return status, true
		}
	}
}

func descendants(pid int) (all []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list) // a thread that has ended has none
		for field := range strings.FieldsSeq(string(text)) {
			child, _ := strconv.Atoi(field)
			all = append(append(all, child), descendants(child)...)
		}
	}
	return all
}

func commandLine(pid int) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return strings.ReplaceAll(string(text), "\x00", " ")
}
