package remotetest_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"loopsh/internal/mockgit"
	"loopsh/internal/mocknet"
	"loopsh/internal/testenv"
)

// BenchmarkClone clones a repository of random files, 1 MB each, over HTTPS with plain git and through loopsh.
//
//	LOOPSH_BENCH_MB=1024 go test ./cmd/loopsh/remotetest -run '^$' -bench Clone -benchtime 3x
func BenchmarkClone(b *testing.B) {
	megabytes, err := strconv.Atoi(cmp.Or(os.Getenv("LOOPSH_BENCH_MB"), "64"))
	if err != nil {
		b.Fatal(err)
	}
	internet, host := mocknet.New(b), mockgit.New(b, gitPassword)
	address := internet.ServeTLS(host)
	timed := func(h testenv.Home, shell, line string) time.Duration {
		cmd := exec.CommandContext(b.Context(), shell, "-c", line)
		cmd.Dir, cmd.Env = h.Root, append(h.Env(), "LOOPSH_SESSION=one", "GIT_SSL_CAINFO="+internet.CAFile)
		syscall.Sync() // so that neither pays for the other's writes
		start := time.Now()
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%s: %v\n%s", line, err, out)
		}
		return time.Since(start)
	}
	host.Create("acme/large", "")
	timed(testenv.NewHome(b), "bash", fmt.Sprintf(`cd %s && git config core.bigFileThreshold 1 && {
		printf 'commit refs/heads/main\ncommitter A <a@example.com> 0 +0000\ndata 0\n'
		for n in $(seq %d); do printf 'M 644 inline %%d\ndata 1048576\n' $n; head -c 1048576 /dev/urandom; done
	} | git -c fastimport.unpackLimit=0 -c pack.compression=0 fast-import --quiet --depth=0`, host.Dir("acme/large"), megabytes))

	var plain, confined time.Duration
	var peak float64
	for b.Loop() {
		h := testenv.NewHome(b)
		h.Write("../.loopcode/settings.json", `{"permissions": {"allow": ["Bash(git clone:*)"]}}`)
		h.Write("../.git-credentials", strings.Replace(address, "//", "//dev:"+gitPassword+"@", 1)+"\n")
		h.Git("config", "--global", "credential.helper", "store")
		timed(h, binary, "touch started") // a session's first line starts its daemon
		clone := "git clone -q " + address + "/acme/large.git "
		plain += timed(h, "bash", clone+"../plain")
		// Each clone starts with the other's memory given back. In a virtual machine, fresh memory is slower.
		timed(h, "bash", "rm -rf ../plain")
		confined += timed(h, binary, clone+"confined")
		peak = max(peak, daemonPeakMegabytes())
		timed(h, "bash", "git -C confined diff --quiet && test -s confined/1 && rm -rf confined "+h.State)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(plain.Seconds()/float64(b.N), "git-s")
	b.ReportMetric(confined.Seconds()/float64(b.N), "loopsh-s")
	b.ReportMetric(float64(confined)/float64(plain), "ratio")
	b.ReportMetric(peak, "daemon-peak-MB")
}

// daemonPeakMegabytes returns the most memory that a daemon of the built loopsh has had.
func daemonPeakMegabytes() (peak float64) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		program, _ := os.Readlink(process + "/exe")
		if program != binary {
			continue
		}
		args, _ := os.ReadFile(process + "/cmdline")
		status, _ := os.ReadFile(process + "/status")
		_, after, _ := strings.Cut(string(status), "VmHWM:")
		var kilobytes float64
		if _, err := fmt.Sscan(after, &kilobytes); err == nil && strings.Contains(string(args), "\x00daemon\x00") {
			peak = max(peak, kilobytes/1024)
		}
	}
	return peak
}
