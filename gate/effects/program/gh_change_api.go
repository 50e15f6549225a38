package program

// This file has the changes that "gh api" makes.

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/githubapi"
	"loopsh/internal/lazy"
)

// The proxy serves changes only where no answer holds a token and no request adds a key or a webhook, since those
// would outlast the line. A route covers the paths under it, and "*" is any one segment.
const (
	servedInRepo = `actions/artifacts actions/cache actions/caches actions/jobs actions/permissions actions/runs
		actions/secrets actions/variables actions/workflows attestations autolinks automated-security-fixes branches
		check-runs check-suites code-scanning collaborators comments commits contents dependabot dependency-graph
		deployments dispatches environments forks generate git immutable-releases interaction-limits issues labels
		merge-upstream merges milestones notifications pages private-vulnerability-reporting properties pulls releases
		rulesets security-advisories stacks statuses subscription topics vulnerability-alerts`
	servedElsewhere = `gists markdown notifications user/following user/repos user/starred users/*/projectsV2
		orgs/*/issue-types orgs/*/projectsV2 orgs/*/repos orgs/*/rulesets orgs/*/teams`
)

var branchPlaceholder = lazy.Regexp(`:branch\b|\{branch\}`)

// A ghValue is one value of a request, named as in a GitHubInput.
type ghValue struct {
	name  string
	value Word
}

func planAPI(p *ghPlan) {
	fields := p.sentFields()
	switch {
	case p.Request == nil:
		p.unserved = true
	case p.Request.GraphQL:
		p.planMutations(fields)
	default:
		p.planREST(fields)
	}
}

// sentFields returns the values that -f and -F set, in gh's order.
func (p *ghPlan) sentFields() (fields []ghValue) {
	for _, option := range []string{"--raw-field", "--field"} {
		for _, word := range p.Values(option) {
			key, value, found := cutGHField(word)
			switch {
			case !found && word.Known() && strings.HasSuffix(key, "[]"):
				key, value = strings.TrimSuffix(key, "[]"), Lit("[]")
			case !found || strings.HasPrefix(key, "?"):
				p.unserved = true
			case option == "--field":
				value = p.typed(value)
			}
			fields = append(fields, ghValue{key, value})
		}
	}
	return fields
}

// typed returns the text of what -F makes of a value.
func (p *ghPlan) typed(value Word) Word {
	if file, isFile := cutStart(value, "@"); isFile {
		return p.contentOf(file)
	}
	if number, err := strconv.Atoi(value.Text); err == nil {
		return Lit(strconv.Itoa(number))
	}
	// gh fills in placeholders, and a later version may read JSON here.
	if hasAnyPrefix(strings.TrimSpace(value.Text), "[", "{") || p.filled(value.Text) != value.Text {
		return Unknown(Single)
	}
	return value
}

// cutStart removes a prefix from a word.
func cutStart(word Word, prefix string) (rest Word, found bool) {
	if !strings.HasPrefix(word.Text, prefix) {
		return word, false
	}
	return word.from(len(prefix)), true
}

// pinnedFields returns an input for each name among the fields.
func pinnedFields(fields []ghValue) (inputs ghInputs) {
	values := map[string][]Word{}
	var names []string
	for _, field := range fields {
		if values[field.name] == nil {
			names = append(names, field.name)
		}
		values[field.name] = append(values[field.name], field.value)
	}
	for _, name := range names {
		inputs = append(inputs, pinned(name, values[name]...)...)
	}
	return inputs
}

func (p *ghPlan) planREST(fields []ghValue) {
	method := p.Request.Method
	written, query, _ := strings.Cut(p.filled(p.Request.Path.Text), "?")
	request := action.GitHubRequest{Method: method.Text, Path: p.pathPattern(written), Times: 1}
	p.unserved = p.unserved || !listed("POST PUT PATCH DELETE", method.Text) || !servedPath(request.Path)

	if file, given := p.Last("--input"); given {
		for i, field := range fields {
			fields[i].name = "?" + field.name // gh then puts them in the URL
		}
		body, known := jsonFields(p.contentOf(file))
		fields, request.AnyBody = append(fields, body...), !known
	}
	parameters, err := url.ParseQuery(query)
	p.unserved = p.unserved || err != nil
	for _, input := range githubapi.QueryInputs(parameters) {
		fields = append(fields, shownField(input))
	}
	request.Inputs = p.namedInputs(fields)
	p.change.Requests = []action.GitHubRequest{request}
	shown := strings.NewReplacer(action.PathAny, "*", action.PathRest, "*").Replace(request.Path)
	p.change.Summary = "send " + request.Method + " " + shown + describeInputs(request)
}

// filled replaces gh's placeholders in a path or a value.
func (p *ghPlan) filled(text string) string {
	return branchPlaceholder().ReplaceAllLiteralString(fillPlaceholders(text, p.change.Repo), Hole)
}

// pathPattern returns a GitHubRequest's path for one that is escaped and may have holes.
func (p *ghPlan) pathPattern(escaped string) string {
	path, err := url.PathUnescape(escaped)
	p.unserved = p.unserved || err != nil || strings.Contains(path, "{") || strings.Contains(escaped, "#") ||
		strings.Count(path, Hole) != strings.Count(escaped, Hole)
	segments := strings.Split(path, "/")
	// In "repos/$REPO/issues", one hole is the owner and the name.
	if len(segments) > 1 && segments[0] == "repos" && segments[1] == Hole && !startsWithRepoName(segments[2:]) {
		segments = slices.Insert(segments, 1, Hole)
	}
	for i, segment := range segments {
		start, _, hasHole := strings.Cut(segment, Hole)
		switch {
		case !hasHole:
			p.unserved = p.unserved || segment == "." || segment == ".."
		case i > 3 && (listed("branches contents labels", segments[3]) || segments[3]+"/"+segments[4] == "git/refs"):
			segments[i] = start + action.PathRest // these names may have slashes
		default:
			segments[i] = start + action.PathAny
		}
	}
	return strings.Join(segments, "/")
}

// startsWithRepoName guesses whether the rest of a path has a repository's name first. If the guess is wrong,
// the request does not match.
func startsWithRepoName(rest []string) bool {
	isRoute := func(segment string) bool { return segment == "actions" || listed(servedInRepo, segment) }
	if len(rest) > 0 && strings.Contains(rest[0], Hole) {
		return true
	}
	return len(rest) > 1 && !isRoute(rest[0]) && isRoute(rest[1])
}

func servedPath(path string) bool {
	segments, routes := strings.Split(path, "/"), servedElsewhere
	if len(segments) >= 3 && segments[0] == "repos" {
		segments, routes = segments[3:], servedInRepo
	}
	return len(segments) == 0 || slices.ContainsFunc(strings.Fields(routes), func(route string) bool {
		wanted := strings.Split(route, "/")
		return len(segments) >= len(wanted) &&
			slices.EqualFunc(wanted, segments[:len(wanted)], func(a, b string) bool { return a == b || a == "*" })
	})
}

// jsonFields returns the values in a JSON object. known is false if the text is not known to be one.
func jsonFields(text Word) (fields []ghValue, known bool) {
	if !text.Known() {
		return nil, false
	}
	inputs, _, err := githubapi.BodyInputs([]byte(text.Text))
	for _, input := range inputs {
		fields = append(fields, shownField(input))
	}
	return fields, err == nil
}

// runTimeText takes the place of a hole in GraphQL, where it is valid both in a string and as a value.
const runTimeText = "DECIDED_AT_RUN_TIME"

// shownField returns a field that was parsed from text with holes.
func shownField(input githubapi.Input) ghValue {
	if strings.Contains(input.Value, Hole) || strings.Contains(input.Value, runTimeText) {
		return ghValue{input.Name, Unknown(Single)}
	}
	return ghValue{input.Name, Lit(input.Value)}
}

// namedInputs is pinnedFields for fields whose names run time must not decide.
func (p *ghPlan) namedInputs(fields []ghValue) ghInputs {
	for _, field := range fields {
		p.unserved = p.unserved || strings.Contains(field.name, Hole) || strings.Contains(field.name, runTimeText)
	}
	return pinnedFields(fields)
}

// describeInputs names a request's inputs, and says which of them the words leave open.
func describeInputs(request action.GitHubRequest) string {
	var names []string
	for _, input := range request.Inputs {
		name := strings.Trim(strings.TrimPrefix(input.Name, "input["), "?[]")
		if input.Open {
			name = "any " + name
		}
		names = append(names, strings.NewReplacer("[]", "", "][", ".", "[", ".").Replace(name))
	}
	if request.AnyBody {
		names = append(names, "any content")
	}
	if len(names) == 0 {
		return ""
	}
	return " (with " + strings.Join(names, ", ") + ")"
}
