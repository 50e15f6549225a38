package daemon

import (
	"fmt"
	"slices"
	"strings"

	"loopsh/gate/action"
)

// maxNotes keeps a job from flooding the next line's output.
const maxNotes = 20

// note adds to what the next line that ends is told.
func (d *daemon) note(notes ...string) {
	for _, note := range notes {
		if len(d.notes) < maxNotes && !slices.Contains(d.notes, note) {
			d.notes = append(d.notes, note)
		}
	}
}

// tell is note for what must not be dropped, however many notes there are. It keeps the latest ones.
func (d *daemon) tell(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(d.notes, note) {
			d.notes = append(d.notes[max(0, len(d.notes)+1-maxNotes):], note)
		}
	}
}

// noteOnce is note, unless the session has had the same note about the same subjects.
func (d *daemon) noteOnce(note string, subjects ...string) {
	if key := note + strings.Join(subjects, " "); !d.told[key] {
		d.told[key] = true
		d.note(note)
	}
}

// noteMissing tells a line what it could not see, where that could have changed its result in silence.
func (d *daemon) noteMissing(l *line) {
	// gh and the file tools fail loudly if they want a secret. Project code and git's hooks may not.
	mayMiss := !l.Reach.ReadOnly && (!l.Reach.KnownProgramsOnly || l.Needs.Has(action.Repo))
	if len(l.layout.Secrets) > 0 && mayMiss {
		note := "as a precaution, the secrets in " + l.list(l.layout.Secrets) + " were hidden from this line, " +
			"which can send data out of the sandbox; only if it needs them, put LOOPSH_NEEDS=secrets in front of it"
		programs := l.Reach.Programs
		if l.Reach.KnownProgramsOnly {
			programs = []string{"git"} // only its hooks could miss them
		}
		d.noteOnce(note, programs...) // or every install would bring it
	}
	if len(l.layout.Dangling) > 0 && !l.Reach.ReadOnly {
		d.noteOnce(l.list(l.layout.Dangling) + " leads out of the workspace, so programs find no such file; " +
			"if they need it, ask the user to add its target to sandbox.filesystem.allowRead")
	}
	if len(l.layout.Cleaned) > 0 {
		d.note("this line saw " + l.list(l.layout.Cleaned) + " without its credentials, so a copy of it is not whole")
	}
	inVarTmp := func(path string) bool { return l.layout.At(path).Source == d.session.varTmp() }
	if slices.ContainsFunc(l.Reach.Writes, inVarTmp) {
		d.noteOnce("/var/tmp is the session's own: the user does not see it, and it is deleted when the session ends")
	}
	if len(l.layout.Unseen) > 0 && slices.Contains(l.Reach.Programs, "git") {
		for _, path := range l.layout.Unseen {
			d.note(l.Places.Display(path) + " has changes, but is hidden from this line, so git passed over it")
		}
	}
	if len(l.layout.Unlisted) > 0 {
		d.note("of " + l.list(l.layout.Unlisted) + " this line saw only what it may write; read the rest in another")
	}
}

func (d *daemon) noteStrays(l *line, strays []string) {
	d.note(l.list(strays) + " was not kept, and nothing beside it was removed, as the line was granted only the " +
		"paths that it names; to write there, name the file or its folder in the line")
}

// list names a few paths, and counts the rest.
func (l *line) list(files []string) string {
	const most = 3
	var names []string
	for _, path := range files[:min(most, len(files))] {
		names = append(names, l.Places.Display(path))
	}
	if len(files) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(files)-most)
	}
	return strings.Join(names, ", ")
}
