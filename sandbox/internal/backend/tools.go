// Package backend starts the sandbox's processes: a session's holder, and the
// supervisor of each line under bubblewrap or Seatbelt.
package backend

import (
	"errors"
	"os"
	"runtime"
	"strings"

	"loopsh/internal/paths"
)

// Seatbelt is set on macOS.
const Seatbelt = runtime.GOOS == "darwin"

// Tools are the programs that the sandbox is made with. One that is missing is empty.
type Tools struct {
	// Confiner is bwrap or sandbox-exec.
	Confiner, Nsenter, Git string
}

// A Trouble is why the sandbox does not work, or not fully, and what to do about it.
type Trouble struct{ Cause, Fix string }

func (t *Trouble) Error() string { return t.Cause + "; " + t.Fix }

// Find looks for the Tools.
func Find(lookPath func(name string) (string, error)) (Tools, error) {
	var tools Tools
	var err error
	tools.Git, _ = lookPath("git")
	switch runtime.GOOS {
	case "linux":
		tools.Nsenter, _ = lookPath("nsenter")
		if tools.Confiner, err = lookPath("bwrap"); err != nil {
			return tools, &Trouble{"bubblewrap is not installed", "install it, for example with `sudo apt install bubblewrap`"}
		}
	case "darwin":
		if tools.Confiner = "/usr/bin/sandbox-exec"; !paths.Executable(tools.Confiner) {
			return tools, &Trouble{tools.Confiner + " is missing", "use a version of macOS that has it"}
		}
	default:
		return tools, &Trouble{"there is no sandbox for " + runtime.GOOS, "use Linux or macOS"}
	}
	return tools, nil
}

// A Machine holds the facts that explain why namespaces are refused.
type Machine struct {
	// AppArmor restricts user namespaces, as on Ubuntu 24.04.
	AppArmor bool
	// Container is set inside Docker or Podman.
	Container bool
	// Disabled names a sysctl that switches user namespaces off.
	Disabled string
}

// ThisMachine looks the facts up.
func ThisMachine() Machine {
	sysctl := func(name string) string {
		text, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(name, ".", "/"))
		return strings.TrimSpace(string(text))
	}
	_, docker := os.Stat("/.dockerenv")
	_, podman := os.Stat("/run/.containerenv")
	m := Machine{AppArmor: sysctl("kernel.apparmor_restrict_unprivileged_userns") == "1", Container: docker == nil || podman == nil}
	for _, name := range []string{"kernel.unprivileged_userns_clone", "user.max_user_namespaces"} {
		if sysctl(name) == "0" {
			m.Disabled = name
		}
	}
	return m
}

// Diagnose names the cause of a failure to start from what the programs printed.
func (m Machine) Diagnose(output string) *Trouble {
	said, _, _ := strings.Cut(strings.TrimSpace(output), "\n")
	has := func(parts ...string) bool {
		for _, part := range parts {
			if strings.Contains(strings.ToLower(said), part) {
				return true
			}
		}
		return false
	}
	refused := has("namespace", "uid map", "rtm_newaddr", "mount proc", "/ slave", "pivot_root")
	switch {
	case refused && m.Container, has("mount proc"):
		return &Trouble{"this container does not allow a sandbox in it (" + said + ")",
			"start it with --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined"}
	case refused && m.Disabled != "":
		return &Trouble{"user namespaces are switched off (" + said + ")", "have an administrator raise the sysctl " + m.Disabled}
	case refused && m.AppArmor:
		return &Trouble{"AppArmor keeps bubblewrap from making a user namespace (" + said + ")",
			"run `sudo apt install apparmor-profiles && sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`"}
	case refused, has("sandbox_apply"):
		return &Trouble{"the system refuses to start a sandbox (" + said + ")", "start the agent outside any other sandbox, with its own switched off"}
	case has("unknown option"):
		return &Trouble{"bubblewrap is too old (" + said + ")", "install version 0.6 or later"}
	case has("maximum number of arguments"):
		return &Trouble{"there are too many single files to hide or protect", "name their folders in the rules instead"}
	}
	return &Trouble{"the sandbox did not start (" + said + ")", "mend what that names, and try again"}
}

// explain turns a failure to start into a Trouble.
func explain(output string, err error) error {
	if trouble, ok := errors.AsType[*Trouble](err); ok {
		return trouble
	}
	return ThisMachine().Diagnose(output + "\n" + err.Error())
}
