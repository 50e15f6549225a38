package shim

import (
	"loopsh/gate"
	"loopsh/internal/git"
	"loopsh/sandbox"
	"loopsh/sandbox/undo"
)

// Gate returns the gate for these surroundings, with the reason why there is no
// sandbox if the settings want one. It starts no session, and is for verdicts that no line runs on.
func (sh *Shell) Gate() (g gate.Gate, unavailable error) {
	if Confined() {
		sh.say("trust and session rules are hidden from a confined line, so the real verdict may be looser")
	} else if sh.Settings.Sandbox.Enabled {
		unavailable = sandbox.ProbeCached(sh.Settings.Places)
	}
	return sh.gate(unavailable == nil), unavailable
}

func (sh *Shell) gate(sandboxWorks bool) gate.Gate {
	g := gate.Gate{Settings: sh.Settings, Sandbox: sandboxWorks, Environ: sh.environ(), Git: git.Workspace{Places: sh.Settings.Places}}
	g.SandboxLost = !sandboxWorks && sh.Settings.Sandbox.Enabled && sh.memory.Sandboxed
	if store := undo.Open(sh.Settings.Places); sh.Settings.Undo {
		g.Undo = store.Restorable()
	} else {
		g.Undo = store.NothingRestorable("is not saved while undo.enabled is false")
	}
	return g
}
