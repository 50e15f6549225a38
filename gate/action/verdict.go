package action

import (
	"fmt"
	"strings"
)

// A Decision is the gate's answer.
type Decision string

// The three decisions.
const (
	Allow Decision = "allow"
	Ask   Decision = "ask"
	Deny  Decision = "deny"
)

// A Stage names what settled a verdict.
type Stage string

// The stages. ByPerson appears only in the log, once an ask has been answered.
const (
	ByInput    Stage = "input"
	ByRule     Stage = "rule"
	ByPolicy   Stage = "policy"
	BySandbox  Stage = "sandbox"
	ByMode     Stage = "mode"
	ByReviewer Stage = "reviewer"
	ByPerson   Stage = "person"
)

// A Verdict is a decision with its grounds.
type Verdict struct {
	Decision Decision `json:"decision"`
	Stage    Stage    `json:"stage"`
	Reason   string   `json:"reason"`
	// Rule is the rule that decided, if one did, and Source is where it stands.
	Rule   string `json:"rule"`
	Source string `json:"source"`
	// Needs holds Host alone when the line needs it, since Host includes the rest.
	Needs Needs `json:"needs"`
	// Sandboxed reports whether the line is confined if it runs.
	Sandboxed bool `json:"sandboxed"`
	// Remember holds the rules that "always" would save. It is empty when no
	// rule could let the action through, and then only "once" may be offered.
	Remember []string `json:"remember"`
	// Reviews has a record of each stage of the reviewer that ran.
	Reviews []Review `json:"review,omitempty"`

	// Reviewable is set on an ask that the reviewer may settle in the person's place.
	Reviewable bool `json:"-"`
	// Hint is a way forward for an agent that was refused.
	Hint string `json:"-"`
	// RememberEach holds the rules that would serve in place of Remember if
	// the person switched matchEachCommand on.
	RememberEach []string `json:"-"`
	// Commands are the words of each command that the line visibly runs. A NUL
	// stands for what only run time decides.
	Commands [][]string `json:"-"`
	// AgentCode, on an ask, says what the line would obey, unconfined, that the agent could have put there.
	AgentCode string `json:"-"`
	// Shell, if set, must not be started: loopsh takes its place, and judges each command that it would read.
	Shell *InteractiveShell `json:"-"`
	// Reach fits the sandbox to this line.
	Reach Reach `json:"-"`
}

// A InteractiveShell is the last command of a line, and reads its commands from the agent.
type InteractiveShell struct {
	// Args are its words, which stand between the offsets Start and End of the line.
	Args       []string
	Start, End int
}

// Reach is what the gate saw in a line that the sandbox has to know. All
// paths are absolute, and all but some Reads in /tmp have their symlinks resolved.
type Reach struct {
	// Reads and Writes are the files and folders that the line names. They need
	// not exist, and a path whose use is unclear counts as read.
	Reads, Writes []string
	// HideSecretsIn are folders whose sensitive files must be hidden, because the
	// line searches them or runs a package's install scripts there.
	HideSecretsIn []string
	// VisibleSecrets are sensitive paths that stay readable all the same: those the
	// line names, and the configuration of a package manager that it runs.
	VisibleSecrets []string
	// Repos are the folders in which git runs with the Repo need.
	Repos []string
	// Programs are the base names of the programs that the line visibly runs, sorted and without repeats.
	Programs []string
	// ReadOnly is set when the line must not change the workspace at all.
	ReadOnly bool
	// SystemToolsOnly is set when the line is unconfined, and meant to run only the
	// system's tools. Those must not find their helpers where the agent can write.
	SystemToolsOnly bool
}

// Confinement says in words how far the line is confined if it runs.
func (v Verdict) Confinement() string {
	var with []string
	if v.Needs.Has(Network) {
		with = append(with, "the network")
	}
	if v.Needs.Has(Repo) {
		with = append(with, ".git writable")
	}
	switch {
	case !v.Sandboxed:
		return "unconfined: it has all of your power, and so has any project code that it starts"
	case len(with) > 0:
		return fmt.Sprintf("confined, with %s", strings.Join(with, " and "))
	}
	return "confined"
}
