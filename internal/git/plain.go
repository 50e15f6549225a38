package git

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"loopsh/internal/lazy"
)

// plainKeys are, with dataKeys, the settings that git init, git clone and everyday work write,
// and that can start no program. A "*" stands for a remote's, a branch's or a submodule's name.
var plainKeys = []string{
	"core.bare", "core.logallrefupdates", "core.safecrlf", "core.longpaths", "core.quotepath", "core.untrackedcache",
	"extensions.worktreeconfig", "extensions.partialclone", "init.defaultbranch", "lfs.repositoryformatversion",
	"user.name", "user.email", "commit.gpgsign", "tag.gpgsign", "gc.auto", "maintenance.auto",
	"pull.rebase", "pull.ff", "push.default", "push.autosetupremote", "fetch.prune",
	"remote.*.url", "remote.*.pushurl", "remote.*.fetch", "remote.*.tagopt", "remote.*.promisor",
	"remote.*.partialclonefilter", "remote.*.gh-resolved",
	"branch.*.remote", "branch.*.pushremote", "branch.*.merge", "branch.*.rebase", "branch.*.description",
	"branch.*.vscode-merge-base", "submodule.active", "submodule.*.active", "submodule.*.url",
	"submodule.*.branch", "submodule.*.ignore", "submodule.*.shallow", "submodule.*.fetchrecursesubmodules",
	"branch.*.gh-merge-base", "branch.autosetupmerge", "branch.autosetuprebase", "branch.sort", "tag.sort",
	"remote.*.prune", "remote.*.followremotehead", "remote.*.skipfetchall", "remote.pushdefault",
	"checkout.defaultremote", "extensions.relativeworktrees", "worktree.userelativepaths", "worktree.guessremote",
	"core.abbrev", "core.commitgraph", "core.compression", "core.multipackindex", "core.preloadindex",
	"core.splitindex", "core.whitespace", "index.version", "index.skiphash", "feature.manyfiles", "gc.autodetach",
	"author.name", "author.email", "committer.name", "committer.email", "commit.verbose", "push.followtags",
	"diff.algorithm", "diff.colormoved", "diff.context", "diff.renames", "diff.renamelimit", "log.date", "log.decorate",
	"merge.conflictstyle", "merge.ff", "merge.renamelimit", "rerere.enabled", "rerere.autoupdate",
	"rebase.autosquash", "rebase.autostash", "rebase.updaterefs", "lfs.*.access", "lfs.*.locksverify",
}

// plainSections have only plain settings.
var plainSections = []string{"advice", "color", "column"}

// plainValues are those of the settings that other values would make start a program.
var plainValues = map[string][]string{
	"core.fsmonitor":      {"false"},
	"submodule.*.update":  {"checkout", "rebase", "merge", "none"},
	"filter.lfs.clean":    {"git-lfs clean -- %f"},
	"filter.lfs.smudge":   {"git-lfs smudge -- %f", "git-lfs smudge --skip -- %f"},
	"filter.lfs.process":  {"git-lfs filter-process", "git-lfs filter-process --skip"},
	"filter.lfs.required": {"true"},
}

// unsafeAddress matches an address that names a helper program, as in ext::sh, or that reads as an option.
var unsafeAddress = lazy.Regexp(`^(-|[\w+.-]*::)`)

// Subsection returns the part of the key between its section and its name, if it has one.
func (s Setting) Subsection() (string, bool) {
	first, last := strings.IndexByte(s.Key, '.'), strings.LastIndexByte(s.Key, '.')
	if first == last {
		return "", false
	}
	return s.Key[first+1 : last], true
}

// Pattern returns the key with a "*" in place of its subsection.
func (s Setting) Pattern() string {
	if _, ok := s.Subsection(); ok {
		return s.Section() + ".*." + s.Name()
	}
	return s.Key
}

// IsAddress reports whether s says where git fetches from or pushes to, by a URL or by a remote's name.
func (s Setting) IsAddress() bool {
	return strings.HasSuffix(s.Key, "url") || strings.HasSuffix(s.Key, "remote") || s.Key == "remote.pushdefault"
}

// Plain reports whether s is known to start no program, and to send git to no other file.
func (s Setting) Plain() bool {
	if s.IsAddress() && unsafeAddress().MatchString(s.Value) {
		return false
	}
	key := s.Pattern()
	return slices.Contains(plainKeys, key) || slices.Contains(dataKeys, key) ||
		slices.Contains(plainSections, s.Section()) ||
		slices.Contains(plainValues[key], s.Value) || slices.Contains(plainValues[s.Key], s.Value)
}

// ParseSettings returns the settings in the text of one file. It follows no include.
func (g Runner) ParseSettings(ctx context.Context, text string) (Settings, error) {
	list := Command{Args: []string{"config", "--file", "-", "--no-includes", "--list", "-z"}, Stdin: text}
	out, err := g.execute(ctx, "/", []string{"GIT_DIR=/dev/null", "GIT_CONFIG_NOSYSTEM=1"}, list)
	var settings Settings
	for item := range strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 }) {
		settings = append(settings, parseSetting(item))
	}
	return settings, err
}

// parseSetting reads one item of what "git config --list -z" prints.
func parseSetting(item string) Setting {
	key, value, hasValue := strings.Cut(item, "\n")
	if !hasValue {
		value = "true"
	}
	return Setting{Key: key, Value: value}
}

// Text returns a settings file that holds them all.
func (all Settings) Text() string {
	var text strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	previous := ""
	for _, s := range all {
		heading := s.Section()
		if name, ok := s.Subsection(); ok {
			heading += ` "` + escape.Replace(name) + `"`
		}
		if heading != previous {
			fmt.Fprintf(&text, "[%s]\n", heading)
		}
		fmt.Fprintf(&text, "\t%s = \"%s\"\n", s.Name(), escape.Replace(s.Value))
		previous = heading
	}
	return text.String()
}
