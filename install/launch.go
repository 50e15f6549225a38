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
	// Workspace is the top of that session's.
	Workspace string
	// Notes say what the rules will not apply to.
	Notes []string
	// Limits are the agent's own, which its session has to enforce in its place.
	Limits []action.Limits
	// UnseenEdits is set if it is known that no hook will hear of the edits by the agent's own tools.
	UnseenEdits bool

	places paths.Places
	// cwd is the folder in which the agent starts.
	cwd string
	// dir holds the stand-ins and the agent's extra settings.
	dir     string
	program string
	args    []string
	// sessionEnv are loopsh's own variables, and env the others that the agent gets on top of ours.
	sessionEnv, env []string
}

// ErrNoProgram is returned when the agent is not installed.
var ErrNoProgram = errors.New("no such program")

// A Refusal says why an agent was not started, and what the user can do about it.
type Refusal struct{ Cause, Fix string }

func (r *Refusal) Error() string { return r.Cause }

// shellNotReplaced is the Refusal for an agent whose commands would not all reach loopsh.
func shellNotReplaced(cause, fix string) error {
	return &Refusal{"cannot be caught, so it was not started: " + cause, fix}
}

// limitLost is the Refusal for an agent that has a limit of its own which loopsh cannot enforce.
func limitLost(cause, fix string) error {
	return &Refusal{"would lose a limit, so it was not started: " + cause, fix}
}

// Prepare makes the stand-ins for one run. It changes none of the user's files.
func Prepare(ctx context.Context, r Request) (*Launch, error) {
	if len(r.Places.Own) == 0 {
		return nil, errors.New("loopsh cannot find its own program")
	}
	program, err := findProgram(r.Places, r.Command[0])
	if err != nil {
		return nil, err
	}
	a, err := chooseAgent(program, r.As)
	if err != nil {
		return nil, err
	}
	session := a.name + "-" + strings.ToLower(rand.Text()[:8])
	pid := strconv.Itoa(os.Getpid())
	l := &Launch{
		Session: session, Workspace: r.Places.Root,
		places: r.Places, program: program, args: slices.Clone(r.Command[1:]),
		cwd: paths.Resolve(r.Dir), dir: filepath.Join(r.Places.State, shim.RunsFolder, pid+"-"+session),
	}
	// The empty ones are set too. Otherwise a project's .env, which some agents load, could set them.
	l.sessionEnv = []string{
		"LOOPSH_SESSION=" + session, "LOOPSH_WORKSPACE=" + r.Places.Root, "LOOPSH_MODE=" + string(r.Mode),
		"LOOPSH_OWNER=" + pid, "LOOPSH_SETTINGS=" + os.Getenv("LOOPSH_SETTINGS"),
		"LOOPSH_LINE=", "LOOPSH_CONFINED=", shim.ClientVariable + "=",
	}
	// An empty entry, as a stray colon leaves, would make each stand-in load its libraries from the workspace.
	if folders := filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")); slices.Contains(folders, "") {
		folders = slices.DeleteFunc(folders, func(dir string) bool { return dir == "" })
		l.setenv("LD_LIBRARY_PATH", strings.Join(folders, ":"))
	}
	if err := l.prepare(ctx, a); err != nil {
		l.Discard()
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			refusal.Cause = a.title + " " + refusal.Cause
		}
		return nil, err
	}
	return l, nil
}

func (l *Launch) prepare(ctx context.Context, a agent) error {
	for i, arg := range l.options() {
		flag, _, _ := strings.Cut(arg, "=")
		if hasWord(a.remoteArgs, flag) && (i == 0 || strings.HasPrefix(arg, "-")) {
			return shellNotReplaced("with "+flag+" another process runs its commands", "leave "+flag+" out")
		}
	}
	pruneRuns(filepath.Dir(l.dir))
	if err := l.writeStandIn(l.standIn(), ""); err != nil {
		return err
	}
	if l.hasSubcommand(a.noModelCommands) {
		// If some version takes the subcommand for a prompt, its commands still reach loopsh.
		l.setenv("CLAUDE_CODE_SHELL", l.standIn())
		return l.putStandInsOnPath("bash")
	}
	return a.prepareRun(ctx, l)
}

// Discard removes what was made for a launch.
func (l *Launch) Discard() { os.RemoveAll(l.dir) }

// standIn is the stand-in for an agent that can be told the path of its shell.
func (l *Launch) standIn() string { return filepath.Join(l.dir, wrapper.StandIn) }

func (l *Launch) setenv(name, value string) { l.env = append(l.env, name+"="+value) }

func (l *Launch) note(text string) { l.Notes = append(l.Notes, text) }

// noteHooksOff warns if one of the flags with which an agent runs no hooks is given.
func (l *Launch) noteHooksOff(title, flags string) {
	for _, arg := range l.options() {
		if hasWord(flags, arg) {
			l.hooksOff(arg, title)
		}
	}
}

// hooksOff notes that a flag or a settings file keeps the agent from calling its hook.
func (l *Launch) hooksOff(cause, title string) {
	l.UnseenEdits = true
	l.note(cause + " switches hooks off: commands are judged, but " + title + "'s file tools are not")
}

// writeFile makes a private file for this run, and returns its path.
func (l *Launch) writeFile(name string, text []byte) (string, error) {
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
		path := filepath.Join(dir, name)
		if filepath.IsAbs(dir) && paths.Executable(path) && !paths.Within(places.State, paths.Resolve(path)) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s: %w on PATH", name, ErrNoProgram)
}
