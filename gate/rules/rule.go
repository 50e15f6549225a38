// Package rules parses permission rules, such as Bash(npm test:*) and Read(./.env), and matches them against
// commands, paths and hostnames.
//
//	rule, err := rules.Parse("Bash(git push:*)", action.Deny, anchors)
//	match, maybe := rules.List{rule}.Command(cmd)
//
// A rule is a tool's name and an optional specifier in parentheses. Deny and ask rules restrict, and are matched
// widely: the rule above also matches "git -C app push". Allow rules are matched narrowly, against the command as it is
// written. So a mistake in matching leads to a question, not to a command that runs.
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
	// Text is the rule as written, and Source says where it came from.
	Text, Source string

	// tool is a tool's name in lower case, or a pattern for several. It is empty for another agent's tool.
	tool string
	// bare is set when the rule covers every use of the tool.
	bare bool

	// command is the specifier of a Bash rule. The two functions work out more from it on first use: variants for a
	// deny or ask rule, and links for an allow rule. The other one is nil.
	command  commandPattern
	variants func() []*restriction
	links    func() []link
	// globs are the paths of a Read or Edit rule, and except is what allowRead takes out of them.
	globs, except paths.Globs
	// domain is that of a WebFetch rule.
	domain action.Domain
}

// A List is rules with the same effect.
type List []Rule

// Anchors are the directories that path rules start from.
type Anchors struct {
	Home, Root string
	// Worktrees are the other work trees. A pattern that starts at Root holds in each of them too.
	Worktrees []string
	// Slash is where a pattern with one leading slash starts.
	Slash string

	// syntaxOnly is set when a rule is parsed only to check it, so that symlinks need not be followed.
	syntaxOnly bool
}

// otherTools are other agents' tools. Rules for them are accepted, and have no effect here.
var otherTools = []string{
	"agent", "task", "skill", "slashcommand", "websearch", "todowrite", "todoread", "notebookread", "ls", "lsp",
	"glob", "grep", "multiedit", "notebookedit", "bashoutput", "killshell", "killbash", "askuserquestion",
	"exitplanmode", "powershell",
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

// parse fills in r from r.Text. Its errors continue a sentence that starts with the rule.
func (r *Rule) parse(effect action.Decision, at Anchors) (err error) {
	if effect == action.Allow && !utf8.ValidString(r.Text) {
		return errors.New("is not UTF-8, so no settings file can hold it")
	}
	name, spec, err := splitRule(r.Text)
	if err != nil {
		return err
	}
	// Text copied from a web page may have no-break spaces. Only a rule that allows one exact line keeps them.
	if effect != action.Allow || !parseCommand(spec).exact() {
		spec = strings.ReplaceAll(spec, "\u00a0", " ")
	}
	r.bare = spec == "" || spec == "*"
	switch {
	case name == "bash":
		r.tool = name
		err = r.parseBash(spec, effect, at)
	case name == "read" || name == "edit" || name == "write":
		r.tool = strings.Replace(name, "write", "edit", 1)
		if spec != "" {
			r.bare = false // here "*" is a pattern for files in the workspace
			r.globs, err = parsePath(spec, effect, at)
		}
	case name == "webfetch":
		r.tool = name
		domain, ok := strings.CutPrefix(strings.ToLower(spec), "domain:")
		r.domain = action.Domain(strings.TrimSpace(domain))
		if !r.bare && (!ok || r.domain == "" || strings.ContainsAny(domain, "/:")) {
			return errors.New("must name a host, as in WebFetch(domain:example.com)")
		}
	case strings.HasPrefix(name, "mcp__"):
	case strings.Contains(name, "*"):
		r.tool = name
		if effect == action.Allow || !r.bare {
			return errors.New("has a pattern for a tool's name, which only a bare deny or ask rule may have")
		}
	case spec != "" && slices.Contains([]string{"glob", "grep", "multiedit", "notebookedit"}, name):
		return errors.New("has no effect: paths go in Read and Edit rules")
	case !slices.Contains(otherTools, name):
		return errors.New("names no tool: use Bash, Read, Edit or WebFetch")
	}
	return err
}

// splitRule returns a rule's tool in lower case, and its specifier, which is "" if it has none.
func splitRule(text string) (tool, spec string, err error) {
	tool, spec, hasSpec := strings.Cut(text, "(")
	spec, closed := strings.CutSuffix(spec, ")")
	backslashes := len(spec) - len(strings.TrimRight(spec, `\`))
	if hasSpec && (!closed || backslashes%2 == 1) {
		return "", "", errors.New("has no closing parenthesis")
	}
	spec = strings.Trim(spec, whiteSpace)
	if hasSpec && spec == "" {
		return "", "", errors.New("has nothing between its parentheses")
	}
	return strings.ToLower(strings.TrimSpace(tool)), spec, nil
}

func (r *Rule) parseBash(spec string, effect action.Decision, at Anchors) error {
	if strings.HasPrefix(spec, "command:") && spec != "command:*" && !parseCommand(spec).exact() {
		return errors.New("tests the command as an input: write the command alone")
	}
	if effect == action.Allow {
		r.links = sync.OnceValue(func() []link { return parseChain(spec) })
	} else {
		if !strings.ContainsAny(spec, "'\"\\\n") {
			spec = strings.Join(strings.Fields(spec), " ")
		}
		r.variants = sync.OnceValue(func() []*restriction { return parseRestrictions(spec, at) })
	}
	r.command = parseCommand(spec)
	r.bare = r.bare || r.command.everything()
	return nil
}

func (r *Rule) isFor(tool action.Tool) bool {
	if !r.bare || !strings.Contains(r.tool, "*") {
		return len(r.tool) == len(tool) && strings.EqualFold(r.tool, string(tool))
	}
	matched, _ := path.Match(r.tool, strings.ToLower(string(tool)))
	return matched
}

// For returns the rules for any of the tools. The result may share the list's memory.
func (l List) For(tools ...action.Tool) List {
	// Rules are large and lists can be long, so they are counted first, to copy as few as possible.
	n := 0
	for i := range l {
		if slices.ContainsFunc(tools, l[i].isFor) {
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
		if slices.ContainsFunc(tools, l[i].isFor) {
			kept = append(kept, l[i])
		}
	}
	return kept
}

// WithoutSpecifier returns the first rule that covers every use of its tool, or nil.
func (l List) WithoutSpecifier() *Rule { return l.first(func(r *Rule) bool { return r.bare }) }

// Hostname returns the first of a list of WebFetch rules that covers the hostname, or nil.
func (l List) Hostname(name string) *Rule {
	return l.first(func(r *Rule) bool { return r.bare || r.domain.Covers(name) })
}

func (l List) first(matches func(*Rule) bool) *Rule {
	for i := range l {
		if matches(&l[i]) {
			return &l[i]
		}
	}
	return nil
}
