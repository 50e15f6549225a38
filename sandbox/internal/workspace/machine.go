package workspace

import (
	"os"
	"slices"
	"strings"
	"time"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
)

// A machine is the part of a survey that does not depend on the line.
type machine struct {
	home string
	seen time.Time
	// stores are the credential stores that exist, and sockets are the paths that the host's processes have bound.
	stores, sockets []string
}

// lookAheadLife is long enough to judge a line, and too short to ask a person about it.
const lookAheadLife = 20 * time.Millisecond

// LookAhead does the part of a survey that does not depend on the line. Call it once a line has been
// sent. What changes after that is no earlier than the line, and may be missed as it would be later.
func (s *Surveyor) LookAhead(places paths.Places) {
	s.machine = machine{
		home: places.Home, seen: time.Now(), stores: keep(places.Credentials(), mayExist), sockets: boundSockets(),
	}
	if fsutil.Stamp(s.view.Inputs...) != s.view.stamp {
		s.view = knownView{}
	}
}

// takeMachine returns what LookAhead has found, if that was just now. Otherwise it looks again.
func (s *Surveyor) takeMachine(places paths.Places) machine {
	if s.machine.home != places.Home || time.Since(s.machine.seen) > lookAheadLife {
		s.LookAhead(places)
	}
	found := s.machine
	s.machine = machine{}
	return found
}

func boundSockets() []string {
	table, _ := os.ReadFile("/proc/net/unix") // Seatbelt needs no list
	var names []string
	for row := range strings.Lines(string(table)) {
		if _, name, ok := strings.Cut(strings.TrimSuffix(row, "\n"), " /"); ok {
			names = append(names, "/"+name)
		}
	}
	slices.Sort(names)
	return followed(slices.Compact(names))
}
