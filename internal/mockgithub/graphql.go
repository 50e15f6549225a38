package mockgithub

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"loopsh/internal/githubapi"
)

// A thing is an object of the graph. Its id says all of it, as in "pullRequest:acme/app#12".
type thing struct {
	// kind is the name of the field that leads to it, in the singular.
	kind, repo string
	number     int
}

func (t thing) id() string { return fmt.Sprintf("%s:%s#%d", t.kind, t.repo, t.number) }

func parseID(id string) thing {
	kind, rest, _ := strings.Cut(id, ":")
	repo, digits, _ := strings.Cut(rest, "#")
	number, _ := strconv.Atoi(digits)
	return thing{kind, repo, number}
}

func (s *Server) graphQL(w http.ResponseWriter, r *http.Request, body []byte) {
	var request struct {
		Query, OperationName string
		Variables            map[string]any
	}
	_ = githubapi.DecodeJSON(body, &request) // an empty query does not parse
	// The parser refuses this field, which GitHub serves.
	query := strings.ReplaceAll(request.Query, "tempCloneToken", "temporaryCredential")
	operation, err := githubapi.ParseGraphQL(query, request.OperationName, request.Variables)
	switch {
	case err != nil:
		reply(w, http.StatusOK, object{"errors": []object{{"message": err.Error()}}})
	case operation.Mutation:
		s.change(w, r, operation)
	default:
		reply(w, http.StatusOK, object{"data": s.selected(thing{}, operation.Fields)})
	}
}

// selected returns the fields of a thing. Each list has one item.
func (s *Server) selected(of thing, fields []*githubapi.Field) object {
	answer := object{}
	for _, field := range fields {
		answer[field.Key] = s.value(of, field)
	}
	return answer
}

func (s *Server) value(of thing, field *githubapi.Field) any {
	for _, key := range []string{of.kind + "." + field.Name, field.Name} {
		if value, given := s.Values[key]; given {
			return value
		}
	}
	const lists = "nodes edges reactionGroups contactLinks fundingLinks issueTemplates pullRequestTemplates " +
		"checkRunCountsByState statusContextCountsByState suggestedReviewers entries"
	switch {
	case len(field.Fields) == 0:
		return s.scalar(of, field.Name)
	case of.kind == "__type":
		return features()
	case slices.Contains(strings.Fields(lists), field.Name):
		return []any{s.selected(follow(of, field), field.Fields)}
	}
	return s.selected(follow(of, field), field.Fields)
}

// features answers gh's questions about the schema, so that it uses its newest queries.
func features() (all []object) {
	for name := range strings.FieldsSeq(`isInMergeQueue checkRunCount event stateReason pullRequestTemplates
		visibility autoMergeAllowed ISSUE_ADVANCED immutable blockedBy subIssues issueType`) {
		all = append(all, object{"name": name})
	}
	return all
}

var searchedRepo = regexp.MustCompile(`repo:([\w./-]+)`)

func follow(from thing, field *githubapi.Field) thing {
	to := thing{strings.TrimSuffix(field.Name, "s"), from.repo, from.number}
	text := func(name string) string { return fmt.Sprint(field.Args[name]) }
	switch {
	case field.Args["id"] != nil:
		return parseID(text("id"))
	case field.Name == "nodes" || field.Name == "edges" || field.Name == "node":
		return from
	case field.Args["owner"] != nil:
		to.repo = text("owner") + "/" + text("name")
	case field.Name == "search":
		to.kind, to.number = "pullRequest", 12
		if found := searchedRepo.FindStringSubmatch(text("query")); found != nil {
			to.repo = found[1]
		}
	case field.Args["number"] != nil:
		to.number, _ = strconv.Atoi(text("number"))
	case to.kind == "pullRequest" || to.kind == "issue":
		to.number = cmp.Or(to.number, 12)
	case strings.HasSuffix(field.Name, "epository"):
		to.kind, to.number = "repository", 0
	}
	if field.Name == "issueOrPullRequest" {
		to.kind = "issue"
	}
	return to
}

var (
	integerField = regexp.MustCompile(`Count$|^(count|additions|deletions|changedFiles|diskUsage|size|line|` +
		`(fullD|d)atabaseId|total|completed|percentCompleted|behindBy|aheadBy|position|mode|byteSize)$`)
	booleanField = regexp.MustCompile(`^(is|has|viewer(Can|Has|Did)|uses|requires)[A-Z]|Allowed$|` +
		`^(closed|merged|locked|includesCreatedEdit|maintainerCanModify|deleteBranchOnMerge|immutable)$`)
)

func (s *Server) scalar(of thing, name string) any {
	owner, repo, _ := strings.Cut(of.repo, "/")
	pages := map[string]string{"issue": "/issues/", "pullRequest": "/pull/"}
	address := fmt.Sprintf("https://%s/%s%s%d", s.host, of.repo, cmp.Or(pages[of.kind], "/other/"), of.number)
	first := min(1, len(of.kind))
	for _, key := range []string{of.kind + "." + name, name} {
		value, found := object{
			"id": of.id(), "number": of.number, "nameWithOwner": of.repo, "repository.name": repo, "login": "dev",
			"owner.login": owner, "headRepositoryOwner.login": owner, "defaultBranchRef.name": "main",
			"isPrivate": owner == "acme", "hasIssuesEnabled": true, "viewerPermission": "WRITE",
			"state": "OPEN", "headRefName": "topic", "baseRefName": "main", "mergeable": "MERGEABLE",
			"mergeStateStatus": "CLEAN", "status": "COMPLETED", "conclusion": "SUCCESS", "context.state": "SUCCESS",
			"object.__typename":  "Tree",
			"context.__typename": "CheckRun", "context.context": "", "fullDatabaseId": "1", "endCursor": nil,
			"__typename": strings.ToUpper(of.kind[:first]) + of.kind[first:], "url": address,
			"viewerPossibleCommitEmails": []string{}, "temporaryCredential": Credential,
			"tarballUrl": "https://" + StorageHost + "/a.tgz?token=" + Credential,
		}[key]
		if found {
			return value
		}
	}
	switch {
	case integerField.MatchString(name):
		return 1
	case booleanField.MatchString(name):
		return false
	case strings.HasSuffix(name, "At") || strings.HasSuffix(name, "Date") || name == "dueOn":
		return "2026-01-02T03:04:05Z"
	}
	return "Mock " + name
}
