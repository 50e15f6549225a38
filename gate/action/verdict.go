package action

import "strings"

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
// So does ByAgent, for an edit by an agent's own tool that loopsh left to the agent's permissions.
const (
	ByInput    Stage = "input"
	ByRule     Stage = "rule"
	ByPolicy   Stage = "policy"
	BySandbox  Stage = "sandbox"
	ByMode     Stage = "mode"
	ByReviewer Stage = "reviewer"
	ByPerson   Stage = "person"
	ByAgent    Stage = "agent"
)

// RefusedByPerson starts the logged reason of a denial by the person. Their own words may follow, after a colon.
const RefusedByPerson = "the user refused it"

// A Verdict is a decision with its reason, and with what is needed to carry it out.
type Verdict struct {
	Decision Decision `json:"decision"`
	Stage    Stage    `json:"stage"`
	Reason   string   `json:"reason"`
	// Rule is the rule that decided, if one did, and Source is where it was set.
	Rule   string `json:"rule"`
	Source string `json:"source"`
	// Needs holds Host alone when the line needs it, since Host includes the rest.
	Needs Needs `json:"needs"`
	// Grants are the paths that the line gets beyond what the sandbox shows by itself.
	Grants Grants `json:"grants"`
	// Remote is what the proxy lets a confined line do. A line can have one without the Remote need.
	Remote RemoteGrant `json:"remote,omitzero"`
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
	// RememberReads are the services that, added to allowReads, would let the line through as it is.
	RememberReads []ReadService `json:"-"`
	// Commands are the words of each command that the line visibly runs. A NUL
	// takes the place of what only run time decides.
	Commands [][]string `json:"-"`
	// Loss, on an ask, says what work the line would lose, as in "drops 1 stash". Reason has it too.
	// It follows the state of the repository, so an answer is never bound to it.
	Loss string `json:"-"`
	// AgentCode, on an ask, says what the line would run, unconfined, that the agent could have put there.
	AgentCode string `json:"-"`
	// Shell, if set, must not be started: loopsh takes its place, and judges each command that it would read.
	Shell *InteractiveShell `json:"-"`
	// Reach is what the sandbox has to know about this line.
	Reach Reach `json:"-"`
}

// lossClause starts the clause of a reason that says what would be lost.
const lossClause = "; this "

// WithLoss adds a verdict's Loss to a reason.
func WithLoss(reason, loss string) string {
	if loss == "" {
		return reason
	}
	return reason + lossClause + loss
}

// WithoutLoss takes out what WithLoss has added, so that like reasons can be counted together.
func WithoutLoss(reason string) string {
	before, clause, _ := strings.Cut(reason, lossClause)
	if _, after, more := strings.Cut(clause, "; "); more {
		return before + "; " + after
	}
	return before
}

// An InteractiveShell is the last command of a line, and reads its commands from the agent.
type InteractiveShell struct {
	// Args are its words, which lie between the offsets Start and End of the line.
	Args       []string
	Start, End int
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
	if v.Needs.Has(Secrets) {
		with = append(with, "the workspace's secrets readable")
	}
	if len(v.Grants) > 0 {
		with = append(with, "grants to "+v.Grants.String())
	}
	if !v.Sandboxed {
		return "unconfined: it has all of your power, and so has any project code that it starts"
	}
	text := "confined"
	if len(with) > 0 {
		text += ", with " + strings.Join(with, " and ")
	}
	if !v.Remote.IsZero() {
		text += "; the proxy lets it " + v.Remote.String()
	}
	return text
}
