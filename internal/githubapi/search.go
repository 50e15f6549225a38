package githubapi

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"loopsh/internal/lazy"
)

const everywhere = "the results of a search in all your repositories"

var (
	// searchTerm matches a bracket, or a word whose quotes stand where every parser takes them for quotes.
	searchTerm = lazy.Regexp(`^ *(?:[()]|(?:(?:[^ "()]*[:,]|-)?"[^"]*")+(?:,[^ "()]*)?|[^ "()]+)`)
	// scopeTerm matches a qualifier that adds places to a search. It looks inside quotes too.
	scopeTerm = lazy.Regexp(`(?i)(?:^|[^\w-])(?:--)*(repo|org|user|owner|enterprise)\s*:"?([^\s"()]*)`)
	// personalTerm matches what shows that a search is meant to find private things.
	personalTerm = lazy.Regexp(`(?i)@me\b|\b(?:is|visibility):"?(?:private|internal)`)
)

func restSearch(kind string, query url.Values) Read {
	read := Search(query.Get("q"))
	switch {
	case len(query["q"]) > 1 || query.Has("repository_id"):
		return Read{Beyond: everywhere}
	case kind == "issues" || kind == "code" || kind == "commits":
		return read
	case read.Beyond != "":
		return read
	}
	return Read{Public: true} // other kinds are not known to obey "repo:"
}

// Search returns what a search for issues, code or commits reads.
func Search(text string) Read {
	var repos []string
	for _, found := range scopeTerm().FindAllStringSubmatch(text, -1) {
		if !strings.EqualFold(found[1], "repo") || !ValidRepo(found[2]) {
			return Read{Beyond: everywhere}
		}
		repos = append(repos, found[2])
	}
	switch {
	case len(repos) == 0 && !personalTerm().MatchString(text):
		return Read{Public: true}
	case len(repos) == 0 || !heldToRepos(text):
		return Read{Beyond: everywhere}
	}
	return Read{Repos: repos}
}

// heldToRepos reports whether every result must match a "repo:" term. That takes such a term, or a
// bracket of nothing else, that is not negated and is joined to the rest by AND.
func heldToRepos(text string) bool {
	groups, understood := searchGroups(text)
	held := false
	for i, group := range groups {
		if strings.EqualFold(group[0], "OR") {
			return false
		}
		negated := i > 0 && (strings.EqualFold(groups[i-1][0], "NOT") || strings.HasSuffix(groups[i-1][0], "-"))
		held = held || !negated && onlyRepos(group)
	}
	return understood && held
}

func onlyRepos(group []string) bool {
	terms := slices.DeleteFunc(slices.Clone(group), func(t string) bool { return t == "(" || t == ")" || t == "OR" })
	other := func(term string) bool { return !strings.HasPrefix(term, "repo:") }
	return len(terms) > 0 && !slices.ContainsFunc(terms, other)
}

// searchGroups splits a search into its outermost parts: single terms, and brackets with all their terms.
func searchGroups(text string) (groups [][]string, understood bool) {
	if strings.ContainsFunc(text, func(r rune) bool { return r == '\\' || r != ' ' && (r < ' ' || unicode.IsSpace(r)) }) {
		return nil, false
	}
	depth := 0
	for rest := strings.TrimSpace(text); rest != ""; {
		match := searchTerm().FindString(rest)
		term := strings.TrimLeft(match, " ")
		rest = rest[len(match):]
		separated := term == "(" || rest == "" || rest[0] == ' ' || rest[0] == ')' || rest[0] == '(' && depth > 0
		if term == "" || !separated || term == ")" && depth == 0 {
			return nil, false
		}
		if depth == 0 {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], term)
		switch term {
		case "(":
			depth++
		case ")":
			depth--
		}
	}
	return groups, depth == 0
}
