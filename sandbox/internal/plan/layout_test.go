package plan

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"loopsh/internal/paths"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var examples = map[string]Layout{
	"plain": {
		Tmp: "/state/s/tmp", Cache: "/state/cache", ShimDir: "/state/s/desk",
		Writable: []string{"/h/work"}, ReadOnly: []string{"/h/work/.git", "/h/work/a/b/.envrc"},
		StandIns: []Link{{"/h/work/.loopcode", "/state/s/settings"}},
		Masks:    []Mask{{Path: "/state", Look: LockedFolder}, {Path: "/h/.netrc", Look: LockedFile}},
	},
	"reading": {
		Tmp: "/state/s/tmp", Shown: []string{"/tmp/t/h"}, Links: []Link{{"/run/current-system", "/nix/store/system"}},
		Masks: []Mask{{Path: "/tmp/t/h/work/.env", Look: BlankDevice}, {Path: "/tmp/t/h/work/secrets", Look: BlankFolder}},
	},
	"excepted": {
		Tmp: "/state/s/tmp", Emptied: []string{"/h"}, Shown: []string{"/h/notes"}, Writable: []string{"/h/work"},
		Links:      []Link{{"/h/n", "/h/notes"}},
		Unreadable: paths.Globs{"/h"}, Except: paths.Exceptions{"/h": {"/h/work", "/h/notes", "/h/n"}},
	},
	"widened": {
		Tmp: "/state/s/tmp", Cache: "/state/cache", HostNetwork: true,
		Writable: []string{"/h/work", "/h/main/.git"},
		ReadOnly: []string{"/h/work/.git", "/h/main/.git/config", "/h/main/.git/hooks", "/h/main/.git/worktrees/work/commondir"},
		Masks:    []Mask{{Path: "/h/work/app/.env", Look: BlankFile, Source: "/state/s/blank"}},
		Anchors:  []string{"/h/work/app/.env"},
		Frozen:   paths.Globs{"/h/work/**/*.lock"}, Unreadable: paths.Globs{"/h/work/**/.env"},
	},
}

func TestGolden(t *testing.T) {
	for name, l := range examples {
		for file, got := range map[string]string{
			name + ".bwrap":    strings.ReplaceAll(strings.Join(l.Bubblewrap(), " "), " --", "\n--") + "\n",
			name + ".seatbelt": strings.Join(l.Seatbelt("/bin/loopsh"), "\n") + "\n",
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
		return Layout{Tmp: "/t", Writable: []string{path}, Masks: []Mask{{Path: path + "/m"}}, Frozen: paths.Globs{paths.Literal(path)}}.Seatbelt("/s")
	}
	const hostile = "/w\")) (allow default) ;\n\\"
	if args := with(hostile); args[1] != with("/w")[1] || !slices.ContainsFunc(args[2:], func(arg string) bool { return strings.HasSuffix(arg, "="+hostile) }) {
		t.Errorf("got %q", args)
	}
}

// A rule that has lost its filters would allow, or deny, every file.
func TestNoEmptyRules(t *testing.T) {
	if rule := regexp.MustCompile(`\((allow|deny) (file-write|file-read-|network)[^()]*\)`).FindString(Layout{}.Seatbelt("/s")[1]); rule != "" {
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

func TestOutermost(t *testing.T) {
	got := Outermost([]string{"/a/b", "/a b", "/a", "/ab", "/a", "/c/d/e"})
	if want := []string{"/a", "/a b", "/ab", "/c/d/e"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
