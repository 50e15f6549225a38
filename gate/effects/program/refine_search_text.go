package program

import (
	"path"
	"slices"
	"strings"
)

// takePattern marks the first operand as the pattern, unless an option gave one, and returns the paths to search.
func (c *call) takePattern() []operand {
	if len(c.operands) == 0 || c.has("-e --regexp -f --file") {
		return c.operands
	}
	c.addOperands(c.operands[:1], Data, Read)
	return c.operands[1:]
}

// knownTexts returns the words' texts, or nothing if any of them is unknown.
func knownTexts(words []Word) []string {
	var all []string
	for _, w := range words {
		if !w.Known() {
			return nil
		}
		all = append(all, w.Text)
	}
	return all
}

func grep(c *call) {
	// Without "=", --context takes the next word for GNU but not for the BSDs.
	if slices.ContainsFunc(c.valuesOf("--context"), func(w Word) bool { return w.Text == "" }) {
		c.ambiguous = true
	}
	paths := c.takePattern()
	mayRecurse := slices.ContainsFunc(c.valuesOf("-d --directories"), func(w Word) bool { return w.Text != "skip" })
	if !mayRecurse && !c.has("-r -R --recursive --dereference-recursive") {
		c.addOperands(paths, Read)
		return
	}
	filter := Filter{Follows: c.has("-R -S --dereference-recursive")}
	// With both kinds of pattern, their order decides, so neither can be relied on alone.
	switch {
	case !c.has("--exclude --exclude-from"):
		for _, pattern := range knownTexts(c.valuesOf("--include")) {
			// The BSDs try it on the whole path too.
			filter.Include = append(filter.Include, baseNamePattern(pattern))
		}
	case !c.has("--include"):
		filter.Exclude = knownTexts(c.valuesOf("--exclude"))
	}
	for _, dir := range knownTexts(c.valuesOf("--exclude-dir")) {
		filter.Exclude = append(filter.Exclude, strings.TrimSuffix(dir, "/")+"/")
	}
	c.addSearch(paths, filter)
}

// addSearch records the trees that a search goes through. If what look like paths
// may be options' values, it may have been given none.
func (c *call) addSearch(paths []operand, filter Filter) {
	c.addTrees(paths, Search, filter)
	if c.ambiguous && len(paths) > 0 {
		c.addTrees(nil, Search, filter)
	}
}

// baseNamePattern returns a pattern for the base name of each path that a pattern
// matches, where wildcards can match a slash.
func baseNamePattern(pattern string) string {
	at := strings.LastIndexAny(pattern, `*?[]\/`)
	if at < 0 || pattern[at] == '/' {
		return escapeBraces(pattern[at+1:])
	}
	return "*" + escapeBraces(pattern[at+1:])
}

// filesOfType returns the pattern for one of rg's commonest types, or "".
func filesOfType(name string) string {
	return map[string]string{
		"go": "*.go", "rust": "*.rs", "py": "*.{py,pyi}", "python": "*.{py,pyi}", "ts": "*.{ts,tsx,cts,mts}",
		"js": "*.{js,jsx,cjs,mjs,vue}", "java": "*.{java,jsp,jspx,properties}", "json": "*.{json,sarif,lock}",
		"md": "*.{md,mdx,markdown,mdown,mdwn,mkd,mkdn}", "yaml": "*.{yaml,yml}", "css": "*.{css,scss}",
	}[name]
}

func ripgrep(c *call) {
	// An option for how to show matches cancels one that asks for no search.
	searches := c.ambiguous || c.has("-c -l --count --count-matches --files-with-matches --files-without-match --json")
	if c.has("--files") {
		c.listOperands()
		if !searches {
			return
		}
	}
	paths := c.takePattern()
	// With -f, standard input may hold the patterns, and then it searches the directory after all.
	searchesInput := len(paths) == 0 && c.stdin.Redirected && !c.has("-f --file")
	if searchesInput || c.has("--version --help -V") || (c.has("--type-list") && !searches) {
		return
	}
	c.addSearch(paths, c.ripgrepFilter())
}

// ripgrepFilter works out which files rg's options select.
func (c *call) ripgrepFilter() Filter {
	filter := Filter{Follows: c.has("-L --follow")}
	noIgnore := slices.ContainsFunc(c.options, func(o option) bool { return strings.HasPrefix(o.name, "--no-ignore") })
	filter.Ignores = !noIgnore && !c.has("-u -. --unrestricted --hidden --ignore-file --no-require-git")
	// Include can be relied on only if every glob and type is understood.
	understood := !c.has("--type-add --iglob --glob-case-insensitive")
	for _, glob := range c.valuesOf("-g --glob --iglob") {
		if pattern, negated := strings.CutPrefix(glob.Text, "!"); negated {
			if name := strings.TrimPrefix(pattern, "**/"); !strings.Contains(strings.TrimSuffix(name, "/"), "/") {
				filter.Exclude = append(filter.Exclude, name, name+"/")
			}
			continue
		}
		// A glob overrides the ignore files and the exclusions before it.
		filter.Ignores = false
		filter.Exclude = nil
		dirs, name := path.Split(glob.Text)
		// It is read as a line of an ignore file, which may be blank or a comment, and loses its last spaces.
		literal := glob.Known() && name != "" && glob.Text[0] != '#' && strings.TrimSpace(name) == name
		understood = understood && literal && !strings.Contains(name, "**") && !strings.Contains(dirs, "{")
		filter.Include = append(filter.Include, name)
	}
	for _, name := range c.valuesOf("-t --type") {
		pattern := filesOfType(name.Text)
		understood = understood && pattern != ""
		filter.Ignores = false
		filter.Include = append(filter.Include, pattern)
	}
	if !understood {
		filter.Include = nil
	}
	return filter
}

func agOrAck(c *call) {
	paths := c.takePattern()
	if len(paths) > 0 || !c.stdin.Redirected {
		c.addTrees(paths, Search, Filter{})
	}
}

// fd takes a pattern and directories, and runs all that follows --exec as a command.
func fd(c *call) {
	const exec = "-x -X --exec --exec-batch"
	start := slices.IndexFunc(c.args, func(w Word) bool { return listed(exec, w.Text) })
	if start > 0 && start+1 < len(c.args) {
		c.Launches = append(c.Launches, Launch{Args: append(slices.Clone(c.args[start+1:]), Unknown(Spread))})
		c.operands = slices.DeleteFunc(c.operands, func(o operand) bool { return o.at > start })
	} else if c.has(exec) {
		c.launchUnknown()
	}
	if len(c.operands) > 0 {
		c.addOperands(c.operands[:1], Data, List)
		c.operands = c.operands[1:]
	}
	c.listOperands()
}
