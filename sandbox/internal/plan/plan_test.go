package plan

import (
	"slices"
	"testing"
)

func TestWhatALineFinds(t *testing.T) {
	p := Make([]Mount{
		{Path: "/usr", Kind: ReadOnly}, {Path: "/usr/local", Kind: ReadOnly}, {Path: "/usr/bin/sh", Kind: Symlink},
		{Path: "/h", Kind: Private}, {Path: "/h/.cache/a", Kind: Cache}, {Path: "/h/.cache/a/token", Kind: HiddenFile},
		{Path: "/h/.ssh", Kind: HiddenFolder}, {Path: "/h/.ssh/bin", Kind: ReadOnly},
		{Path: "/h/.npmrc", Kind: Copy}, {Path: "/h/.npmrc", Kind: HiddenFile},
		{Path: "/h/work", Kind: ReadOnly}, {Path: "/h/work", Kind: Writable}, {Path: "/h/work/bin", Kind: ReadOnly},
		{Path: "/h/work/.cache", Kind: Cache}, {Path: "/h/work/.git", Kind: Protected},
		{Path: "/h/work/.claude", Kind: Protected}, {Path: "/h/work/.claude/skills", Kind: Writable},
		{Path: "/h/work/secrets", Kind: HiddenFolder}, {Path: "/h/work/secrets/.envrc", Kind: Protected},
		{Path: "/h/work/.env", Kind: HiddenFile}, {Path: "/h/work/.env", Kind: Writable},
	}, nil)
	for path, want := range map[string]Mount{
		"/mnt/disk": {}, "/": {}, "/usr2": {},
		"/usr/local/bin":           {Path: "/usr", Kind: ReadOnly},
		"/usr/bin/sh":              {Path: "/usr", Kind: ReadOnly},
		"/h/Documents":             {Path: "/h", Kind: Private},
		"/h/.ssh/bin":              {Path: "/h", Kind: Private},
		"/h/.npmrc":                {Path: "/h", Kind: Private},
		"/h/.cache/a/token":        {Path: "/h/.cache/a/token", Kind: HiddenFile},
		"/h/work/bin/tool":         {Path: "/h/work", Kind: Writable},
		"/h/work/.cache":           {Path: "/h/work", Kind: Writable},
		"/h/work/.git/config":      {Path: "/h/work/.git", Kind: Protected},
		"/h/work/.claude/skills/a": {Path: "/h/work/.claude/skills", Kind: Writable},
		"/h/work/secrets/.envrc":   {Path: "/h/work/secrets", Kind: HiddenFolder},
		"/h/work/.env":             {Path: "/h/work/.env", Kind: HiddenFile},
	} {
		if got := p.At(path); got != want {
			t.Errorf("%s: got %+v, want %+v", path, got, want)
		}
	}
}

func TestPinsLieOnlyWhereALineCanRename(t *testing.T) {
	p := Make([]Mount{
		{Path: "/opt/a/b", Kind: ReadOnly}, {Path: "/opt/a/b/c/key", Kind: HiddenFile},
		{Path: "/h", Kind: Private}, {Path: "/h/src/work", Kind: Writable}, {Path: "/h/src/work/a/b/.envrc", Kind: Protected},
	}, []string{"/h/src/work/c/link"})
	if want := []string{"/h/src", "/h/src/work/a", "/h/src/work/a/b", "/h/src/work/c"}; !slices.Equal(p.Pins, want) {
		t.Errorf("got %q, want %q", p.Pins, want)
	}
}

func TestOutermost(t *testing.T) {
	got := Outermost([]string{"/a/b", "/a b", "/a", "/ab", "/a", "/c/d/e"})
	if want := []string{"/a", "/a b", "/ab", "/c/d/e"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
