package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"loopsh/gate/action"
	"loopsh/internal/lazy"
	"loopsh/internal/spelling"
)

// ErrUnknownTool is in the error for a rule that seems to be about another agent's tool.
var ErrUnknownTool = errors.New("is about a tool that loopsh does not know, and has no effect")

// IsComment reports whether an item of a list is a remark or a heading, as people write where JSON has no comments.
func IsComment(item string) bool { return comment().MatchString(item) }

var comment = lazy.Regexp(`^(?:#|//(?:\s|/|$|[A-Z]\w*\()|/\*\s|_+comment|---|==|[─━═])`)

// Repair returns the rules that a mistyped deny or ask rule clearly stands for, and none if it is well formed. If the
// meaning is not clear, the error says what is wrong. Do not use it for allow rules: a guess must never allow anything.
func Repair(text string, at Anchors) ([]string, error) {
	text = strings.TrimSpace(text)
	var meant []string
	item := strings.TrimPrefix(withoutTypography(text), "- ") // a list's bullet
	item = trimQuotes(strings.Trim(item, ",; "))
	for _, one := range splitRules(item) {
		repaired, err := repairRule(trimQuotes(one))
		if err != nil {
			return nil, fmt.Errorf("rule %q %w", text, err)
		}
		meant = append(meant, repaired...)
	}
	if len(meant) == 0 {
		meant = []string{text}
	}
	at.syntaxOnly = true
	for _, rule := range meant {
		if _, err := Parse(rule, action.Deny, at); err != nil {
			return nil, err
		}
	}
	if len(meant) == 1 && meant[0] == text {
		return nil, nil
	}
	return meant, nil
}

// withoutTypography undoes what a web page or a word processor does to copied text.
func withoutTypography(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Cf, r): // invisible, such as a zero-width space
			return -1
		case r == '“' || r == '”':
			return '"'
		case r == '‘' || r == '’':
			return '\''
		case strings.ContainsRune("（）：＊", r):
			return r - '（' + '(' // the full-width forms are in ASCII's order
		}
		return r
	}, text)
}

// trimQuotes takes off a pair of quotes that is around all of text.
func trimQuotes(text string) string {
	for _, quote := range []string{`"`, "'", "`"} {
		if strings.Count(text, quote) == 2 && strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) {
			return strings.TrimSpace(text[1 : len(text)-1])
		}
	}
	return text
}

// nextRule matches the gap before another rule: after a closing parenthesis, or at a comma where that was forgotten.
var nextRule = lazy.Regexp(`^(?:(\)['"]?[\s,;|&]*['"]?)(?:\w+\(|[A-Z]\w+$|mcp__)` +
	`|(,\s*)(?:Bash|Read|Edit|Write|WebFetch)\()`)

// splitRules cuts apart rules that were written in one string.
func splitRules(text string) []string {
	head, _, _ := strings.Cut(text, "(")
	separators := ",; "
	if head == text {
		separators += "|"
	}
	names := strings.FieldsFunc(head, func(r rune) bool { return strings.ContainsRune(separators, r) })
	allTools := !slices.ContainsFunc(names, func(name string) bool { return !isToolName(name) })
	if len(names) > 1 && allTools { // as in "Edit|Write"
		last := len(names) - 1
		return append(names[:last], splitRules(text[strings.LastIndex(head, names[last]):])...)
	}
	depth := 0
	for i := 0; i < len(text)-1; i++ {
		if depth == 1 && (text[i] == ')' || text[i] == ',') {
			if gap := nextRule().FindStringSubmatch(text[i:]); gap != nil {
				first := strings.TrimLeft(text[:i], `'"`)
				rest := strings.TrimRight(text[i+len(gap[1]+gap[2]):], `'"`)
				return append([]string{first + ")"}, splitRules(rest)...)
			}
		}
		switch text[i] {
		case '\\':
			i++
		case '(':
			depth++
		case ')':
			depth--
		}
	}
	return []string{text}
}

// repairRule returns one rule as it was meant. That may be several, where its parentheses hold a list.
func repairRule(text string) ([]string, error) {
	name, spec, hasSpec := splitMistyped(text)
	tool := meantTool(name, spec)
	isMCP := strings.HasPrefix(strings.ToLower(name), "mcp__")
	switch {
	case tool == "" && isOtherTool(name) && aliasesWithSpec[strings.ToLower(name)] != "" && hasSpec:
		return []string{name}, nil // Glob(*)
	case tool == "" && (isMCP || isOtherTool(name) || (!hasSpec && isToolPattern(name))):
		return []string{text}, nil
	case tool == "" && foreignName().MatchString(name):
		return nil, ErrUnknownTool
	case tool == "":
		return nil, fmt.Errorf("names no tool: did you mean %s?", suggestRule(name, spec, hasSpec))
	case !hasSpec:
		return []string{tool}, nil
	case strings.HasPrefix(spec, name+"("): // Bash(Bash(rm:*))
		return repairRule(spec)
	case strings.TrimSpace(spec) == "":
		return nil, fmt.Errorf("has nothing between its parentheses: did you mean %s, which is every use of it?", tool)
	}
	repair := RepairPath
	switch strings.ToLower(tool) {
	case "bash":
		repair = repairCommand
	case "webfetch":
		repair = repairDomain
	}
	specs, err := repair(strings.TrimSpace(spec))
	if err != nil {
		return nil, err
	}
	// Spaces around the name or inside the parentheses are no mistake.
	writtenTool, closed := strings.CutSuffix(text, "("+spec+")")
	if closed && strings.TrimSpace(writtenTool) == tool && slices.Equal(specs, []string{strings.TrimSpace(spec)}) {
		return []string{text}, nil
	}
	for i := range specs {
		specs[i] = tool + "(" + specs[i] + ")"
	}
	return specs, nil
}

// splitMistyped returns a rule's tool and what its parentheses hold, however those were typed.
func splitMistyped(text string) (name, spec string, hasSpec bool) {
	end := strings.IndexAny(text, "([{:= ")
	if end < 0 {
		return text, "", false
	}
	name = text[:end]
	rest := strings.TrimLeft(text[end:], ":= ")
	if !strings.HasPrefix(rest, "(") {
		// Without a parenthesis, only a capital tells the tool from a program, as in "bash -c".
		if !isToolName(name) || meantTool(name, rest) == "" {
			return text, "", false
		}
		if last := len(rest) - 1; last > 0 && slices.Contains([]string{"[]", "{}"}, rest[:1]+rest[last:]) {
			return name, rest[1:last], true
		}
		return name, withWildcard(name, strings.TrimSuffix(rest, ")")), rest != ""
	}
	rest = rest[1:]
	switch closing := strings.LastIndexByte(rest, ')'); {
	case closing == len(rest)-1 && closing >= 0:
		spec = rest[:closing]
		for strings.HasSuffix(spec, "*)") && strings.Count(spec, ")") > strings.Count(spec, "(") {
			spec = spec[:len(spec)-1]
		}
		return name, spec, true
	case closing >= 0 && strings.Trim(rest[closing+1:], ":* ") == "":
		return name, withWildcard(name, rest[:closing]), true // the star is outside
	case closing >= 0 && strings.Count(rest, ")") > strings.Count(rest, "("):
		return text, "", false // other text follows the rule
	}
	if !strings.ContainsAny(rest, "[{") {
		rest = strings.TrimRight(rest, "]}")
	}
	return name, withWildcard(name, rest), true
}

// withWildcard lets more words follow the command of a Bash rule, where it is not clear how the rule was meant to end.
func withWildcard(name, spec string) string {
	spec = strings.TrimSpace(spec)
	if spec == "" || strings.HasSuffix(spec, "*") || !strings.EqualFold(meantTool(name, spec), string(action.Bash)) {
		return spec
	}
	return strings.TrimSuffix(spec, ":") + ":*"
}

// toolAliases are what other agents, or people, call our tools. The keys are in the form of spelling.Fold.
var toolAliases = map[string]string{
	"shell": "Bash", "runshellcommand": "Bash", "shellcommand": "Bash", "execcommand": "Bash", "runcommand": "Bash",
	"readfile": "Read", "editfile": "Edit", "writefile": "Edit", "fetchurl": "WebFetch",
}

// aliasesWithSpec count only with a specifier. Alone, they are the names of programs or of other agents' tools.
var aliasesWithSpec = map[string]string{
	"sh": "Bash", "zsh": "Bash", "exec": "Bash", "execute": "Bash", "run": "Bash",
	"command": "Bash", "terminal": "Bash",
	"glob": "Read", "grep": "Read", "search": "Read", "list": "Read", "view": "Read", "notebookread": "Read",
	"multiedit": "Edit", "notebookedit": "Edit", "update": "Edit", "create": "Edit", "fetch": "WebFetch",
}

// meantTool returns the tool of ours that name stands for, or "". The right name keeps its case.
func meantTool(name, spec string) string {
	tools := []string{"Bash", "Read", "Edit", "Write", "WebFetch"}
	folded := spelling.Fold(name)
	if slices.ContainsFunc(tools, func(tool string) bool { return strings.EqualFold(tool, name) }) {
		return name
	}
	if strings.ContainsAny(name, "*./ ") {
		return ""
	}
	if tool := toolAliases[folded]; tool != "" {
		return tool
	}
	wholeOtherTool := isOtherTool(name) && strings.Trim(spec, "*") == "" // Grep(*) is not Read(*)
	if tool := aliasesWithSpec[folded]; tool != "" && spec != "" && !wholeOtherTool {
		return tool
	}
	// A word in lower case, such as "head", is as likely a program.
	at := slices.IndexFunc(tools, func(tool string) bool { return spelling.Near(name, tool) })
	if at < 0 || (spec == "" && !isToolName(name) && folded != "webfetch") {
		return ""
	}
	return tools[at]
}

func isToolName(name string) bool {
	return name != "" && (unicode.IsUpper(rune(name[0])) || strings.HasPrefix(name, "mcp__"))
}

// isToolPattern tells a pattern for tools' names, such as Web*, from one for a command or a file, such as sudo*.
func isToolPattern(name string) bool {
	fixed := strings.Trim(name, "*")
	return fixed != name && !strings.ContainsAny(name, " :./") && (fixed == "" || isToolName(fixed) || fixed == "mcp")
}

func isOtherTool(name string) bool { return slices.Contains(otherTools, strings.ToLower(name)) }

// foreignName matches the ways in which agents name their tools, such as CronCreate, save_memory and mcp_server, and
// those of Claude Code's tools that are a single word.
var foreignName = lazy.Regexp(`^(?:(?:[A-Z][a-z]+){2,}|[a-z]+(?:_+[a-z*]+)+|(?i:mcp)\S*` +
	`|Monitor|Workflow|Artifact|Cd|REPL|Sleep|Brief|Config|Computer|Browser)$`)

// suggestRule returns the rule that text with no tool's name may have been meant as.
func suggestRule(name, spec string, hasSpec bool) string {
	switch {
	case hasSpec && strings.ContainsAny(spec, "./") && !strings.Contains(spec, " "):
		return "Read(" + spec + ") or Edit(" + spec + ")"
	case hasSpec:
		return "Bash(" + spec + ") or Bash(" + strings.ToLower(name) + " " + spec + ")"
	case strings.Contains(name, ")") && isToolName(name):
		return name[:strings.LastIndexByte(name, ')')+1]
	case strings.ContainsAny(name, "./") && !strings.Contains(name, " "):
		return "Read(" + name + ")"
	}
	return "Bash(" + withWildcard("Bash", name) + ")"
}
