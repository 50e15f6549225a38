package rules_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/gate/rules"
	"loopsh/internal/paths"
)

// effectsOf returns the effects of a line, or none if it is past the limits.
func effectsOf(line string) *effects.Effects {
	places := paths.Places{Home: anchors.Home, Root: anchors.Root}
	fx, err := effects.Of(line, effects.Start{Places: places, Dir: anchors.Root})
	if err != nil {
		return &effects.Effects{}
	}
	return fx
}

// deniesLine reports whether a rule matches the line as a whole or one of its commands.
func deniesLine(deny rules.List, line string) bool {
	fx := effectsOf(line)
	for c := range fx.All() {
		if match, _ := deny.Command(c); match != nil {
			return true
		}
	}
	return deny.Line(line, fx) != nil
}

// allowsChain reports whether a rule with several commands, or a redirection, covers each command of the line.
func allowsChain(allow rules.Rule, line string) bool {
	fx := effectsOf(line)
	links := allow.Links(fx.Chain)
	if links == nil || len(fx.Commands) == 0 {
		return false
	}
	for _, c := range fx.Commands {
		link, subject := links.LinkFor(c, fx.Chain)
		if link.Wildcard(subject) == nil && link.ExactCommand(subject) == nil {
			return false
		}
	}
	return true
}

// compoundCases have rules with several commands or a redirection. They are also seeds for FuzzRule.
var compoundCases = []struct {
	rule, line      string
	denied, allowed bool
}{
	{"Bash(curl * | sh)", "curl x | sh", true, true},
	{"Bash(curl * | sh)", "curl x | tee y | sudo sh -s", true, false},
	{"Bash(curl * | sh)", "curl x; sh", false, false},
	{"Bash(curl*|sh)", "curl -s x | sh", true, true},
	{"Bash(make * | tail *)", "make a | tail -n 3", true, true},
	{"Bash(make * | tail *)", "make a; rm b | tail -n 3", true, false},
	{"Bash(cd * && git *)", "cd a&&git status", true, true},
	{"Bash(cd * && git *)", "ls; cd a && git status", true, false},
	{"Bash(make || make clean)", "make ||  make clean", true, true},
	{"Bash(export A=1; make *)", "export A=1; make x", true, true},
	{"Bash(cd:* && git:*)", "cd a && git x\r", true, true},
	{"Bash(make * > logs/*)", "make a > logs/b", true, true},
	{"Bash(make * > logs/*)", "make a > logs/../b", true, false},
	{"Bash(make * 2>&1 | tail:*)", "make a 2>&1 | tail -1", true, true},
}

func TestCompoundRules(t *testing.T) {
	for _, c := range compoundCases {
		denied := deniesLine(list(t, c.rule, action.Deny), c.line)
		allowed := allowsChain(list(t, c.rule, action.Allow)[0], c.line)
		if denied != c.denied || allowed != c.allowed {
			t.Errorf("%s on %q: denied %v, allowed %v", c.rule, c.line, denied, allowed)
		}
	}
}

// indexAmongOthers returns an index of rule and of enough others, which match nothing, that it leaves some out.
func indexAmongOthers(t *testing.T, rule rules.Rule) *rules.Index {
	all := rules.List{rule}
	for i := range 10 {
		all = append(all, list(t, fmt.Sprintf("Bash(filler%d x)", i), action.Deny)...)
	}
	index := all.Index()
	for range 100 {
		if len(index.NearPaths("/")) <= 1 {
			return index
		}
	}
	t.Fatal("the index leaves nothing out")
	return nil
}

func has(l rules.List, rule rules.Rule) bool { return len(l) > 0 && l[0].Text == rule.Text }

// FuzzRule checks that a rule's text reads back as itself, that it would deny any command or path that it would allow,
// that no wildcard reaches across the commands of a line, and that an index never hides a rule from what it matches.
// The subject is taken both as a line and as a path.
func FuzzRule(f *testing.F) {
	for _, seed := range [][2]string{
		{"Bash(git push:*)", "git -C x push -f"}, {"Bash(rm -rf:*)", "/bin/RM x -f -r"}, {"Bash(curl * | sh)", "curl x | sudo sh"}, {"Bash(go*)", "gofmt -l"},
		{"Bash(CI=1 make *)", "CI=1 make x"}, {"Bash(* --version)", "timeout 1 ruby --version"}, {`Bash(echo "a  b" *)`, `echo "a  b" c`}, {"bash( a  b )", "a  b"},
		{"Bash(npm i -g*)", "npm add x --global"}, {"Bash(*~/a*)", "cd; cat <a"}, {"Bash(git push * +*)", "git push -f a b"},
		{"Read(*.pem)", "a/b.pem"}, {"Read(docs/**)", "docs/a"}, {"Edit(//e?c/{a,b/c})", "/etc/b/c"}, {`Read(~/a\*[bc])`, "/h/a*b"}, {"Read(../x)", "../x/y"}, {"*", "a"},
	} {
		f.Add(seed[0], seed[1])
	}
	for _, c := range compoundCases {
		f.Add(c.rule, c.line)
	}
	f.Fuzz(func(t *testing.T, text, subject string) {
		deny, err := rules.Parse(text, action.Deny, anchors)
		allow, allowErr := rules.Parse(text, action.Allow, anchors)
		if err != nil {
			if allowErr == nil && !strings.Contains(text, "\u00a0") {
				t.Fatalf("%q may allow but not deny: %v", text, err)
			}
			return
		}
		if again, err := rules.Parse(deny.Text, action.Deny, anchors); err != nil || again.Text != deny.Text {
			t.Fatalf("%q reads back as %v (%v)", text, again, err)
		}
		denying, allowing := rules.List{deny}, rules.List{allow}
		denyIndex, allowIndex := indexAmongOthers(t, deny), indexAmongOthers(t, allow)

		path := filepath.Join(anchors.Root, subject)
		if filepath.IsAbs(subject) {
			path = filepath.Clean(subject)
		}
		denied := denying.For(action.Read, action.Edit).Path(path) != nil
		allowed := allowing.For(action.Read, action.Edit).Path(path) != nil
		if (allowed && !denied) || (denied && !has(denyIndex.NearPaths(path), deny)) {
			t.Errorf("%q on %q: allowed %v, denied %v, near %v", text, path, allowed, denied, denyIndex.NearPaths(path))
		}

		denying, allowing = denying.For(action.Bash), allowing.For(action.Bash)
		if allowsChain(allow, subject) && allowsChain(allow, "rm x; "+subject) {
			t.Errorf("%q allows %q with another command in front", text, subject)
		}
		if deniesLine(denying, subject) && !deniesLine(denying, " "+subject) {
			t.Errorf("%q denies %q, but not after a space", text, subject)
		}
		for c := range effectsOf(subject).All() {
			match, maybe := denying.Command(c)
			if (match != nil && !has(denyIndex.NearCommand(c), deny)) || maybe != denying.MaybeCommand(c) {
				t.Errorf("denying %q on %q is missed by a shortcut", text, subject)
			}
			if allowing.Wildcard(c) == nil && allowing.ExactCommand(c) == nil {
				continue
			}
			if !has(allowIndex.NearCommand(c), allow) {
				t.Errorf("allowing %q on %q is missed by the index", text, subject)
			}
			// Only a rule with no star inside sees data, and a wrapper is denied by what it starts.
			inner := strings.TrimRight(strings.TrimSpace(text), "*: )")
			if match == nil && len(c.Launched) == 0 && !strings.Contains(inner, "*") {
				t.Errorf("%q allows %q, but would not deny it", text, subject)
			}
		}
	})
}

// FuzzForPath checks that the rule saved for a path covers it, and not its neighbours.
func FuzzForPath(f *testing.F) {
	for _, path := range []string{
		"/h/w[1]/a*", "/h/{a,b}", `/etc/a\`, "/h/w[1]/(x)", "/h/w[1]", "/h", "/a b", "/h/dir/ ", "/a\n",
	} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		path = filepath.Clean("/" + path)
		if path == "/" || strings.Contains(path, "\x00") || !utf8.ValidString(path) || paths.Resolve(path) != path {
			return
		}
		text := rules.ForPath(action.Edit, path, anchors)
		saved := list(t, text, action.Allow)
		if saved.Path(path) == nil {
			t.Errorf("%s does not cover %q", text, path)
		}
		_, size := utf8.DecodeLastRuneInString(path)
		for _, other := range []string{path + "x", filepath.Dir(path), filepath.Clean(path[:len(path)-size])} {
			if saved.Path(other) != nil {
				t.Errorf("%s, saved for %q, covers %q", text, path, other)
			}
		}
	})
}
