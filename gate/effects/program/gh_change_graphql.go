package program

import (
	"slices"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/githubapi"
)

// servedMutations has words for the names of the mutations that the proxy serves. Those that are left, and those
// about an enterprise, include all that give out a token or a recovery code.
const servedMutations = `Assign BlockedBy Branch Check Comment Deployment Discussion Issue Label Lockable Project
	PullRequest Reaction Ref Review Star Subscription Topics Upvote Viewed`

func servedMutation(name string) bool {
	has := func(word string) bool { return strings.Contains(name, word) }
	return slices.ContainsFunc(strings.Fields(servedMutations), has) &&
		!slices.ContainsFunc([]string{"Enterprise", "Migrat", "Token", runTimeText}, has)
}

// planMutations plans "gh api graphql". Each field but two is a variable.
func (p *ghPlan) planMutations(fields []ghValue) {
	variables, operationName := map[string]any{}, ""
	for _, field := range fields {
		if field.name == "operationName" {
			operationName = field.value.Text
		} else if field.name != "query" {
			setVariable(variables, field)
		}
	}
	query := strings.ReplaceAll(p.Request.Query.Text, Hole, runTimeText)
	operation, err := githubapi.ParseGraphQL(query, operationName, variables)
	if err != nil || !operation.Mutation || p.Has("--input") {
		p.unserved = true
		return
	}
	var summaries []string
	for _, mutation := range operation.Fields {
		inputs, err := githubapi.Inputs(mutation.Args)
		p.unserved = p.unserved || err != nil || !servedMutation(mutation.Name)
		var arguments []ghValue
		for _, input := range inputs {
			arguments = append(arguments, shownField(input))
		}
		request := action.GitHubRequest{Mutation: mutation.Name, Times: 1, Inputs: p.namedInputs(arguments)}
		// The ids may be of objects that the line could not otherwise read.
		request.Selection = action.InputDigest(mutation.Selection())
		p.change.Requests = append(p.change.Requests, request)
		summaries = append(summaries, mutation.Name+describeInputs(request))
	}
	p.change.Summary = "run the mutation " + strings.Join(summaries, " and ")
}

// setVariable puts a field such as "a[b]" or "a[]" in its place. A list of objects is left to run time.
func setVariable(into map[string]any, field ghValue) {
	value := strings.ReplaceAll(field.value.Text, Hole, runTimeText)
	key, rest, nested := strings.Cut(field.name, "[")
	switch {
	case !nested:
		into[key] = value
	case rest == "]":
		list, _ := into[key].([]any)
		into[key] = append(list, value)
	case strings.HasPrefix(rest, "]"):
		into[key] = runTimeText
	default:
		inner, isObject := into[key].(map[string]any)
		if !isObject {
			inner = map[string]any{}
			into[key] = inner
		}
		setVariable(inner, ghValue{strings.Replace(rest, "]", "", 1), field.value})
	}
}
