package workspace

import (
	"io/fs"
	"os"
	"slices"
	"strings"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
)

// credentials returns the parts of the credential stores that the line may not see.
func (v *Survey) credentials() []string {
	found := []string{v.Places.State}
	for _, store := range v.machine.stores {
		if store != v.Places.State {
			found = append(found, v.withheld(store)...)
		}
	}
	return found
}

// withheld returns a store, less what is revealed of it. Links in it are
// followed, since dotfile managers keep the real files elsewhere.
func (v *Survey) withheld(path string) []string {
	target := paths.Resolve(path)
	if v.Revealed(path) || v.Revealed(target) {
		return nil
	}
	partly := v.revealsPartOf(path) || v.revealsPartOf(target)
	var files []string
	if !partly {
		files = append(files, target)
	}
	for _, child := range children(path) {
		link := child.Type == fs.ModeSymlink
		if partly && (!link || !paths.Within(paths.Resolve(child.Path), target)) {
			files = append(files, v.withheld(child.Path)...)
		} else if link && holdsKey(child.Path) {
			files = append(files, paths.Resolve(child.Path))
		}
	}
	return files
}

// holdsKey tells a linked secret from a linked program, which the rest of the system still needs.
func holdsKey(link string) bool {
	info, err := os.Stat(link)
	return err == nil && fsutil.Mine(info) && (info.IsDir() || info.Mode()&0o011 == 0)
}

func (v *Survey) revealsPartOf(dir string) bool {
	return slices.ContainsFunc(slices.Concat(v.Ordinary, literals(v.Reach.VisibleSecrets)), func(glob paths.Glob) bool {
		base, _ := glob.Split()
		return paths.Within(dir, base)
	})
}

// denied returns what the Read denies name.
func (v *Survey) denied() []string {
	var found, tops []string
	for _, glob := range v.Hidden {
		base, pattern := glob.Split()
		top, indexed := v.topOf(base)
		switch {
		case !v.byIndex(glob):
			// See partlyHidden.
		case pattern == "" || (!indexed && !strings.Contains(pattern, "**")):
			found = append(found, Expand(glob)...)
		case indexed:
			tops = append(tops, top)
		case base == "/":
			// To watch the whole machine would cost more than a line is worth.
			tops = append(append(tops, v.tops()...), v.Places.Home, v.Places.Root)
		default:
			tops = append(tops, base)
		}
	}
	for _, top := range sortedSet(tops) {
		for _, entry := range v.indexed(top, denied) {
			found = append(found, entry.Path)
		}
	}
	return followed(found)
}

func followed(files []string) []string {
	for i, path := range files {
		files[i] = paths.Resolve(path)
	}
	return files
}
