package sandbox

import (
	"bytes"
	"context"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"loopsh/gate/action"
	"loopsh/internal/paths"
)

// A socketProgram tells which process has a network socket.
type socketProgram struct {
	name string
	// accepts matches the arguments, each after a space, that name no file and no other host.
	// Of those, asksOwner matches the ones that ask which process has a network socket.
	accepts, asksOwner string
	// forced come first. They keep it from looking up addresses, and from warning about the host's mounts.
	forced []string
	// byProcess is set if it lists only the sockets of processes that it can see.
	byProcess bool
}

const lsofAddress = `[46]?(?i:tcp|udp)?(@(localhost|127\.0\.0\.1))?(:\d[\d,-]*)?`

var socketPrograms = []socketProgram{
	{
		name: "lsof", forced: []string{"-n", "-w"}, byProcess: true,
		accepts: `( -[anPltw]+| -[anPltw]*i ?` + lsofAddress + `| -s ?(?i:tcp:\^?[a-z_]+)| -F ?[pcfnPtTuLR0]*` +
			`| -[nPltw]*a[nPltw]* -p ?[\d,]+)+`,
		asksOwner: ` -[anPltw]*i`,
	},
	{
		name: "fuser", byProcess: true,
		accepts: `( -[ksuv46]+| -(\d+|[A-Z][A-Z12]{2,})| --kill)*` +
			`(( \d+/(tcp|udp))+| -[ksuv]*n (tcp|udp)( -[ksuv]+)*( \d+)+)( -[ksuv]+)*`,
		asksOwner: `tcp|udp`,
	},
	{
		name: "ss",
		accepts: `( -[altunpeoHO46]+| --(all|listening|tcp|udp|numeric|processes|no-header)` +
			`| ([sd]port|state|listening|established|==?|eq|and|or|[()]|:?\d+))+`,
		asksOwner: ` -[a-zHO46]*p| --processes`,
	},
	{
		name: "netstat", forced: []string{"-n"},
		accepts:   `( -[altunpeovW46]+| --(all|listening|tcp|udp|numeric|programs?))+`,
		asksOwner: ` -[a-zW46]*p| --program`,
	},
}

func (p socketProgram) takes(args []string) bool {
	text := " " + strings.Join(args, " ")
	return regexp.MustCompile("^"+p.accepts+"$").MatchString(text) && regexp.MustCompile(p.asksOwner).MatchString(text)
}

// A SocketLister runs lsof and the like for a line, so that they find the session's servers.
//
// A line cannot do that itself: it may not look into /proc/PID/fd of another line's job, which leads to that
// line's files. So the installed program runs outside the sandbox, where it sees only the session's processes.
type SocketLister struct {
	places      paths.Places
	nsenter     string
	holder      int
	hostNetwork bool
}

// SocketLister returns the one for a line under p. It is nil if that line needs none.
func (s *Sandbox) SocketLister(p Policy) *SocketLister {
	if s.daemon.Status.Holder == 0 || p.Needs.Has(action.Host) {
		return nil
	}
	return &SocketLister{s.daemon.Places, s.daemon.Tools.Nsenter, s.daemon.Status.Holder, p.HostNetwork()}
}

// Programs returns the names of the programs that l runs. l may be nil.
func (l *SocketLister) Programs() (names []string) {
	if l != nil {
		for _, program := range socketPrograms {
			names = append(names, program.name)
		}
	}
	return names
}

// A Listing is what a SocketLister's program printed, and its exit status.
type Listing struct {
	Stdout, Stderr []byte
	Code           int
}

// Run runs a command whose first word is a path. It returns nil, and runs nothing, unless that is the
// installed program and is asked only about network sockets. The line may put anything in command.
// With oneStream, stderr goes to Stdout too, which keeps their order.
func (l *SocketLister) Run(ctx context.Context, command []string, oneStream bool) *Listing {
	i := slices.Index(l.Programs(), filepath.Base(command[0]))
	if i < 0 {
		return nil
	}
	program := socketPrograms[i]
	args := strings.Fields(strings.Join(command[1:], " ")) // the filter of ss may be one argument
	installed, err := lookPath(l.places, program.name)
	if err != nil || paths.Resolve(installed) != paths.Resolve(command[0]) || !program.takes(args) {
		return nil
	}
	command = slices.Concat([]string{installed}, program.forced, args)
	listing := l.enter(ctx, command, l.hostNetwork, oneStream)
	if listing != nil && listing.Code != 0 && len(listing.Stdout) == 0 && program.byProcess {
		return l.enter(ctx, command, !l.hostNetwork, oneStream) // a job has the network of the line that started it
	}
	return listing
}

// enter runs command among the session's processes, with no environment.
func (l *SocketLister) enter(ctx context.Context, command []string, hostNetwork, oneStream bool) *Listing {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second) // a job can stop it
	defer cancel()
	options := []string{"-t", strconv.Itoa(l.holder), "-U", "-m", "-p", "--preserve-credentials"}
	if !hostNetwork {
		options = append(options, "-n")
	}
	cmd := exec.CommandContext(ctx, l.nsenter, append(options, command...)...)
	cmd.Env, cmd.Dir, cmd.SysProcAttr = []string{}, "/", &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if oneStream {
		cmd.Stderr = &stdout
	}
	if err := cmd.Run(); err != nil && cmd.ProcessState == nil {
		return nil
	}
	code := ResultOf(cmd.ProcessState.Sys().(syscall.WaitStatus)).Code
	return &Listing{withoutHolder(stdout.Bytes()), withoutHolder(stderr.Bytes()), code}
}

// withoutHolder removes fuser's complaints about the session's first process, which it may not look into.
func withoutHolder(output []byte) (kept []byte) {
	for line := range bytes.Lines(output) {
		if !bytes.HasPrefix(line, []byte("Cannot stat file /proc/1/")) {
			kept = append(kept, line...)
		}
	}
	return kept
}
