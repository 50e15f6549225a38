package shim

import (
	"loopsh/sandbox"
)

// EndSession is for "loopsh run", when its agent has ended. It records the edits that are not recorded yet,
// and keeps what the person changes afterwards out of the session.
func (sh *Shell) EndSession(agent sandbox.Result) error {
	if agent.Signal != 0 || !sh.state.ReportsCalls {
		// A call that was not reported may have been carried out. Any use of the store records it.
		if _, err := sh.Store().Changes(); err != nil {
			return err
		}
	}
	return sh.AgentStopped()
}
