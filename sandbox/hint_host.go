package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"loopsh/gate/action"
	"loopsh/internal/paths"
)

var socketSigns = []string{"connect", "sock"}

// socket explains a socket of the host's, such as Docker's or a database's.
func (e *evidence) socket(m message) hint {
	if !m.has("cannot", "can't", "not ", "n't ", "fail", "error", "refused", "denied", "no such") {
		return ""
	}
	for _, name := range m.names() {
		if !filepath.IsAbs(name) {
			continue
		}
		path := paths.Resolve(name)
		info, err := os.Stat(path)
		if err == nil && info.Mode().Type() == fs.ModeSocket && !e.sees(path) {
			return hint("the host's socket " + e.line.Places.Display(path) + " is out of the sandbox's reach; " +
				withNeed("host"))
		}
	}
	return ""
}

// A hostService is something of the host's that programs miss without naming a path.
type hostService struct {
	name  string
	signs []string
	// available reports whether a line would have had it outside the sandbox.
	available func(*evidence) bool
}

var hostServices = []hostService{
	{"ssh-agent", []string{"authentication agent"}, hasVariable("SSH_AUTH_SOCK")},
	{"D-Bus", []string{"connect to bus", "scope bus"}, func(*evidence) bool { return onHost("/run/dbus") }},
	{"the display", []string{"open display", "$display"}, hasVariable("DISPLAY", "WAYLAND_DISPLAY")},
	{"gpg-agent", []string{"gpg-agent", "gpg failed to sign", "no secret key"}, func(e *evidence) bool {
		return onHost(e.line.Places.Home+"/.gnupg") || hasVariable("GNUPGHOME")(e)
	}},
	{"sudo", []string{"no new privileges", "sudo: perm_", "sudo: /etc/sudo", "owned by uid 0"}, func(*evidence) bool {
		return !strings.Contains(readPart("/proc/self/status", 0, 1<<14), "NoNewPrivs:\t1")
	}},
	{"the terminal", []string{"/dev/tty: no such device", "open /dev/tty", "'/dev/tty'"}, func(*evidence) bool {
		terminal, err := os.Open("/dev/tty")
		terminal.Close()
		return err == nil
	}},
	{"changing a file's owner", []string{"cannot change ownership", "changing ownership of"}, func(*evidence) bool {
		return os.Geteuid() == 0
	}},
}

func hasVariable(names ...string) func(*evidence) bool {
	return func(e *evidence) bool {
		return slices.ContainsFunc(names, func(name string) bool { return e.callerEnv.Get(name) != "" })
	}
}

func serviceSigns() (signs []string) {
	for _, service := range hostServices {
		signs = append(signs, service.signs...)
	}
	return signs
}

func (e *evidence) service(m message) hint {
	for _, service := range hostServices {
		if m.has(service.signs...) && service.available(e) {
			return hint(service.name + " is out of the sandbox's reach; " + withNeed("host"))
		}
	}
	return ""
}

// The signs of a program that looks for NVIDIA's GPUs, for AMD's, and for any.
var (
	nvidiaSigns = []string{"nvidia", "nvml", "cuda"}
	amdSigns    = []string{"rocm", "no hip", "hiperror", "hsa_", "rock module"}
	gpuSigns    = slices.Concat(nvidiaSigns, amdSigns, []string{"vulkan", "vk_error", "opencl", "gpu"})
)

const noGPU hint = `the sandbox does not show the host's GPU; add "gpu" to sandbox.devices`

// gpu explains a program that found no GPU, if the host has one of the kind that it looked for.
func (e *evidence) gpu(m message) hint {
	lacks := m.has("no cuda", "no nvidia", "no hip", "no gpu", "no rocm", "no device", "nodevice", "no_device",
		"not available", "unavailable", "available: false", "n't communicate", "failed to initialize", "cuinit",
		"incompatible_driver", "not loaded", "failed to detect", "no supported", "no compatible", "no suitable")
	if !lacks || slices.Contains(e.line.Devices, action.GPU) {
		return ""
	}
	for _, device := range e.gpus() {
		switch {
		case device == "/dev/dxg": // WSL has this one for every make
		case m.has(nvidiaSigns...) && !strings.HasPrefix(device, "/dev/nvidia"):
			continue
		case m.has(amdSigns...) && device != "/dev/kfd":
			continue
		}
		return noGPU
	}
	return ""
}

// variable explains a message that misses one of the withheld variables.
func (e *evidence) variable(m message) hint {
	if !m.has(" set", "missing", "requir", "keyerror", "unbound", "defined", "empty", "provide", "found",
		"no ", "need") {
		return ""
	}
	for _, name := range e.withheld {
		if slices.Contains(identifiers(m.text), name) {
			return whyWithheld(name)
		}
	}
	return ""
}

// expandedVariable explains a withheld variable that the line itself uses, which bash takes as empty in silence.
func (e *evidence) expandedVariable() hint {
	for _, name := range e.withheld {
		if !strings.Contains(e.command, name) || strings.Contains(e.command, name+"=") {
			continue
		}
		for _, rest := range strings.Split(e.command, "$")[1:] {
			if strings.HasPrefix(strings.TrimLeft(rest, "{#"), name) && slices.Index(identifiers(rest), name) == 0 {
				return whyWithheld(name)
			}
		}
	}
	return ""
}

func identifiers(text string) []string {
	separates := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.FieldsFunc(text, separates)
}

func whyWithheld(name string) hint {
	return hint(name + " looks secret, so the sandbox withholds it; add it to sandbox.env.keep")
}
