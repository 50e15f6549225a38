package program

// This file has the creation of pull requests and issues.

import (
	"slices"
	"strconv"
	"strings"

	"loopsh/gate/action"
)

func planPullCreate(p *ghPlan) {
	if p.Has("--dry-run") {
		return
	}
	p.say("open a pull request", p.detail("--draft", "as a draft"), p.detail("--head", "from %s"),
		p.detail("--base", "into %s"), p.detail("--label", "labels %s"), p.detail("--milestone", "milestone %s"),
		p.detail("--assignee", "assignees %s"), p.detail("--reviewer", "reviewers %s"))
	p.mutate("createPullRequest", id("repositoryId", action.RepoInput),
		p.textOrOpen("title", "--title"), p.bodyOrOpen(),
		p.textOrOpen("baseRefName", "--base"), p.textOrOpen("headRefName", "--head"),
		boolean("draft", p.Has("--draft")),
		pinned("maintainerCanModify", Lit(strconv.FormatBool(!p.Has("--no-maintainer-edit")))))
	created := id("pullRequestId", action.CreatedInput)
	if p.Has("--label --milestone --assignee") {
		p.mutate("updatePullRequest", created, p.metadata())
	}
	p.assignCreated()
	if p.Has("--reviewer") {
		// Which of the two gh sends depends on its version and the server's.
		union, reviewers := boolean("union", true), p.accounts("--reviewer")
		p.mutate("requestReviewsByLogin", created, union, logins(reviewers, "userLogins", "botLogins", "teamSlugs"))
		p.mutate("requestReviews", created, union, namedList("userIds", reviewers), namedList("teamIds", reviewers))
	}
}

func planIssueCreate(p *ghPlan) {
	p.say("open an issue", p.detail("--label", "labels %s"), p.detail("--milestone", "milestone %s"),
		p.detail("--type", "type %s"), p.detail("--assignee", "assignees %s"))
	p.mutate("createIssue", id("repositoryId", action.RepoInput),
		p.textOrOpen("title", "--title"), p.bodyOrOpen(), p.metadata())
	p.assignCreated()
	if p.Has("--type") {
		p.mutate("updateIssueIssueType", id("issueId", action.CreatedInput),
			named("issueTypeId", p.Values("--type")...))
	}
}

// metadata returns the labels, milestone and assignees of something new.
func (p *ghPlan) metadata() ghInputs {
	return slices.Concat(namedList("labelIds", p.items("--label")), named("milestoneId", p.Values("--milestone")...),
		namedList("assigneeIds", p.accounts("--assignee")), emptyList("projectIds"))
}

func (p *ghPlan) assignCreated() {
	if assignees := p.accounts("--assignee"); len(assignees) > 0 {
		p.mutate("replaceActorsForAssignable", id("assignableId", action.CreatedInput),
			logins(assignees, "actorLogins"), namedList("actorIds", assignees))
	}
}

// accounts returns the ways in which gh may spell the people and teams that an option lists.
func (p *ghPlan) accounts(option string) (names []Word) {
	for _, item := range p.items(option) {
		if strings.HasPrefix(item.Text, "@") || strings.EqualFold(item.Text, "copilot") {
			item = Unknown(Single) // gh looks up the login
		}
		names = append(names, item)
		if _, team, isTeam := strings.Cut(item.Text, "/"); isTeam {
			names = append(names, Lit(team))
		}
	}
	return names
}

// logins returns lists, each of which may have any of the accounts.
func logins(accounts []Word, lists ...string) (inputs ghInputs) {
	for _, list := range lists {
		inputs = slices.Concat(inputs, optional(pinned(list+"[]", accounts...)), emptyList(list))
	}
	return inputs
}

// namedList returns a list that may have the id of anything with one of the names.
func namedList(list string, names []Word) ghInputs {
	return append(named(list+"[]", names...), emptyList(list)...)
}

func emptyList(list string) ghInputs { return optional(pinned(list, Lit("[]"), Lit("null"))) }
