package git

import (
	"context"
	"os/exec"
	"strings"
	"time"

	"loopsh/internal/paths"
)

// SSHHostname returns the host that the person's ssh takes an address's host for, or "" if it cannot tell.
// ssh only reads its settings for this, and connects to nothing. env is the person's.
func SSHHostname(ctx context.Context, places paths.Places, env []string, address Address) string {
	account := Account{Env: outsideEnv(places, env)}
	program, err := places.LookPathIn(account.Getenv("PATH"), "ssh")
	if err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "-G", address.Alias())
	cmd.Dir, cmd.Env, cmd.WaitDelay = "/", account.Env, time.Second
	settings, _ := cmd.Output() // it prints none if it fails
	for line := range strings.Lines(string(settings)) {
		if hostname, found := strings.CutPrefix(line, "hostname "); found {
			return strings.TrimSpace(hostname)
		}
	}
	return ""
}

// Alias returns the host of an address for ssh as it was written, and "" for any other address.
func (a Address) Alias() string { return a.Destination[strings.LastIndexByte(a.Destination, '@')+1:] }
