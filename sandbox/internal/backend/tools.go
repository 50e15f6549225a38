package backend

import (
	"runtime"

	"loopsh/internal/paths"
)

// Tools are the programs that the sandbox is made with. One that is missing is empty.
type Tools struct{ Bubblewrap, Nsenter, Seatbelt, Git string }

// Find looks for the Tools. An error is an *Unavailable.
func Find(lookPath func(name string) (string, error)) (Tools, error) {
	var tools Tools
	tools.Git, _ = lookPath("git")
	switch runtime.GOOS {
	case "linux":
		tools.Nsenter, _ = lookPath("nsenter")
		tools.Bubblewrap, _ = lookPath("bwrap")
		if tools.Bubblewrap == "" {
			const fix = "install it, for example with `sudo apt install bubblewrap`"
			return tools, &Unavailable{"bubblewrap is not installed", fix}
		}
	case "darwin":
		tools.Seatbelt = "/usr/bin/sandbox-exec"
		if !paths.Executable(tools.Seatbelt) {
			return tools, &Unavailable{tools.Seatbelt + " is missing", "use a version of macOS that has it"}
		}
	default:
		return tools, &Unavailable{"there is no sandbox for " + runtime.GOOS, "use Linux or macOS"}
	}
	return tools, nil
}
