//go:build !linux

package workspace

// Elsewhere there is no notifier, and an Index walks every time.
type notifier struct{}

func newNotifier() *notifier                     { return nil }
func (*notifier) watch(*folder) bool             { return false }
func (*notifier) unwatch(*folder)                {}
func (*notifier) drain() (map[change]bool, bool) { return nil, false }
func (*notifier) close()                         {}
