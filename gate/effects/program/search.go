package program

import (
	"path"
	"slices"
	"strings"
)

// searched takes the pattern off the operands, unless an option gave it, and returns the paths.
func (c *call) searched() []operand {
	if len(c.operands) == 0 || c.has("-e --regexp -f --file") {
		return c.operands
	}
	c.assign(c.operands[:1], Data, Read)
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
	// Apart from its value, --context takes the next word for GNU and none for the BSDs.
	if slices.ContainsFunc(c.valuesOf("--context"), func(w Word) bool { return w.Text == "" }) {
		c.unsettled = true
	}
	paths := c.searched()
	directories := c.valuesOf("-d --directories")
	if !c.has("-r -R --recursive --dereference-recursive") && !slices.ContainsFunc(directories, func(w Word) bool { return w.Text != "skip" }) {
		c.assign(paths, Read)
		return
	}
	filter := Filter{Follows: c.has("-R -S --dereference-recursive")}
	// With both kinds of pattern, their order decides, so neither can be relied on alone.
	switch include, exclude := c.valuesOf("--include"), c.valuesOf("--exclude"); {
	case !c.has("--exclude --exclude-from"):
		for _, pattern := range knownTexts(include) {
			filter.Include = append(filter.Include, namesMatching(pattern)) // the BSDs try it on the whole path too
		}
	case len(include) == 0:
		filter.Exclude = knownTexts(exclude)
	}
	for _, dir := range knownTexts(c.valuesOf("--exclude-dir")) {
		filter.Exclude = append(filter.Exclude, strings.TrimSuffix(dir, "/")+"/")
	}
	c.search(paths, filter)
}

// search records the trees that a search goes through. If what look like paths
// may be options' values, it may have been given none.
func (c *call) search(paths []operand, filter Filter) {
	if c.trees(paths, Search, filter); c.unsettled && len(paths) > 0 {
		c.trees(nil, Search, filter)
	}
}

// namesMatching returns a pattern for the base name of each path that a pattern
// matches, where wildcards can match a slash.
func namesMatching(pattern string) string {
	at := strings.LastIndexAny(pattern, `*?[]\/`)
	if at < 0 || pattern[at] == '/' {
		return noBraces(pattern[at+1:])
	}
	return "*" + noBraces(pattern[at+1:])
}

// sourceTypes gives the files of rg's commonest types. Other types narrow nothing.
var sourceTypes = [...]struct{ names, files string }{
	{"go", "*.go"}, {"rust", "*.rs"}, {"py python", "*.{py,pyi}"}, {"ts", "*.{ts,tsx,cts,mts}"},
	{"js", "*.{js,jsx,cjs,mjs,vue}"}, {"java", "*.{java,jsp,jspx,properties}"}, {"json", "*.{json,sarif,lock}"},
	{"md", "*.{md,mdx,markdown,mdown,mdwn,mkd,mkdn}"}, {"yaml", "*.{yaml,yml}"}, {"css", "*.{css,scss}"},
}

func filesOfType(name string) string {
	for _, t := range sourceTypes {
		if listed(t.names, name) {
			return t.files
		}
	}
	return ""
}

func ripgrep(c *call) {
	// An option for how to show matches cancels one that asks for no search.
	searches := c.unsettled || c.has("-c -l --count --count-matches --files-with-matches --files-without-match --json")
	if c.has("--files") {
		if list(c); !searches {
			return
		}
	}
	paths := c.searched()
	// With its patterns on the standard input, it searches the folder after all.
	piped := len(paths) == 0 && c.stdin.Fed && !c.has("-f --file")
	if piped || c.has("--version --help -V") || (c.has("--type-list") && !searches) {
		return
	}
	filter := Filter{Follows: c.has("-L --follow"), Ignores: !c.has("-u -. --unrestricted --hidden --ignore-file")}
	for _, o := range c.options {
		filter.Ignores = filter.Ignores && !strings.HasPrefix(o.name, "--no-ignore") && o.name != "--no-require-git"
	}
	narrows := !c.has("--type-add --iglob --glob-case-insensitive")
	for _, glob := range c.valuesOf("-g --glob --iglob") {
		if pattern, negated := strings.CutPrefix(glob.Text, "!"); negated {
			if name := strings.TrimPrefix(pattern, "**/"); !strings.Contains(strings.TrimSuffix(name, "/"), "/") {
				filter.Exclude = append(filter.Exclude, name, name+"/")
			}
			continue
		}
		// A glob overrides the ignore files and the exclusions before it.
		filter.Ignores, filter.Exclude = false, nil
		folders, name := path.Split(glob.Text)
		// It is read as a line of an ignore file, which may be blank or a comment, and loses its last spaces.
		literal := glob.Known() && name != "" && glob.Text[0] != '#' && strings.TrimSpace(name) == name
		narrows = narrows && literal && !strings.Contains(name, "**") && !strings.Contains(folders, "{")
		filter.Include = append(filter.Include, name)
	}
	for _, name := range c.valuesOf("-t --type") {
		pattern := filesOfType(name.Text)
		filter.Include, filter.Ignores, narrows = append(filter.Include, pattern), false, narrows && pattern != ""
	}
	if !narrows {
		filter.Include = nil
	}
	c.search(paths, filter)
}

func otherSearch(c *call) {
	if paths := c.searched(); len(paths) > 0 || !c.stdin.Fed {
		c.trees(paths, Search, Filter{})
	}
}

func fd(c *call) {
	start := slices.IndexFunc(c.args, func(w Word) bool { return listed("-x -X --exec --exec-batch", w.Text) })
	if start > 0 && start+1 < len(c.args) {
		c.Launches = append(c.Launches, Launch{Args: append(slices.Clone(c.args[start+1:]), Unknown(Spread))})
		c.operands = slices.DeleteFunc(c.operands, func(o operand) bool { return o.at > start })
	} else if c.has("-x -X --exec --exec-batch") {
		c.script(Unknown(Single))
	}
	if len(c.operands) > 0 {
		c.assign(c.operands[:1], Data, List)
		c.operands = c.operands[1:]
	}
	list(c)
}
