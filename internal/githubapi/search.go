package githubapi

import (
	"net/url"
	"slices"
	"strings"

	"loopsh/internal/lazy"
)

const everywhere = "the results of a search in all your repositories"

var (
	// plainSearch matches a search with no escape, whose quotes stand where every parser takes them for quotes.
	plainSearch = lazy.Regexp(`^(?:[^"\\]|(?:^|[ :,(-])"[^"\\]*"\B)*$`)
	// oddSearch matches other quotes and spaces, which GitHub may or may not take for such.
	oddSearch = lazy.Regexp(`(?:^|[ :,(-])'|[\p{Pi}\p{Pf}\pC]|[^\PZ ]`)
	quoted    = lazy.Regexp(`"[^"]*"`)
	brackets  = lazy.Regexp(`\([^()]*\)`)
	// scopeTerm matches a qualifier that adds places to a search. It looks inside quotes too.
	scopeTerm = lazy.Regexp(`(?i)(?:^|[^\w-])(?:--)*(repo|org|user|owner|enterprise)\s*:"?([^\s"()]*)`)
	// repoGroup is how gh names several repositories.
	repoGroup = lazy.Regexp(`\((repo:[\w./-]+)(?: OR repo:[\w./-]+)+\)`)
	// operator matches what could give a bracket another meaning than AND.
	operator = lazy.Regexp(`(?i)\b(?:OR|NOT)\b|\S\(|-\s+\(`)
	// personalTerm matches what shows that a search is meant to find private things.
	personalTerm = lazy.Regexp(`(?i)@me\b|\b(?:is|visibility):"?(?:private|internal)`)
)

func restSearch(kind string, query url.Values) Read {
	read := search(query.Get("q"), kind == "issues" && slices.Equal(query["advanced_search"], []string{"true"}))
	switch {
	case len(query["q"]) > 1 || query.Has("q[]") || query.Has("repository_id"):
		return Read{Beyond: everywhere}
	case kind == "issues" || kind == "code" || kind == "commits":
		return read
	case read.Beyond != "":
		return read
	}
	return Read{Public: true} // other kinds are not known to obey "repo:"
}

// search returns what a search for issues, code or commits reads.
// Only in the advanced syntax do brackets group qualifiers.
func search(text string, advanced bool) Read {
	var repos []string
	for _, found := range scopeTerm().FindAllStringSubmatch(text, -1) {
		if !strings.EqualFold(found[1], "repo") || !ValidRepo(found[2]) {
			return Read{Beyond: everywhere}
		}
		repos = append(repos, found[2])
	}
	if advanced {
		text = repoGroup().ReplaceAllString(text, "$1") // it holds the search as its first term would
	}
	if advanced && !operator().MatchString(text) {
		text = strings.NewReplacer("( ", " ", " )", " ").Replace(text) // gh brackets what the person typed
	}
	switch {
	case len(repos) == 0 && !personalTerm().MatchString(text):
		return Read{Public: true}
	case len(repos) == 0 || !heldToRepos(text):
		return Read{Beyond: everywhere}
	}
	return Read{Repos: repos}
}

// heldToRepos reports whether every result must match a "repo:" term. That takes one that stands
// alone outside quotes and brackets, is not negated, and is joined to the rest by AND.
func heldToRepos(text string) bool {
	if !plainSearch().MatchString(text) || oddSearch().MatchString(text) {
		return false
	}
	text = quoted().ReplaceAllString(text, "|")
	for brackets().MatchString(text) {
		text = brackets().ReplaceAllString(text, "|")
	}
	isOR := func(word string) bool { return strings.EqualFold(word, "OR") }
	outermost := strings.Fields(strings.ReplaceAll(text, "|", " "))
	if strings.ContainsAny(text, "()") || slices.ContainsFunc(outermost, isOR) {
		return false
	}
	previous := ""
	for word := range strings.FieldsSeq(text) {
		repo, scopes := strings.CutPrefix(word, "repo:")
		negated := strings.HasSuffix(strings.ToUpper(previous), "NOT") || strings.HasSuffix(previous, "-")
		if scopes && ValidRepo(repo) && !negated {
			return true
		}
		previous = word
	}
	return false
}
