package shim

import (
	"context"

	"loopsh/gate/action"
	"loopsh/gate/audit"
)

// Do takes a Read, Edit or WebFetch through the same sequence as a line, and calls
// work if it is allowed. An Edit gets a checkpoint of its file, under the row's id.
// It returns the row as logged, with a *Refusal or work's error.
func (sh *Shell) Do(ctx context.Context, a action.Action, work func() error) (audit.Row, error) {
	if err := sh.begin(); err != nil {
		return audit.Row{}, cannotLog(err)
	}
	row, err := sh.admit(ctx, sh.gate(false), a, Call{})
	if err != nil {
		return row, err
	}
	exit := 0
	if row.Decision != action.Allow {
		exit, err = RefusedStatus, &Refusal{row.Reason, row.Hint}
	} else {
		point := sh.checkpoint(&row)
		if err = work(); err != nil {
			exit = 1
		}
		sh.finish(point, &row)
	}
	row.Exit = &exit
	if err := audit.In(sh.Settings.Places.State).End(row.ID, exit); err != nil {
		sh.say("the action's outcome could not be logged: " + err.Error())
	}
	return row, err
}
