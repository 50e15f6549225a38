package sandbox

import (
	"cmp"
	"fmt"
	"time"

	"loopsh/internal/memo"
	"loopsh/internal/paths"
	"loopsh/internal/process"
	"loopsh/sandbox/internal/backend"
)

// Probe finds out whether the sandbox works here by running it. It leaves no
// file or process behind. An error is an *Unavailable.
func Probe(places paths.Places) error {
	tools, err := findTools(places)
	if err == nil {
		err = backend.Probe(tools)
	}
	return err
}

// proofLife bounds how long ProbeCached can miss a change to the machine, such as a new AppArmor profile.
const proofLife = 5 * time.Minute

// ProbeCached is Probe, but takes the word of one that passed in the last few
// minutes under the same restrictions, and notes its own in places.State. It is for
// foretelling a verdict. No line rests on it: Open proves the sandbox for itself.
func ProbeCached(places paths.Places) error {
	tools, err := findTools(places)
	if err != nil {
		return err
	}
	confiner, _ := memo.Stamp(cmp.Or(tools.Bubblewrap, tools.Seatbelt))
	proof := memo.In(places.State, "sandbox")
	stamp := fmt.Sprintln(confiner, process.Restrictions(), time.Now().Truncate(proofLife).Unix())
	if proof.Holds(stamp) {
		return nil
	}
	if err := backend.Probe(tools); err != nil {
		return err
	}
	proof.Keep(stamp)
	return nil
}
