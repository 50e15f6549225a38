package backend

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/paths"
	"loopsh/sandbox/internal/plan"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// base is what every example has.
var base = []plan.Mount{
	{Path: "/usr", Kind: plan.ReadOnly}, {Path: "/bin", Kind: plan.Symlink, Source: "usr/bin"},
	{Path: "/dev", Kind: plan.Dev}, {Path: "/proc", Kind: plan.Proc}, {Path: "/run", Kind: plan.Scratch},
	{Path: "/tmp", Kind: plan.Private, Source: "/state/s/tmp"}, {Path: "/h", Kind: plan.Private, Source: "/state/home"},
	{Path: "/h/.cache/go-build", Kind: plan.Cache, Source: "/state/go-build"},
	{Path: "/h/.gitconfig", Kind: plan.Copy, Source: "/state/s/gitconfig"},
	{Path: "/h/.nvm", Kind: plan.Symlink, Source: "/opt/nvm"},
}

func example(mounts ...plan.Mount) plan.Plan { return plan.Make(slices.Concat(base, mounts), nil) }

func examples() map[string]plan.Plan {
	widened := example(
		plan.Mount{Path: "/h/work", Kind: plan.Writable}, plan.Mount{Path: "/h/work/app/.env", Kind: plan.HiddenFile},
		plan.Mount{Path: "/h/work/secrets", Kind: plan.HiddenFolder},
		plan.Mount{Path: "/h/notes", Kind: plan.Staged, Source: "/state/s/stage"},
		plan.Mount{Path: "/dev/dri", Kind: plan.Device},
	)
	widened.HostNetwork, widened.Devices = true, []action.Device{action.GPU}
	widened.Rules = plan.Rules{
		ReadOnly: paths.Globs{"/h/work/**/*.lock"}, Hidden: paths.Globs{"/h/work/**/.env", "/usr/share"},
		Except: paths.Exceptions{"/usr/share": {"/usr/share/zoneinfo"}},
	}
	return map[string]plan.Plan{
		"plain": example(
			plan.Mount{Path: "/h/work", Kind: plan.Writable}, plan.Mount{Path: "/h/work/.git", Kind: plan.Protected},
			plan.Mount{Path: "/h/work/a/b/.envrc", Kind: plan.Protected},
			plan.Mount{Path: plan.ShimMount, Kind: plan.Copy, Source: "/state/s/shims"},
		),
		"reading": example(
			plan.Mount{Path: "/h/work", Kind: plan.ReadOnly}, plan.Mount{Path: "/h/work/.env", Kind: plan.SkippedFile},
			plan.Mount{Path: "/h/work/secrets", Kind: plan.SkippedFolder},
		),
		"widened": widened,
	}
}

func TestGolden(t *testing.T) {
	for name, l := range examples() {
		for file, got := range map[string]string{
			name + ".bwrap":    strings.ReplaceAll(strings.Join(bubblewrapOptions(l, []string{"--proc", "/proc"}), " "), " --", "\n--") + "\n",
			name + ".seatbelt": strings.Join(seatbeltOptions(l, "/bin/loopsh"), "\n") + "\n",
		} {
			path := filepath.Join("testdata", file)
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(path); err != nil || got != string(want) {
				t.Errorf("%s differs (%v); if that is meant, run with -update:\n%s", path, err, got)
			}
		}
	}
}

func TestPathsNeverEnterTheProfile(t *testing.T) {
	with := func(path string) []string {
		p := plan.Make([]plan.Mount{{Path: path, Kind: plan.Writable}, {Path: path + "/m", Kind: plan.HiddenFile}}, nil)
		p.Rules.ReadOnly = paths.Globs{paths.Literal(path)}
		return seatbeltOptions(p, "/s")
	}
	const hostile = "/w\")) (allow default) ;\n\\"
	if args := with(hostile); args[1] != with("/w")[1] || !slices.ContainsFunc(args[2:], func(arg string) bool { return strings.HasSuffix(arg, "="+hostile) }) {
		t.Errorf("got %q", args)
	}
}

// A rule that has lost its filters would allow, or deny, every file.
func TestNoEmptyRules(t *testing.T) {
	if rule := regexp.MustCompile(`\((allow|deny) (file-write|file-read-data|network)[^()]*\)`).FindString(seatbeltOptions(plan.Plan{}, "/s")[1]); rule != "" {
		t.Errorf("got %s", rule)
	}
}

func TestRegexAgreesWithGlob(t *testing.T) {
	files := []string{
		"/w", "/w/.env", "/w/xenv", "/w/.envs", "/w/a/.env", "/w/a/b/.env/c", "/wx/.env", "/w/a.key", "/w/a/b.key", "/w/b.pem",
		"/w/a", "/w/b/c", "/w/c", "/w/(a+[1])*{x}/f", "/w/a,b", "/w/é",
	}
	for _, glob := range []paths.Glob{
		"/w/.env", "/w/**/.env", "/**/.env", "/w/*.key", "/w/**/*.{key,pem}", "/w/a/**", "/w/?", "/w/[ab]", "/w/[!ab]", "/w/a,b", "/w/*/c", "/w/é", "/**",
		paths.Literal("/w/(a+[1])*{x}"),
	} {
		translated := regexp.MustCompilePOSIX(regex(glob))
		for _, path := range files {
			if want := glob.Covers(path); translated.MatchString(path) != want {
				t.Errorf("%s as %s: should match %s: %v", glob, translated, path, want)
			}
		}
	}
}
