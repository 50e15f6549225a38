package install

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/paths"
	"loopsh/shim"
	"loopsh/shim/wrapper"
)

// A Request asks for an agent to be started behind loopsh.
type Request struct {
	// Places has the workspace as its Root.
	Places paths.Places
	// Dir is the current folder.
	Dir string
	// Mode is the session's, or empty for that of the settings.
	Mode action.Mode
	// Command is the agent's program and arguments.
	Command []string
	// As names the agent, if its program does not show which it is.
	As string
}

// A Launch is an agent that is ready to start. Run removes what was made for it.
type Launch struct {
	// Session is the id of the agent's session.
	Session string
	// Notes say what will not be held to the rules.
	Notes []string
	// Limits are the agent's own, which its session has to enforce in its place.
	Limits []action.Limits

	places paths.Places
	// cwd is the folder in which the agent starts.
	cwd string
	// dir holds the stand-ins and the agent's extra settings.
	dir     string
	program string
	args    []string
	// pinned are loopsh's own variables, and env the others that the agent gets on top of ours.
	pinned, env []string
}

// ErrNoProgram is returned when the agent is not installed.
var ErrNoProgram = errors.New("no such program")

// A ShellNotReplacedError is why an agent's commands would not all reach loopsh.
type ShellNotReplacedError struct{ Cause, Fix string }

func (u *ShellNotReplacedError) Error() string { return u.Cause }

// Prepare makes the stand-ins for one run. It changes none of the user's files.
func Prepare(ctx context.Context, r Request) (*Launch, error) {
	if len(r.Places.Own) == 0 {
		return nil, errors.New("loopsh cannot find its own program")
	}
	program, err := findProgram(r.Places, r.Command[0])
	if err != nil {
		return nil, err
	}
	a, known := recognise(program)
	if r.As != "" {
		if a, err = agentNamed(r.As); err != nil {
			return nil, err
		}
	} else if !known {
		a = agent{name: "run", title: filepath.Base(program), catch: catchUnknown}
	}
	l := &Launch{Session: a.name + "-" + strings.ToLower(rand.Text()[:8]), places: r.Places, program: program, args: slices.Clone(r.Command[1:])}
	l.cwd = paths.Resolve(r.Dir)
	l.dir = filepath.Join(r.Places.State, shim.RunsFolder, strconv.Itoa(os.Getpid())+"-"+l.Session)
	// An empty one is pinned too, or a project's .env, which some agents load, could set it.
	l.pinned = []string{
		"LOOPSH_SESSION=" + l.Session, "LOOPSH_WORKSPACE=" + r.Places.Root, "LOOPSH_MODE=" + string(r.Mode),
		"LOOPSH_OWNER=" + strconv.Itoa(os.Getpid()), "LOOPSH_SETTINGS=" + os.Getenv("LOOPSH_SETTINGS"), "LOOPSH_LINE=", "LOOPSH_CONFINED=", shim.ClientVariable + "=",
	}
	// An empty entry, as a stray colon leaves, has each stand-in load its libraries from the workspace.
	if folders := filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")); slices.Contains(folders, "") {
		l.setenv("LD_LIBRARY_PATH", strings.Join(slices.DeleteFunc(folders, func(dir string) bool { return dir == "" }), ":"))
	}
	if err := l.catch(ctx, a); err != nil {
		l.Discard()
		if uncaught, ok := errors.AsType[*ShellNotReplacedError](err); ok {
			uncaught.Cause = a.title + " cannot be caught, so it was not started: " + uncaught.Cause
		}
		if uncarried, ok := errors.AsType[*LimitsError](err); ok {
			uncarried.Cause = a.title + " would lose a limit, so it was not started: " + uncarried.Cause
		}
		return nil, err
	}
	return l, nil
}

func (l *Launch) catch(ctx context.Context, a agent) error {
	for i, arg := range l.options() {
		if flag, _, _ := strings.Cut(arg, "="); listed(a.elsewhere, flag) && (i == 0 || strings.HasPrefix(arg, "-")) {
			return &ShellNotReplacedError{"with " + flag + " another process runs its commands", "leave " + flag + " out"}
		}
	}
	pruneRuns(filepath.Dir(l.dir))
	if err := l.writeStandIn(l.shell(), ""); err != nil {
		return err
	}
	if len(l.args) > 0 && listed(a.chores, l.args[0]) {
		// Should some version take the word for a prompt, this much still holds.
		l.setenv("CLAUDE_CODE_SHELL", l.shell())
		return l.shadow("bash")
	}
	return a.catch(ctx, l)
}

// Discard removes what was made for a launch.
func (l *Launch) Discard() { os.RemoveAll(l.dir) }

// shell is the stand-in for an agent that can be told the path of its shell.
func (l *Launch) shell() string { return filepath.Join(l.dir, wrapper.StandIn) }

func (l *Launch) setenv(name, value string) { l.env = append(l.env, name+"="+value) }

// noteHooksOff warns if one of the flags with which an agent runs no hooks is given.
func (l *Launch) noteHooksOff(title, flags string) {
	for _, arg := range l.options() {
		if listed(flags, arg) {
			l.Notes = append(l.Notes, arg+" switches hooks off: commands are judged, but "+title+"'s file tools are not")
		}
	}
}

// write makes a private file for this run, and returns its path.
func (l *Launch) write(name string, text []byte) (string, error) {
	path := filepath.Join(l.dir, name)
	return path, os.WriteFile(path, text, 0o600)
}

// findProgram looks a command up as a shell does, passing over our own launchers.
func findProgram(places paths.Places, name string) (string, error) {
	if strings.Contains(name, "/") {
		if !paths.Executable(name) {
			return "", fmt.Errorf("%s: %w", name, ErrNoProgram)
		}
		return filepath.Abs(name)
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if path := filepath.Join(dir, name); filepath.IsAbs(dir) && paths.Executable(path) && !paths.Within(places.State, paths.Resolve(path)) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s: %w on PATH", name, ErrNoProgram)
}
