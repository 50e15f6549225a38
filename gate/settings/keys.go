package settings

import (
	"slices"
	"strings"

	"loopsh/gate/action"
)

// A key is one setting.
type key struct {
	name     keyName
	jsonType jsonType
	trust    trustRule
	// set checks and stores the value. For a list or an object, it is called for each item or member.
	set func(*Settings, Entry) error
}

// A trustRule says when a key counts in a project's file, which anyone may have written.
type trustRule uint8

const (
	never         trustRule = iota // it is ignored there, with a warning
	afterTrust                     // it waits for "loopsh trust"
	atOnce                         // it can only restrict, so it needs no trust
	atOnceIfTrue                   // true restricts, and false waits for trust
	atOnceIfFalse                  // false restricts, and true waits for trust
)

// keys lists every setting. The package comment has the steps for adding one.
var keys = []key{
	{modeKey, jsonString, afterTrust, setMode},
	{allowKey, jsonList, afterTrust, func(s *Settings, e Entry) error { return addRule(&s.Allow, action.Allow, e) }},
	{confinedKey, jsonList, afterTrust, addConfinedRule},
	{askKey, jsonList, atOnce, func(s *Settings, e Entry) error { return addRule(&s.Ask, action.Ask, e) }},
	{denyKey, jsonList, atOnce, func(s *Settings, e Entry) error { return addRule(&s.Deny, action.Deny, e) }},
	{directoriesKey, jsonList, afterTrust,
		func(s *Settings, e Entry) error { return s.addWritable(&s.Places.Additional, e) }},
	{matchEachKey, jsonBool, never, func(s *Settings, e Entry) error { return setBool(&s.MatchEachCommand, e) }},

	{sandboxEnabledKey, jsonBool, atOnceIfTrue,
		func(s *Settings, e Entry) error { return setBool(&s.Sandbox.Enabled, e) }},
	{"sandbox.allowUnsandboxedCommands", jsonBool, atOnceIfFalse,
		func(s *Settings, e Entry) error { return setBool(&s.Sandbox.AllowUnsandboxed, e) }},
	{"sandbox.failIfUnavailable", jsonBool, atOnceIfTrue,
		func(s *Settings, e Entry) error { return setBool(&s.Sandbox.FailIfUnavailable, e) }},
	{"sandbox.excludedCommands", jsonList, afterTrust, addExcludedCommand},
	{allowWriteKey, jsonList, afterTrust,
		func(s *Settings, e Entry) error { return s.addWritable(&s.Places.AllowWrite, e) }},
	{denyWriteKey, jsonList, atOnce, addDenyWrite},
	{denyReadKey, jsonList, atOnce, addDenyRead},
	{allowReadKey, jsonList, afterTrust, checkAllowRead},
	{"sandbox.network.enabled", jsonBool, atOnceIfFalse,
		func(s *Settings, e Entry) error { return setBool(&s.Sandbox.Network, e) }},
	{domainsKey, jsonList, afterTrust, addDomain},
	{readsKey, jsonList, afterTrust, addReadService},
	{"sandbox.network.allowLocalPorts", jsonList, afterTrust, addLocalPort},
	{"sandbox.env.keep", jsonList, afterTrust, addKeptVariable},
	{"sandbox.devices", jsonList, afterTrust, addDevice},

	{BlockKey, jsonList, atOnce, onlyInForce},
	{EnvironmentKey, jsonList, never, onlyInForce},
	{ExceptionKey, jsonList, never, onlyInForce},
	{"autoReview.provider", jsonString, never, func(s *Settings, e Entry) error { return s.AutoReview.setProvider(e) }},
	{"autoReview.baseUrl", jsonString, never, func(s *Settings, e Entry) error { return s.AutoReview.setBaseURL(e) }},
	{"autoReview.apiKeyEnv", jsonString, never,
		func(s *Settings, e Entry) error { return s.AutoReview.setKeyVariable(e) }},
	{"autoReview.quickModel", jsonString, never,
		func(s *Settings, e Entry) error { return setString(&s.AutoReview.QuickModel, e) }},
	{"autoReview.carefulModel", jsonString, never,
		func(s *Settings, e Entry) error { return setString(&s.AutoReview.CarefulModel, e) }},
	{"autoReview.timeoutSeconds", jsonNumber, never, setTimeout},

	{"undo.enabled", jsonBool, never, func(s *Settings, e Entry) error { return setBool(&s.Undo, e) }},

	{"model.provider", jsonString, never, func(s *Settings, e Entry) error { return s.Model.setProvider(e) }},
	{"model.name", jsonString, never, func(s *Settings, e Entry) error { return setString(&s.Model.Name, e) }},
	{"model.baseUrl", jsonString, never, func(s *Settings, e Entry) error { return s.Model.setBaseURL(e) }},
	{"model.apiKeyEnv", jsonString, never, func(s *Settings, e Entry) error { return s.Model.setKeyVariable(e) }},
	{"model.contextWindow", jsonNumber, never, setContextWindow},
	{serversKey, jsonObject, never, addServer},
}

// The keys that other code refers to.
const (
	modeKey           keyName = "defaultMode"
	allowKey          keyName = "permissions.allow"
	confinedKey       keyName = "permissions.allowConfined"
	askKey            keyName = "permissions.ask"
	denyKey           keyName = "permissions.deny"
	directoriesKey    keyName = "permissions.additionalDirectories"
	matchEachKey      keyName = "permissions.matchEachCommand"
	sandboxEnabledKey keyName = "sandbox.enabled"
	allowWriteKey     keyName = "sandbox.filesystem.allowWrite"
	denyWriteKey      keyName = "sandbox.filesystem.denyWrite"
	denyReadKey       keyName = "sandbox.filesystem.denyRead"
	allowReadKey      keyName = "sandbox.filesystem.allowRead"
	domainsKey        keyName = "sandbox.network.allowedDomains"
	readsKey          keyName = "sandbox.network.allowReads"
	serversKey        keyName = "languageServers"
)

// synonyms gives the usual name of each key that may stand in two places.
var synonyms = map[keyName]keyName{"permissions.defaultMode": modeKey, "additionalDirectories": directoriesKey}

// findKey returns the key with a name, or nil.
func findKey(name keyName) *key {
	if usual, ok := synonyms[name]; ok {
		name = usual
	}
	if i := slices.IndexFunc(keys, func(k key) bool { return k.name == name }); i >= 0 {
		return &keys[i]
	}
	return nil
}

// isSection reports whether name is an object that holds keys, as sandbox.network does.
func isSection(name keyName) bool {
	return slices.ContainsFunc(keys, func(k key) bool { return k.name.isUnder(name) })
}

// entry returns the entry that gives the key a value.
func (k *key) entry(value, source, position string) Entry {
	return Entry{Key: string(k.name), Value: value, Source: source, key: k, position: position}
}

// trustFor returns the trust rule for one value of the key: never, afterTrust or atOnce.
func (k *key) trustFor(value string) trustRule {
	switch mode, _ := action.ParseMode(value); {
	case k.name == modeKey && mode == action.BypassPermissions:
		return never
	case k.trust == atOnceIfTrue && value == "true", k.trust == atOnceIfFalse && value == "false":
		return atOnce
	case k.trust == atOnceIfTrue, k.trust == atOnceIfFalse:
		return afterTrust
	}
	return k.trust
}

// listsRestrictingRules reports whether the key is the list of deny rules or that of ask rules.
func (k *key) listsRestrictingRules() bool { return k.name == denyKey || k.name == askKey }

// A keyName is the path to a member of a JSON document, with dots between the names. "" is the document itself.
type keyName string

func (n keyName) child(name string) keyName {
	if n == "" {
		return keyName(name)
	}
	return n + "." + keyName(name)
}

func (n keyName) isUnder(section keyName) bool {
	return strings.HasPrefix(string(n), string(section)+".")
}

func (n keyName) parts() []string { return strings.Split(string(n), ".") }

// prefix returns the name up to and including its last dot, and base the rest.
func (n keyName) prefix() string { return string(n[:strings.LastIndexByte(string(n), '.')+1]) }
func (n keyName) base() string   { return string(n[len(n.prefix()):]) }

// pointer returns the name as a JSON pointer.
func (n keyName) pointer() string { return "/" + strings.Join(n.parts(), "/") }
