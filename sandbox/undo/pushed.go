package undo

import (
	"fmt"
	"sync"
)

// A PushWarner warns of pushed commits before they are undone, for a caller that has no prompt for it.
// The zero value is ready for use.
type PushWarner struct{ warned sync.Map }

// Check returns an error the first time that it is shown the plan to undo a change with pushed commits.
func (w *PushWarner) Check(planned Outcome) error {
	if len(planned.Pushed) == 0 {
		return nil
	}
	if _, again := w.warned.LoadOrStore(planned.Undone.ID, true); again {
		return nil
	}
	pushed := shortList(planned.Pushed)
	return fmt.Errorf("nothing was undone, as %s: the remote would keep it; undo again to go on", pushed)
}
