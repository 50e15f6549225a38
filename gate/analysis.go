package gate

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// An analysis is an action, or one part of a line, with what it runs, touches and needs.
type analysis struct {
	// Action is the whole action, also in the analysis of a part.
	action.Action
	// hostname is that of a WebFetch.
	hostname string
	places   paths.Places
	// hasSandbox is set if the action is a line, and the sandbox works and is enabled.
	hasSandbox bool

	fx *effects.Effects
	// commands and files are all that fx runs and touches, at any depth.
	commands []*effects.Command
	files    []effects.File
	// secrets is that of the whole action.
	secrets *secretFinder
	// placed caches placedCommands.
	placed []placedCommand

	// The remaining fields are set by needFinder.fill.

	// needs is the least that lets the line work, and cause the main reason for it.
	needs  action.Needs
	cause  needCause
	grants action.Grants
	// remote is what the proxy lets the line do. missingReads are the services that allowReads lacks for its reads.
	remote       action.RemoteGrant
	missingReads []action.ReadService
	// remoteIfAsked is what a yes to the line adds to remote.
	remoteIfAsked action.RemoteGrant
	// noRule says why no allow rule covers where the line connects to, or is "".
	noRule string
	// pathNeed is set when a path is among the reasons, and no Read rule covers it. askedFiles are those accesses.
	pathNeed   bool
	askedFiles []effects.File
	// sources are the repositories that commands fetch from which would otherwise need the host.
	// A rule that would let the whole line run there also covers reading these.
	sources []string
	// closedCause is the first of them that the sandbox forbids, and readCause the first that it only does not show.
	closedCause, readCause needCause
	// confined is set when the line will run in the sandbox.
	confined bool
}

// newAnalysis checks the action's input and finds its effects, but not yet its needs.
func (g Gate) newAnalysis(act action.Action) (*analysis, error) {
	if !filepath.IsAbs(act.Dir) && act.Tool != action.WebFetch {
		return nil, fmt.Errorf("the working folder %q is not an absolute path", act.Dir)
	}
	malformed := act.Input == "" || len(act.Input) > effects.MaxBytes || strings.Contains(act.Input, "\x00")
	if malformed && act.Tool != action.Bash {
		return nil, errors.New("the path or address is empty, too long or has a NUL in it")
	}
	a := &analysis{Action: act, places: g.Settings.Places}
	fx := &effects.Effects{}
	var err error
	switch act.Tool {
	case action.Bash:
		a.hasSandbox = g.Sandbox && g.Settings.Sandbox.Enabled
		fx, err = effects.Of(act.Input, effects.Start{
			Places: a.places, Dir: act.Dir, Environ: g.Environ, Args: act.Args, Options: act.ShellOptions,
			Exported: act.Exported, Declarations: act.Declarations, OpenInput: act.OpenInput,
		})
	case action.Read:
		fx.Files = []effects.File{effects.Touch(act.Dir, a.places.Absolute(act.Dir, act.Input), program.Read)}
	case action.Edit:
		fx.Files = []effects.File{effects.Touch(act.Dir, a.places.Absolute(act.Dir, act.Input), program.Write)}
	case action.WebFetch:
		a.hostname, err = hostnameOf(act.Input)
	default:
		err = fmt.Errorf("there is no tool called %q", act.Tool)
	}
	if err != nil {
		return nil, err
	}
	return a.withEffects(fx), nil
}

func hostnameOf(address string) (string, error) {
	u, err := url.Parse(address)
	isWeb := err == nil && (u.Scheme == "http" || u.Scheme == "https")
	if !isWeb || u.Hostname() == "" || strings.Contains(u.Host, "*") {
		return "", fmt.Errorf("%q is not an http or https address", address)
	}
	return strings.ToLower(strings.TrimSuffix(u.Hostname(), ".")), nil
}

// withEffects returns an analysis of other effects of the same action. Its needs are not yet set.
func (a *analysis) withEffects(fx *effects.Effects) *analysis {
	return &analysis{
		Action: a.Action, hostname: a.hostname, places: a.places, hasSandbox: a.hasSandbox, secrets: a.secrets,
		fx: fx, commands: slices.Collect(fx.All()), files: fx.Touched(),
	}
}

// commandAlone returns the effects of a line that has nothing but cmd.
func commandAlone(cmd *effects.Command) *effects.Effects {
	return &effects.Effects{Commands: []*effects.Command{cmd}, Simple: true}
}

// withoutCommands returns what is left of a line without its commands, such as its redirections.
func withoutCommands(fx *effects.Effects) *effects.Effects {
	return &effects.Effects{Files: fx.Files, Matches: fx.Matches, Doubts: fx.Doubts}
}

func (a *analysis) isSingleCommand() bool { return a.fx.Simple && len(a.fx.Commands) == 1 }

// beyondReading says what the action does other than read, or returns "".
func (a *analysis) beyondReading() string {
	for _, f := range a.files {
		if f.Access.Changes() {
			return "this writes to " + describe(a.places, f)
		}
	}
	for _, cmd := range a.commands {
		if cmd.Kind != program.Reader && cmd.Kind != program.Inspector {
			return commandDoubt(cmd)
		}
		if len(cmd.Variables) > 0 {
			return variableDoubt(cmd)
		}
	}
	return ""
}

// runsProjectCode reports whether anything but git, gh and the system's file tools may run.
func (a *analysis) runsProjectCode() bool { return slices.ContainsFunc(a.commands, mayRunProjectCode) }

func mayRunProjectCode(cmd *effects.Command) bool {
	isTool := cmd.Kind == program.Reader || ((cmd.Utility || cmd.GH != nil) && cmd.Doubt == "")
	return !isTool || cmd.ProjectCode || len(cmd.Variables) > 0
}

// words returns the words of each command.
func (a *analysis) words() [][]string {
	all := make([][]string, len(a.commands))
	for i, cmd := range a.commands {
		all[i] = make([]string, len(cmd.Words))
		for j, word := range cmd.Words {
			all[i][j] = word.Text
		}
	}
	return all
}

// abbreviate shortens a command for a message. It drops whole words, because the log could not
// recognise and redact half of a secret.
func abbreviate(words []program.Word) string {
	const maxLength = 60
	length := 0
	for i, word := range words {
		length += len(word.Text) + 1
		if length > maxLength && i > 0 {
			return program.Join(words[:i]).String() + " …"
		}
	}
	return program.Join(words).String()
}
