package sandbox

import "loopsh/sandbox/internal/workspace"

// A Quarantine keeps the protected files that were set aside because a confined line or job may have made them.
type Quarantine = workspace.Quarantine

// Quarantined is one entry of a Quarantine: a file or folder, or the changes that were held back from a line.
type Quarantined = workspace.Quarantined

// QuarantineIn returns the Quarantine of a state folder.
func QuarantineIn(state string) Quarantine { return workspace.QuarantineIn(state) }
