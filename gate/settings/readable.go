package settings

import (
	"fmt"
	"slices"

	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// Readable returns what allowRead and the Read allow rules show to every confined line, beyond the workspace.
// A pattern that starts at a symlink comes in two forms: as written, and resolved.
//
// A rule that starts at home or above it shows nothing. People write Read(~/**) for the agent's own
// tool, and do not mean it for every script. It still covers the paths that a line names.
func (s *Settings) Readable() paths.Globs {
	readable := slices.Clone(s.allowRead)
	for _, rule := range s.Allow.For(action.Read) {
		for _, glob := range s.beyondWorkspace(rules.List{rule}.Globs()) {
			if base, _ := glob.Split(); !paths.Within(base, s.Places.Home) {
				readable = append(readable, glob)
			}
		}
	}
	return readable
}

// beyondWorkspace takes the forms of one pattern, the first as it was written. It returns none if the
// pattern is in a writable folder, or goes through a symlink that a confined line could have made.
func (s *Settings) beyondWorkspace(forms paths.Globs) paths.Globs {
	if len(forms) == 0 {
		return nil
	}
	base, _ := forms[0].Split()
	if s.Places.Writable(base) || s.Places.ThroughAgentsLink(base) {
		return nil
	}
	return forms
}

// checkAllowRead stores nothing: applyAllowRead uses the entry once all of denyRead is known.
func checkAllowRead(s *Settings, e Entry) error {
	_, err := s.allowReadGlobs(e)
	return err
}

func (s *Settings) allowReadGlobs(e Entry) (paths.Globs, error) {
	globs, err := rules.EntryGlobs(e.Value, action.Allow, e.anchors)
	if err != nil {
		return nil, fmt.Errorf("%q %w", e.Value, err)
	}
	base, _ := globs[0].Split()
	if s.Places.Writable(base) && s.Places.TreeOf(base) == "" {
		globs = globs[:1] // the others follow symlinks, which a confined command could have made here
	}
	return globs, s.checkSymlinks(e, base)
}

// applyAllowRead records the allowRead entries in force, and exempts entries from the denyRead rules. An entry
// always counts against the rules of its own file, even while it waits for trust, since that file could as well
// have left the rule out. Once in force, it counts against those of all other files but the managed one.
func (s *Settings) applyAllowRead(managedFile string) {
	managed := s.Places.Display(managedFile)
	for n, e := range slices.Concat(s.InForce, s.Waiting) {
		if e.key.name != allowReadKey {
			continue
		}
		globs, err := s.allowReadGlobs(e)
		if err != nil {
			s.warnf(e.position, "%v", err)
			continue
		}
		inForce := n < len(s.InForce)
		if inForce {
			s.allowRead = append(s.allowRead, s.beyondWorkspace(globs)...)
		}
		for _, i := range s.denyReadRules {
			if rule := &s.Deny[i]; rule.Source == e.Source || (inForce && rule.Source != managed) {
				rule.Exempt(globs)
			}
		}
	}
}
