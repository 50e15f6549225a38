package settings

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/rules"
)

// A shape is the type of value that a key takes.
type shape string

const (
	boolean shape = "true or false"
	text    shape = "a string"
	number  shape = "a number"
	list    shape = "a list"
	object  shape = "an object"
)

// A standing is when an entry of a project's file counts.
type standing uint8

const (
	never standing = iota
	afterTrust
	atOnce
)

// A key is one setting.
type key struct {
	name  string
	shape shape
	// shared is its standing in a project's file, unless it has the value tight, which counts at once.
	shared standing
	tight  string
	// apply takes one value, item or member.
	apply func(*Settings, Entry) error
}

const (
	allowKey       = "permissions.allow"
	askKey         = "permissions.ask"
	denyKey        = "permissions.deny"
	domainsKey     = "sandbox.network.allowedDomains"
	modeKey        = "defaultMode"
	matchEachKey   = "permissions.matchEachCommand"
	directoriesKey = "permissions.additionalDirectories"
	allowWriteKey  = "sandbox.filesystem.allowWrite"
	denyWriteKey   = "sandbox.filesystem.denyWrite"
	denyReadKey    = "sandbox.filesystem.denyRead"
	allowReadKey   = "sandbox.filesystem.allowRead"
	serversKey     = "languageServers"
	// deniedDomainsKey is Claude Code's alone.
	deniedDomainsKey = "sandbox.network.deniedDomains"
)

// synonyms are the keys that may stand in two places.
var synonyms = map[string]string{"permissions.defaultMode": modeKey, "additionalDirectories": directoriesKey}

var keys = []key{
	{modeKey, text, afterTrust, "", setMode},
	{allowKey, list, afterTrust, "", func(s *Settings, e Entry) error { return s.addRule(&s.Allow, action.Allow, e) }},
	{askKey, list, atOnce, "", func(s *Settings, e Entry) error { return s.addRule(&s.Ask, action.Ask, e) }},
	{denyKey, list, atOnce, "", func(s *Settings, e Entry) error { return s.addRule(&s.Deny, action.Deny, e) }},
	{directoriesKey, list, afterTrust, "", func(s *Settings, e Entry) error { return s.addFolder(&s.Places.Additional, e) }},
	{matchEachKey, boolean, never, "", func(s *Settings, e Entry) error { return set(&s.MatchEachCommand, e) }},

	{"sandbox.enabled", boolean, afterTrust, "true", func(s *Settings, e Entry) error { return set(&s.Sandbox.Enabled, e) }},
	{"sandbox.allowUnsandboxedCommands", boolean, afterTrust, "false", func(s *Settings, e Entry) error { return set(&s.Sandbox.AllowUnsandboxed, e) }},
	{"sandbox.failIfUnavailable", boolean, afterTrust, "true", func(s *Settings, e Entry) error { return set(&s.Sandbox.FailIfUnavailable, e) }},
	{"sandbox.excludedCommands", list, afterTrust, "", exclude},
	{allowWriteKey, list, afterTrust, "", func(s *Settings, e Entry) error { return s.addFolder(&s.Places.AllowWrite, e) }},
	{denyWriteKey, list, atOnce, "", func(s *Settings, e Entry) error { return s.denyPath(action.Edit, e) }},
	{denyReadKey, list, atOnce, "", func(s *Settings, e Entry) error { return s.denyPath(action.Read, e) }},
	{allowReadKey, list, afterTrust, "", func(s *Settings, e Entry) error { _, err := s.readable(e); return err }},
	{"sandbox.network.enabled", boolean, afterTrust, "false", func(s *Settings, e Entry) error { return set(&s.Sandbox.Network, e) }},
	{domainsKey, list, afterTrust, "", allowDomain},
	{"sandbox.network.allowLocalPorts", list, afterTrust, "", allowPort},
	{"sandbox.env.keep", list, afterTrust, "", func(s *Settings, e Entry) error { s.Sandbox.KeepEnv = append(s.Sandbox.KeepEnv, e.Value); return nil }},

	{BlockKey, list, atOnce, "", listed},
	{EnvironmentKey, list, never, "", listed},
	{ExceptionKey, list, never, "", listed},
	{"autoReview.provider", text, never, "", func(s *Settings, e Entry) error { return s.AutoReview.setProvider(e) }},
	{"autoReview.baseUrl", text, never, "", func(s *Settings, e Entry) error { return s.AutoReview.setBaseURL(e) }},
	{"autoReview.apiKeyEnv", text, never, "", func(s *Settings, e Entry) error { return s.AutoReview.setKeyVariable(e) }},
	{"autoReview.quickModel", text, never, "", func(s *Settings, e Entry) error { s.AutoReview.QuickModel = e.Value; return nil }},
	{"autoReview.carefulModel", text, never, "", func(s *Settings, e Entry) error { s.AutoReview.CarefulModel = e.Value; return nil }},
	{"autoReview.timeoutSeconds", number, never, "", setTimeout},

	{"undo.enabled", boolean, never, "", func(s *Settings, e Entry) error { return set(&s.Undo, e) }},

	{"model.provider", text, never, "", func(s *Settings, e Entry) error { return s.Model.setProvider(e) }},
	{"model.name", text, never, "", func(s *Settings, e Entry) error { s.Model.Name = e.Value; return nil }},
	{"model.baseUrl", text, never, "", func(s *Settings, e Entry) error { return s.Model.setBaseURL(e) }},
	{"model.apiKeyEnv", text, never, "", func(s *Settings, e Entry) error { return s.Model.setKeyVariable(e) }},
	{"model.contextWindow", number, never, "", setContextWindow},
	{serversKey, object, never, "", addServer},
}

func findKey(name string) *key {
	if usual, ok := synonyms[name]; ok {
		name = usual
	}
	if at := slices.IndexFunc(keys, func(k key) bool { return k.name == name }); at >= 0 {
		return &keys[at]
	}
	return nil
}

// standing returns when the key counts, with this value, in a project's file.
func (k *key) standing(value string) standing {
	if mode, _ := action.ParseMode(value); k.name == modeKey && mode == action.BypassPermissions {
		return never
	}
	if k.tight != "" && value == k.tight {
		return atOnce
	}
	return k.shared
}

// apply puts an entry in force. A bad item that would widen costs only itself. A bad restriction
// or single value breaks the settings, since what is left might be looser than what was meant.
func (s *Settings) apply(e Entry) {
	if mode, err := action.ParseMode(e.Value); e.guessed && err == nil && strictness(mode) <= strictness(s.Mode) {
		return
	}
	k := findKey(e.Key)
	several := k.shape == list || k.shape == object
	if err := k.apply(s, e); err != nil && several && k.shared != atOnce {
		s.warn(e.position, err.Error())
		return
	} else if err != nil {
		s.fail(fmt.Errorf("%s: %w", e.position, err))
		return
	}
	if !several {
		s.InForce = slices.DeleteFunc(s.InForce, func(lower Entry) bool { return lower.Key == e.Key })
	}
	s.InForce = append(s.InForce, e)
}

// listed is for a list whose items are read from InForce.
func listed(*Settings, Entry) error { return nil }

func set(field *bool, e Entry) error {
	*field = e.Value == "true"
	return nil
}

func setMode(s *Settings, e Entry) error {
	mode, err := action.ParseMode(e.Value)
	if err == nil {
		s.Mode = mode
	} else if meant := nearMode(e.Value); meant != "" {
		return fmt.Errorf("unknown mode %q: did you mean %s?", e.Value, meant)
	}
	return err
}

func (s *Settings) addRule(to *rules.List, effect action.Decision, e Entry) error {
	rule, err := rules.Parse(e.Value, effect, e.at)
	if err != nil {
		return err
	}
	rule.Source = e.Source
	*to = append(*to, rule)
	return nil
}

// exclude takes a Bash pattern. A program's name alone stands for all its uses.
func exclude(s *Settings, e Entry) error {
	if !strings.HasPrefix(strings.ToLower(e.Value), "bash(") {
		if !strings.HasSuffix(e.Value, "*") {
			e.Value += ":*"
		}
		e.Value = "Bash(" + e.Value + ")"
	}
	return s.addRule(&s.Sandbox.Excluded, action.Ask, e)
}

func allowDomain(s *Settings, e Entry) error {
	if strings.ContainsAny(e.Value, "/ ") {
		return fmt.Errorf("%q is not a host name, such as example.com or *.example.com", e.Value)
	}
	s.Sandbox.Domains = append(s.Sandbox.Domains, action.Domain(e.Value))
	return nil
}

func allowPort(s *Settings, e Entry) error {
	port, err := strconv.ParseUint(e.Value, 10, 16)
	if err != nil || port == 0 {
		return errors.New(e.Value + " is not a port from 1 to 65535")
	}
	s.Sandbox.LocalPorts = append(s.Sandbox.LocalPorts, uint16(port))
	return nil
}
