package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
)

// credentials returns the parts of the credential stores that the line may not see.
func (v *Survey) credentials() []string {
	paths := []string{v.Places.State}
	for _, store := range v.Places.Credentials() {
		if store != v.Places.State && mayExist(store) {
			paths = append(paths, v.withheld(store)...)
		}
	}
	return paths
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
		if partly && (child.Type != fs.ModeSymlink || !paths.Within(paths.Resolve(child.Path), target)) {
			files = append(files, v.withheld(child.Path)...)
		} else if info, err := os.Stat(child.Path); child.Type == fs.ModeSymlink && err == nil && holdsKey(info) {
			files = append(files, paths.Resolve(child.Path))
		}
	}
	return files
}

// holdsKey tells a linked secret from a linked program, which the rest of the system still needs.
func holdsKey(info fs.FileInfo) bool {
	return fsutil.Mine(info) && (info.IsDir() || info.Mode()&0o011 == 0)
}

func (v *Survey) revealsPartOf(dir string) bool {
	return slices.ContainsFunc(slices.Concat(v.Ordinary, literals(v.Reach.VisibleSecrets)), func(glob paths.Glob) bool {
		base, _ := glob.Split()
		return paths.Within(dir, base)
	})
}

// denied returns what the Read denies name.
func (v *Survey) denied() []string {
	var paths, tops []string
	for _, glob := range v.Hidden {
		base, pattern := glob.Split()
		top, indexed := v.topOf(base)
		switch {
		case !v.byIndex(glob):
			// See partlyHidden.
		case pattern == "" || (!indexed && !strings.Contains(pattern, "**")):
			paths = append(paths, Expand(glob)...)
		case indexed:
			tops = append(tops, top)
		case base == "/":
			// To watch the whole machine would cost more than a line is worth.
			tops = append(append(tops, v.tops()...), v.Places.Home, v.Places.Root)
		default:
			tops = append(tops, base)
		}
	}
	for _, top := range slices.Compact(slices.Sorted(slices.Values(tops))) {
		for _, entry := range v.indexed(top, denied) {
			paths = append(paths, entry.Path)
		}
	}
	return followed(paths)
}

// crowd is how many files of one secrets folder are hidden one by one. Each costs a mount.
const crowd = 16

// screened returns the sensitive files in the folders that the line searches.
func (v *Survey) screened() []string {
	groups := map[string][]string{}
	for _, folder := range v.Reach.HideSecretsIn {
		for _, entry := range v.sensitiveIn(folder) {
			if paths.Within(folder, entry.Path) && !v.Revealed(entry.Path) && !v.Revealed(paths.Resolve(entry.Path)) {
				group := v.secretFolder(folder, entry.Path)
				groups[group] = append(groups[group], entry.Path)
			}
		}
	}
	var list []string
	for group, files := range groups {
		if len(files) > crowd && !v.revealsPartOf(group) {
			files = []string{group}
		}
		list = append(list, files...)
	}
	return followed(list)
}

func (v *Survey) sensitiveIn(folder string) []Entry {
	if top, indexed := v.topOf(folder); indexed {
		return v.indexed(top, sensitive)
	}
	if v.Places.InTmp(folder) && !paths.Within(folder, v.Places.Home) && !paths.Within(folder, v.Places.Root) {
		return nil
	}
	return slices.DeleteFunc(Walk(folder, v.mark), func(entry Entry) bool { return entry.Marks&sensitive == 0 })
}

// secretFolder returns the topmost folder under top that makes all in it sensitive, or else file.
func (v *Survey) secretFolder(top, file string) string {
	for dir := filepath.Dir(file); paths.Within(top, dir) && dir != "/" && v.Places.Sensitive(filepath.Join(dir, "any")); dir = filepath.Dir(dir) {
		file = dir
	}
	return file
}

func followed(files []string) []string {
	for i, path := range files {
		files[i] = paths.Resolve(path)
	}
	return files
}
