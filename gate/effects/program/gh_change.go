package program

// This file and the other gh_change_*.go files know which requests gh sends to make a change.

import (
	"slices"
	"strings"

	"loopsh/gate/action"
)

// A ghChange describes a command of gh that changes something.
type ghChange struct {
	// commands are separated by commas.
	commands string
	// options are those that plan accounts for, without dashes. A call with any other is not served.
	options string
	plan    func(*ghPlan)
}

var ghChanges = []ghChange{
	{"pr create", "title body body-file base head draft no-maintainer-edit fill fill-first fill-verbose dry-run " +
		"label milestone assignee reviewer", planPullCreate},
	{"issue create", "title body body-file label milestone assignee type", planIssueCreate},
	{"pr comment,issue comment", "body body-file edit-last create-if-none delete-last yes", planComment},
	{"discussion comment", "body body-file", planDiscussionComment},
	{"pr edit,issue edit", "title body body-file base milestone remove-milestone add-label remove-label " +
		"add-assignee remove-assignee add-reviewer remove-reviewer type remove-type", planEdit},
	{"pr close,pr reopen,issue close,issue reopen", "comment reason delete-branch", planState},
	{"pr lock,pr unlock,issue lock,issue unlock", "reason", planLock},
	{"pr ready", "undo", planReady},
	{"pr review", "approve comment request-changes body body-file", planReview},
	{"pr merge", "merge squash rebase auto disable-auto admin subject body body-file author-email " +
		"match-head-commit delete-branch", planMerge},
	{"pr update-branch", "rebase", planUpdateBranch},
	{"run rerun", "failed job debug", planRerun},
	{"run cancel", "force", planCancel},
	{"workflow run", "ref field raw-field json", planDispatch},
	{"workflow enable,workflow disable", "", planWorkflowState},
	{"label create,label edit,label delete", "name color description force yes confirm", planLabel},
	{"release create", "title notes notes-file notes-from-tag generate-notes notes-start-tag draft prerelease " +
		"latest target discussion-category verify-tag fail-on-no-commits", planReleaseCreate},
	{"release edit", "title notes notes-file draft prerelease latest tag target discussion-category verify-tag",
		planReleaseEdit},
	{"release upload", "clobber", planReleaseUpload},
	{"api", "method field raw-field input header preview hostname jq template include silent verbose paginate " +
		"slurp cache allow-escape-sequences", planAPI},
}

// Changes returns what one run of the call changes on GitHub. repo is the "owner/name" that gh will use, or "" if
// run time decides. served is false if the proxy cannot hold the call to that.
//
// A word that run time turns into further options widens nothing: the proxy refuses what those would add.
func (g *GHCall) Changes(repo string) (changes []action.GitHubChange, served bool) {
	at := slices.IndexFunc(ghChanges, func(c ghChange) bool {
		return slices.Contains(strings.Split(c.commands, ","), g.Command)
	})
	if at < 0 {
		return nil, false
	}
	for _, option := range g.Options {
		if !listed("repo "+ghChanges[at].options, option.Name[2:]) {
			return nil, false
		}
	}
	for _, call := range g.forEachSubject() {
		p := ghPlan{GHCall: call, change: action.GitHubChange{Repo: repo, Times: 1}}
		ghChanges[at].plan(&p)
		if p.unserved {
			return nil, false
		}
		if len(p.change.Requests) > 0 {
			changes = append(changes, p.change)
		}
	}
	return changes, true
}

// forEachSubject splits "issue edit 1 2" into a call for each issue.
func (g *GHCall) forEachSubject() []*GHCall {
	if g.Command != "issue edit" || len(g.Operands) < 2 {
		return []*GHCall{g}
	}
	var calls []*GHCall
	for _, operand := range g.Operands {
		call := *g
		call.Operands = []Word{operand}
		calls = append(calls, &call)
	}
	return calls
}

// ForgetOperands takes the operands that have one of the texts as unknown.
func (g *GHCall) ForgetOperands(texts map[string]bool) {
	for i, operand := range g.Operands {
		if texts[operand.Text] {
			g.Operands[i] = Unknown(Spread)
		}
	}
}

// A ghPlan gathers the change of one call.
type ghPlan struct {
	*GHCall
	change   action.GitHubChange
	unserved bool
}

// say sets the summary: what is done, where, and then the details that are not empty.
func (p *ghPlan) say(what string, details ...string) {
	where := " in " + p.change.Repo
	if p.change.Repo == "" {
		where = " in any repository"
	}
	details = slices.DeleteFunc(details, func(detail string) bool { return detail == "" })
	p.change.Summary = what + where
	if len(details) > 0 {
		p.change.Summary += " (" + strings.Join(details, ", ") + ")"
	}
}

// detail returns text if one of the listed options is given. A "%s" in it becomes the first option's values.
func (p *ghPlan) detail(options, text string) string {
	if !p.Has(options) {
		return ""
	}
	return strings.Replace(text, "%s", Join(p.Values(options)).String(), 1)
}

// mutate adds a mutation. The inputs are the fields of its argument "input".
func (p *ghPlan) mutate(name string, inputs ...ghInputs) {
	all := slices.Concat(inputs...)
	for i, input := range all {
		field, rest := input.Name, ""
		if at := strings.Index(field, "["); at >= 0 {
			field, rest = field[:at], field[at:]
		}
		all[i].Name = "input[" + field + "]" + rest
	}
	p.change.Requests = append(p.change.Requests, action.GitHubRequest{Mutation: name, Times: 1, Inputs: all})
}

// send adds a REST request to a path under the repository, and returns it.
func (p *ghPlan) send(method, path string, inputs ...ghInputs) *action.GitHubRequest {
	repo := p.change.Repo
	if repo == "" {
		repo = action.PathAny + "/" + action.PathAny
	}
	request := action.GitHubRequest{Method: method, Path: "repos/" + repo + "/" + path, Times: 1}
	request.Inputs = slices.Concat(inputs...)
	p.change.Requests = append(p.change.Requests, request)
	return &p.change.Requests[len(p.change.Requests)-1]
}

// operand returns the first operand, which is unknown if there is none.
func (p *ghPlan) operand() Word {
	if len(p.Operands) == 0 {
		return Unknown(Single)
	}
	return p.Operands[0]
}

// inPath returns a word as part of a request's path, with wildcard for what run time decides.
func (p *ghPlan) inPath(word Word, wildcard string) string {
	p.unserved = p.unserved || strings.ContainsAny(word.Start(), "{?#%")
	if word.Known() {
		return word.Text
	}
	return word.Start() + wildcard
}
