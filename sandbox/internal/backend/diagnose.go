package backend

import (
	"os"
	"slices"
	"strings"
)

// Unavailable says why the sandbox does not work, or not fully, and what to do about it.
type Unavailable struct{ Cause, Fix string }

func (u *Unavailable) Error() string { return u.Cause + "; " + u.Fix }

// A machine holds the facts that explain why namespaces are refused.
type machine struct {
	// appArmor restricts user namespaces, as on Ubuntu 24.04.
	appArmor bool
	// container is set inside Docker or Podman.
	container bool
	// disabled names a sysctl that switches user namespaces off.
	disabled string
}

func thisMachine() machine {
	sysctl := func(name string) string {
		text, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(name, ".", "/"))
		return strings.TrimSpace(string(text))
	}
	_, docker := os.Stat("/.dockerenv")
	_, podman := os.Stat("/run/.containerenv")
	m := machine{
		appArmor:  sysctl("kernel.apparmor_restrict_unprivileged_userns") == "1",
		container: docker == nil || podman == nil,
	}
	for _, name := range []string{"kernel.unprivileged_userns_clone", "user.max_user_namespaces"} {
		if sysctl(name) == "0" {
			m.disabled = name
		}
	}
	return m
}

const (
	dockerFix = "start it with --security-opt seccomp=unconfined --security-opt apparmor=unconfined " +
		"--security-opt systempaths=unconfined"
	appArmorFix = "run `sudo apt install apparmor-profiles && " +
		"sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && " +
		"sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`"
)

// diagnose names the cause of a failure to start from what the programs printed.
func (m machine) diagnose(output string) *Unavailable {
	said, _, _ := strings.Cut(strings.TrimSpace(output), "\n")
	lower := strings.ToLower(said)
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(lower, part) })
	}
	because := func(cause, fix string) *Unavailable { return &Unavailable{cause + " (" + said + ")", fix} }
	refused := has("namespace", "uid map", "rtm_newaddr", "mount proc", "/ slave", "pivot_root")
	switch {
	case refused && m.container, has("mount proc"):
		return because("this container does not allow a sandbox in it", dockerFix)
	case refused && m.disabled != "":
		return because("user namespaces are switched off", "have an administrator raise the sysctl "+m.disabled)
	case refused && m.appArmor:
		return because("AppArmor keeps bubblewrap from making a user namespace", appArmorFix)
	case refused, has("sandbox_apply"):
		const fix = "start the agent outside any other sandbox, with its own switched off"
		return because("the system refuses to start a sandbox", fix)
	case has("unknown option"):
		return because("bubblewrap is too old", "install version 0.6 or later")
	case has("maximum number of arguments"):
		return &Unavailable{"there are too many single files to show, hide or protect", "name their folders instead"}
	}
	return because("the sandbox did not start", "mend what that names, and try again")
}
