package action

import (
	"fmt"
	"strings"
)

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

// Modes returns all modes, in the order that a person is offered them.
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
	const choices = "default, plan, acceptEdits, auto, dontAsk or bypassPermissions"
	return "", fmt.Errorf("unknown mode %q: use %s", name, choices)
}
