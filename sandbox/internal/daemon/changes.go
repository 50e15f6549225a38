package daemon

import "loopsh/sandbox/internal/fsmonitor"

// Changes asks the daemon's monitor. If the daemon has gone, the answer is not Known.
func (c *Client) Changes(q fsmonitor.Query) (answer fsmonitor.Answer) {
	if c.socket == nil {
		return fsmonitor.Answer{}
	}
	if err := c.exchange(request{Changes: &q}, func() error { return c.link.Decode(&answer) }); err != nil {
		return fsmonitor.Answer{}
	}
	return answer
}
