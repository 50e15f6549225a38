package effects

import "errors"

// Limits on the work that one line may cause.
const (
	// maxWork is counted in statements and words, and in each 64 bytes expanded.
	maxWork = 400_000
	// commandWork and fileWork are what recording one costs, in the same units.
	commandWork, fileWork = 12, 8
	// maxIterations is how many iterations of for loops are followed one by one.
	maxIterations = 2_000
	// maxEntries is how many directory entries globs may look at.
	maxEntries = 50_000
	// maxLaunchDepth is how deep commands may start commands.
	maxLaunchDepth = 32
)

var errTooComplex = errors.New("the line is too intricate to follow")

// A budget counts the work that a line has caused, so that no line can stall the gate.
type budget struct {
	work int
	// unread is the first reason why the walk is incomplete. It becomes Effects.Unexamined.
	unread error
}

// giveUp records that part of the line cannot be followed. The walk goes on, since deny rules may match the rest.
func (b *budget) giveUp(err error) {
	if b.unread == nil {
		b.unread = err
	}
}

// spend counts n units of work. Once there are too many, it gives up and reports false.
func (b *budget) spend(n int) bool {
	b.work += n
	if b.work > maxWork {
		b.giveUp(errTooComplex)
	}
	return b.work <= maxWork
}
