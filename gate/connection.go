package gate

import (
	"context"
	"net/url"
	"slices"

	"loopsh/gate/action"
)

// JudgeConnection returns the verdict on something that a running line wants of the proxy, and that its own
// verdict did not grant. what is empty for a connection of any kind. The answer is never to allow:
// only the person can, and not where the settings would refuse the line that need.
func (g Gate) JudgeConnection(ctx context.Context, line action.Verdict, host, what string) action.Verdict {
	v := action.Verdict{Decision: action.Ask, Stage: action.BySandbox, Sandboxed: true, Remember: []string{}}
	v.Reason = "the running line wants to " + what
	if what == "" {
		v.Reason = "the running line wants to connect to " + host + ", and could send it anything that it can read"
		if !slices.Contains(line.Reach.HideSecretsIn, g.Settings.Places.Root) {
			v.Reason += ", the workspace's secrets too"
		}
	}
	if g.Settings.Mode == action.DontAsk || !g.mayReach(ctx, &url.URL{Scheme: "https", Host: host}) {
		v.Decision = action.Deny
	}
	return v
}

// mayReach reports whether a yes could let a line reach a host.
func (g Gate) mayReach(ctx context.Context, address *url.URL) bool {
	for _, limits := range g.Settings.Limits {
		box := limits.Sandbox
		if box != nil && (box.Forbidden.Has(action.Network) || box.DeniedDomains.Covers(address.Hostname())) {
			return false
		}
	}
	fetch := g.Judge(ctx, action.Action{Tool: action.WebFetch, Input: address.String(), Dir: g.Settings.Places.Root})
	deniedByRule := fetch.Decision == action.Deny && fetch.Stage == action.ByRule
	return g.Settings.Sandbox.AllowUnsandboxed && !deniedByRule
}
