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

func commandsOf(line string) []*effects.Command {
	fx, err := effects.Of(line, effects.Start{Places: paths.Places{Home: anchors.Home, Root: anchors.Root}, Dir: anchors.Root})
	if err != nil {
		return nil
	}
	var all []*effects.Command
	for c := range fx.All() {
		all = append(all, c)
	}
	return all
}

// crowded returns an index that has to narrow, of rule among others that match nothing.
func crowded(t *testing.T, rule rules.Rule) *rules.Index {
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

// FuzzRule checks that a rule's text reads back as itself, that what it would
// allow it would also deny, and that an index never hides it from what it matches.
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
		denying, allowing, denyIndex, allowIndex := rules.List{deny}, rules.List{allow}, crowded(t, deny), crowded(t, allow)

		path := filepath.Join(anchors.Root, subject)
		if filepath.IsAbs(subject) {
			path = filepath.Clean(subject)
		}
		denied, allowed := denying.For(action.Read, action.Edit).Path(path) != nil, allowing.For(action.Read, action.Edit).Path(path) != nil
		if (allowed && !denied) || (denied && !has(denyIndex.NearPaths(path), deny)) {
			t.Errorf("%q on %q: allowed %v, denied %v, near %v", text, path, allowed, denied, denyIndex.NearPaths(path))
		}

		denying, allowing = denying.For(action.Bash), allowing.For(action.Bash)
		for _, c := range commandsOf(subject) {
			match, maybe := denying.Command(c)
			if (match != nil && !has(denyIndex.NearCommand(c), deny)) || maybe != denying.Possible(c) {
				t.Errorf("denying %q on %q is missed by a shortcut", text, subject)
			}
			if allowing.Wildcard(c) == nil && allowing.ExactCommand(c) == nil {
				continue
			}
			if !has(allowIndex.NearCommand(c), allow) {
				t.Errorf("allowing %q on %q is missed by the index", text, subject)
			}
			// Only a rule with no star inside sees data, and a wrapper is denied by what it starts.
			if inner := strings.TrimRight(strings.TrimSpace(text), "*: )"); match == nil && len(c.Launched) == 0 && !strings.Contains(inner, "*") {
				t.Errorf("%q allows %q, but would not deny it", text, subject)
			}
		}
	})
}

// FuzzForPath checks that the rule saved for a path covers it, and not its neighbours.
func FuzzForPath(f *testing.F) {
	for _, path := range []string{"/h/w[1]/a*", "/h/{a,b}", `/etc/a\`, "/h/w[1]/(x)", "/h/w[1]", "/h", "/a b", "/h/dir/ ", "/a\n"} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		if path = filepath.Clean("/" + path); path == "/" || strings.Contains(path, "\x00") || !utf8.ValidString(path) || paths.Resolve(path) != path {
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
