package githubapi

import (
	"slices"
	"strings"
	"sync"
)

// A place is a part of GitHub's graph of objects. The fields that a query may follow depend on it.
type place int

const (
	// outside is wherever a field leads that is not listed.
	outside place = iota
	// root is where a query starts.
	root
	// inRepository is an object of the repository at which the query started. All its scalars may be read.
	inRepository
	// inTimeline is an event of an issue or a pull request. Most of its fields can lead to another repository.
	inTimeline
	// mentioned is an account, a project, or an object that may be in another repository.
	// A query may read its name and state, as the page that links to it shows them.
	mentioned
	// general is the schema, or a fact about GitHub itself.
	general
)

const (
	connectionFields = `nodes edges node pageInfo`

	ownFields = `issue issues issueOrPullRequest pullRequest pullRequests pinnedIssues pinnedIssueComment
		comment comments commitComments userContentEdits reactionGroups reactions replyTo replies
		reviews latestReviews latestOpinionatedReviews viewerLatestReview pullRequestReview reviewThreads reviewRequests
		suggestedReviewers suggestedReviewerActors files autoMergeRequest mergeQueue mergeQueueEntry configuration
		stack stackEntry label labels milestone milestones subIssuesSummary issueDependenciesSummary
		discussion discussions discussionCategory discussionCategories category answer poll options
		ref refs baseRef defaultBranchRef target object compare tag tagCommit tree entries file blame ranges
		submodule submodules commit commits originalCommit mergeCommit potentialMergeCommit headCommit baseCommit
		history parents signature branchProtectionRule branchProtectionRules refUpdateRule requiredStatusChecks
		rulesets rules status statusCheckRollup context contexts checkRunCountsByState statusContextCountsByState
		checkSuite checkSuites checkRuns annotations location start end steps workflow workflowRun
		release releases latestRelease releaseAssets projects
		licenseInfo codeOfConduct contactLinks fundingLinks issueTemplates pullRequestTemplates languages
		language primaryLanguage repositoryTopics topic textMatches`

	linkFields = `repository parent templateRepository baseRepository headRepository headRef linkedBranches
		closingIssuesReferences closedByPullRequestsReferences associatedPullRequests duplicateOf subIssues blockedBy
		blocking trackedIssues trackedInIssues projectItems projectCards projectsV2 source issueType issueTypes
		owner headRepositoryOwner author authors committer tagger editor creator actor user users reactors app
		mergedBy enabledBy enqueuer resolvedBy answerChosenBy uploadedBy reviewer requestedReviewer onBehalfOf
		assignees assignedActors assignableUsers mentionableUsers suggestedActors participants watchers stargazers`

	// mentionFields may have no arguments, with which they could pick any project or branch.
	mentionFields  = `repository owner author user organization ref defaultBranchRef target project column`
	mentionScalars = `__typename id databaseId fullDatabaseId login name slug combinedSlug email date avatarUrl
		url sshUrl resourcePath number title state stateReason closed merged isDraft createdAt updatedAt closedAt
		mergedAt headRefName baseRefName oid abbreviatedOid messageHeadline color optionId isEnabled
		nameWithOwner description visibility isPrivate isFork isArchived hasIssuesEnabled hasWikiEnabled
		viewerPermission mergeCommitAllowed rebaseMergeAllowed squashMergeAllowed
		totalCount cursor hasNextPage hasPreviousPage startCursor endCursor`

	// directoryFields are those with which gh turns the names of teams and projects into ids.
	directoryFields = `organizations team teams projects projectsV2 collaborators resource`
)

type step struct {
	from  place
	field string
}

var steps = sync.OnceValue(func() map[step]place {
	all := map[step]place{}
	for _, row := range []struct {
		from, to place
		fields   string
	}{
		{root, inRepository, `repository node nodes search`},
		{root, mentioned, `viewer user organization repositoryOwner`},
		{root, general, `__typename __type __schema rateLimit meta license licenses codeOfConduct codesOfConduct`},
		{inRepository, inRepository, connectionFields + " " + ownFields},
		{inRepository, inTimeline, `timelineItems`},
		{inRepository, mentioned, linkFields},
		{inTimeline, inTimeline, connectionFields},
		{inTimeline, inRepository, `comments reactionGroups`},
		{inTimeline, mentioned, linkFields + ` subject target closer canonical duplicate assignee label review
			issue pullRequest commit beforeCommit afterCommit commitRepository`},
		{mentioned, mentioned, connectionFields + " " + mentionFields + " " + mentionScalars + ` fieldValueByName`},
	} {
		for _, field := range strings.Fields(row.fields) {
			all[step{row.from, field}] = row.to
		}
	}
	return all
})

// follow returns where a field leads.
func (p place) follow(field *Field) place {
	switch {
	case p == general, len(field.Fields) == 0 && (p == inRepository || p == inTimeline):
		return p
	case p != root && field.Name == "repository" && len(field.Args) > 0:
		return outside // an account's, picked by name
	case p == mentioned && len(field.Fields) > 0 && len(field.Args) > 0 && field.Name != "fieldValueByName":
		return outside
	}
	return steps()[step{p, field.Name}]
}

// Read returns what a query reads. For a mutation, it is what the mutation's result reads.
func (o *Operation) Read() Read { return o.read("") }

// ReadToChange is Read for a line that may make a change. It takes the names of teams and projects for ordinary.
func (o *Operation) ReadToChange() Read { return o.read(directoryFields) }

func (o *Operation) read(extraFields string) Read {
	w := walk{extra: strings.Fields(extraFields)}
	for _, field := range o.Fields {
		if o.Mutation {
			w.result(field)
			continue
		}
		w.start(field)
		w.visit(root, field, field.Name)
	}
	return w.Read
}

type walk struct {
	Read
	extra []string
}

func (w *walk) leave(path string) {
	if w.Beyond == "" {
		w.Beyond = "whatever a GraphQL query reaches, starting with " + path
	}
}

// start notes the repositories and objects that a root field names.
func (w *walk) start(field *Field) {
	switch field.Name {
	case "repository", "search":
		repos := field.repos()
		if len(repos) == 0 {
			w.leave(field.Name)
		}
		w.Repos = append(w.Repos, repos...)
	case "node":
		w.Nodes = append(w.Nodes, field.text("id"))
	case "nodes":
		ids, isList := field.Args["ids"].([]any)
		if !isList {
			ids = []any{field.Args["ids"]}
		}
		for _, id := range ids {
			text, _ := id.(string)
			w.Nodes = append(w.Nodes, text)
		}
	}
}

// result visits what a mutation returns. That is the changed object, whose id and URL gh prints.
func (w *walk) result(mutation *Field) {
	for _, field := range mutation.Fields {
		from := inRepository
		if from.follow(field) == outside {
			w.visitAll(inTimeline, field.Fields, mutation.Name+"."+field.Name)
			continue
		}
		w.visit(from, field, mutation.Name+"."+field.Name)
	}
}

func (w *walk) visit(from place, field *Field, path string) {
	to := from.follow(field)
	if to == outside && slices.Contains(w.extra, field.Name) {
		to = mentioned
	}
	if to == outside {
		w.leave(path)
		return
	}
	w.visitAll(to, field.Fields, path)
}

func (w *walk) visitAll(from place, fields []*Field, path string) {
	for _, field := range fields {
		w.visit(from, field, path+"."+field.Name)
	}
}

// repos returns the repositories to which a root field is held, or nothing.
func (f *Field) repos() []string {
	repo, kind := f.text("owner")+"/"+f.text("name"), f.text("type")
	switch {
	case f.Name == "repository" && ValidRepo(repo):
		return []string{repo}
	case f.Name == "search" && (kind == "DISCUSSION" || strings.HasPrefix(kind, "ISSUE")):
		return search(f.text("query"), kind == "ISSUE_ADVANCED").Repos
	}
	return nil
}

// text returns an argument that is a string, and "" for any other.
func (f *Field) text(argument string) string {
	text, _ := f.Args[argument].(string)
	return text
}
