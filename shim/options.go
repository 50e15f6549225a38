package shim

import (
	"cmp"
	"encoding/json"
	"strconv"

	"loopsh/gate/action"
	"loopsh/gate/ask"
	"loopsh/gate/session"
)

// The variables from which Open takes what its Options leave out.
const (
	sessionVariable   = "LOOPSH_SESSION"
	ownerVariable     = "LOOPSH_OWNER"
	modeVariable      = "LOOPSH_MODE"
	settingsVariable  = "LOOPSH_SETTINGS"
	workspaceVariable = "LOOPSH_WORKSPACE"
)

// Options configure a Shell. Each field that is set overrides the environment variable that it names.
type Options struct {
	// SessionID names an agent's session (LOOPSH_SESSION).
	SessionID string
	// Owner is the process whose exit ends that session (LOOPSH_OWNER). It counts only with a SessionID.
	Owner int
	// Mode is the permission mode (LOOPSH_MODE).
	Mode action.Mode
	// SettingsFile is a further settings file (LOOPSH_SETTINGS). A relative path starts at the workspace.
	SettingsFile string
	// Workspace is the absolute path of the workspace, with symlinks resolved (LOOPSH_WORKSPACE).
	Workspace string
	// Client is the agent that embeds loopsh (LOOPSH_HOST).
	Client *Client

	// AgentEnv holds, as NAME=value, the variables that an agent sets for its shell but not for this process.
	// A hook passes them so that it judges a line as that shell will.
	AgentEnv []string
	// Say shows a notice to the user. If it is nil, notices are dropped.
	Say func(notice string)
}

// Environ returns the variables that give a child loopsh process the same options. Append them to the
// child's environment. With a Client, the child must also get the pipe for its reports as descriptor 3.
func (o Options) Environ() []string {
	var env []string
	set := func(name, value string) {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	set(sessionVariable, o.SessionID)
	if o.SessionID != "" && o.Owner != 0 {
		set(ownerVariable, strconv.Itoa(o.Owner))
	}
	set(modeVariable, string(o.Mode))
	set(settingsVariable, o.SettingsFile)
	set(workspaceVariable, o.Workspace)
	if o.Client != nil {
		client, _ := json.Marshal(o.Client) // it holds only strings and a bool
		set(ClientVariable, string(client))
	}
	return env
}

// session returns the session that the options or the environment name.
func (o Options) session(state string) session.Session {
	current := session.Current(state)
	id := cmp.Or(o.SessionID, session.IDFrom(processEnviron(o.AgentEnv).get))
	if id == "" {
		return current
	}
	named := session.WithID(state, id)
	named.Owner = current.Owner
	if o.SessionID != "" && o.Owner != 0 {
		named.Owner = o.Owner
	}
	return named
}

// underAgent is session.UnderAgent for the variables that the options stand for.
func (o Options) underAgent() bool { return (o.SessionID != "" && o.Owner != 0) || len(o.AgentEnv) > 0 }

// openTerminal returns the person's terminal, or nil if there is none. Under an agent, the model may hold it.
func (o Options) openTerminal() *ask.Terminal {
	if o.underAgent() {
		return nil
	}
	return ask.OpenTerminal()
}

func (o Options) personAtTerminal() bool {
	terminal := o.openTerminal()
	if terminal != nil {
		terminal.Close()
	}
	return terminal != nil
}
