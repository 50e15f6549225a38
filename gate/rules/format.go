package rules

import (
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/effects/program"
	"loopsh/internal/paths"
)

// ForLine returns the text of the rule that allows exactly line.
func ForLine(line string) string { return "Bash(" + escape(strings.Trim(line, whiteSpace)) + ")" }

// ForCommand returns the text of the prefix rule to save for c, or "" if only an exact rule is safe.
func ForCommand(c *effects.Command) string {
	prefix := safePrefix(c)
	if prefix == "" {
		return ""
	}
	return "Bash(" + escape(prefix) + ":*)"
}

// safePrefix returns the leading words of c that settle which code it runs, such as "npm run build", or "".
func safePrefix(c *effects.Command) string {
	for isPlainWrapper(c) {
		c = c.Launched[0]
	}
	// The prefix ends in the innermost command, as in "uv run pytest".
	inner := c
	for inner.Prefix > 0 && len(inner.Launched) == 1 {
		inner = inner.Launched[0]
	}
	kept := len(c.Words) - len(inner.Words) + inner.Prefix
	if inner.Prefix == 0 || kept < 1 || kept > len(c.Words) {
		return ""
	}
	words := c.Words[:kept]
	if len(c.Variables) > 0 {
		// LOOPSH_NEEDS is the only variable that a prefix may have.
		if c.DeclaredNeeds == 0 || len(c.Variables) > 1 {
			return ""
		}
		words = slices.Concat(c.Assigned, words)
	}
	prefix := joinWords(words)
	if strings.ContainsAny(prefix, program.Hole+quotedSpace+"\t\n'\"") {
		return ""
	}
	return prefix
}

// ForPath returns the text of the rule that allows tool on path and nothing else.
func ForPath(tool action.Tool, path string, at Anchors) string {
	spec := "/" + string(paths.Literal(path))
	if paths.Within(at.Root, path) && at.Root != "/" {
		spec = "." + string(paths.Literal(path[len(at.Root):]))
	} else if paths.Within(at.Home, path) && at.Home != "/" {
		spec = "~" + string(paths.Literal(path[len(at.Home):]))
	}
	// Parse would trim a final space, and "dir/ " would become all of dir.
	if last := len(spec) - 1; strings.Contains(whiteSpace, spec[last:]) {
		spec = spec[:last] + "[" + spec[last:] + "]"
	}
	return string(tool) + "(" + spec + ")"
}

// ForFolder returns the text of the rule that allows tool on all that is in a folder.
func ForFolder(tool action.Tool, folder string, at Anchors) string {
	return strings.TrimSuffix(ForPath(tool, folder, at), ")") + "/**)"
}

// ForHostname returns the text of the rule that allows fetching from the hostname.
func ForHostname(name string) string { return "WebFetch(domain:" + name + ")" }
