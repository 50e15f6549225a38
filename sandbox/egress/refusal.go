package egress

import (
	"net/url"

	"loopsh/gate/action"
)

// A Refusal is a request that the proxy turned down, and that no service took.
type Refusal struct {
	Host  string
	Cause Cause
}

// A Cause says what is wrong with a refused request. It follows the host's name in a sentence.
type Cause string

// The causes.
const (
	Unlisted   Cause = "is not in sandbox.network.allowedDomains"
	Private    Cause = "has a private address, which the sandbox's proxy does not connect to"
	NotGranted Cause = "is open to this line only for what it was judged to do"
	Malformed  Cause = "cannot be sent a request whose host or path is ambiguous"
)

// Error leaves out the port, as the settings do.
func (r Refusal) Error() string { return (&url.URL{Host: r.Host}).Hostname() + " " + string(r.Cause) }

func (r Refusal) contact() action.Contact {
	return action.Contact{Host: r.Host, Refused: "it " + string(r.Cause)}
}
