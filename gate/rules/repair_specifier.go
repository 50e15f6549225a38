package rules

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"loopsh/internal/lazy"
)

// A rewrite corrects one common mistake in a rule's specifier.
type rewrite struct {
	// The mistake has at least one of chars. Checking that first avoids compiling the pattern for a correct rule.
	chars   string
	pattern func() *regexp.Regexp
	// replacement may refer to the pattern's groups.
	replacement string
}

func applyRewrites(spec string, rewrites []rewrite) string {
	for _, r := range rewrites {
		if strings.ContainsAny(spec, r.chars) {
			spec = r.pattern().ReplaceAllString(spec, r.replacement)
		}
	}
	return spec
}

var commandRewrites = []rewrite{
	{":=", lazy.Regexp(`^(?:command|cmd)\s*[:=]\s*([\w./*].*[^*]|[\w./].*)$`), "$1"}, // command:rm *
	{":;", lazy.Regexp(`^([\w./ -]+)(?::\s+\*|:\*\*|;\*|::\*|:\.\*)$`), "$1:*"},      // rm: *   rm:**   rm;*
	{":", lazy.Regexp(`^([\w./ -]*\w\w):$`), "$1:*"},                                 // git push:
	{":", lazy.Regexp(`^([\w./-]{2,}):\s*([\w.~$-]|\*.|/[^/]|/$)`), "$1 $2"},         // git:push   cat:*.env
	{":", lazy.Regexp(`^([\w./-]+ [\w-]+):\*(\s*-)`), "$1 *$2"},                      // git push:* --force
	{":", lazy.Regexp(`^([\w./ -]+):(--?\w)`), "$1 $2"},                              // git push:--force
	{".", lazy.Regexp(`^(git [a-z-]+|[a-z -]+ --?[a-z]+)\.\*$`), "$1*"},              // git push.*
	{".", lazy.Regexp(`^\.\*(\w[\w -]*?)(?:\.\*)?$`), "*$1*"},                        // .*rm -rf.*
	{"$", lazy.Regexp(`^\$ (\w)`), "$1"},                                             // $ rm *
	{"<", lazy.Regexp(`^([\w./ -]+ )<[\w-]+>$`), "$1*"},                              // rm <file>
	{".…", lazy.Regexp(`^([\w./ -]+ )(?:\.\.\.|…)$`), "$1*"},                         // rm ...
	{"–—−", lazy.Regexp(`(^|\s)[–—−]([a-zA-Z]{1,3}\b)`), "$1-$2"},                    // rm –rf
	{"–—−", lazy.Regexp(`(^|\s)[–—−]-?(\w)`), "$1--$2"},                              // git push —force
}

// TestsInput reports whether a rule tests an input of Claude Code's Bash tool, as Bash(timeout:5000) does.
func TestsInput(rule string) bool {
	tool, spec, _ := strings.Cut(strings.TrimSuffix(rule, ")"), "(")
	return strings.EqualFold(tool, "Bash") && specTestsInput(spec)
}

func specTestsInput(spec string) bool {
	inputs := []string{"run_in_background", "timeout", "description", "dangerouslydisablesandbox"}
	name, value, ok := strings.Cut(strings.ToLower(spec), ":")
	isTimeoutCommand := name == "timeout" && value == "*"
	return ok && slices.Contains(inputs, name) && !isTimeoutCommand
}

var (
	// commandList matches "curl:*, wget:*", and programGroup matches "{curl,wget}:*".
	commandList  = lazy.Regexp(`^[\w./ -]+:?\*(?:\s*,\s*\w[\w./ :*-]*)+$|^[\w.-]+(?:, ?\w[\w.-]*)+(?::\*| \*)?$`)
	programGroup = lazy.Regexp(`^[({]([\w.-]+(?:[|,][\w.-]+)+)[)}](:\*| \*)?$`)
	regexpSyntax = lazy.Regexp(`^\^|\\[sb][+*]|\.\*\$$`)
)

// repairCommand returns the commands that the specifier of a Bash rule was meant to name.
func repairCommand(spec string) ([]string, error) {
	if specTestsInput(spec) {
		return []string{spec}, nil
	}
	// Most rules are words and a final star, and need none of the expressions.
	if !strings.ContainsAny(strings.TrimSuffix(spec, ":*"), "$<…:;=,.|^\\\"'`–—−") {
		return []string{spec}, nil
	}
	if regexpSyntax().MatchString(spec) && !strings.ContainsAny(spec, `"'`) {
		return nil, errors.New("is a regular expression: did you mean a rule with stars, like Bash(rm:*)?")
	}
	if inner, prefix := strings.CutSuffix(spec, ":*"); prefix {
		spec = trimCommandQuotes(inner) + ":*"
	}
	if name, ok := strings.CutSuffix(spec, ".*"); ok && isProgramName(name) {
		return []string{name + ":*"}, nil // sudo.*
	}
	specs := []string{trimCommandQuotes(spec)}
	if group := programGroup().FindStringSubmatch(specs[0]); group != nil {
		specs = strings.FieldsFunc(group[1], func(r rune) bool { return r == '|' || r == ',' })
	} else if commandList().MatchString(specs[0]) {
		specs = splitList(specs[0], ",")
	}
	for i := range specs {
		specs[i] = applyRewrites(specs[i], commandRewrites)
		if len(specs) > 1 {
			specs[i] = withWildcard("Bash", specs[i])
		}
	}
	return specs, nil
}

// trimCommandQuotes takes off quotes that are around a whole command. It keeps those
// that the shell needs, around a program's path, and those around a lone wildcard.
func trimCommandQuotes(spec string) string {
	inner := trimQuotes(spec)
	if first, _, _ := strings.Cut(inner, " "); strings.Contains(first, "/") || strings.Trim(inner, "* ") == "" {
		return spec
	}
	return inner
}

// isProgramName reports whether name is one word, and not the stem of a family of programs such as mkfs.ext4.
func isProgramName(name string) bool {
	return name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz") == "" &&
		!slices.Contains([]string{"mkfs", "fsck", "mount", "umount"}, name)
}

var pathRewrites = []rewrite{
	{":=", lazy.Regexp(`^(?:file_?path|path|file)\s*[:=]\s*([^*])`), "$1"},
	{": ", lazy.Regexp(`(.)(?::\s*\*{1,2}| \*)$`), "$1"}, // Bash's suffix
	{"%", lazy.Regexp(`^(?i:%USERPROFILE%)`), "~"},
	{"$", lazy.Regexp(`^\$\{?(?:PWD|CLAUDE_PROJECT_DIR|workspaceFolder)\}?(/|$)`), ".$1"},
	{"~", lazy.Regexp(`^~(\.\w)`), "~/$1"},
}

var (
	// leadingVariable matches a path that starts with a variable or with ~user.
	leadingVariable = lazy.Regexp(`^(?:\$\{?[A-Z_]+\}?|~[a-z]\w*)/`)
	// alternatives matches a choice as an extended glob or a regular expression has it: @(pem|key).
	alternatives = lazy.Regexp(`[@+]?\([^()|]+(?:\|[^()|]+)+\)`)
	// windowsSeparator matches a backslash between names, and not the escape in *\.pem or \[id\].
	windowsSeparator = lazy.Regexp(`(?:[\w.~%]|\*\*)\\[\w.*]`)
)

// withBraces writes each choice in a path as a glob does: {pem,key}.
func withBraces(path string) string {
	if !strings.Contains(path, "|") {
		return path
	}
	return alternatives().ReplaceAllStringFunc(path, func(choice string) string {
		inside := strings.Trim(strings.TrimLeft(choice, "@+"), "()")
		return "{" + strings.ReplaceAll(inside, "|", ",") + "}"
	})
}

// withSlashes rewrites a path in Windows' spelling. In one that has a slash, a backslash is an escape.
func withSlashes(path string) string {
	if strings.Contains(path, `\`) && !strings.Contains(path, "/") && windowsSeparator().MatchString(path) {
		return strings.ReplaceAll(path, `\`, "/")
	}
	return path
}

// RepairPath returns the paths that a pattern in a deny or ask rule was meant to name. A correct pattern is
// returned as it is.
func RepairPath(spec string) ([]string, error) {
	if strings.HasPrefix(spec, "^") {
		return nil, errors.New("is a regular expression, but paths are globs: did you mean a pattern like **/*.pem?")
	}
	paths := []string{withBraces(trimQuotes(spec))}
	if !strings.ContainsAny(paths[0], "{[") {
		paths = splitList(paths[0], ",|")
	}
	for i, path := range paths {
		path = applyRewrites(withSlashes(trimQuotes(path)), pathRewrites)
		if path != "" && strings.ContainsAny(path[:1], "$~") && leadingVariable().MatchString(WithTilde(path)) {
			first, _, _ := strings.Cut(path, "/")
			const advice = "write that folder's path in its place"
			return nil, fmt.Errorf("starts with %s, which is not expanded: %s", first, advice)
		}
		paths[i] = path
	}
	return paths, nil
}

// repairDomain returns what the specifier of a WebFetch rule was meant to be: one "domain:" for each hostname.
func repairDomain(spec string) ([]string, error) {
	if spec == "*" {
		return []string{spec}, nil
	}
	var specs []string
	for _, item := range splitList(trimQuotes(spec), ",|") {
		hostname, err := meantHostname(item)
		switch {
		case err != nil:
			return nil, err
		case strings.HasPrefix(hostname, "."):
			specs = append(specs, "domain:"+hostname[1:], "domain:*"+hostname)
		case isDomainSpec(item) && strings.TrimSpace(item[len("domain:"):]) == hostname:
			specs = append(specs, item)
		default:
			specs = append(specs, "domain:"+hostname)
		}
	}
	return specs, nil
}

// meantHostname returns the hostname in a URL, or after "domain:" however that was spelled.
func meantHostname(item string) (string, error) {
	text := item
	at := strings.IndexAny(item, ":=")
	if at > 0 && !strings.ContainsAny(item[:at], ".*") && !strings.HasPrefix(item[at:], "://") {
		text = item[at+1:]
	}
	text = strings.TrimSuffix(trimQuotes(strings.TrimSpace(text)), ":*")
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	address, err := url.Parse(text)
	looksLikeHostname := strings.ContainsAny(text, ".*") || strings.Contains(text, "localhost") || isDomainSpec(item)
	if err != nil || address.Hostname() == "" || !looksLikeHostname {
		return "", errors.New("must name a host: did you mean a rule like WebFetch(domain:example.com)?")
	}
	if !isWholeSite(address) {
		return "", fmt.Errorf("names only some addresses, but a rule is for whole hosts: did you mean %s?",
			ForHostname(address.Hostname()))
	}
	return address.Hostname(), nil
}

// isWholeSite reports whether an address stands for everything at its hostname, and not for one path, port or scheme.
func isWholeSite(address *url.URL) bool {
	usualPort := slices.Contains([]string{"", "80", "443"}, address.Port())
	usualScheme := address.Scheme == "https" || (address.Scheme == "http" && address.Hostname() != "*")
	return usualPort && usualScheme && strings.Trim(address.Path, "/*") == ""
}

func isDomainSpec(spec string) bool { return strings.HasPrefix(strings.ToLower(spec), "domain:") }

// splitList cuts text at any of the separators. Text with no items stays as it is.
func splitList(text, separators string) []string {
	var items []string
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if item := strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	if items == nil {
		return []string{text}
	}
	return items
}
