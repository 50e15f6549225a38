package install

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A codexReport is what Codex says of its own configuration.
type codexReport struct {
	hooks struct {
		Data []struct{ Hooks []codexHook }
	}
	// config has the layers from the highest down.
	config   struct{ Layers []codexLayer }
	profiles struct{ Data []codexProfileStatus }
	// managed is what the administrator requires.
	managed struct {
		Requirements struct {
			DefaultPermissions string
			Network            *json.RawMessage
		}
	}
}

type codexHook struct {
	EventName, Command, TrustStatus string
	Enabled                         bool
}

type codexProfileStatus struct {
	ID      string
	Allowed bool
}

// A codexRequest is a method of Codex's app-server, and where its result goes.
type codexRequest struct {
	method, params string
	result         any
}

// askCodex starts Codex's app-server with flags, and asks it about the configuration in dir.
func (l *Launch) askCodex(ctx context.Context, flags []string, dir string) (*codexReport, error) {
	report := &codexReport{}
	requests := []codexRequest{
		{"hooks/list", "{}", &report.hooks},
		{"config/read", fmt.Sprintf(`{"includeLayers":true,"cwd":%s}`, jsonString(dir)), &report.config},
		{"permissionProfile/list", "{}", &report.profiles},
		{"configRequirements/read", "null", &report.managed},
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	args := slices.Concat([]string{"app-server"}, flags, []string{"--config=features.plugins=false"})
	server := exec.CommandContext(ctx, l.program, args...)
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	server.Cancel = func() error { return syscall.Kill(-server.Process.Pid, syscall.SIGKILL) }
	var stderr strings.Builder
	server.Stderr = &stderr
	server.WaitDelay = time.Second
	in, err := server.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return nil, err
	}
	writeCodexRequests(in, requests)
	err = readCodexReplies(out, requests)
	in.Close()
	_ = server.Wait() // only its answers matter
	if said := strings.TrimSpace(stderr.String()); err != nil && said != "" {
		return nil, fmt.Errorf("%w: %s", err, said[strings.LastIndexByte(said, '\n')+1:])
	}
	return report, err
}

// writeCodexRequests numbers the requests from 1. It ignores errors: a server
// that has ended gives no answer, which is reported.
func writeCodexRequests(to io.Writer, requests []codexRequest) {
	const client = `{"clientInfo":{"name":"loopsh","version":"1"},"capabilities":{"experimentalApi":true}}`
	fmt.Fprintf(to, `{"id":0,"method":"initialize","params":%s}`+"\n"+`{"method":"initialized"}`+"\n", client)
	for i, request := range requests {
		fmt.Fprintf(to, `{"id":%d,"method":%q,"params":%s}`+"\n", i+1, request.method, request.params)
	}
}

func readCodexReplies(from io.Reader, requests []codexRequest) error {
	rows := bufio.NewScanner(from)
	rows.Buffer(nil, 16<<20)
	for waiting := len(requests); waiting > 0; {
		if !rows.Scan() {
			return errors.New("its app-server gave no answer")
		}
		var reply struct {
			ID     int
			Result json.RawMessage
			Error  *struct{ Message string }
		}
		if json.Unmarshal(rows.Bytes(), &reply) != nil || reply.ID < 1 || reply.ID > len(requests) {
			continue
		}
		request := requests[reply.ID-1]
		if reply.Error != nil {
			return fmt.Errorf("%s: %s", request.method, reply.Error.Message)
		}
		if err := json.Unmarshal(reply.Result, request.result); err != nil {
			return fmt.Errorf("%s: %w", request.method, err)
		}
		waiting--
	}
	return nil
}
