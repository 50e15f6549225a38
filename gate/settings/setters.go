package settings

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

func setBool(field *bool, e Entry) (err error) {
	*field, err = strconv.ParseBool(e.Value)
	return err
}

func setString(field *string, e Entry) error {
	*field = e.Value
	return nil
}

// onlyInForce is the setter of a list with no field of its own. Its items are read from InForce, with their sources.
func onlyInForce(*Settings, Entry) error { return nil }

func setMode(s *Settings, e Entry) error {
	mode, err := action.ParseMode(e.Value)
	if err == nil {
		s.Mode = mode
	} else if meant := guessMode(e.Value); meant != "" {
		return fmt.Errorf("unknown mode %q: did you mean %s?", e.Value, meant)
	}
	return err
}

func addRule(list *rules.List, effect action.Decision, e Entry) error {
	rule, err := rules.Parse(e.Value, effect, e.anchors)
	if err != nil {
		return err
	}
	rule.Source = e.Source
	*list = append(*list, rule)
	return nil
}

// addConfinedRule takes only a Bash rule that names a command.
func addConfinedRule(s *Settings, e Entry) error {
	var list rules.List
	if err := addRule(&list, action.Allow, e); err != nil {
		return err
	}
	if len(list.For(action.Bash)) == 0 || list.WithoutSpecifier() != nil {
		return fmt.Errorf("rule %q names no command: %s takes rules such as Bash(git commit:*)", e.Value, confinedKey)
	}
	s.AllowConfined = append(s.AllowConfined, list...)
	return nil
}

// addExcludedCommand takes a Bash pattern. A program's name alone stands for all its uses.
func addExcludedCommand(s *Settings, e Entry) error {
	if !strings.HasPrefix(strings.ToLower(e.Value), "bash(") {
		if !strings.HasSuffix(e.Value, "*") {
			e.Value += ":*"
		}
		e.Value = "Bash(" + e.Value + ")"
	}
	return addRule(&s.Sandbox.Excluded, action.Ask, e)
}

func addDomain(s *Settings, e Entry) error {
	if strings.ContainsAny(e.Value, "/ ") {
		return fmt.Errorf("%q is not a host name, such as example.com or *.example.com", e.Value)
	}
	s.Sandbox.Domains = append(s.Sandbox.Domains, action.Domain(e.Value))
	return nil
}

func addReadService(s *Settings, e Entry) error {
	service := action.ReadService(strings.ToLower(e.Value))
	if service != action.GitHubReads && service != action.GitReads && service != action.PackageReads {
		return fmt.Errorf("unknown service %q: %s takes github, git and packages", e.Value, readsKey)
	}
	if !slices.Contains(s.Sandbox.Reads, service) {
		s.Sandbox.Reads = append(s.Sandbox.Reads, service)
	}
	return nil
}

func addLocalPort(s *Settings, e Entry) error {
	port, err := strconv.ParseUint(e.Value, 10, 16)
	if err != nil || port == 0 {
		return fmt.Errorf("%s is not a port from 1 to 65535", e.Value)
	}
	s.Sandbox.LocalPorts = append(s.Sandbox.LocalPorts, uint16(port))
	return nil
}

func addKeptVariable(s *Settings, e Entry) error {
	s.Sandbox.KeepEnv = append(s.Sandbox.KeepEnv, e.Value)
	return nil
}

func addDevice(s *Settings, e Entry) error {
	if !strings.EqualFold(e.Value, string(action.GPU)) {
		return fmt.Errorf("unknown device %q: the only one is %q", e.Value, action.GPU)
	}
	if !slices.Contains(s.Sandbox.Devices, action.GPU) {
		s.Sandbox.Devices = append(s.Sandbox.Devices, action.GPU)
	}
	return nil
}

// addWritable adds an entry to a list of folders that may be written.
func (s *Settings) addWritable(folders *[]string, e Entry) error {
	path := rules.WithTilde(strings.TrimSuffix(e.Value, "/**"))
	if strings.Contains(path, "*") {
		return fmt.Errorf("%q has a wildcard: name a folder", e.Value)
	}
	path = filepath.Clean(s.Places.Absolute(s.Places.Root, path))
	if err := s.checkSymlinks(e, path); err != nil {
		return err
	}
	path = paths.Resolve(path)
	if paths.Within(path, s.Places.Home) {
		s.warnf(e.position, "%q stays read-only: home and its parents are never writable", e.Value)
	}
	*folders = append(*folders, path)
	return nil
}

// checkSymlinks refuses a path that leaves the writable folders through a symlink in
// one of them. A confined command could point that symlink at a folder of its choice.
func (s *Settings) checkSymlinks(e Entry, path string) error {
	for ; path != "/"; path = filepath.Dir(path) {
		link := filepath.Join(paths.Resolve(filepath.Dir(path)), filepath.Base(path))
		target := paths.Resolve(link)
		if target != link && s.Places.Writable(link) && !s.Places.Writable(target) {
			return fmt.Errorf("%q goes through a symlink in the workspace: name %s itself", e.Value, target)
		}
	}
	return nil
}

func addDenyWrite(s *Settings, e Entry) error { return s.addDeniedPath(action.Edit, e) }

func addDenyRead(s *Settings, e Entry) error {
	if err := s.addDeniedPath(action.Read, e); err != nil {
		return err
	}
	s.denyReadRules = append(s.denyReadRules, len(s.Deny)-1)
	return nil
}

func (s *Settings) addDeniedPath(tool action.Tool, e Entry) error {
	rule, err := rules.DenyPath(tool, e.Value, e.anchors)
	if err != nil {
		return fmt.Errorf("%q %w", e.Value, err)
	}
	rule.Text = fmt.Sprintf("%s(%s)", e.key.name.base(), e.Value)
	rule.Source = e.Source
	s.Deny = append(s.Deny, rule)
	return nil
}
