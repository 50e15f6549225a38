package action

import (
	"cmp"
	"slices"
	"strings"
)

// With returns the grant that allows what g and other allow. It is sorted, and changes neither.
func (g RemoteGrant) With(other RemoteGrant) RemoteGrant {
	return RemoteGrant{
		Git:      merged(slices.Concat(g.Git, other.Git), compareGitRemotes, joinGitRemotes),
		GitHub:   merged(slices.Concat(g.GitHub, other.GitHub), compareGitHubHosts, joinGitHubAccess),
		Packages: sortedSet(g.Packages, other.Packages),
	}
}

// Services returns those that the grant uses.
func (g RemoteGrant) Services() (services []ReadService) {
	if len(g.GitHub) > 0 {
		services = append(services, GitHubReads)
	}
	if len(g.Git) > 0 {
		services = append(services, GitReads)
	}
	if len(g.Packages) > 0 {
		services = append(services, PackageReads)
	}
	return services
}

// merged sorts items, and joins those that compare as equal.
func merged[T any](items []T, compare func(a, b T) int, join func(a, b T) T) (all []T) {
	slices.SortStableFunc(items, compare)
	for _, item := range items {
		if last := len(all) - 1; last >= 0 && compare(all[last], item) == 0 {
			all[last] = join(all[last], item)
		} else {
			all = append(all, item)
		}
	}
	return all
}

func sortedSet[T cmp.Ordered](a, b []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// compareGitRemotes keeps different local repositories apart, since the proxy looks for pushed commits there.
func compareGitRemotes(a, b GitRemote) int {
	return cmp.Or(strings.Compare(a.URL, b.URL), strings.Compare(a.Dir, b.Dir))
}

func joinGitRemotes(a, b GitRemote) GitRemote {
	a.Anonymous = a.Anonymous && b.Anonymous
	a.AskPushes = a.AskPushes || b.AskPushes
	a.Pushes = slices.Clone(a.Pushes)
	for _, push := range b.Pushes {
		if !slices.Contains(a.Pushes, push) {
			a.Pushes = append(a.Pushes, push)
		}
	}
	return a
}

func compareGitHubHosts(a, b GitHubAccess) int { return strings.Compare(a.Host, b.Host) }

// joinGitHubAccess keeps the changes in the line's order. Two commands that make the same change may make it twice.
func joinGitHubAccess(a, b GitHubAccess) GitHubAccess {
	a.Repos = sortedSet(a.Repos, b.Repos)
	a.IfPublic = slices.DeleteFunc(sortedSet(a.IfPublic, b.IfPublic), func(repo string) bool {
		return slices.Contains(a.Repos, repo)
	})
	a.AnyRead = a.AnyRead || b.AnyRead
	a.SSHAliases = sortedSet(a.SSHAliases, b.SSHAliases)
	a.Changes = slices.Concat(a.Changes, b.Changes)
	return a
}
