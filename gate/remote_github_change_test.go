package gate_test

import (
	"encoding/json"
	"strings"
	"testing"
)

const withGitHubOrigin = `git remote add origin https://github.com/acme/app.git`

func TestAChangeOnGitHubSaysWhatItAllows(t *testing.T) {
	t.Parallel()
	const (
		comment = "comment on pull request 1"
		star    = `gh api graphql -f query='mutation { addStar(input: {starrableId: "a"}) { clientMutationId } }'`
	)
	g := setting{sandbox: true}.gate(t, repositoryWith(t, withGitHubOrigin))
	for line, want := range map[string]string{
		`gh pr comment 1 -b text`:                      comment,
		`gh pr comment -b text`:                        "comment on any one pull request",
		`gh pr comment fix/it -b text`:                 "comment on the pull request from fix/it",
		`gh pr merge 1 -s --admin`:                     "merge pull request 1 (squashed, as an administrator)",
		`gh pr create -d -t a -b b -B next`:            "open a pull request (as a draft, into next)",
		`gh pr create --dry-run --fill`:                "",
		`gh issue edit 1 2 -t a`:                       "edit issue 1 (title); edit issue 2 (title)",
		`gh issue edit $(cat numbers) -t a`:            "edit any one issue (title) (any number of times)",
		`gh release edit v1 --draft=false`:             "edit release v1 (publish it)",
		`gh release upload v1 a.zip b.zip`:             "upload to release v1 (2 files)",
		`make && gh release upload v1 READ*`:           "upload to release v1 (any number of files)",
		`gh api repos/acme/app/issues -F body=@a -ft=`: "send POST repos/acme/app/issues (with t, any body)",
		`gh api -X PATCH "repos/$(cat a)/issues/1"`:    "send PATCH repos/*/*/issues/1",
		star: "run the mutation addStar (with starrableId)",

		// How often.
		`gh pr comment 1 -b a; gh pr comment 1 -b a`:                comment + "; " + comment,
		`bash -c 'gh pr comment 1 -b a; gh pr comment 1 -b a'`:      comment + "; " + comment,
		`f() { gh pr comment 1 -b a; }; f; f`:                       comment + "; " + comment,
		`for n in 1 2; do gh pr comment $n -b a; done`:              comment + "; comment on pull request 2",
		`if test -e x; then v=1; else v=2; fi; gh pr comment 1 -ba`: comment,
		`timeout 9 gh pr comment 1 -b a`:                            comment,
		`until gh pr comment 1 -b a; do sleep 1; done`:              comment + " (any number of times)",
		`seq 2 | xargs -I{} gh pr comment 1 -b {}`:                  comment + " (any number of times)",

		// What could give the line a lasting credential, and what the words do not show.
		`gh api -X POST repos/acme/app/actions/runners/registration-token`:     "host",
		`gh api -X POST orgs/acme/actions/runners/generate-jitconfig`:          "host",
		`gh api -X POST app/installations/1/access_tokens`:                     "host",
		`gh api repos/acme/app/keys -f key=a`:                                  "host",
		`gh api "repos/$(cat a)/keys" -f key=a`:                                "host",
		`gh api user/keys -f key=a`:                                            "host",
		`gh api -X POST "repos/acme/app/$(cat a)"`:                             "host",
		`gh api -X POST "repos/acme/app/actions/$(cat a)/token"`:               "host",
		`gh api -X POST repos/acme/app/issues/../keys`:                         "host",
		`gh api -X DELETE 'repos/acme/app/git/refs/{rest}'`:                    "host",
		`gh label delete '{rest}' --yes`:                                       "host",
		`gh api -X "$(cat a)" repos/acme/app/issues`:                           "host",
		`gh api repos/acme/app/issues -f "$(cat a)=b"`:                         "host",
		`gh api graphql -F query=@a.graphql`:                                   "host",
		`gh discussion comment DC_abc -b reply`:                                "host",
		`gh pr edit 1 --add-project Plan`:                                      "host",
		strings.Replace(star, "addStar", "regenerateVerifiableDomainToken", 1): "host",
	} {
		v := judge(t, g, line)
		var changes []string
		for _, access := range v.Remote.GitHub {
			for _, change := range access.Changes {
				changes = append(changes, strings.Replace(change.String(), " in acme/app", "", 1))
			}
		}
		got := strings.Join(changes, "; ")
		if !v.Sandboxed {
			got = "host"
		}
		if got != want {
			t.Errorf("%s\n\t got %q (%s)\n\twant %q", line, got, v.Reason, want)
		}
	}
}

// A grant is logged, and an approval is tied to its JSON.
func TestAGrantTellsTextsApartWithoutHoldingThem(t *testing.T) {
	t.Parallel()
	g := setting{sandbox: true}.gate(t, repositoryWith(t, withGitHubOrigin))
	for _, line := range []string{
		`gh pr comment 1 -b TEXT`,
		"gh pr create -t a -b \"$(cat <<'EOF'\nTEXT\nEOF\n)\"",
		"gh release create v1 -F - <<EOF\nTEXT\nEOF",
		`gh workflow run ci.yml -f a=TEXT`,
		`gh api -X POST 'repos/acme/app/issues?title=TEXT'`,
		`gh api repos/acme/app/issues --input - <<< '{"a": [{"b": "TEXT"}]}'`,
		`gh api graphql -f b=TEXT -f query='mutation($b: String!) { addComment(input: {body: $b}) { __typename } }'`,
	} {
		grant := func(text string) string {
			encoded, err := json.Marshal(judge(t, g, strings.Replace(line, "TEXT", text, 1)).Remote)
			if err != nil || strings.Contains(string(encoded), text) {
				t.Errorf("%s: %v: %s", line, err, encoded)
			}
			return string(encoded)
		}
		if grant("hunter2") == grant("hunter3") {
			t.Errorf("%s does not fix its text", line)
		}
	}
}
