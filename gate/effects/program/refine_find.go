package program

import (
	"slices"
	"strings"
)

// The words of find's expression, by what follows them.
const (
	// findBare take no value.
	findBare = `( ) ! , -a -and -o -or -not -print -print0 -ls -prune -quit -true -false -depth -d -xdev -mount
		-daystart -noleaf -nowarn -ignore_readdir_race -readable -writable -executable -nouser -nogroup -empty -follow
		-warn --help --version`
	// findTests take a value, and select only some of the files.
	findTests = `-name -iname -path -ipath -wholename -iwholename -regex -iregex -lname -ilname -size -links -inum
		-mtime -mmin -atime -amin -ctime -cmin -Btime -Bmin -newermt -newerct -newerat -newerBt`
	// findValues take a value too, but may well select all the files.
	findValues = "-type -xtype -maxdepth -mindepth -perm -user -group -uid -gid -printf -regextype -fstype"
	// findFiles take a file to compare with, findWrites a file to write, and findRuns a command.
	findFiles  = "-newer -anewer -cnewer -samefile"
	findWrites = "-fprint -fprint0 -fls -fprintf"
	findRuns   = "-exec -execdir -ok -okdir"
)

// findCommand parses find's options, starting points and expression, in that order.
func findCommand(c *call) {
	c.Prefix = 1
	for listed("-H -L -P -E -X -s -x -O1 -O2 -O3 --", c.argText(c.next)) {
		c.next++
	}
	options := c.args[1:c.next]
	found := &Found{Roots: c.findRoots()}
	c.addFiles(found.Roots, List)

	expression := c.args[c.next:]
	eachPath := Word{Text: Hole, Shape: Single, Found: found}
	c.findExpression(eachPath)
	found.Filter = findFilter(expression)
	found.Filter.Follows = containsAny(options, "-H -L") || containsAny(expression, "-follow")
	// A pattern such as -path './build/*' is relative to "." alone.
	if len(found.Roots) > 1 || found.Roots[0].Text != "." {
		isAnchored := func(pattern string) bool { return pattern[0] == '/' }
		found.Filter.Exclude = slices.DeleteFunc(found.Filter.Exclude, isAnchored)
	}
	if !c.RunsAnything && c.Kind == Reader && !containsAny(expression, "-printf -ls") {
		c.Output = eachPath
	}
}

// findRoots takes the starting points. The default is ".".
func (c *call) findRoots() []Word {
	var roots []Word
	for _, arg := range c.args[c.next:] {
		if strings.HasPrefix(arg.Text, "-") || listed("( !", arg.Text) {
			break
		}
		if arg.mayBeOption() {
			c.unsure()
		}
		roots = append(roots, arg)
		c.next++
	}
	if roots == nil {
		return []Word{Lit(".")}
	}
	return roots
}

// findExpression records what the expression does to eachPath, and which other files it uses.
func (c *call) findExpression(eachPath Word) {
	for word := c.shift(); word != nil; word = c.shift() {
		switch text := word.Text; {
		case !word.Known():
			c.unsure()
		case text == "-delete":
			c.RunsAnything = true
			c.doubt(text)
			c.addFile(eachPath, Delete)
		case listed(findRuns, text):
			c.RunsAnything = true
			c.findExec(text, eachPath)
		case text == "-files0-from" || text == "-f":
			c.doubt(text)
			if file := c.shift(); file != nil {
				c.addFile(*file, Read)
			}
			eachPath.Found.Roots = append(eachPath.Found.Roots, Unknown(Spread))
		case listed(findTests, text), listed(findValues, text), listed(findFiles, text), listed(findWrites, text):
			c.findValue(text)
		case !listed(findBare, text):
			c.doubt("the unfamiliar word " + text)
		}
	}
}

// findValue takes the value of a test or an action.
func (c *call) findValue(name string) {
	value := c.shift()
	switch {
	case value == nil:
	case value.Shape == Spread:
		c.unsure()
	case listed(findFiles, name):
		c.addFile(*value, Stat)
	case listed(findWrites, name):
		c.addFile(*value, Write)
		if name == "-fprintf" {
			c.shift() // the format
		}
	default:
		c.markData(c.next-1, *value)
	}
}

// findExec takes the command after an action such as -exec.
func (c *call) findExec(name string, eachPath Word) {
	var launch Launch
	if strings.HasSuffix(name, "dir") {
		launch.Dir = Unknown(Single)
	}
	for word := c.shift(); word != nil && word.Text != ";"; word = c.shift() {
		if word.Text == "+" && c.args[c.next-2].Text == "{}" {
			launch.Args[len(launch.Args)-1].Shape = Spread
			break
		}
		if !word.Known() {
			c.unsure() // it could be the ";", with more actions behind it
		}
		launch.Args = append(launch.Args, word.replace("{}", eachPath))
	}
	if len(launch.Args) > 0 {
		c.Launches = append(c.Launches, launch)
	}
}

// findFilter works out which files the actions of an expression can reach. It understands tests joined by "and", up
// to the first action. One of them may be a group of -name tests joined by "or". Anything else narrows nothing.
func findFilter(expression []Word) Filter {
	// A Filter's patterns have no equivalence classes or collating symbols.
	if slices.ContainsFunc(expression, hasCollatingElement) {
		return Filter{}
	}
	// A directory is not pruned if it is visited after its contents, or is too near the top to be tested.
	prunes := !containsAny(expression, "-depth -d -delete -mindepth")
	var filter Filter
	afterAction := false
	depth := 0
	for i := 0; i < len(expression); i++ {
		text := expression[i].Text
		negated := i > 0 && listed("! -not", expression[i-1].Text)
		// guardsActions is set where a test decides about every action.
		guardsActions := depth == 0 && !afterAction
		switch {
		case negated && listed("! -not", text):
			return Filter{}
		case text == "(":
			if names := findNameGroup(expression[i+1:]); guardsActions && !negated && names != nil {
				filter.Include = names
				filter.Narrowed = true
			}
			depth++
		case text == ")":
			depth--
		case listed("-o -or ,", text) && depth == 0:
			// "A -prune -o B" applies B's actions only to what B's own tests select.
			if afterAction || i == 0 || expression[i-1].Text != "-prune" {
				return Filter{}
			}
			filter = Filter{}
			if i == 3 && prunes { // as in "-name build -prune -o"
				filter.Exclude = findExclusion(expression[0].Text, expression[1].Text+"/*")
			}
		case listed(findRuns, text), listed(findWrites, text), listed("-delete -ls", text),
			strings.HasPrefix(text, "-print"):
			afterAction = true
			i += findActionValues(expression[i:])
		case listed(findFiles, text):
			i++
		case text == "-empty":
			filter.Narrowed = filter.Narrowed || (guardsActions && !negated)
		case (listed(findTests, text) || listed(findValues, text)) && i+1 < len(expression):
			i++
			if guardsActions && negated && text == "-path" {
				filter.Exclude = append(filter.Exclude, findExclusion(text, expression[i].Text)...)
			} else if guardsActions && !negated {
				filter.narrowByFindTest(text, expression[i])
			}
		}
	}
	return filter
}

// narrowByFindTest adds a test such as "-name *.go", unless its value could match everything.
func (f *Filter) narrowByFindTest(test string, value Word) {
	if !listed(findTests, test) || !value.Known() || strings.Trim(value.Text, "*?./") == "" {
		return
	}
	f.Narrowed = true
	if test == "-name" {
		f.Include = []string{escapeBraces(value.Text)}
	}
}

// findActionValues returns how many words belong to the action that expression starts with, not counting its name.
func findActionValues(expression []Word) int {
	switch name := expression[0].Text; {
	case name == "-fprintf":
		return 2
	case name == "-printf" || listed(findWrites, name):
		return 1
	case !listed(findRuns, name):
		return 0
	}
	for i := 1; i < len(expression); i++ {
		if expression[i].Text == ";" || (expression[i].Text == "+" && expression[i-1].Text == "{}") {
			return i
		}
	}
	return len(expression) - 1
}

// findExclusion turns a test for all of one directory, such as -path './build/*', into patterns for Filter.Exclude.
func findExclusion(test, pattern string) []string {
	dir, ok := strings.CutSuffix(pattern, "/*")
	start, name, _ := strings.Cut(dir, "/")
	switch {
	case !ok || strings.ContainsAny(name, "/{"):
	case test == "-name" && name == "":
		return []string{escapeBraces(start) + "/"}
	case test == "-path" && start == "*":
		return []string{name + "/"}
	case test == "-path" && start == ".":
		return []string{"/" + name + "/"}
	}
	return nil
}

// findNameGroup returns the patterns of "-name A -o -name B )", or nil for any other group.
func findNameGroup(group []Word) []string {
	var patterns []string
	for ; len(group) >= 3; group = group[3:] {
		test, pattern, next := group[0].Text, group[1], group[2].Text
		if test != "-name" || !pattern.Known() || strings.Trim(pattern.Text, "*?.") == "" {
			break
		}
		patterns = append(patterns, escapeBraces(pattern.Text))
		if next == ")" {
			return patterns
		}
		if !listed("-o -or", next) {
			break
		}
	}
	return nil
}

// escapeBraces escapes the braces in a pattern. They are plain characters to find and grep, but not to a Filter.
func escapeBraces(pattern string) string {
	return strings.ReplaceAll(strings.ReplaceAll(pattern, "{", `\{`), "}", `\}`)
}

// hasCollatingElement reports whether a pattern has [=e=] or [.e.] inside brackets.
func hasCollatingElement(pattern Word) bool {
	_, inside, _ := strings.Cut(pattern.Text, "[")
	return strings.Contains(inside, "[=") || strings.Contains(inside, "[.")
}
