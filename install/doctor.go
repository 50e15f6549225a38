package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/review"
	"loopsh/gate/settings"
	"loopsh/internal/llm"
	"loopsh/internal/paths"
	"loopsh/sandbox"
)

// A Level says how much a Finding matters.
type Level string

// The levels. Only at Fail does loopsh do less than its settings ask.
const (
	OK   Level = "ok"
	Warn Level = "warn"
	Fail Level = "fail"
)

// A Finding is one result of a check, with what to do about it.
type Finding struct {
	Level Level  `json:"level"`
	Topic string `json:"topic"`
	Text  string `json:"text"`
	Fix   string `json:"fix,omitempty"`
}

// Doctor checks this machine and these settings. It changes nothing.
func Doctor(ctx context.Context, s *settings.Settings) []Finding {
	confinement := []Finding{checkSandbox(s)}
	if confinement[0].Level == OK {
		confinement = append(confinement, checkHome(s.Places))
	}
	return slices.Concat(
		confinement, []Finding{checkShims(s.Places)}, checkAgents(s.Places),
		checkSettings(s), checkAllows(ctx, s), []Finding{checkReviewer(s)},
	)
}

func checkSandbox(s *settings.Settings) Finding {
	if !s.Sandbox.Enabled {
		return Finding{Warn, "sandbox", "it is switched off, so every line runs unconfined",
			"remove sandbox.enabled from the file that loopsh permissions names"}
	}
	err := sandbox.Probe(s.Places)
	if unavailable, ok := errors.AsType[*sandbox.Unavailable](err); ok {
		return Finding{Fail, "sandbox", unavailable.Cause, unavailable.Fix}
	} else if err != nil {
		return Finding{Fail, "sandbox", err.Error(), "mend what that names"}
	}
	return Finding{OK, "sandbox", "lines can be confined", ""}
}

func checkHome(places paths.Places) Finding {
	dir, copyOnWrite := sandbox.PrivateHome(places)
	text := "this workspace's private home is in " + places.Display(dir)
	switch {
	case copyOnWrite:
		return Finding{OK, "home", text + ", and its caches start from yours", ""}
	case runtime.GOOS != "linux":
		return Finding{OK, "home", text, ""}
	}
	return Finding{Warn, "home", text + ", but overlays cannot be mounted, so its caches start cold",
		"they need Linux 5.11, nsenter, a state folder on a local disk, and an AppArmor policy that lets bwrap mount"}
}

func checkShims(places paths.Places) Finding {
	folder := places.Display(shimFolder(places))
	plan, err := Install(places, "")
	_, missing := os.Stat(shimFolder(places))
	switch {
	case err != nil:
		return Finding{Fail, "shims", err.Error(), "remove " + folder + ", then run: loopsh install"}
	case missing != nil:
		return Finding{OK, "shims", "none are installed, and loopsh run needs none",
			"for an agent that you start yourself: loopsh install"}
	case len(plan.Changes) > 0:
		return Finding{Fail, "shims", "those in " + folder + " do not all lead to this loopsh", "loopsh install"}
	}
	return Finding{OK, "shims", "installed in " + folder, ""}
}

func checkAgents(places paths.Places) (findings []Finding) {
	for _, a := range agents() {
		if program, err := findProgram(places, a.name); err == nil {
			findings = append(findings, checkAgent(places, a, a.title+" at "+places.Display(program)))
		}
	}
	if findings == nil {
		return []Finding{{Warn, "agents", "no known agent is on PATH",
			"install one, or start another with: loopsh run -- PROGRAM"}}
	}
	return findings
}

func checkAgent(places paths.Places, a agent, name string) Finding {
	// These errors are dropped, because Install meets the same ones below.
	earlier, _ := readRecord(places, a)
	a, _ = a.forPermanentSetUp(places)
	launcher := paths.Executable(launcherPath(places, a))
	plan, err := Install(places, a.name)
	switch {
	case err != nil:
		return Finding{Warn, "agents", name + ": " + err.Error(), "mend that file"}
	case earlier == nil && !launcher:
		return Finding{OK, "agents", name + " is gated only under loopsh run",
			"loopsh run -- " + a.name + ", or for good: loopsh install " + a.name}
	case a.permanentEdit != nil && earlier != nil && earlier.isOutdated(a.permanentEdit(places)):
		return Finding{Fail, "agents", name + " was set up by an older loopsh, so its own edits are not all recorded",
			"loopsh install " + a.name}
	case len(plan.Changes) > 0:
		return Finding{Fail, "agents", name + " was set up, but that has changed since", "loopsh install " + a.name}
	case a.needsLauncher && !launcherFirst(places, a):
		return Finding{Fail, "agents", name + " comes before its launcher on PATH, so it starts ungated",
			launcherAdvice(places)}
	}
	return Finding{OK, "agents", name + " is set up", ""}
}

func checkSettings(s *settings.Settings) (findings []Finding) {
	add := func(level Level, text, fix string) {
		findings = append(findings, Finding{level, "settings", text, fix})
	}
	if s.Broken != nil {
		add(Fail, s.Broken.Error(), "mend the file; until then every line asks")
	}
	for _, warning := range s.AllWarnings() {
		add(Warn, warning, "correct or remove that entry")
	}
	if n := len(s.Waiting); n > 0 {
		add(Warn, fmt.Sprintf("entries of the project's that wait for trust: %d", n),
			"read them in loopsh permissions, then run: loopsh trust")
	}
	if findings == nil {
		return []Finding{{OK, "settings", "no warnings", ""}}
	}
	return findings
}

// checkReviewer sends no request, as that may cost money.
func checkReviewer(s *settings.Settings) Finding {
	reviewer, err := review.New(s, os.Getenv)
	if err == nil {
		return Finding{OK, "reviewer", "auto mode uses " + reviewer.String(),
			"to try it: loopsh check --mode auto -c 'npm install'"}
	}
	level := Warn
	if errors.Is(err, llm.ErrNoReviewer) && s.Mode != action.Auto {
		level = OK
	}
	return Finding{level, "reviewer", "there is none, so auto mode asks you in its place", err.Error()}
}
