package shim

import (
	"os"
	"slices"

	"loopsh/gate/session"
	"loopsh/gate/settings"
)

// A sessionState is this process's copy of what the session keeps from one call of loopsh to the next.
type sessionState struct {
	session.State
	session session.Session
	// pinWorkspace is set when this call's workspace is to become the session's.
	pinWorkspace bool
	say          func(string)
}

func (s *sessionState) update(change func(*session.State)) error {
	state, err := s.session.Update(change)
	if err == nil {
		s.State = state
	}
	return err
}

// prepare comes before each action. It makes the state folder private, and records what
// later calls rely on: the session's workspace and mode, and the folders that lines can write.
func (s *sessionState) prepare(current *settings.Settings) error {
	places := current.Places
	if err := os.MkdirAll(places.State, 0o700); err != nil {
		return err
	}
	if info, err := os.Stat(places.State); err == nil && info.Mode().Perm()&0o077 != 0 {
		if err := os.Chmod(places.State, 0o700); err != nil {
			return err
		}
	}
	if s.pinWorkspace || s.LatestMode != current.Mode {
		err := s.update(func(stored *session.State) {
			stored.LatestMode = current.Mode
			if s.pinWorkspace && stored.Workspace == "" {
				stored.Workspace = places.Root
			}
		})
		if err != nil {
			return err
		}
	}
	return settings.RecordWritable(places)
}

// sayOnce shows a notice the first time that it comes up in the session.
func (s *sessionState) sayOnce(notice string) {
	if slices.Contains(s.ShownNotices, notice) {
		return
	}
	first := true
	// If this cannot be stored, the notice is shown again next time.
	_ = s.update(func(stored *session.State) {
		first = !slices.Contains(stored.ShownNotices, notice)
		if first {
			stored.ShownNotices = append(stored.ShownNotices, notice)
		}
	})
	if first {
		s.say(notice)
	}
}
