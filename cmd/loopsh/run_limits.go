package main

import (
	"fmt"
	"slices"

	"loopsh/gate/settings"
	"loopsh/install"
	"loopsh/shim"
)

// checkLimits fails if the agent's limits cannot be enforced here. before is the shell without them.
func checkLimits(before, shell *shim.Shell) error {
	const lost = "the agent would lose a limit, so it was not started: "
	if broken := shell.Settings.Broken; broken != nil && before.Settings.Broken == nil {
		return &install.LimitsError{Cause: lost + broken.Error(), Fix: "correct that entry"}
	}
	for _, limits := range shell.Settings.Limits {
		if limits.Sandbox == nil {
			continue
		}
		if _, unavailable := shell.Gate(); unavailable != nil {
			cause := fmt.Sprintf("loopsh's sandbox cannot take the place of %s: %v", limits.Source, unavailable)
			return &install.LimitsError{
				Cause: lost + cause,
				Fix:   "make the sandbox work, as loopsh doctor describes, or switch the agent's own off",
			}
		}
	}
	return nil
}

// limitNotes says whose limits hold, and which of loopsh's own settings they narrow.
func limitNotes(before, after *settings.Settings) (notes []string) {
	for _, limits := range after.Limits {
		if note := "this session keeps the limits of " + limits.Source; !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	for _, setting := range []struct {
		key  string
		same bool
	}{
		{"sandbox.enabled", before.Sandbox.Enabled == after.Sandbox.Enabled},
		{"sandbox.network.enabled", before.Sandbox.Network == after.Sandbox.Network},
		{"sandbox.network.allowedDomains", containsAll(after.Sandbox.Domains, before.Sandbox.Domains)},
		{"sandbox.network.allowLocalPorts", containsAll(after.Sandbox.LocalPorts, before.Sandbox.LocalPorts)},
		{"sandbox.filesystem.allowWrite", containsAll(after.Places.AllowWrite, before.Places.AllowWrite)},
		{"additionalDirectories", containsAll(after.Places.Additional, before.Places.Additional)},
	} {
		if !setting.same {
			notes = append(notes, "loopsh's "+setting.key+" counts only as far as the agent's own sandbox allows")
		}
	}
	return notes
}

func containsAll[T comparable](list, items []T) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !slices.Contains(list, item) })
}
