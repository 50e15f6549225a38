package undo

// Abandon leaves a checkpoint as a killed process would.
func Abandon(c *Checkpoint) { c.lock.Close() }
