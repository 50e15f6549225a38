package program

// This file predicts what a read asks GitHub for, by the same lists as the proxy uses. A wrong prediction opens
// nothing: the proxy judges each request for itself.

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"loopsh/internal/githubapi"
	"loopsh/internal/lazy"
)

// A GHReach is what a call reads.
type GHReach struct {
	// Repos are named "owner/name".
	Repos []string
	// Unknown is set when run time decides a further repository.
	Unknown bool
	// Private is set when the call reads more than the code and the discussion of repositories.
	Private bool
}

// standIn replaces what only run time decides. It is valid as a number, as a name and in a string.
const standIn = "1000000007"

func withStandIns(text string) string { return strings.ReplaceAll(text, Hole, standIn) }

// parseOperation parses the GraphQL request of "gh api", of which run time may decide parts.
func (g *GHCall) parseOperation(repo string) (*githubapi.Operation, error) {
	query, fields := g.operation()
	variables := map[string]any{}
	for _, f := range fields {
		variables[f.name] = f.filled(repo)
	}
	name, _ := variables["operationName"].(string)
	return githubapi.ParseGraphQL(withStandIns(query.Text), name, variables)
}

// onlyQueries reports whether the words show that a GraphQL request changes nothing.
func (g *GHCall) onlyQueries() bool {
	op, err := g.parseOperation("")
	return err == nil && !op.Mutation
}

// filled returns the value that is sent.
func (f ghParameter) filled(repo string) string {
	if f.typed {
		return withStandIns(fillPlaceholders(f.value.Text, repo))
	}
	return withStandIns(f.value.Text)
}

// UsesRepo reports whether the call works on a repository, which gh takes from the remotes if no word names one.
func (g *GHCall) UsesRepo() bool {
	group, _, _ := strings.Cut(g.Command, " ")
	switch g.effect {
	case ghRequests:
		return g.Request != nil && slices.ContainsFunc(append(g.Values("--field"), g.Request.Path), hasPlaceholder)
	case ghReadsPublic:
		return false
	case ghReadsPrivate:
		return listed("secret variable repo", group) && g.Command != "repo list" && !g.Has("--org --user")
	}
	return !g.Has("--org")
}

// ghPlaceholder matches what "gh api" replaces with a part of the repository's name.
var ghPlaceholder = lazy.Regexp(`:(owner|repo)\b|\{(owner|repo)\}`)

func hasPlaceholder(word Word) bool { return ghPlaceholder().MatchString(word.Text) }

// fillPlaceholders puts a repository into a path or a field of "gh api". An empty repo is one that run time decides.
func fillPlaceholders(text, repo string) string {
	owner, name, _ := strings.Cut(cmp.Or(repo, Hole+"/"+Hole), "/")
	return ghPlaceholder().ReplaceAllStringFunc(text, func(placeholder string) string {
		if strings.Contains(placeholder, "owner") {
			return owner
		}
		return name
	})
}

// Reach returns what the call reads. repo is the "owner/name" that gh will use, or "" if run time decides.
func (g *GHCall) Reach(repo string) GHReach {
	named := cmp.Or(repo, standIn+"/"+standIn)
	search, searches := g.Last("--search")
	switch {
	case g.effect == ghReadsPublic:
		return GHReach{}
	case g.effect == ghReadsPrivate || g.Has("--org"):
		return GHReach{Private: true}
	case !g.Reads:
		return GHReach{Repos: when(repo != "", repo), Unknown: repo == "" && g.UsesRepo()}
	case g.Request != nil:
		return g.requestReach(repo)
	case g.effect == ghRequests:
		return g.searchReach()
	case searches && g.Command == "discussion list":
		return queryReach("issues", "repo:"+named+" "+search.Text)
	case searches && g.Command != "label list":
		return queryReach("issues", "repo:"+named+" ( "+search.Text+" )")
	}
	return reachOf(githubapi.Read{Repos: []string{named}})
}

func reachOf(read githubapi.Read) GHReach {
	decidedLater := func(name string) bool { return strings.Contains(name, standIn) }
	known := slices.DeleteFunc(slices.Clone(read.Repos), decidedLater)
	// Without AnyRead, the proxy takes only those ids that an answer to the same line has had.
	earlierID := slices.ContainsFunc(read.Nodes, func(id string) bool { return !decidedLater(id) })
	return GHReach{
		Repos: known, Unknown: len(known) < len(read.Repos) || read.RepoID != "",
		Private: read.Beyond != "" || earlierID,
	}
}

func queryReach(kind, query string) GHReach {
	return restReach("search/" + kind + "?advanced_search=true&q=" + url.QueryEscape(withStandIns(query)))
}

// restReach returns what a GET reads. A search of all GitHub would silently lack the person's private results if it
// went without their token, so it is ordinary only if it asks for public ones.
func restReach(target string) GHReach {
	read := githubapi.REST(target)
	reach := reachOf(read)
	query, _ := url.QueryUnescape(target)
	wantsPublic := strings.Contains(query, "is:public") || strings.Contains(query, "visibility:public")
	reach.Private = reach.Private || (read.Public && !wantsPublic)
	return reach
}

// searchReach is Reach for "gh search". It writes the query as gh does, but for the terms that only narrow it.
func (g *GHCall) searchReach() GHReach {
	var keywords, repos, others []string
	for _, operand := range g.Operands {
		keywords = append(keywords, quoteKeyword(operand.Text))
	}
	for _, o := range g.Options {
		for value := range strings.SplitSeq(o.Value.Text, ",") {
			switch o.Name {
			case "--repo":
				repos = append(repos, "repo:"+wholeRepo(value))
			case "--owner":
				others = append(others, "user:"+value)
			case "--visibility":
				others = append(others, "is:"+value)
			}
		}
	}
	kind := strings.TrimPrefix(g.Command, "search ")
	if kind == "issues" || kind == "prs" {
		kind = "issues"
		keywords = when(len(keywords) > 0, "( "+strings.Join(keywords, " ")+" )")
		if len(repos) > 1 {
			repos = []string{"(" + strings.Join(repos, " OR ") + ")"}
		}
	}
	return queryReach(kind, strings.Join(slices.Concat(keywords, repos, others), " "))
}

// quoteKeyword quotes a keyword that has a space or a quote in it. gh leaves what comes before a colon as it is.
func quoteKeyword(keyword string) string {
	start := strings.Index(keyword, ":") + 1
	if !strings.ContainsAny(keyword[start:], " \"\t\r\n") {
		return keyword
	}
	return keyword[:start] + strconv.Quote(withStandIns(keyword[start:]))
}

// wholeRepo takes an unknown word that stands where a repository does for both its owner and its name.
func wholeRepo(text string) string {
	if text == Hole {
		return Hole + "/" + Hole
	}
	return text
}

// requestReach is Reach for a read by "gh api".
func (g *GHCall) requestReach(repo string) GHReach {
	if g.Request.GraphQL {
		op, err := g.parseOperation(repo)
		if err != nil {
			return GHReach{Private: true}
		}
		return reachOf(op.Read())
	}
	path, query, _ := strings.Cut(fillPlaceholders(g.Request.Path.Text, repo), "?")
	if strings.HasPrefix(path, Hole) {
		return GHReach{Unknown: true}
	}
	for _, f := range g.fields() {
		query += "&" + url.QueryEscape(withStandIns(f.name)) + "=" + url.QueryEscape(f.filled(repo))
	}
	reach := restReach(withStandIns(path + "?" + query))
	// In "repos/$X/pulls", $X is likelier a whole repository than its owner.
	rest, startsUnknown := strings.CutPrefix(path+"/", "repos/"+Hole+"/")
	if startsUnknown && (reach.Private || strings.Count(rest, "/") <= 1) && !strings.HasPrefix(rest, Hole) {
		whole := "repos/" + wholeRepo(Hole) + "/" + rest
		return restReach(withStandIns(strings.TrimSuffix(whole, "/") + "?" + query))
	}
	return reach
}
