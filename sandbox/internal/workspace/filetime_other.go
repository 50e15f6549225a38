//go:build !linux

package workspace

// Elsewhere there is no /proc, and so no activity to compare a file's times with.

func birthTime(string) int64         { return 0 }
func fileClock() int64               { return 0 }
func countsDirtiedPages(string) bool { return false }
