package program

// This file has the changes to pull requests, issues and discussions.

import (
	"slices"
	"strconv"
	"strings"

	"loopsh/gate/action"
)

func (p *ghPlan) isPull() bool { return strings.HasPrefix(p.Command, "pr ") }

// verb returns the command's second word.
func (p *ghPlan) verb() string {
	_, verb, _ := strings.Cut(p.Command, " ")
	return verb
}

// subject makes the operand the change's subject, and returns what a person would call it.
func (p *ghPlan) subject() string {
	noun, _, _ := strings.Cut(p.Command, " ")
	if p.isPull() {
		noun = "pull request"
	}
	text := p.operand().Text
	if parts := strings.Split(text, "/"); strings.Contains(text, "://") && len(parts) > 6 {
		text, _, _ = strings.Cut(strings.Replace(parts[6], "?", "#", 1), "#") // https://HOST/OWNER/NAME/pull/N
	}
	number, err := strconv.Atoi(strings.TrimPrefix(text, "#"))
	switch {
	case !p.operand().Known():
		return "any one " + noun
	case err == nil:
		p.change.Subject = strconv.Itoa(number)
		return noun + " " + p.change.Subject
	case text == "":
		return "any one " + noun
	}
	p.unserved = p.unserved || !p.isPull()
	p.change.Subject = text
	return "the pull request from " + text
}

func subjectID(name string) ghInputs { return id(name, action.SubjectInput) }

// editReviewers adds the ways in which gh sets reviewers. It sends the whole list, with those that were there.
func (p *ghPlan) editReviewers() {
	pull := subjectID("pullRequestId")
	p.mutate("requestReviewsByLogin", pull, open("union", "userLogins", "botLogins", "teamSlugs"))
	p.mutate("requestReviews", pull, open("union", "userIds", "teamIds"))
	path, inputs := "pulls/"+action.PathPull+"/requested_reviewers", open("reviewers", "team_reviewers")
	p.send("POST", path, inputs)
	if p.Has("--remove-reviewer") {
		p.send("DELETE", path, inputs)
	}
}

func planComment(p *ghPlan) {
	subject, body := p.subject(), p.bodyOrOpen()
	switch {
	case p.Has("--delete-last"):
		p.say("delete a comment of yours on " + subject)
		p.mutate("deleteIssueComment", id("id", action.CommentInput))
	case p.Has("--edit-last"):
		p.say("edit a comment of yours on "+subject, p.detail("--create-if-none", "or add one"))
		p.mutate("updateIssueComment", id("id", action.CommentInput), body)
	default:
		p.say("comment on " + subject)
	}
	if !p.Has("--delete-last --edit-last") || p.Has("--create-if-none") {
		p.mutate("addComment", subjectID("subjectId"), body)
	}
}

func planDiscussionComment(p *ghPlan) {
	p.unserved = strings.Contains(p.operand().Text, "#discussioncomment") // a reply
	p.say("comment on " + p.subject())
	p.mutate("addDiscussionComment", subjectID("discussionId"), p.bodyOrOpen())
}

func planEdit(p *ghPlan) {
	p.say("edit "+p.subject(), p.detail("--title", "title"), p.detail("--body --body-file", "body"),
		p.detail("--base", "base %s"), p.detail("--add-label", "add labels %s"),
		p.detail("--remove-label", "remove labels %s"),
		p.detail("--milestone --remove-milestone", "milestone"), p.detail("--type --remove-type", "type"),
		p.detail("--add-assignee --remove-assignee", "assignees"),
		p.detail("--add-reviewer --remove-reviewer", "reviewers"))
	if !p.isPull() && p.operand().Shape == Spread {
		p.change.Times = action.AnyNumber
	}
	fields := slices.Concat(p.text("title", "--title"), p.text("body", "--body"), p.text("baseRefName", "--base"),
		named("milestoneId", p.Values("--milestone")...),
		p.ifGiven("--remove-milestone", pinned("milestoneId", Lit("null"))),
		p.ifGiven("--add-assignee --remove-assignee", open("assigneeIds")))
	// gh sends these even with no field to set. "issue edit" takes the number of a pull request too.
	p.mutate("updatePullRequest", subjectID("pullRequestId"), fields)
	if !p.isPull() {
		p.mutate("updateIssue", subjectID("id"), fields)
	}
	if p.Has("--add-label") {
		p.mutate("addLabelsToLabelable", subjectID("labelableId"), named("labelIds[]", p.items("--add-label")...))
	}
	if p.Has("--remove-label") {
		p.mutate("removeLabelsFromLabelable", subjectID("labelableId"),
			named("labelIds[]", p.items("--remove-label")...))
	}
	if p.Has("--add-assignee --remove-assignee") {
		p.mutate("replaceActorsForAssignable", subjectID("assignableId"), open("actorIds", "actorLogins"))
	}
	if p.Has("--type --remove-type") {
		p.mutate("updateIssueIssueType", subjectID("issueId"), named("issueTypeId", p.Values("--type")...),
			p.ifGiven("--remove-type", optional(pinned("issueTypeId", Lit("null")))))
	}
	if p.Has("--add-reviewer --remove-reviewer") {
		p.editReviewers()
	}
}

// planState closes or reopens.
func planState(p *ghPlan) {
	p.say(p.verb()+" "+p.subject(), p.detail("--reason", "as %s"), p.detail("--comment", "with a comment"),
		p.detail("--delete-branch", "and delete its branch"))
	if p.Has("--comment") {
		p.mutate("addComment", subjectID("subjectId"), p.text("body", "--comment"))
	}
	p.mutate(p.verb()+"PullRequest", subjectID("pullRequestId"))
	if !p.isPull() {
		p.mutate(p.verb()+"Issue", subjectID("issueId"), p.enum("stateReason", "--reason"))
	}
	p.deleteBranch()
}

// enum returns an input that has an option's value as GraphQL spells it: NOT_PLANNED for "not planned".
func (p *ghPlan) enum(name, option string) ghInputs {
	value, _ := p.Last(option)
	return p.ifGiven(option, pinned(name, value.withText(strings.ToUpper(strings.ReplaceAll(value.Text, " ", "_")))))
}

func (p *ghPlan) deleteBranch() {
	if p.Has("--delete-branch") {
		p.send("DELETE", "git/refs/heads/"+action.PathHead)
	}
}

func planLock(p *ghPlan) {
	p.say(p.verb() + " the conversation of " + p.subject())
	p.mutate(p.verb()+"Lockable", subjectID("lockableId"), p.enum("lockReason", "--reason"))
}

func planReady(p *ghPlan) {
	if p.Has("--undo") {
		p.say("make a draft of " + p.subject())
		p.mutate("convertPullRequestToDraft", subjectID("pullRequestId"))
		return
	}
	p.say("mark " + p.subject() + " ready for review")
	p.mutate("markPullRequestReadyForReview", subjectID("pullRequestId"))
}

func planReview(p *ghPlan) {
	verb, event := "review", "COMMENT"
	switch {
	case p.Has("--approve"):
		verb, event = "approve", "APPROVE"
	case p.Has("--request-changes"):
		verb, event = "request changes to", "REQUEST_CHANGES"
	}
	p.unserved = !p.Has("--approve --request-changes --comment")
	p.say(verb+" "+p.subject(), p.detail("--comment", "as a comment"))
	body := p.text("body", "--body")
	if body == nil {
		body = pinned("body", Lit(""))
	}
	p.mutate("addPullRequestReview", subjectID("pullRequestId"), pinned("event", Lit(event)), body)
}

func planMerge(p *ghPlan) {
	pull := subjectID("pullRequestId")
	if p.Has("--disable-auto") {
		p.say("switch off auto-merge for " + p.subject())
		p.mutate("disablePullRequestAutoMerge", pull)
		return
	}
	p.say("merge "+p.subject(), p.detail("--squash", "squashed"), p.detail("--rebase", "rebased"),
		p.detail("--auto", "once its checks pass"), p.detail("--admin", "as an administrator"),
		p.detail("--delete-branch", "and delete its branch"))
	method := "MERGE"
	for _, option := range []string{"--squash", "--rebase"} {
		if p.Has(option) {
			method = strings.ToUpper(option[2:])
		}
	}
	inputs := slices.Concat(pinned("mergeMethod", Lit(method)), p.text("commitHeadline", "--subject"),
		p.text("commitBody", "--body"), p.text("authorEmail", "--author-email"),
		p.text("expectedHeadOid", "--match-head-commit"))
	// gh chooses between the two by the pull request's state, and by whether its base has a merge queue.
	p.mutate("enablePullRequestAutoMerge", pull, inputs)
	if !p.Has("--admin") {
		pull = id("pullRequestId", action.UnblockedInput)
	}
	p.mutate("mergePullRequest", pull, inputs)
	p.deleteBranch()
}

func planUpdateBranch(p *ghPlan) {
	p.say("update the branch of "+p.subject(), p.detail("--rebase", "by a rebase"))
	method := optional(pinned("updateMethod", Lit("MERGE")))
	if p.Has("--rebase") {
		method = pinned("updateMethod", Lit("REBASE"))
	}
	p.mutate("updatePullRequestBranch", subjectID("pullRequestId"), method, open("expectedHeadOid"))
}
