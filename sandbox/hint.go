package sandbox

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/sandbox/egress"
	"loopsh/sandbox/internal/plan"
)

// A Hint says what the sandbox blocked, and the way forward. The zero value is no hint.
type Hint struct {
	Text string
	// SuggestsNeed is set if a way forward is to put LOOPSH_NEEDS in front of the line.
	SuggestsNeed bool
}

// General is for a failure whose cause could not be seen.
var General = Hint{SuggestsNeed: true, Text: "the line ran in the sandbox, with no network and no writing to .git or outside the workspace; " +
	"if that is why it failed, put LOOPSH_NEEDS=network, LOOPSH_NEEDS=repo or LOOPSH_NEEDS=host in front of it"}

// A Failure is what is known of a confined line that failed.
type Failure struct {
	Line   plan.Line
	Plan   plan.Plan
	Stderr string
	// Refusal is the proxy's, if it made one while the line ran.
	Refusal *egress.Refusal
	// Withheld are the secret variables that the line did not get.
	Withheld []string
	// Foreign reports whether a path is, or would be, another user's that root can use only with its capabilities.
	Foreign func(path string) bool
	// Exists reports whether the host has a path, and Listening whether it has a port open.
	Exists    func(path string) bool
	Listening func(port uint16) bool
}

// ask returns a hint that starts with cause, and goes on to suggest a need.
func ask(cause, need string) Hint {
	return Hint{Text: cause + "put LOOPSH_NEEDS=" + need + " in front of the line", SuggestsNeed: true}
}

// Hint returns the cause and the way to ask for it, or nothing if the sandbox is not to blame.
func (f Failure) Hint() Hint {
	if f.Refusal != nil && f.Refusal.Private {
		return ask(f.Refusal.Error()+"; ", "network")
	} else if f.Refusal != nil {
		return ask(f.Refusal.Error()+"; add it there, or ", "network")
	}
	// The last complaint is the likeliest to have been fatal.
	for _, text := range slices.Backward(strings.Split(f.Stderr, "\n")) {
		m := message{text, strings.ToLower(text)}
		for _, cause := range []func(message) Hint{f.write, f.service, f.read, f.network, f.variable} {
			if hint := cause(m); hint.Text != "" {
				return hint
			}
		}
	}
	return Hint{}
}

// A message is one line of stderr.
type message struct{ text, lower string }

func (m message) has(parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(m.lower, part) })
}

// paths returns what may be paths in m, the likeliest first: quoted text, then words.
func (m message) paths(dir string) []string {
	var files []string
	add := func(name string) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		files = append(files, paths.Resolve(name))
	}
	for i, part := range strings.Split(strings.NewReplacer(`"`, "'", "‘", "'", "’", "'", "`", "'").Replace(strings.ReplaceAll(m.text, "n't", "")), "'") {
		if i%2 == 1 && part != "" {
			add(part)
		}
	}
	// In "script.sh: line 2: out/file: …", the first path is only the speaker.
	for _, word := range slices.Backward(strings.FieldsFunc(m.text, func(r rune) bool { return strings.ContainsRune(" :,()[]'\"`‘’", r) })) {
		add(word)
	}
	return files
}

func (f Failure) write(m message) Hint {
	readOnly := m.has("read-only file system", "erofs")
	if !readOnly && !m.has("resource busy", "ebusy", "operation not permitted") {
		return Hint{}
	}
	places := f.Line.Places
	for _, path := range m.paths(f.Line.Dir) {
		name := places.Display(path)
		switch {
		case f.Line.ReadOnly.Covers(path):
			return Hint{Text: name + " is read-only by an Edit deny or denyWrite in the settings"}
		case f.hidden(path):
			return f.whyHidden(path)
		case git.InDotGit(path) && !f.Line.Needs.Has(action.Repo) && !m.has("/config", "/hooks"):
			return ask(".git is read-only in the sandbox; ", "repo")
		case places.Protected(path), f.Plan.At(path).Kind == plan.Protected:
			return ask(name+" is protected, and read-only in the sandbox; ", "host")
		case readOnly && !places.Writable(path) && !places.InTmp(path) && (strings.Contains(m.text, path) || (strings.Contains(m.text, "../") && strings.Contains(m.text, "/"+filepath.Base(path)))):
			return ask("the sandbox blocked a write to "+name+", outside the workspace; add its folder to sandbox.filesystem.allowWrite, or ", "host")
		case m.has("busy") && slices.Contains(f.Plan.Pins, path):
			return ask(name+" holds a protected or hidden file, so the sandbox keeps it in place; ", "host")
		}
	}
	if m.has("cannot rename") && m.has("busy") { // sed -i names only its draft
		return ask("the file to be replaced is protected, hidden or under an Edit deny; if it is only protected, ", "host")
	}
	if readOnly {
		return ask("the sandbox blocked a write; add the folder to sandbox.filesystem.allowWrite, or ", "host")
	}
	return Hint{}
}

func (f Failure) hidden(path string) bool {
	return f.Plan.At(path).Kind.Hides() || f.Line.Hides(path)
}

func (f Failure) whyHidden(path string) Hint {
	name := f.Line.Places.Display(path)
	if f.Line.Hides(path) {
		return Hint{Text: name + " is hidden by a Read deny or denyRead in the settings"}
	}
	return ask(name+" is hidden in the sandbox; allow it with a Read rule, or ", "host")
}

func (f Failure) read(m message) Hint {
	missing := m.has("no such file", "enoent")
	if m.has("cannot create special file") {
		return Hint{Text: "a hidden file cannot be copied; leave it out, or allow it with a Read rule"}
	}
	if !missing && !m.has("permission denied", "eacces", "operation not permitted", "unsupported file type", "can only add regular files") {
		return Hint{}
	}
	for _, path := range m.paths(f.Line.Dir) {
		switch {
		case f.hidden(path) && (!missing || f.Exists(path)):
			return f.whyHidden(path)
		case !missing && f.Line.Places.InWorkspace(path) && f.Foreign(path):
			return ask("in the sandbox root has no power over other users' files; run the agent as their owner, or ", "host")
		case missing && paths.Within("/tmp", path) && path != "/tmp" && f.Line.Places.InTmp(path) && f.Exists(path) &&
			!slices.Contains(f.Line.Reach.Reads, path):
			return Hint{Text: "the sandbox has a /tmp of its own; name " + path + " in the line to have it brought in"}
		}
	}
	return Hint{}
}

// services are how programs say that they cannot reach the host, and what they were after.
var services = [][2]string{
	{"docker.sock", "Docker's socket"}, {"docker daemon", "Docker's socket"}, {"podman.sock", "Podman's socket"},
	{"authentication agent", "ssh-agent"}, {"gpg-agent", "gpg-agent"}, {"gpg failed to sign", "gpg-agent"},
	{"connect to bus", "D-Bus"}, {"/tmp/tmux-", "the host's tmux"}, {"open display", "the display"},
	{"no new privileges", "sudo"}, {"/.s.pgsql.", "the database's socket"}, {"mysqld.sock", "the database's socket"},
	{"/dev/tty", "the terminal"}, {"cannot change ownership to uid", "changing a file's owner"},
}

func (Failure) service(m message) Hint {
	for _, service := range services {
		if m.has(service[0]) {
			return ask(service[1]+" is out of the sandbox's reach; ", "host")
		}
	}
	return Hint{}
}

func (f Failure) network(m message) Hint {
	if f.Plan.HostNetwork {
		return Hint{}
	}
	if m.has("connection refused", "econnrefused", "failed to connect", "couldn't connect") && m.has("localhost", "127.0.0.1", "::1") && !m.has("lookup") {
		for _, word := range strings.FieldsFunc(m.text, func(r rune) bool { return strings.ContainsRune(" :,()/'\"=", r) }) {
			port, err := strconv.ParseUint(word, 10, 16)
			if err == nil && !slices.Contains(f.Line.LocalPorts, uint16(port)) && f.Listening(uint16(port)) {
				return ask(fmt.Sprintf("port %d is open on the host, not in the sandbox; add it to sandbox.network.allowLocalPorts, or ", port), "network")
			}
		}
		return Hint{}
	}
	if strings.Contains(m.text, "ENOTFOUND") || m.has("network is unreachable", "enetunreach", "resolve host", "name resolution", "eai_again",
		"dial tcp: lookup", "unknownhostexception", "unknown host", "failed to lookup address", "name or service not known",
		"nodename nor servname", "temporary failure resolving") || (m.has("failed to connect to") && m.has(" port ")) {
		hint := ask("the sandbox has no network; ", "network")
		hint.Text += ", or list the host in sandbox.network.allowedDomains"
		return hint
	}
	return Hint{}
}

func (f Failure) variable(m message) Hint {
	words := strings.FieldsFunc(m.text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for _, name := range f.Withheld {
		if slices.Contains(words, name) {
			return ask(name+" looks secret, so the sandbox withholds it; add it to sandbox.env.keep, or ", "host")
		}
	}
	return Hint{}
}
