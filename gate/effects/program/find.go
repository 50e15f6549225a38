package program

import (
	"slices"
	"strings"
)

// The words of find's expression, by what follows them.
const (
	findBare = "( ) ! , -a -and -o -or -not -print -print0 -ls -prune -quit -true -false -depth -d -xdev -mount " +
		"-daystart -noleaf -nowarn -ignore_readdir_race -readable -writable -executable -nouser -nogroup -empty -follow -warn --help --version"
	findTests = "-name -iname -path -ipath -wholename -iwholename -regex -iregex -lname -ilname -size -links -inum " +
		"-mtime -mmin -atime -amin -ctime -cmin -Btime -Bmin -newermt -newerct -newerat -newerBt"
	findValues = "-type -xtype -maxdepth -mindepth -perm -user -group -uid -gid -printf -regextype -fstype"
	findFiles  = "-newer -anewer -cnewer -samefile"
	findWrites = "-fprint -fprint0 -fls -fprintf"
	findRuns   = "-exec -execdir -ok -okdir"
)

func findCommand(c *call) {
	c.Prefix = 1
	found := &Found{}
	for ; c.next < len(c.args) && listed("-H -L -P -E -X -s -x -O1 -O2 -O3 --", c.args[c.next].Text); c.next++ {
		found.Filter.Follows = found.Filter.Follows || listed("-H -L", c.args[c.next].Text)
	}
	for ; c.next < len(c.args) && !strings.HasPrefix(c.args[c.next].Text, "-") && !listed("( !", c.args[c.next].Text); c.next++ {
		if c.args[c.next].mayBeOption() {
			c.unsure()
		}
		found.Roots = append(found.Roots, c.args[c.next])
	}
	if found.Roots == nil {
		found.Roots = []Word{Lit(".")}
	}
	for _, root := range found.Roots {
		c.file(root, List)
	}
	each := Word{Text: Hole, Shape: Single, Found: found}
	expression := c.args[c.next:]
	c.findActions(each)
	found.Filter = findFilter(expression, found.Filter.Follows)
	if len(found.Roots) > 1 || found.Roots[0].Text != "." {
		found.Filter.Exclude = slices.DeleteFunc(found.Filter.Exclude, func(pattern string) bool { return pattern[0] == '/' })
	}
	if !c.Acts && c.Kind == Reader && !slices.ContainsFunc(expression, func(w Word) bool { return listed("-printf -ls", w.Text) }) {
		c.Output = each
	}
}

func (c *call) findActions(each Word) {
	for word := c.shift(); word != nil; word = c.shift() {
		switch text := word.Text; {
		case !word.Known():
			c.unsure()
		case text == "-delete":
			c.Acts = true
			c.doubt(text)
			c.touch(Operand{Word: each, Access: Delete})
		case listed(findRuns, text):
			c.Acts = true
			c.findExec(each, strings.HasSuffix(text, "dir"))
		case text == "-files0-from" || text == "-f":
			if c.doubt(text); c.next < len(c.args) {
				c.file(*c.shift(), Read)
			}
			each.Found.Roots = append(each.Found.Roots, Unknown(Spread))
		case listed(findTests, text), listed(findValues, text), listed(findFiles, text), listed(findWrites, text):
			c.findValue(text)
		case !listed(findBare, text):
			c.doubt("the unfamiliar word " + text)
		}
	}
}

func (c *call) findValue(option string) {
	value := c.shift()
	switch {
	case value == nil:
	case value.Shape == Spread:
		c.unsure()
	case listed(findFiles, option):
		c.file(*value, Stat)
	case listed(findWrites, option):
		c.file(*value, Write)
		if option == "-fprintf" {
			c.shift()
		}
	default:
		c.blank(c.next-1, *value)
	}
}

func (c *call) findExec(each Word, inOwnFolder bool) {
	var launch Launch
	if inOwnFolder {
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
		launch.Args = append(launch.Args, replaced(*word, "{}", each))
	}
	if len(launch.Args) > 0 {
		c.Launches = append(c.Launches, launch)
	}
}

// replaced returns word with each occurrence of mark filled in by value.
func replaced(word Word, mark string, value Word) Word {
	switch {
	case word.Text == mark:
		return value
	case mark != "" && strings.Contains(word.Text, mark):
		return Word{Text: strings.ReplaceAll(word.Text, mark, Hole), Shape: max(word.Shape, Single)}
	}
	return word
}

// findFilter works out which names every action of an expression is confined
// to. It understands tests joined by "and", where one may be a group of -name
// tests joined by "or", up to the first action. Anything else narrows nothing.
func findFilter(expression []Word, follows bool) Filter {
	filter := Filter{Follows: follows || slices.ContainsFunc(expression, func(w Word) bool { return w.Text == "-follow" })}
	// A filter's patterns have no equivalence classes or collating symbols.
	if slices.ContainsFunc(expression, func(w Word) bool { return collates(w.Text) }) {
		return filter
	}
	narrow, acted, depth := filter, false, 0
	// A folder is not pruned if it comes after what is in it, or is too near the top to be tested.
	prunes := !slices.ContainsFunc(expression, func(w Word) bool { return listed("-depth -d -delete -mindepth", w.Text) })
	for i := 0; i < len(expression); i++ {
		text := expression[i].Text
		negated := i > 0 && listed("! -not", expression[i-1].Text)
		switch {
		case negated && listed("! -not", text):
			return filter
		case text == "(":
			if names := nameGroup(expression[i+1:]); depth == 0 && !negated && !acted && names != nil {
				narrow.Include, narrow.Narrowed = names, true
			}
			depth++
		case text == ")":
			depth--
		case listed("-o -or ,", text) && depth == 0:
			// "A -prune -o B" applies B's actions only to what B's own tests pick.
			if acted || i == 0 || expression[i-1].Text != "-prune" {
				return filter
			}
			narrow = filter
			if i == 3 && prunes {
				narrow.Exclude = excluded(expression[i-3].Text, expression[i-2].Text+"/*")
			}
		case listed(findRuns, text):
			// The command's own words are no part of the expression.
			for acted = true; i+1 < len(expression) && expression[i].Text != ";" && (expression[i].Text != "+" || expression[i-1].Text != "{}"); {
				i++
			}
		case text == "-delete" || text == "-ls" || listed(findWrites, text) || strings.HasPrefix(text, "-print"):
			if acted = true; text == "-fprintf" {
				i += 2
			} else if text == "-printf" || listed(findWrites, text) {
				i++
			}
		case listed(findFiles, text):
			i++
		case text == "-empty":
			narrow.Narrowed = narrow.Narrowed || (depth == 0 && !negated && !acted)
		case (listed(findTests, text) || listed(findValues, text)) && i+1 < len(expression):
			i++
			value := expression[i]
			if negated && depth == 0 && !acted && text == "-path" {
				narrow.Exclude = append(narrow.Exclude, excluded(text, value.Text)...)
			}
			if listed(findTests, text) && depth == 0 && !negated && !acted && value.Known() && strings.Trim(value.Text, "*?./") != "" {
				narrow.Narrowed = true
				if text == "-name" {
					narrow.Include = []string{noBraces(value.Text)}
				}
			}
		}
	}
	return narrow
}

// excluded turns a test for all that is in one folder, such as -path './.git/*', into patterns for Filter.Exclude.
func excluded(test, pattern string) []string {
	folder, ok := strings.CutSuffix(pattern, "/*")
	start, name, _ := strings.Cut(folder, "/")
	switch {
	case !ok || strings.ContainsAny(name, "/{"):
	case test == "-name" && name == "":
		return []string{noBraces(start) + "/"}
	case test == "-path" && start == "*":
		return []string{name + "/"}
	case test == "-path" && start == ".":
		return []string{"/" + name + "/"}
	}
	return nil
}

// nameGroup returns the patterns of "-name A -o -name B )", or nil for any other group.
func nameGroup(group []Word) []string {
	var patterns []string
	for ; len(group) >= 3 && group[0].Text == "-name" && group[1].Known() && strings.Trim(group[1].Text, "*?.") != ""; group = group[3:] {
		patterns = append(patterns, noBraces(group[1].Text))
		if group[2].Text == ")" {
			return patterns
		}
		if !listed("-o -or", group[2].Text) {
			break
		}
	}
	return nil
}

// noBraces escapes the braces that are plain characters to find.
func noBraces(pattern string) string {
	return strings.ReplaceAll(strings.ReplaceAll(pattern, "{", `\{`), "}", `\}`)
}

// collates reports whether a pattern has [=e=] or [.e.] inside brackets.
func collates(pattern string) bool {
	_, inside, _ := strings.Cut(pattern, "[")
	return strings.Contains(inside, "[=") || strings.Contains(inside, "[.")
}
