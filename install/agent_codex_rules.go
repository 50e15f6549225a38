package install

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.starlark.net/syntax"

	"loopsh/gate/action"
	"loopsh/shim/wrapper"
)

// A codexRule decides about the commands that start with some words. Each word has alternatives.
type codexRule struct {
	pattern  [][]string
	decision string
}

// keepCodexRules keeps the rules that forbid a command or prompt for it. Codex
// would try them on the rewritten command, where none matches.
func (l *Launch) keepCodexRules(layers []codexLayer) error {
	const requirements = "/etc/codex/requirements.toml"
	required, err := requiredCodexRules(requirements)
	if err != nil {
		return err
	}
	l.keepRules(requirements, required)
	for _, layer := range layers {
		ignored := l.hasOption("--ignore-rules") && (layer.Name.Type == "user" || layer.Name.Type == "project")
		if ignored || layer.Name.File+layer.Name.DotCodexFolder == "" {
			continue
		}
		folder := filepath.Join(cmp.Or(layer.Name.DotCodexFolder, filepath.Dir(layer.Name.File)), "rules")
		names, _ := fs.Glob(os.DirFS(folder), "*.rules") // the pattern is well formed
		for _, name := range names {
			path := filepath.Join(folder, name)
			found, err := readCodexRules(path)
			if err != nil {
				return limitLost(err.Error(), "write each rule as a call of prefix_rule, with plain strings and lists")
			}
			l.keepRules(l.places.Display(path), found)
		}
	}
	return nil
}

func (l *Launch) keepRules(source string, found []codexRule) {
	limits := action.Limits{Source: source}
	for _, rule := range found {
		if rule.decision == "prompt" {
			limits.Ask = append(limits.Ask, rule.bashRules()...)
		} else if rule.decision != "allow" {
			limits.Deny = append(limits.Deny, rule.bashRules()...)
		}
	}
	if len(limits.Ask)+len(limits.Deny) > 0 {
		l.Limits = append(l.Limits, limits)
	}
}

// bashRules returns a prefix rule for each choice of alternatives.
func (r codexRule) bashRules() []string {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "(", `\(`, ")", `\)`)
	prefixes := []string{""}
	for _, alternatives := range r.pattern {
		var longer []string
		for _, prefix := range prefixes {
			for _, word := range alternatives {
				if word == "" || strings.ContainsAny(word, " \t\n'\"|;&<>") {
					word = wrapper.Quote(word)
				}
				longer = append(longer, prefix+" "+escape.Replace(word))
			}
		}
		prefixes = longer
	}
	for i, prefix := range prefixes {
		prefixes[i] = "Bash(" + strings.TrimPrefix(prefix, " ") + ":*)"
	}
	return prefixes
}

func requiredCodexRules(path string) (found []codexRule, err error) {
	var file struct {
		Rules struct {
			PrefixRules []struct {
				Decision string
				Pattern  []struct {
					Token string
					AnyOf []string `json:"any_of"`
				}
			} `json:"prefix_rules"`
		}
	}
	err = readTOML(path, &file)
	for _, written := range file.Rules.PrefixRules {
		rule := codexRule{decision: written.Decision}
		for _, word := range written.Pattern {
			if word.Token != "" {
				word.AnyOf = append(word.AnyOf, word.Token)
			}
			rule.pattern = append(rule.pattern, word.AnyOf)
		}
		found = append(found, rule)
	}
	return found, err
}

// readCodexRules reads a file of Starlark without running it. It fails on a rule that only running would reveal.
func readCodexRules(path string) (found []codexRule, err error) {
	text, err := readIfExists(path)
	if err != nil {
		return nil, err
	}
	options := syntax.FileOptions{TopLevelControl: true}
	file, err := options.Parse(path, string(text), 0)
	if err != nil {
		return nil, err
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		call, _ := node.(*syntax.CallExpr)
		if call == nil || identifier(call.Fn) != "prefix_rule" {
			return true
		}
		rule, literal := codexRuleOf(call)
		if !literal {
			err = fmt.Errorf("%s: loopsh cannot read a rule that is computed", syntax.Start(call))
		}
		found = append(found, rule)
		return false
	})
	return found, err
}

// codexRuleOf reads a call of prefix_rule, and reports whether what matters in it is literal.
func codexRuleOf(call *syntax.CallExpr) (rule codexRule, literal bool) {
	arguments := map[string]syntax.Expr{}
	for i, argument := range call.Args {
		switch argument := argument.(type) {
		case *syntax.UnaryExpr: // *list or **table
			return rule, false
		case *syntax.BinaryExpr:
			if argument.Op != syntax.EQ {
				return rule, false
			}
			arguments[identifier(argument.X)] = argument.Y
		default:
			if positional := []string{"pattern", "decision"}; i < len(positional) {
				arguments[positional[i]] = argument
			}
		}
	}
	if arguments["decision"] == nil {
		return codexRule{decision: "allow"}, true
	}
	decision := literalStrings(arguments["decision"])
	if len(decision) != 1 {
		return rule, false
	}
	rule.decision = decision[0]
	pattern, _ := arguments["pattern"].(*syntax.ListExpr)
	if rule.decision == "allow" || pattern == nil {
		return rule, rule.decision == "allow"
	}
	for _, word := range pattern.List {
		alternatives := literalStrings(word)
		if alternatives == nil {
			return rule, false
		}
		rule.pattern = append(rule.pattern, alternatives)
	}
	return rule, true
}

func identifier(expr syntax.Expr) string {
	if ident, ok := expr.(*syntax.Ident); ok {
		return ident.Name
	}
	return ""
}

// literalStrings returns the value of a string or of a list of strings, and nil for anything else.
func literalStrings(expr syntax.Expr) (values []string) {
	items := []syntax.Expr{expr}
	if list, ok := expr.(*syntax.ListExpr); ok {
		items = list.List
	}
	for _, item := range items {
		literal, ok := item.(*syntax.Literal)
		if !ok || literal.Token != syntax.STRING {
			return nil
		}
		values = append(values, literal.Value.(string))
	}
	return values
}
