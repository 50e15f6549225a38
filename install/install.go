package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"loopsh/gate/settings"
	"loopsh/internal/paths"
	"loopsh/shim"
	"loopsh/shim/wrapper"
)

func shimFolder(places paths.Places) string { return filepath.Join(places.State, shim.ShimFolder) }

// launcherFolder has a script for each agent that must go through "loopsh run". Unlike the shims, it belongs on the user's own PATH.
func launcherFolder(places paths.Places) string { return filepath.Join(places.State, "launchers") }

// lastingShell is the stand-in that an agent's own settings name.
func lastingShell(places paths.Places) string {
	return filepath.Join(shimFolder(places), wrapper.StandIn)
}

var shimNames = []string{wrapper.StandIn, "bash", "sh"}

// Install plans the shim folder and, unless name is empty, one agent's lasting set-up.
func Install(places paths.Places, name string) (*Plan, error) {
	if len(places.Own) == 0 {
		return nil, errors.New("loopsh cannot find its own program")
	}
	p, call := &Plan{}, "exec "+wrapper.Quote(self(places))
	for _, shell := range shimNames {
		if err := put(&p.Changes, filepath.Join(shimFolder(places), shell), []byte("#!/bin/sh\n"+call+" \"$@\"\n"), 0o700); err != nil {
			return nil, err
		}
	}
	if name == "" {
		p.Notes = append(p.Notes, fmt.Sprintf("an agent that looks for its shell in SHELL or on PATH is caught by: SHELL=%s PATH=%s:$PATH AGENT",
			wrapper.Quote(lastingShell(places)), wrapper.Quote(shimFolder(places))))
		return p, nil
	}
	a, err := agentNamed(name)
	if err == nil {
		a, err = a.forLastingSetUp(places)
	}
	if err != nil {
		return nil, err
	}
	if a.settle != nil {
		err = p.amend(places, a)
	} else {
		err = p.retract(places, a) // what an earlier install changed, if anything
	}
	if err != nil {
		return nil, err
	}
	if !a.launched {
		p.Notes = append(p.Notes, "a project's own settings can name another shell; under loopsh run they cannot")
		return p, nil
	}
	if !launcherFirst(places, a) {
		why := "no setting chooses the shell of " + a.title
		if a.confines != nil {
			why = a.title + " has its own sandbox on, whose limits only loopsh run can keep"
		}
		p.Notes = append(p.Notes, why+", so it is caught only once you "+launcherAdvice(places))
	}
	launcher := "#!/bin/sh\n" + call + " run -- " + a.name + " \"$@\"\n"
	return p, put(&p.Changes, filepath.Join(launcherFolder(places), a.name), []byte(launcher), 0o700)
}

func launcherAdvice(places paths.Places) string {
	return "end your shell's start-up file with: export PATH=" + wrapper.Quote(launcherFolder(places)) + `:"$PATH"`
}

// launcherFirst reports whether the launchers come on PATH before the agent does.
func launcherFirst(places paths.Places, a agent) bool {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if ours := paths.Resolve(dir) == launcherFolder(places); ours || paths.Executable(filepath.Join(dir, a.name)) {
			return ours
		}
	}
	return false
}

// amend plans an agent's edit. It takes the place of an earlier one, which may name a loopsh that has moved.
func (p *Plan) amend(places paths.Places, a agent) error {
	r := receipt{Version: receiptVersion, edit: a.settle(places)}
	earlier, err := readReceipt(places, a)
	switch {
	case err != nil || r.made():
		return err
	case earlier == nil:
		r.Original, err = readIfThere(r.Path)
		r.Folders = missingFolders(r.Path)
	case earlier.Path != r.Path:
		return fmt.Errorf("%s is set up in %s: run loopsh uninstall %s first", a.title, earlier.Path, a.name)
	default:
		r.Original, err = earlier.without()
		r.Folders = earlier.Folders
	}
	if err == nil {
		r.Result, err = settings.Amend(r.Original, r.Path, r.Amendments)
	}
	if err != nil {
		return err
	}
	record, err := json.Marshal(r)
	return errors.Join(err, put(&p.first, receiptPath(places, a), record, 0o600), put(&p.Changes, r.Path, r.Result, 0o600))
}

func missingFolders(file string) (folders []string) {
	for dir := filepath.Dir(file); ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); err == nil || dir == "/" {
			return folders
		}
		folders = append(folders, dir)
	}
}

// Uninstall plans to take back one agent's set-up or, if name is empty, everything that Install did.
func Uninstall(places paths.Places, name string) (*Plan, error) {
	p, chosen := &Plan{}, agents()
	if name != "" {
		a, err := agentNamed(name)
		if err != nil {
			return nil, err
		}
		chosen = []agent{a}
	}
	for _, a := range chosen {
		if err := errors.Join(p.retract(places, a), put(&p.Changes, filepath.Join(launcherFolder(places), a.name), nil, 0)); err != nil {
			return nil, err
		}
	}
	if name == "" {
		for _, shell := range shimNames {
			if err := put(&p.Changes, filepath.Join(shimFolder(places), shell), nil, 0); err != nil {
				return nil, err
			}
		}
	}
	p.emptied = slices.Concat(p.emptied, []string{shimFolder(places), launcherFolder(places), filepath.Dir(receiptPath(places, agent{}))})
	return p, nil
}

func (p *Plan) retract(places paths.Places, a agent) error {
	r, err := readReceipt(places, a)
	if r == nil {
		return err
	}
	restored, err := r.without()
	if err != nil {
		return err
	}
	if bytes.Contains(restored, []byte(" hook "+a.name+`"`)) {
		p.Notes = append(p.Notes, places.Display(r.Path)+" still calls loopsh hook, in an entry that is not as install left it: take that out yourself")
	}
	p.emptied = append(p.emptied, r.Folders...)
	return errors.Join(put(&p.Changes, r.Path, restored, 0o600), put(&p.last, receiptPath(places, a), nil, 0))
}
