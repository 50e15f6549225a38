package linetest

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"loopsh/internal/testenv"
)

// traced are the system calls that open, start or change something.
const traced = `/^(open|openat2?|creat|execve(at)?|(unlink|rename|mkdir|link|symlink|mknod)(at2?)?|rmdir|f?truncate|` +
	`[fl]?ch(mod|own)(at2?)?|f?utime.*|[fl]?(set|remove)xattr)$`

// A Tracer runs lines in real bash, in a throw-away sandbox, and tells what they
// did. The sandbox has the system's programs, read-only, and no network. Its /tmp
// and the scratch home can be written, so that a wrong write succeeds and is seen.
type Tracer struct {
	Home    testenv.Home
	Environ []string
	// Options are bash's own.
	Options []string
	// Timeout is how long a line may run. What it did until then still counts.
	Timeout time.Duration
}

// A Run is what a line did.
type Run struct {
	// Started holds each program that the line started.
	Started []Start
	// Read holds the real path of each file that it opened for reading.
	Read []string
	// Changes are those that it made, or that only the read-only system stopped.
	Changes []Change
	// Output is the beginning of what it printed.
	Output string
}

// A Start is one program's path and arguments.
type Start struct {
	Path string
	Args []string
}

// A Change is a system call, the program that made it and the first path in it.
type Change struct{ Program, Call, Path string }

// Check ends the test if lines cannot be watched here.
func (tr Tracer) Check(t testing.TB) {
	t.Helper()
	tr.Timeout = time.Minute
	if run, began := tr.run(t, "echo ready"); !began || run.Output != "ready\n" {
		testenv.Lacks(t, "a working bubblewrap, prlimit and strace 5.15 or later: "+run.Output)
	}
}

// Run runs a line.
func (tr Tracer) Run(t testing.TB, line string) Run {
	t.Helper()
	for ; tr.Timeout < time.Minute; tr.Timeout *= 4 { // on a busy machine, bash may not even have begun
		if run, began := tr.run(t, line); began {
			return run
		}
	}
	t.Fatalf("%q: bash did not start", line)
	return Run{}
}

func (tr Tracer) run(t testing.TB, line string) (run Run, began bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), tr.Timeout)
	defer cancel()
	log := filepath.Join(filepath.Dir(tr.Home.Home), "trace")
	defer os.Remove(log)
	args := []string{
		"--as=2000000000", "--fsize=50000000", "--core=0",
		"strace", "-f", "--seccomp-bpf", "-qq", "-xx", "-y", "-Y", "-s", "4096", "-o", log,
		"-e", "trace=" + traced, "-e", "signal=none", "-e", "status=successful,failed",
		"bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL",
	}
	for _, dir := range []string{"/usr", "/bin", "/lib", "/lib64", "/etc"} {
		args = append(args, "--ro-bind-try", dir, dir)
	}
	args = append(args, "--dev", "/dev", "--proc", "/proc", "--size", "50000000", "--tmpfs", "/tmp")
	args = append(args, "--bind", tr.Home.Home, tr.Home.Home, "--chdir", tr.Home.Root)
	args = slices.Concat(args, []string{"/bin/bash", "--norc", "--noprofile"}, tr.Options, []string{"-c", "--", line})

	output := &limitedBuffer{full: cancel}
	cmd := exec.CommandContext(ctx, "prlimit", args...)
	cmd.Dir = "/"
	cmd.Env = tr.Environ
	cmd.Stdout, cmd.Stderr = output, output
	cmd.WaitDelay = time.Second
	_ = cmd.Run() // lines may fail, and any other failure leaves no trace
	trace, _ := os.ReadFile(log)
	run, began = readTrace(string(trace))
	run.Output = string(output.text)
	return run, began
}

// A limitedBuffer keeps the beginning of what is written to it, and calls full once it has enough.
type limitedBuffer struct {
	text []byte
	full func()
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if len(b.text) > 1<<20 {
		b.full()
	} else {
		b.text = append(b.text, p...)
	}
	return len(p), nil
}

// With -xx, strace writes every string and path as hexadecimal escapes.
var (
	traceRow = regexp.MustCompile(`^(\d+)<([^>]*)> +(\w+)\((.*)\) += (-?\d+)(?:<([^>]*)>)?(.*)`)
	quoted   = regexp.MustCompile(`"([^"]*)"`)
)

func decode(escaped string) string {
	if text, err := strconv.Unquote(`"` + escaped + `"`); err == nil {
		return text
	}
	return escaped
}

// readTrace returns what happened after bubblewrap had started bash.
func readTrace(trace string) (run Run, began bool) {
	// programs holds what each process last became. strace keeps the old name after a search of PATH.
	programs := map[string]string{}
	for row := range strings.Lines(trace) {
		if !began && !strings.Contains(row, " execve(") {
			continue
		}
		m := traceRow.FindStringSubmatch(row)
		if m == nil {
			continue
		}
		pid, call, args, errno := m[1], m[3], m[4], m[7]
		failed := m[5] == "-1"
		opened := decode(m[6])
		program := cmp.Or(programs[pid], decode(m[2]))
		texts := []string{}
		for _, text := range quoted.FindAllStringSubmatch(args, -1) {
			texts = append(texts, decode(text[1]))
		}
		has := func(flags ...string) bool {
			return slices.ContainsFunc(flags, func(flag string) bool { return strings.Contains(args, flag) })
		}
		switch {
		case !began:
			began = !failed && texts[0] == "/bin/bash"
		case failed && !strings.Contains(errno, "EROFS"):
		case strings.HasPrefix(call, "execve"):
			run.Started = append(run.Started, Start{texts[0], texts[1:]})
			programs[pid] = filepath.Base(texts[0])
		case strings.HasPrefix(call, "open") && !has("O_WRONLY", "O_RDWR", "O_CREAT", "O_TRUNC"):
			if !has("O_PATH") {
				run.Read = append(run.Read, opened)
			}
		case opened != "":
			run.Changes = append(run.Changes, Change{program, call, opened})
		default:
			run.Changes = append(run.Changes, Change{program, call, append(texts, "")[0]})
		}
	}
	return run, began
}
