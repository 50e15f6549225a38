package action

import "loopsh/internal/paths"

// Limits are restrictions from an agent's own settings, which loopsh enforces in the
// agent's place for one session. They only ever take away from what loopsh's settings allow.
type Limits struct {
	// Source names where they come from, as in "Claude Code's sandbox".
	Source string `json:"source"`
	// Deny and Ask are rules.
	Deny []string `json:"deny,omitempty"`
	Ask  []string `json:"ask,omitempty"`
	// Sandbox is set if the agent would have confined its commands.
	Sandbox *SandboxLimits `json:"sandbox,omitempty"`
}

// SandboxLimits describe an agent's own sandbox. All paths and patterns are absolute.
type SandboxLimits struct {
	DenyRead  []HiddenPath `json:"denyRead,omitempty"`
	DenyWrite []paths.Glob `json:"denyWrite,omitempty"`
	// Writable are the only folders that it lets commands write.
	Writable []string `json:"writable,omitempty"`
	// CommandsOnly says that the paths do not limit the agent's own file tools.
	CommandsOnly bool `json:"commandsOnly,omitempty"`

	// OpenNetwork says that it does not limit the network. Otherwise commands
	// reach LocalPorts, and AllowedDomains less DeniedDomains.
	OpenNetwork    bool     `json:"openNetwork,omitempty"`
	AllowedDomains Domains  `json:"allowedDomains,omitempty"`
	DeniedDomains  Domains  `json:"deniedDomains,omitempty"`
	LocalPorts     []uint16 `json:"localPorts,omitempty"`

	// DenyEnv names the variables that commands do not get.
	DenyEnv []string `json:"denyEnv,omitempty"`

	// Forbidden are the needs that no line may have. Asked are those that
	// only the person can grant, one line at a time.
	Forbidden Needs `json:"forbidden,omitempty"`
	Asked     Needs `json:"asked,omitempty"`
}

// A HiddenPath is a pattern that cannot be read, apart from the narrower ones in Except.
type HiddenPath struct {
	Pattern paths.Glob  `json:"pattern"`
	Except  paths.Globs `json:"except,omitempty"`
}
