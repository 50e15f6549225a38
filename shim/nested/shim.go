package nested

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/gate/settings"
	"loopsh/internal/paths"
)

// IsShellName reports whether loopsh is a shell, and not a shim, when it is called by this name.
func IsShellName(name string) bool {
	name = strings.TrimPrefix(name, "-") // as a login shell is called
	return slices.Contains([]string{"bash", "sh", "zsh"}, name) || strings.HasPrefix(name, "loopsh")
}

// A Shim is this process, called under another program's name.
type Shim struct {
	args []string
	// folder is that of the shims, if it was found, and program is the path of the real program.
	folder, program string
	// reentered is set when this very call was passed on already, and the real program has executed the shim again.
	reentered bool
	// delegated is set by judge if the server may run the program in the shim's place.
	delegated bool
}

// passedVariable holds a call's id, and the program that the call was passed on to. A version manager's launcher,
// such as pyenv's, may look for the system's program on PATH and find the shim. Without this variable, the two
// would execute each other for ever.
const passedVariable = "LOOPSH_PASSED"

// callID stays the same across exec, for as long as the process is running the same command.
func callID(args []string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %q %q", os.Getpid(), filepath.Base(args[0]), args[1:]))
	return fmt.Sprintf("%.8x:", sum)
}

// Find returns the shim that args call, or nil if they call loopsh itself.
func Find(args []string) *Shim {
	name := filepath.Base(args[0])
	if IsShellName(name) {
		return nil
	}
	search := filepath.SplitList(os.Getenv("PATH"))
	s := &Shim{args: args}
	if passedTo, ok := strings.CutPrefix(os.Getenv(passedVariable), callID(args)); ok {
		tried := func(folder string) bool { return filepath.Join(folder, name) == filepath.Clean(passedTo) }
		later := slices.Clone(search[slices.IndexFunc(search, tried)+1:])
		s.program = lookPath(name, slices.DeleteFunc(later, tried))
		s.reentered = true
	} else {
		s.program = lookPath(name, slices.Concat(search, filepath.SplitList(paths.DefaultPath)))
	}
	for _, folder := range append([]string{filepath.Dir(args[0])}, search...) {
		if filepath.IsAbs(folder) && holdsShims(folder) {
			s.folder = folder
			break
		}
	}
	if s.folder == "" && s.program == "" {
		return nil // the user has given loopsh a name of their own
	}
	return s
}

func holdsShims(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, configFile))
	return err == nil
}

// lookPath returns the first program of that name which is not loopsh, or "".
func lookPath(name string, search []string) string {
	for _, folder := range search {
		if program := filepath.Join(folder, name); paths.Executable(program) && !isLoopsh(program) {
			if !filepath.IsAbs(program) {
				program = "./" + program
			}
			return program
		}
	}
	return ""
}

func isLoopsh(program string) bool {
	self, err := os.Executable()
	if err != nil {
		return false
	}
	mine, errMine := os.Stat(self)
	theirs, errTheirs := os.Stat(program)
	return holdsShims(filepath.Dir(program)) || (errMine == nil && errTheirs == nil && os.SameFile(mine, theirs))
}

// Exec replaces this process with the real program, if that is allowed. Otherwise it returns
// the refusal. The shim that only sends a Report returns nil once it has done so.
func (s *Shim) Exec(ctx context.Context) *Reply {
	// The folder may be gone, which is no reason to stop "rm" from cleaning up.
	dir, err := syscall.Getwd()
	if err != nil {
		dir = "/nonexistent"
	}
	name := filepath.Base(s.args[0])
	if name == reporter {
		if err := s.report(dir); err != nil {
			return &Reply{Reason: "the shell's state cannot be passed on: " + err.Error()}
		}
		return nil
	}
	reply := s.judge(ctx, append([]string{name}, s.args[1:]...), dir)
	if !reply.Allowed {
		return &reply
	}
	if s.program == "" {
		return &Reply{Reason: name + " is not on PATH"}
	}
	if s.delegated {
		s.delegate()
	}
	os.Setenv(passedVariable, callID(s.args)+s.program)
	// Some programs find their own files by argv[0], as Python does its virtual environment,
	// and on PATH they would find the shim. rm only starts its messages with it.
	if s.args[0] != "rm" {
		s.args[0] = s.program
	}
	err = syscall.Exec(s.program, s.args, os.Environ())
	if errors.Is(err, syscall.ENOEXEC) {
		err = syscall.Exec("/bin/sh", slices.Concat([]string{"sh", s.program}, s.args[1:]), os.Environ())
	}
	return &Reply{Reason: fmt.Sprintf("%s could not be started: %v", s.program, err)}
}

// delegate asks the server to run the program. If it does, this process prints the output and exits.
func (s *Shim) delegate() {
	args := append([]string{s.program}, s.args[1:]...)
	stdout, _ := os.Stdout.Stat() // one that is closed is not the same as any other
	stderr, _ := os.Stderr.Stat()
	question := message{Args: args, Delegate: true, OneStream: os.SameFile(stdout, stderr)}
	reply, err := s.send(os.Getenv(Variable), question)
	if err != nil || reply.Output == nil {
		return
	}
	_, _ = os.Stderr.Write(reply.Output.Stderr) // there is nowhere to report a failure
	_, _ = os.Stdout.Write(reply.Output.Stdout)
	os.Exit(reply.Output.Code)
}

// judge decides on the call by itself if no rule matches, and otherwise asks the server.
func (s *Shim) judge(ctx context.Context, args []string, dir string) Reply {
	if s.folder == "" || s.reentered {
		return Reply{Allowed: true} // in either case, it is as if the program were called by its full path
	}
	var g gate.Gate
	c, err := readConfig(filepath.Join(s.folder, configFile))
	if err == nil {
		g, err = c.gate()
	}
	if err != nil {
		return Reply{Reason: "the rules for nested commands cannot be read: " + err.Error()}
	}
	s.delegated = slices.Contains(c.Delegated, args[0])
	v := g.JudgeNested(ctx, args, dir)
	if v.Decision == action.Allow {
		return Reply{Allowed: true}
	}
	reply, err := s.send(os.Getenv(Variable), message{Dir: dir, Args: g.FollowLinksOutOfTmp(args, dir)})
	switch {
	case err == nil:
		return reply
	case v.Decision == action.Ask:
		return Reply{
			Reason: v.Reason + ", and its line cannot be asked",
			Hint:   "the line has ended, or " + Variable + " was not passed on; send the command as a line of its own",
		}
	}
	return Reply{Reason: v.Reason, Hint: v.Hint}
}

func readConfig(path string) (c config, err error) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &c)
	}
	if err == nil && c.Version != version {
		err = errors.New("they are another version's")
	}
	return c, err
}

// gate returns a gate with the rules of c.
func (c config) gate() (gate.Gate, error) {
	s := &settings.Settings{Places: c.Places, Mode: action.Default}
	var errs []error
	parse := func(from []configRule, effect action.Decision) (list rules.List) {
		for _, stored := range from {
			rule, err := rules.Parse(stored.Text, effect, s.Anchors())
			errs = append(errs, err)
			rule.Source = stored.Source
			list = append(list, rule)
		}
		return list
	}
	s.Deny = parse(c.Deny, action.Deny)
	s.Ask = parse(c.Ask, action.Ask)
	return gate.Gate{Settings: s}, errors.Join(errs...)
}

// send delivers a message to the server at an Endpoint's address, and waits for the reply.
func (s *Shim) send(address string, m message) (reply Reply, err error) {
	socket, token, _ := strings.Cut(address, ":")
	m.Token = token
	var conn *net.UnixConn
	path := filepath.Join(filepath.Dir(s.folder), filepath.Base(socket))
	err = withAddress(path, func(address *net.UnixAddr) (err error) {
		conn, err = net.DialUnix("unix", nil, address)
		return err
	})
	if err != nil {
		return Reply{}, err
	}
	defer conn.Close()
	if err := json.NewEncoder(conn).Encode(m); err != nil {
		return Reply{}, err
	}
	err = json.NewDecoder(conn).Decode(&reply)
	return reply, err
}
