package shim

import (
	"os"
	"slices"

	"loopsh/gate/session"
	"loopsh/gate/settings"
)

// begin records what later calls must be able to rely on.
func (sh *Shell) begin() error {
	places := sh.Settings.Places
	if err := os.MkdirAll(places.State, 0o700); err != nil {
		return err
	}
	if info, err := os.Stat(places.State); err == nil && info.Mode().Perm()&0o077 != 0 {
		if err := os.Chmod(places.State, 0o700); err != nil {
			return err
		}
	}
	if sh.fixes || sh.memory.Latest != sh.Settings.Mode {
		if err := sh.remember(func(m *session.State) {
			if m.Latest = sh.Settings.Mode; sh.fixes && m.Workspace == "" {
				m.Workspace = places.Root
			}
		}); err != nil {
			return err
		}
	}
	return settings.NoteWritable(places)
}

func (sh *Shell) remember(change func(*session.State)) error {
	memory, err := sh.Session.Update(change)
	if err == nil {
		sh.memory = memory
	}
	return err
}

// sayOnce gives a notice the first time that it comes up in the session.
func (sh *Shell) sayOnce(notice string) {
	if slices.Contains(sh.memory.Said, notice) {
		return
	}
	first := true
	// If it cannot be remembered, it is said again next time.
	_ = sh.remember(func(m *session.State) {
		if first = !slices.Contains(m.Said, notice); first {
			m.Said = append(m.Said, notice)
		}
	})
	if first {
		sh.say(notice)
	}
}

// sayUrgent gives the warnings about restrictions, each once in a session.
func (sh *Shell) sayUrgent() {
	for _, warning := range sh.Settings.Urgent {
		sh.sayOnce("warning: " + warning)
	}
}
