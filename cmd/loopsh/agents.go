package main

import "github.com/urfave/cli/v2"

// agentCommands are those that put an agent behind loopsh.
func agentCommands() []*cli.Command {
	return []*cli.Command{runCommand(), installCommand(), uninstallCommand(), importCommand(), doctorCommand(), hookCommand()}
}
