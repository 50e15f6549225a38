// Package action holds the words that every other package shares: what an
// agent wants to do, the verdict on it, and the places that verdicts are about.
package action

import (
	"fmt"
	"strings"
)

// A Tool is a kind of action, spelled as in a rule.
type Tool string

// The tools that the gate judges.
const (
	Bash     Tool = "Bash"
	Read     Tool = "Read"
	Edit     Tool = "Edit"
	WebFetch Tool = "WebFetch"
)

// An Action is one thing that an agent wants to do.
type Action struct {
	Tool Tool
	// Input is the shell line, the file's path or the URL.
	Input string
	// Text is what an Edit writes, in the agent's own words. Only the reviewer reads it.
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

// A Mode decides what neither rules, fixed policy nor the sandbox settle.
type Mode string

// The six modes.
const (
	Default           Mode = "default"
	Plan              Mode = "plan"
	AcceptEdits       Mode = "acceptEdits"
	Auto              Mode = "auto"
	DontAsk           Mode = "dontAsk"
	BypassPermissions Mode = "bypassPermissions"
)

// Modes returns the six, in the order that a person is offered them.
func Modes() []Mode { return []Mode{Default, AcceptEdits, Plan, Auto, DontAsk, BypassPermissions} }

// Summary says in a few words what a mode does.
func (m Mode) Summary() string {
	return map[Mode]string{
		Default:           "reads and confined lines pass; edits and the rest ask",
		AcceptEdits:       "edits in the workspace pass too",
		Plan:              "only reads: changes are refused",
		Auto:              "edits pass, and a reviewer model decides on most of the rest",
		DontAsk:           "what would ask is denied",
		BypassPermissions: "all passes but what a rule or the fixed policy holds up",
	}[m]
}

// ParseMode returns the mode called name, in any case. "manual" is Claude
// Code's other name for the default mode.
func ParseMode(name string) (Mode, error) {
	name = strings.TrimSpace(name)
	if strings.EqualFold(name, "manual") {
		return Default, nil
	}
	for _, mode := range Modes() {
		if strings.EqualFold(name, string(mode)) {
			return mode, nil
		}
	}
	return "", fmt.Errorf("unknown mode %q: use default, plan, acceptEdits, auto, dontAsk or bypassPermissions", name)
}
