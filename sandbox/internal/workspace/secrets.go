package workspace

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"

	"loopsh/gate/action"
	"loopsh/internal/fsutil"
	"loopsh/internal/git"
	"loopsh/internal/paths"
	"loopsh/internal/secrets"
	"loopsh/sandbox/internal/plan"
)

// knownSecrets is a file that may hold secrets, as it was last read.
type knownSecrets struct {
	// stamp covers the file, and git's index if it matters whether git tracks the file.
	stamp, index string
	holds        bool
	values       []secrets.Value
}

// examine returns what a sensitive file holds.
func (v *Survey) examine(file Entry) knownSecrets {
	inputs := []string{file.Path}
	if file.Type == fs.ModeSymlink {
		inputs = append(inputs, paths.Resolve(file.Path))
	}
	known, found := v.by.secrets[file.Path]
	if found && known.stamp == fsutil.Stamp(append(inputs, known.index)...) {
		return known
	}
	known = knownSecrets{stamp: fsutil.Stamp(inputs...)}
	known.holds = secrets.Checker{Places: v.Places, Tracked: func(path string) bool {
		r, ok := git.Around(filepath.Dir(path))
		if !ok || (!v.Places.InWorkspace(path) && !paths.Within(r.Top, v.Places.Root)) {
			return false
		}
		known.index = r.Index()
		return v.gitIndex(r).Tracks(path)
	}}.Holds(file.Path)
	known.stamp += fsutil.Stamp(known.index)
	// A line could link to any file, and then learn from the masking whether it has guessed a value.
	if known.holds && v.Places.InWorkspace(inputs[len(inputs)-1]) {
		known.values = secrets.Values(file.Path)
	}
	v.by.secrets[file.Path] = known
	return known
}

func (v *Survey) gitIndex(r git.Repo) git.Index {
	index, read := v.gitIndexes[r]
	if !read {
		index, _ = v.git.ReadIndex(context.Background(), r) // if it cannot be read, nothing counts as tracked
		v.gitIndexes[r] = index
	}
	return index
}

// sensitiveIn returns the files under folder that may hold secrets.
func (v *Survey) sensitiveIn(folder string) []Entry {
	var found []Entry
	if top, indexed := v.topOf(folder); indexed {
		found = v.indexed(top, sensitive)
	} else if !v.Places.InTmp(folder) || paths.Within(folder, v.Places.Home) || paths.Within(folder, v.Places.Root) {
		found = Walk(folder, v.mark)
	}
	return slices.DeleteFunc(found, func(entry Entry) bool {
		return entry.Marks&sensitive == 0 || !paths.Within(folder, entry.Path)
	})
}

func (v *Survey) revealed(file Entry) bool {
	return v.Revealed(file.Path) || (file.Type == fs.ModeSymlink && v.Revealed(paths.Resolve(file.Path)))
}

// dangling returns the workspace's secrets that are symlinks to a file that p does not show.
// A program that looks for its .env would go on without it.
func (v *Survey) dangling(p plan.Plan) []string {
	if !v.Places.Writable(v.Places.Root) {
		return nil // it has no index
	}
	var links []string
	for _, file := range v.sensitiveIn(v.Places.Root) {
		if file.Type != fs.ModeSymlink {
			continue
		}
		target := paths.Resolve(file.Path)
		kind := p.At(target).Kind
		if (kind == plan.Absent || kind == plan.Private) && !v.Places.InTmp(target) && mayExist(target) {
			links = append(links, file.Path)
		}
	}
	return links
}

// crowd is how many files of one secrets folder are hidden one by one. Each costs a mount.
const crowd = 16

// secretsIn returns the paths to hide so that the line cannot read the secrets in folders.
func (v *Survey) secretsIn(folders []string) []string {
	groups, mixed := map[string][]string{}, map[string]bool{}
	for _, folder := range plan.Outermost(folders) {
		for _, file := range v.sensitiveIn(folder) {
			group := v.secretsFolder(folder, file.Path)
			if v.examine(file).holds && !v.revealed(file) {
				groups[group] = append(groups[group], file.Path)
			} else {
				mixed[group] = true
			}
		}
	}
	var hidden []string
	for group, files := range groups {
		if len(files) > crowd && !mixed[group] {
			files = []string{group}
		}
		hidden = append(hidden, files...)
	}
	return followed(hidden)
}

// secretsFolder returns the topmost folder under top that makes all in it sensitive, or else file.
func (v *Survey) secretsFolder(top, file string) string {
	for _, dir := range paths.Parents(file) {
		if !paths.Within(top, dir) || dir == "/" || !v.Places.Sensitive(filepath.Join(dir, "any")) {
			break
		}
		file = dir
	}
	return file
}

// Secrets returns the values to mask in the line's output: those of the workspace's
// secrets, less the ones that the person has let it show, and the passwords of git's remotes.
func (v *Survey) Secrets() []secrets.Value {
	if v.ToPerson {
		return nil
	}
	var values, shown []secrets.Value
	for _, top := range plan.Outermost(v.Places.WritableFolders()) {
		for _, file := range v.indexed(top, sensitive) {
			switch {
			case v.revealed(file):
				shown = append(shown, v.examine(file).values...)
			case !v.Hides(file.Path) || v.Needs.Has(action.Host):
				values = append(values, v.examine(file).values...)
			}
		}
	}
	values = slices.DeleteFunc(values, func(value secrets.Value) bool {
		return slices.ContainsFunc(shown, func(other secrets.Value) bool { return other.Text == value.Text })
	})
	for _, r := range v.repositories() {
		values = append(values, v.gitSecrets(r)...)
	}
	return values
}

// repositories returns the workspace's own, and those inside it.
func (v *Survey) repositories() []git.Repo {
	var repos []git.Repo
	if r, ok := git.Around(v.Places.Root); ok {
		repos = append(repos, r)
	}
	for _, top := range plan.Outermost(v.Places.WritableFolders()) {
		for _, entry := range v.indexed(top, guarded) {
			dir := filepath.Dir(entry.Path)
			if filepath.Base(entry.Path) != git.DotGit || dir == v.Places.Root {
				continue
			}
			if r, ok := git.At(dir); ok {
				repos = append(repos, r)
			}
		}
	}
	return repos
}

// gitSecrets returns those in a repository's settings, such as the password in a remote's URL.
func (v *Survey) gitSecrets(r git.Repo) []secrets.Value {
	config := filepath.Join(r.Common, "config")
	known, stamp := v.by.secrets[config], fsutil.Stamp(config)
	if known.stamp != stamp {
		known = knownSecrets{stamp: stamp}
		settings, _ := v.git.Settings(context.Background(), r) // then git prints none of them either
		for _, setting := range settings {
			known.values = append(known.values, secrets.InGitSetting(setting.Key, setting.Value)...)
		}
		v.by.secrets[config] = known
	}
	return known.values
}
