// Package rules reads permission rules, such as Bash(npm test:*) and
// Read(./.env), and matches them against commands, paths and hosts.
//
//	rule, err := rules.Parse("Bash(git push:*)", action.Deny, anchors)
//
// Rules that restrict are matched generously, and rules that allow narrowly.
package rules

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"loopsh/gate/action"
	"loopsh/internal/paths"
)

// A Rule is one parsed rule.
type Rule struct {
	// Text is the rule as written, and Source is where it stands.
	Text, Source string

	// tool is a tool's name or a pattern for several. It is empty for another agent's tool.
	tool string
	// bare is set when the rule covers every use of the tool.
	bare    bool
	command commandPattern
	// restrictions returns the spellings of a deny or ask rule for Bash. It is nil for any other rule.
	restrictions func() []*restriction
	// links returns the commands of an allow rule such as Bash(make * | tail *).
	links  func() []link
	globs  paths.Globs
	domain action.Domain
	// except is what allowRead takes out of the globs of a denyRead entry.
	except paths.Globs
}

// A List is rules with the same effect.
type List []Rule

// Anchors are the folders that path rules start from.
type Anchors struct {
	Home, Root string
	// Slash is where a pattern with one leading slash starts.
	Slash string

	// syntaxOnly is set when a rule is parsed only to check it, so that links need not be followed.
	syntaxOnly bool
}

// otherTools are agents' tools whose rules load and have no effect here.
var otherTools = []string{
	"agent", "task", "skill", "slashcommand", "websearch", "todowrite", "todoread", "notebookread", "ls", "lsp", "glob", "grep",
	"multiedit", "notebookedit", "bashoutput", "killshell", "killbash", "askuserquestion", "exitplanmode", "powershell",
}

// Parse reads a rule for the list with the given effect. Spaces around the rule
// and the case of its tool's name do not matter.
func Parse(text string, effect action.Decision, at Anchors) (Rule, error) {
	rule := Rule{Text: strings.TrimSpace(text)}
	if err := rule.parse(effect, at); err != nil {
		return Rule{}, fmt.Errorf("rule %q %w", rule.Text, err)
	}
	return rule, nil
}

func (r *Rule) parse(effect action.Decision, at Anchors) (err error) {
	if effect == action.Allow && !utf8.ValidString(r.Text) {
		return errors.New("is not UTF-8, so no settings file can hold it")
	}
	name, spec, hasSpec := strings.Cut(r.Text, "(")
	if hasSpec {
		var closed bool
		if spec, closed = strings.CutSuffix(spec, ")"); !closed || (len(spec)-len(strings.TrimRight(spec, `\`)))%2 == 1 {
			return errors.New("has no closing parenthesis")
		}
		if spec = strings.Trim(spec, blanks); spec == "" {
			return errors.New("has nothing between its parentheses")
		}
	}
	if effect != action.Allow || !parseCommand(spec).exact() {
		spec = strings.ReplaceAll(spec, "\u00a0", " ") // as in text copied from a web page
	}
	r.bare = !hasSpec || spec == "*"
	switch name = strings.ToLower(strings.TrimSpace(name)); {
	case name == "bash":
		if r.tool = name; strings.HasPrefix(spec, "command:") && spec != "command:*" && !parseCommand(spec).exact() {
			return errors.New("tests the command as an input: write the command alone")
		}
		if effect != action.Allow && !strings.ContainsAny(spec, "'\"\\\n") {
			spec = strings.Join(strings.Fields(spec), " ")
		}
		r.command = parseCommand(spec)
		if effect == action.Allow {
			r.links = sync.OnceValue(func() []link { return linksOf(spec) })
		} else {
			r.restrictions = sync.OnceValue(func() []*restriction { return restrictionsOf(spec, at) })
		}
		r.bare = r.bare || r.command.everything()
	case name == "read" || name == "edit" || name == "write":
		if r.tool = strings.Replace(name, "write", "edit", 1); hasSpec {
			r.bare = false
			r.globs, err = parsePath(spec, effect, at)
		}
	case name == "webfetch":
		domain, ok := strings.CutPrefix(strings.ToLower(spec), "domain:")
		if r.tool, r.domain = name, action.Domain(strings.TrimSpace(domain)); !r.bare && (!ok || r.domain == "" || strings.ContainsAny(domain, "/:")) {
			return errors.New("must name a host, as in WebFetch(domain:example.com)")
		}
	case strings.HasPrefix(name, "mcp__"):
	case strings.Contains(name, "*"):
		if r.tool = name; effect == action.Allow || !r.bare {
			return errors.New("has a pattern for a tool's name, which only a bare deny or ask rule may have")
		}
	case hasSpec && slices.Contains([]string{"glob", "grep", "multiedit", "notebookedit"}, name):
		return errors.New("has no effect: paths go in Read and Edit rules")
	case !slices.Contains(otherTools, name):
		return errors.New("names no tool: use Bash, Read, Edit or WebFetch")
	}
	return err
}

func (r *Rule) of(tool action.Tool) bool {
	if !r.bare || !strings.Contains(r.tool, "*") {
		return len(r.tool) == len(tool) && strings.EqualFold(r.tool, string(tool))
	}
	matched, _ := path.Match(r.tool, strings.ToLower(string(tool)))
	return matched
}

// For returns the rules for any of the tools. The result may share the list's memory.
func (l List) For(tools ...action.Tool) List {
	n := 0
	for i := range l {
		if slices.ContainsFunc(tools, l[i].of) {
			n++
		}
	}
	switch n {
	case 0:
		return nil
	case len(l):
		return slices.Clip(l)
	}
	kept := make(List, 0, n)
	for i := range l {
		if slices.ContainsFunc(tools, l[i].of) {
			kept = append(kept, l[i])
		}
	}
	return kept
}

// Bare returns the first rule that covers every use of its tool, or nil.
func (l List) Bare() *Rule { return l.first(func(r *Rule) bool { return r.bare }) }

// Hostname returns the first of a list of WebFetch rules that covers host, or nil.
func (l List) Hostname(host string) *Rule {
	return l.first(func(r *Rule) bool { return r.bare || r.domain.Covers(host) })
}

func (l List) first(matches func(*Rule) bool) *Rule {
	for i := range l {
		if matches(&l[i]) {
			return &l[i]
		}
	}
	return nil
}

// ForHostname returns the text of the rule that allows fetching from host.
func ForHostname(host string) string { return "WebFetch(domain:" + host + ")" }
