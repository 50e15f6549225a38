// Package githubapi says what a request to GitHub's API reads, and in which repositories.
// The gate uses it to judge a line, and the proxy to hold the line to that. It sends nothing.
//
// An ordinary read shows a repository's code, its discussion and its checks. The lists here name
// what is ordinary, so whatever GitHub adds later is not.
package githubapi

import (
	"net/url"
	"slices"
	"strings"

	"loopsh/internal/lazy"
)

// A Read is what a request that changes nothing can reveal.
type Read struct {
	// Repos are the repositories that it names, as "owner/name".
	Repos []string
	// RepoID is the number of one that it names by number, as the links to further pages do.
	RepoID string
	// Nodes are the ids of the objects from which a GraphQL query starts.
	Nodes []string
	// Beyond is empty for an ordinary read. Otherwise it names what else is read, to follow the word "read".
	Beyond string
	// Public marks a search in no named repository. It is ordinary if it is sent with no token.
	Public bool
	// Answer says what comes back.
	Answer Answer
}

// An Answer is a kind of answer to a REST request.
type Answer int

// The kinds.
const (
	// Document is JSON that GitHub composes, or a diff.
	Document Answer = iota
	// File is a file as it was committed, if the request asks for that.
	File
	// Download is a redirect to a signed URL.
	Download
	// Asset is a Download that GitHub counts, and shows the count to anyone.
	Asset
)

// In these lists of paths, "*" is one segment, and "**" at the end is any number of them.
const (
	// globalPaths show public facts, or who is logged in.
	globalPaths = `user users/* users/*/repos rate_limit meta versions zen octocat emojis
		licenses/** gitignore/** codes_of_conduct/** advisories/**`

	// repoPaths follow a repository's name. An issue's timeline, parent, sub-issues and dependencies
	// are left out, since they hold whole issues of other repositories.
	repoPaths = `branches/** commits/** compare/** git/** tags license languages topics codeowners/errors
		community/profile contributors stats/* activity events forks stargazers subscribers assignees/**
		pulls/** stacks/** comments/** labels/** milestones/** issue-types releases/** discussions/**
		issues issues/* issues/comments/** issues/events/* issues/*/comments issues/*/events issues/*/labels
		issues/*/reactions issues/*/assignees/*
		check-runs/** check-suites/** statuses/* deployments/** attestations/* rules/branches/** rulesets rulesets/*
		actions/runs/** actions/jobs/** actions/workflows/** actions/artifacts/** actions/caches actions/cache/usage`
	filePaths     = `contents/** readme/** git/blobs/*`
	downloadPaths = `tarball/** zipball/** actions/runs/*/logs actions/runs/*/attempts/*/logs actions/jobs/*/logs
		actions/jobs/*/steps/*/logs actions/artifacts/*/zip`
	assetPaths = `releases/assets/*`
)

var (
	repoName = lazy.Regexp(`^[\w-][\w.-]*/[\w.-]*[\w-][\w.-]*$`)
	number   = lazy.Regexp(`^[0-9]+$`)
)

// ValidRepo reports whether a text has the form "owner/name".
func ValidRepo(name string) bool { return repoName().MatchString(name) }

// REST returns what a GET reads. The target is an escaped path from the API's root, with any query.
func REST(target string) Read {
	path, rawQuery, _ := strings.Cut(strings.TrimPrefix(target, "/"), "?")
	beyond := Read{Beyond: "/" + path}
	segments, clean := Segments(path)
	query, err := url.ParseQuery(rawQuery)
	switch {
	case !clean || err != nil:
		return beyond
	case len(segments) == 0 || matches(globalPaths, segments):
		return Read{}
	case segments[0] == "search" && len(segments) == 2:
		return restSearch(segments[1], query)
	case segments[0] == "repos" && len(segments) >= 3 && ValidRepo(segments[1]+"/"+segments[2]):
		return inRepo(Read{Repos: []string{segments[1] + "/" + segments[2]}}, segments[3:], beyond.Beyond)
	case segments[0] == "repositories" && len(segments) >= 2 && number().MatchString(segments[1]):
		return inRepo(Read{RepoID: segments[1]}, segments[2:], beyond.Beyond)
	}
	return beyond
}

func inRepo(read Read, segments []string, path string) Read {
	switch {
	case matches(filePaths, segments):
		read.Answer = File
	case matches(downloadPaths, segments):
		read.Answer = Download
	case matches(assetPaths, segments):
		read.Answer = Asset
	case len(segments) > 0 && !matches(repoPaths, segments):
		read.Beyond = path
	case len(segments) > 0 && segments[0] == "compare":
		read.addForks(strings.Join(segments[1:], "/"), path)
	}
	return read
}

// addForks adds the repositories in a comparison such as "main...owner:branch" or "main...owner:name:branch".
func (r *Read) addForks(comparison, path string) {
	name := ""
	if len(r.Repos) > 0 {
		_, name, _ = strings.Cut(r.Repos[0], "/")
	}
	for side := range strings.SplitSeq(comparison, "..") {
		parts := strings.Split(strings.TrimPrefix(side, "."), ":")
		fork := parts[0] + "/" + name
		if len(parts) > 2 {
			fork = parts[0] + "/" + parts[1]
		}
		switch {
		case len(parts) == 1:
		case ValidRepo(fork):
			r.Repos = append(r.Repos, fork)
		default:
			r.Beyond = path
		}
	}
}

// Segments splits an escaped path and unescapes the parts. It reports false if a server
// could take the path for another one.
func Segments(path string) (segments []string, clean bool) {
	if path == "" {
		return nil, true
	}
	for escaped := range strings.SplitSeq(strings.TrimSuffix(path, "/"), "/") {
		segment, err := url.PathUnescape(escaped)
		parts := strings.FieldsFunc(segment, func(r rune) bool { return r == '/' || r == '\\' || r == ';' })
		if err != nil || segment == "" || slices.Contains(parts, ".") || slices.Contains(parts, "..") {
			return nil, false
		}
		segments = append(segments, segment)
	}
	return segments, true
}

func matches(patterns string, segments []string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		pattern, open := strings.CutSuffix(pattern, "/**")
		want, got := strings.Split(pattern, "/"), segments
		if open && len(got) > len(want) {
			got = got[:len(want)]
		}
		return slices.EqualFunc(want, got, func(w, g string) bool {
			return w == g || w == "*" && !strings.Contains(g, "/")
		})
	})
}
