package settings

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

func (s *Settings) denyPath(tool action.Tool, e Entry) error {
	rule, err := rules.DenyPath(tool, e.Value, e.at)
	if err != nil {
		return fmt.Errorf("%q %w", e.Value, err)
	}
	rule.Text, rule.Source = fmt.Sprintf("%s(%s)", e.Key[strings.LastIndex(e.Key, ".")+1:], e.Value), e.Source
	s.Deny = append(s.Deny, rule)
	return nil
}

// addFolder widens what may be written.
func (s *Settings) addFolder(to *[]string, e Entry) error {
	path := rules.WithTilde(strings.TrimSuffix(e.Value, "/**"))
	if strings.Contains(path, "*") {
		return fmt.Errorf("%q has a wildcard: name a folder", e.Value)
	}
	path = s.Places.Absolute(s.Places.Root, path)
	if err := s.checkLinks(e, filepath.Clean(path)); err != nil {
		return err
	}
	if path = paths.Resolve(filepath.Clean(path)); paths.Within(path, s.Places.Home) {
		s.warn(e.position, fmt.Sprintf("%q stays read-only: home and its parents are never writable", e.Value))
	}
	*to = append(*to, path)
	return nil
}

// checkLinks refuses a path that leaves the writable folders through a symlink in
// one of them. A confined command could point that link at a folder of its choice.
func (s *Settings) checkLinks(e Entry, path string) error {
	for link := path; link != "/"; link = filepath.Dir(link) {
		at := filepath.Join(paths.Resolve(filepath.Dir(link)), filepath.Base(link))
		if target := paths.Resolve(at); target != at && s.Places.Writable(at) && !s.Places.Writable(target) {
			return fmt.Errorf("%q goes through a symlink in the workspace: name %s itself", e.Value, target)
		}
	}
	return nil
}

// readable returns the patterns of an allowRead entry.
func (s *Settings) readable(e Entry) (paths.Globs, error) {
	globs, err := rules.EntryGlobs(e.Value, action.Allow, e.at)
	if err != nil {
		return nil, fmt.Errorf("%q %w", e.Value, err)
	}
	base, _ := globs[0].Split()
	if s.Places.Writable(base) {
		globs = globs[:1] // no link is followed where a confined command can make one
	}
	return globs, s.checkLinks(e, base)
}

// applyAllowRead takes the allowRead entries out of the denyRead rules, once all layers are in force.
// An entry that waits for trust counts against its own file, which can thus only hide less than it might.
func (s *Settings) applyAllowRead(managedFile string) {
	managed := s.Places.Display(managedFile)
	for n, e := range slices.Concat(s.InForce, s.Waiting) {
		if e.Key != allowReadKey {
			continue
		}
		globs, err := s.readable(e)
		if err != nil {
			s.warn(e.position, err.Error())
			continue
		}
		trusted := n < len(s.InForce)
		for i, rule := range s.Deny {
			counts := rule.Source == e.Source || (trusted && rule.Source != managed)
			if counts && strings.HasPrefix(rule.Text, "denyRead(") {
				s.Deny[i].Exempt(globs)
			}
		}
	}
}
