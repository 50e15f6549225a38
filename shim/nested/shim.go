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

// ShellName reports whether loopsh is a shell when it is called by this name.
func ShellName(name string) bool {
	name = strings.TrimPrefix(name, "-") // as a login shell is called
	return slices.Contains([]string{"bash", "sh", "zsh"}, name) || strings.HasPrefix(name, "loopsh")
}

// A Shim is this process, called under another program's name.
type Shim struct {
	args []string
	// folder is that of the shims, if it was found, and program is the real one.
	folder, program string
	// again is set when the program that this very call became has handed it back.
	again bool
}

// passedVariable holds a call's identity, and the program that it was passed to.
// A version manager's stand-in, such as pyenv's, may look for the system's program
// on PATH and find the shim. The two would hand the call to each other for ever.
const passedVariable = "LOOPSH_PASSED"

func (s *Shim) identity() string {
	return fmt.Sprintf("%.8x:", sha256.Sum256(fmt.Appendf(nil, "%d %q %q", os.Getpid(), filepath.Base(s.args[0]), s.args[1:])))
}

// Find returns the shim that args call, or nil if they call loopsh itself.
func Find(args []string) *Shim {
	name := filepath.Base(args[0])
	if ShellName(name) {
		return nil
	}
	path := filepath.SplitList(os.Getenv("PATH"))
	s := &Shim{args: args, program: lookPath(name, append(slices.Clip(path), "/usr/local/bin", "/usr/bin", "/bin"))}
	if passed, ok := strings.CutPrefix(os.Getenv(passedVariable), s.identity()); ok {
		tried := func(folder string) bool { return filepath.Join(folder, name) == filepath.Clean(passed) }
		s.program, s.again = lookPath(name, slices.DeleteFunc(slices.Clone(path[slices.IndexFunc(path, tried)+1:]), tried)), true
	}
	for _, folder := range append([]string{filepath.Dir(args[0])}, path...) {
		if _, err := os.Stat(filepath.Join(folder, briefFile)); err == nil && filepath.IsAbs(folder) {
			s.folder = folder
			break
		}
	}
	if s.folder == "" && s.program == "" {
		return nil // the user has given loopsh a name of their own
	}
	return s
}

// lookPath returns the first program of that name which is not loopsh, or "".
func lookPath(name string, path []string) string {
	for _, folder := range path {
		if program := filepath.Join(folder, name); paths.Executable(program) && !isSelf(program) {
			if !filepath.IsAbs(program) {
				program = "./" + program
			}
			return program
		}
	}
	return ""
}

func isSelf(program string) bool {
	self, err := os.Executable()
	if err != nil {
		return false
	}
	mine, errMine := os.Stat(self)
	theirs, errTheirs := os.Stat(program)
	_, errShim := os.Stat(filepath.Join(filepath.Dir(program), briefFile))
	return errShim == nil || (errMine == nil && errTheirs == nil && os.SameFile(mine, theirs))
}

// Play becomes the real program if that is allowed. Otherwise it returns the
// refusal, or nil once a report has been sent.
func (s *Shim) Play(ctx context.Context) *Reply {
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
	if reply := s.judge(ctx, append([]string{name}, s.args[1:]...), dir); !reply.Allowed {
		return &reply
	}
	if s.program == "" {
		return &Reply{Reason: name + " is not on PATH"}
	}
	// Some programs find their own files by their name, as Python does its virtual
	// environment, and on PATH they would find the shim. rm only starts its messages with it.
	if os.Setenv(passedVariable, s.identity()+s.program); s.args[0] != "rm" {
		s.args[0] = s.program
	}
	err = syscall.Exec(s.program, s.args, os.Environ())
	if errors.Is(err, syscall.ENOEXEC) {
		err = syscall.Exec("/bin/sh", slices.Concat([]string{"sh", s.program}, s.args[1:]), os.Environ())
	}
	return &Reply{Reason: fmt.Sprintf("%s could not be started: %v", s.program, err)}
}

func (s *Shim) judge(ctx context.Context, args []string, dir string) Reply {
	if s.folder == "" || s.again {
		return Reply{Allowed: true} // either is as if it were called by its full path
	}
	g, err := readBrief(filepath.Join(s.folder, briefFile))
	if err != nil {
		return Reply{Reason: "the rules for nested commands cannot be read: " + err.Error()}
	}
	v := g.JudgeNested(ctx, args, dir)
	if v.Decision == action.Allow {
		return Reply{Allowed: true}
	}
	reply, err := s.send(message{Dir: dir, Args: g.FollowLinksOutOfTmp(args, dir)})
	if err != nil && v.Decision == action.Ask {
		return Reply{Reason: v.Reason + ", and its line cannot be asked", Hint: "the line has ended, or " + Variable + " was not passed on; send the command as a line of its own"}
	} else if err != nil {
		return Reply{Reason: v.Reason, Hint: v.Hint}
	}
	return reply
}

func readBrief(path string) (gate.Gate, error) {
	var b brief
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &b)
	}
	if err == nil && b.Version != version {
		err = errors.New("they are another version's")
	}
	s := &settings.Settings{Places: b.Places, Mode: action.Default}
	parse := func(from []briefRule, effect action.Decision) (list rules.List) {
		for _, r := range from {
			rule, bad := rules.Parse(r.Text, effect, s.Anchors())
			rule.Source, err = r.Source, errors.Join(err, bad)
			list = append(list, rule)
		}
		return list
	}
	s.Deny, s.Ask = parse(b.Deny, action.Deny), parse(b.Ask, action.Ask)
	return gate.Gate{Settings: s}, err
}

func (s *Shim) send(m message) (reply Reply, err error) {
	socket, token, _ := strings.Cut(os.Getenv(Variable), ":")
	m.Token = token
	var conn *net.UnixConn
	err = withAddress(filepath.Join(filepath.Dir(s.folder), filepath.Base(socket)), func(address *net.UnixAddr) (err error) {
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
