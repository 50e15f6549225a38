// Package action holds the types that the other packages share: what an agent wants to do (Action),
// the answer (Verdict), and the terms that the answer uses. It decides nothing, and does no I/O.
package action

// A Tool is a kind of action, spelled as in a rule.
type Tool string

// The tools that the gate judges.
const (
	Bash     Tool = "Bash"
	Read     Tool = "Read"
	Edit     Tool = "Edit"
	WebFetch Tool = "WebFetch"
)

// Connect is the Tool of a question from the proxy, about something that a running line wants. No rule names it.
const Connect Tool = "Connect"

// An Action is one thing that an agent wants to do.
type Action struct {
	Tool Tool
	// Input is the shell line, the file's path or the URL.
	Input string
	// Text is what an Edit writes, as the agent gave it. Only the reviewer reads it.
	Text string
	// Dir is the absolute folder where relative paths start.
	Dir string
	// Args are a line's $0, $1 and so on.
	Args []string
	// ShellOptions are the options that bash will be started with, such as "-e".
	ShellOptions []string
	// Exported holds what earlier lines did to the environment that this one runs
	// in: NAME=value, or a bare name for a variable that they unset.
	Exported []string
	// Declarations define the other variables and the functions of earlier lines.
	Declarations []string
	// OpenInput is set when the agent can write to the line's standard input while it runs.
	OpenInput bool
}
