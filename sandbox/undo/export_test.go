package undo

import "time"

// Abandon leaves a checkpoint as a killed process would.
func Abandon(c *Checkpoint) { c.lock.Close() }

// Prune drops all that the store does not need, whether or not that is due.
func (s *Store) Prune() error {
	unlock, err := s.lock()
	if err == nil {
		s.state.Pruned = time.Time{}
		unlock()
	}
	return err
}
