package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"loopsh/gate/settings"
	"loopsh/internal/paths"
	"loopsh/shim"
	"loopsh/shim/wrapper"
)

// shimFolder holds the stand-ins that outlast a run. The user knows it as the shim folder.
func shimFolder(places paths.Places) string { return filepath.Join(places.State, shim.ShimFolder) }

// launcherFolder has a script for each agent that must go through "loopsh run".
// Unlike the shim folder, it belongs on the user's own PATH.
func launcherFolder(places paths.Places) string { return filepath.Join(places.State, "launchers") }

// permanentStandIn is the stand-in that an agent's own settings name.
func permanentStandIn(places paths.Places) string {
	return filepath.Join(shimFolder(places), wrapper.StandIn)
}

func launcherPath(places paths.Places, a agent) string {
	return filepath.Join(launcherFolder(places), a.name)
}

// Install plans the shim folder and, unless name is empty, one agent's permanent set-up.
func Install(places paths.Places, name string) (*Plan, error) {
	if len(places.Own) == 0 {
		return nil, errors.New("loopsh cannot find its own program")
	}
	p := &Plan{}
	call := "#!/bin/sh\nexec " + wrapper.Quote(loopshPath(places))
	if err := p.setStandIns(places, []byte(call+" \"$@\"\n")); err != nil {
		return nil, err
	}
	if name == "" {
		p.note("an agent that looks for its shell in SHELL or on PATH is caught by: SHELL=" +
			wrapper.Quote(permanentStandIn(places)) + " PATH=" + wrapper.Quote(shimFolder(places)) + ":$PATH AGENT")
		return p, nil
	}
	a, err := agentNamed(name)
	if err == nil {
		a, err = a.forPermanentSetUp(places)
	}
	if err != nil {
		return nil, err
	}
	if a.script != nil {
		// It comes first, so that the settings never name a file that is not there.
		if err := p.setFile(a.script.installedPath(places), a.script.installedText(places), 0o600); err != nil {
			return nil, err
		}
	}
	if a.permanentEdit != nil {
		err = p.addEdit(places, a)
	} else {
		err = p.removeEdit(places, a) // what an earlier install changed, if anything
	}
	if err != nil {
		return nil, err
	}
	if !a.needsLauncher {
		p.note("a project's own settings can name another shell; under loopsh run they cannot")
		return p, nil
	}
	if !launcherFirst(places, a) {
		why := "no setting chooses the shell of " + a.title
		if a.ownSandboxOn != nil {
			why = a.title + " has its own sandbox on, whose limits only loopsh run can keep"
		}
		p.note(why + ", so it is caught only once you " + launcherAdvice(places))
	}
	launcher := call + " run -- " + a.name + " \"$@\"\n"
	return p, p.setFile(launcherPath(places, a), []byte(launcher), 0o700)
}

// setStandIns plans for each of the permanent stand-ins to hold script, or to be gone if that is nil.
func (p *Plan) setStandIns(places paths.Places, script []byte) error {
	for _, name := range []string{wrapper.StandIn, "bash", "sh"} {
		if err := p.setFile(filepath.Join(shimFolder(places), name), script, 0o700); err != nil {
			return err
		}
	}
	return nil
}

func launcherAdvice(places paths.Places) string {
	return "end your shell's start-up file with: export PATH=" + wrapper.Quote(launcherFolder(places)) + `:"$PATH"`
}

// launcherFirst reports whether the launchers come on PATH before the agent does.
func launcherFirst(places paths.Places, a agent) bool {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if paths.Resolve(dir) == launcherFolder(places) {
			return true
		}
		if paths.Executable(filepath.Join(dir, a.name)) {
			return false
		}
	}
	return false
}

// addEdit plans an agent's edit. It takes the place of an earlier one, which may name a loopsh that has moved.
func (p *Plan) addEdit(places paths.Places, a agent) error {
	r := editRecord{Version: recordVersion, edit: a.permanentEdit(places)}
	earlier, err := readRecord(places, a)
	switch {
	case err != nil || r.isApplied():
		return err
	case earlier == nil:
		r.Original, err = readIfExists(r.Path)
		r.Folders = missingFolders(r.Path)
	case earlier.Path != r.Path:
		return fmt.Errorf("%s is set up in %s: run loopsh uninstall %s first", a.title, earlier.Path, a.name)
	default:
		r.Original, err = earlier.restoredText()
		r.Folders = earlier.Folders
	}
	if err == nil {
		r.Result, err = settings.Amend(r.Original, r.Path, r.Amendments)
	}
	if err != nil {
		return err
	}
	record, err := json.Marshal(r)
	recordErr := planFile(&p.recordsToWrite, recordPath(places, a), record, 0o600)
	return errors.Join(err, recordErr, p.setFile(r.Path, r.Result, 0o600))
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
	p := &Plan{}
	chosen := agents()
	if name != "" {
		a, err := agentNamed(name)
		if err != nil {
			return nil, err
		}
		chosen = []agent{a}
	}
	for _, a := range chosen {
		if err := errors.Join(p.removeEdit(places, a), p.setFile(launcherPath(places, a), nil, 0)); err != nil {
			return nil, err
		}
		if a.script == nil {
			continue
		}
		if err := p.setFile(a.script.installedPath(places), nil, 0); err != nil {
			return nil, err
		}
	}
	if name == "" {
		if err := p.setStandIns(places, nil); err != nil {
			return nil, err
		}
	}
	p.removeIfEmpty = append(p.removeIfEmpty,
		shimFolder(places), launcherFolder(places), scriptFolder(places), recordFolder(places))
	return p, nil
}

// removeEdit plans to take back what addEdit did, if anything.
func (p *Plan) removeEdit(places paths.Places, a agent) error {
	r, err := readRecord(places, a)
	if r == nil {
		return err
	}
	restored, err := r.restoredText()
	if err != nil {
		return err
	}
	if bytes.Contains(restored, []byte(" hook "+a.name+`"`)) {
		p.note(places.Display(r.Path) +
			" still calls loopsh hook, in an entry that is not as install left it: take that out yourself")
	}
	p.removeIfEmpty = append(p.removeIfEmpty, r.Folders...)
	return errors.Join(p.setFile(r.Path, restored, 0o600), planFile(&p.recordsToRemove, recordPath(places, a), nil, 0))
}
