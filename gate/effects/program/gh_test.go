package program

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"loopsh/internal/testenv"
)

// ghWords splits a call at spaces. "_" stands for a space in a word, "…" for any text, and "…*" for any words.
func ghWords(line string) (words []Word) {
	for text := range strings.FieldsSeq("gh " + line) {
		word := Lit(strings.NewReplacer("…*", Hole, "…", Hole, "_", " ").Replace(text))
		if strings.Contains(text, "…*") {
			word.Shape = Spread
		} else if strings.Contains(text, "…") {
			word.Shape = Single
		}
		words = append(words, word)
	}
	return words
}

func TestGHCommandsAreSorted(t *testing.T) {
	class := func(use Use) string {
		switch {
		case use.Needs == 0:
			return "local"
		case use.GH == nil || use.GH.NeedsHost():
			return "host"
		case use.GH.Reads:
			return "read"
		}
		return "change"
	}
	for want, lines := range map[string][]string{
		"local": {
			"", "--version", "help pr", "pr", "formatting", "completion -s bash", "pr merge 1 --help", "api -h",
			"auth login --help", "pr create --help --web",
		},
		"read": {
			"pr view 1", "pr ls", "-R a/b pr view", "pr --repo=a/b diff", "run list -w ci", "run view …*", "auth token",
			"auth status -h github.com", "pr view --web=false", "pr view --new-option", "issue develop -l 1", "pr co 1",
			"api x", "api x -X GET -f a=b", "api x -Xget --input -", "api x -X=HEAD", "api x -X POST -X GET", "api …",
			"api https://api.github.com/x", "api graphql -f query={viewer{login}}", "api x -q -f",
			"api graphql -F query=query{repository(owner:\"…\",name:\"b\"){issue(number:…){id}}}",
		},
		"change": {
			"pr comment 1 -b --help", "pr comment … --help",
			"pr merge 1 --help=false", "pr new -f", "issue close 1", "run rerun 1",
			"api x -f a=b", "api x -iFa=b", "api x --input f", "api x -X …", "api x -X GET -X DELETE", "api x -X=PUT",
			"api graphql -f query=mutation{a}", "api graphql -f query=…", "api graphql -F query=@f", "api graphql",
			"api graphql -f query={a}_mutation{b}", "api graphql --input - -f query={a}", "api graphql -X PUT -f query={a}",
		},
		"host": {
			"auth login", "auth setup-git", "extension list", "my-extension", "co 1", "alias list", "codespace ssh",
			"config set a b", "browse", "pr view -w", "pr view -cw", "pr comment -e", "pr merge --new-option", "pr mine",
			"pr …", "…", "pr_view", "pr -s open list", "issue develop 1", "repo clone a/b", "repo sync", "secret set A",
			"api https://github.com/a/b", "api http://api.github.com/x", "api https://…/x", "api https://example.com/x",
			"api https://api.github.com@example.com/x",
		},
	} {
		for _, line := range lines {
			if got := class(Describe(ghWords(line), Stdin{})); got != want {
				t.Errorf("gh %s: %s, want %s", line, got, want)
			}
		}
	}
}

func TestGHFiles(t *testing.T) {
	for line, want := range map[string]string{
		"pr comment 1 -F a":                    "<a",
		"pr comment 1 -F=a":                    "<a",
		"pr comment 1 -F -":                    "",
		"pr create -dFa -T b":                  "<a <b",
		"issue create -T b --attach c#text":    "<c#text <c",
		"api x -F a=@b -f c=@d -F e=f=@g":      "<b",
		"api x --input=a":                      "<a",
		"workflow run w -F a=@b":               "<b",
		"release create v1 a b#label -F notes": "<notes <a <b#label <b",
		"release list -O asc":                  "",
		"release download -O a":                ">a",
		"release download -O -":                "",
		"run download 1":                       ">.",
		"run download 1 -D a":                  ">a",
		"repo read-file a -o b":                ">b",
	} {
		var got []string
		for _, f := range Describe(ghWords(line), Stdin{}).Files {
			if sign := map[Access]string{Read: "<", Write: ">"}[f.Access]; sign != "" {
				got = append(got, sign+f.Word.Text)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("gh %s: %q, want %q", line, got, want)
		}
	}
}

// TestGHTableAgreesWithGH checks that each option in the table is one of the installed gh's, with the same letter and
// the same need of a value. A command or an option that this version lacks proves nothing.
func TestGHTableAgreesWithGH(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("gh"); err != nil {
		testenv.Lacks(t, "gh")
	}
	quietly := []string{"env", "GH_TELEMETRY=0", "GH_NO_UPDATE_NOTIFIER=1"}
	reference := outputOf(t, testenv.NewHome(t), append(quietly, "gh", "help", "reference")...)
	heading := regexp.MustCompile(`^#+ gh((?: [a-z][\w-]*)+)`)
	optionLine := regexp.MustCompile(`^ +(?:(-\w), )?(--[\w-]+)( \S)?`)
	var command *ghCommand
	compared := 0
	for line := range strings.Lines(reference) {
		if found := heading.FindStringSubmatch(line); found != nil {
			command, _ = findGHCommand(ghWords(found[1]))
		}
		found := optionLine.FindStringSubmatch(line)
		if found == nil || command == nil {
			continue
		}
		// The help shows a word in backquotes as if it were the name of a value.
		short, long, takesValue := found[1], found[2], found[3] != "" && found[2] != "--succeed-on-no-caches"
		if _, r := command.option(long); r == unlisted {
			t.Logf("gh %s: the table lacks %s", command.name, long)
			continue
		}
		compared++
		for _, name := range slices.DeleteFunc([]string{short, long}, func(name string) bool { return name == "" }) {
			if got, r := command.option(name); got != long || r.takesValue() != takesValue {
				t.Errorf("gh %s: the table takes %s for %s, with a value: %v; gh says%s",
					command.name, name, got, r.takesValue(), line)
			}
		}
	}
	if compared < len(ghCommands) {
		t.Errorf("only %d options were compared", compared)
	}
}
