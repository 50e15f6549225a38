package sandbox

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"loopsh/internal/netguard"
	"loopsh/internal/paths"
	"loopsh/internal/testenv"
	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/ipc"
)

// The test binary also plays these programs, going by the name of a link to it.
const (
	// shellProgram is a minimal loopsh: it runs the call in a file, and ends as bash did.
	shellProgram = "test-shell"
	// serverProgram answers HTTP at a network and an address.
	serverProgram = "test-server"
)

// programs is a folder on the PATH of every test's lines. It holds those links.
var programs string

func TestMain(m *testing.M) {
	egress.Upstream = loopbackUpstream
	Init(nil)
	switch filepath.Base(os.Args[0]) {
	case shellProgram:
		playShell(os.Args[1])
	case serverProgram:
		playServer(os.Args[1], os.Args[2])
	}
	testenv.HearSignals()
	check(ipc.SealDescriptors()) // what `go test` inherited is no part of any comparison
	programs = must(os.MkdirTemp("/var/tmp", "programs"))
	programs = paths.Resolve(programs)
	check(os.Chmod(programs, 0o755))
	check(os.WriteFile(filepath.Join(programs, "tests"), must(os.ReadFile(must(os.Executable()))), 0o755))
	check(os.Symlink("tests", filepath.Join(programs, shellProgram)))
	check(os.Symlink("tests", filepath.Join(programs, serverProgram)))
	defer os.RemoveAll(programs)
	m.Run()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// loopbackUpstream is the whole internet of the proxy in these tests. Names
// resolve to a public address, but only loopback is ever dialled.
var loopbackUpstream = netguard.Network{
	Own: net.InterfaceAddrs,
	Lookup: func(_ context.Context, host string) ([]netip.Addr, error) {
		if strings.HasPrefix(host, "intranet.") {
			return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
		}
		return []netip.Addr{netip.MustParseAddr("93.184.215.14")}, nil
	},
	Dial: func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
		return net.Dial("tcp", fmt.Sprint("127.0.0.1:", address.Port()))
	},
}

// A call is what shellProgram is to do.
type call struct {
	Session Session
	Policy  Policy
	Command Command
	// NoSandbox has it use RunUnconfined.
	NoSandbox bool
	// Pause has it print a line after Open, and wait for the end of stdin.
	Pause bool
	// Programs replaces some that the sandbox looks for. An empty path is a missing program.
	Programs map[string]string
}

// An answer is what shellProgram leaves beside the call.
type answer struct {
	Result                Result
	Unavailable, Degraded *Unavailable
}

func playShell(file string) {
	var c call
	check(gob.NewDecoder(must(os.Open(file))).Decode(&c))
	lookPath = func(places paths.Places, name string) (string, error) {
		if path, replaced := c.Programs[name]; replaced && path == "" {
			return "", exec.ErrNotFound
		} else if replaced {
			return path, nil
		}
		return places.LookPath(name)
	}
	var a answer
	var box *Sandbox
	var err error
	if c.NoSandbox {
		a.Result, err = RunUnconfined(c.Command)
	} else if box, err = Open(c.Session); err == nil {
		if c.Pause {
			fmt.Println("open")
			must(io.ReadAll(os.Stdin))
		}
		a.Degraded = box.Degraded()
		a.Result, err = box.Run(c.Policy, c.Command)
	}
	if errors.As(err, &a.Unavailable) {
		a.Result.Code, err = 126, nil
	}
	check(err)
	check(gob.NewEncoder(must(os.Create(file + ".answer"))).Encode(a))
	a.Result.Exit()
}

var greeter = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "greetings") })

func playServer(network, address string) {
	check(http.Serve(must(net.Listen(network, address)), greeter))
}
