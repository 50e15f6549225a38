package gate

import (
	"reflect"
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/effects"
)

// countChanges takes the changes of one run of a gh command, and returns what the command adds to its line's.
func countChanges(line *analysis, cmd *effects.Command, changes []action.GitHubChange) []action.GitHubChange {
	// A command is recorded once for each branch that leads to it, and only one of those is taken.
	first := slices.IndexFunc(line.commands, func(other *effects.Command) bool {
		return other.Turn == cmd.Turn && other.Dir == cmd.Dir && reflect.DeepEqual(other.GH, cmd.GH)
	})
	if first >= 0 && line.commands[first] != cmd {
		return nil
	}
	if cmd.Repeats {
		for i := range changes {
			changes[i].Times = action.AnyNumber
		}
	}
	return changes
}
