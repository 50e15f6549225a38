package repo

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/git"
	"loopsh/internal/lazy"
	"loopsh/internal/paths"
)

// A reading is a git directory at one moment. It works out the value of each thing from the copied files.
type reading struct {
	gitDir
	job *job
	// files is empty if the directory did not exist.
	files files
	// main is the reading of the repository's folder at the same moment. It can be this one.
	main *reading
	// mirrored says that the mirror may have objects which the repository has lost.
	mirrored bool
	// sha256 says that the repository is known to use SHA-256, whatever is left of its settings.
	sha256 bool
	known  map[kind]values
}

// values are those of all things of one kind, by name.
type values map[text]Value

func (j *job) newReading(dir gitDir, all files) *reading {
	r := &reading{gitDir: dir, job: j, files: all, known: map[kind]values{}}
	r.main = r
	return r
}

// readNow reads a git directory as it is, and its repository's folder.
func (j *job) readNow(dir gitDir) (*reading, error) {
	r := j.newReading(dir, nil)
	var err error
	if dir.Main != "" {
		r.main, err = j.readNow(dir.common())
	}
	if err == nil && dir.exists() {
		_, known := j.lastCapture(dir)
		r.files, err = j.copyFiles(dir, known)
	}
	return r, err
}

func (r *reading) existed() bool { return len(r.files) > 0 }

// sha256Setting is searched for in the text, because git cannot read settings that a line has damaged.
var sha256Setting = lazy.Regexp(`(?im)^\s*objectformat\s*=\s*"?sha256`)

func (r *reading) usesSHA256() bool {
	settings, _ := r.job.contents(r.main.files["config"].Value)
	return r.sha256 || sha256Setting().MatchString(settings)
}

// sourcesOf returns the test for the files on which the things of a kind depend.
func sourcesOf(k kind) func(name string) bool {
	switch k {
	case kindRef:
		return isRefFile
	case kindStash:
		return func(name string) bool { return name == stashLog || isRefFile(name) }
	case kindIndex:
		return isIndexFile
	case kindSetting:
		return isSettingsFile
	}
	return anyName
}

// values returns the things of a kind. The caller may not change them.
func (r *reading) values(ctx context.Context, k kind) (all values, err error) {
	if known, found := r.known[k]; found {
		return known, nil
	}
	switch {
	case !r.existed():
		all = values{}
	case k == kindRepository:
		all = values{"": {Text: "exists"}}
	case k == kindRef:
		all, err = r.readRefs(ctx)
	case k == kindStash:
		all, err = r.readStash(ctx)
	case k == kindIndex:
		all, err = r.readIndex(ctx)
	case k == kindSetting:
		all, err = r.readSettings(ctx)
	default:
		hasStubs := r.usesReftable()
		all = r.files.valuesWhere(func(name string) bool {
			return isKeptFile(name) || (hasStubs && slices.Contains(reftableStubs, name))
		})
	}
	if err == nil {
		r.known[k] = all
	}
	return all, err
}

// valueOf returns the value of the thing that a step is about.
func (r *reading) valueOf(ctx context.Context, s Step) (Value, error) {
	if s.Kind == kindFile {
		return r.files[s.Name].Value, nil
	}
	all, err := r.values(ctx, s.Kind)
	return all[s.Name], err
}

// isKeptFile reports whether a copied file is a thing in its own right, which undo puts back.
func isKeptFile(name string) bool {
	if isOperationFile(name) || isIncidental(name) || isSettingsFile(name) {
		return true
	}
	folder, _, _ := strings.Cut(name, "/")
	if folder == "hooks" || folder == "info" {
		return name != "info/refs" // git gc writes it
	}
	return slices.Contains([]string{"description", "gitdir", "commondir", "locked", "objects/info/alternates"}, name)
}

// isOperationFile reports whether a file or ref belongs to an unfinished merge, rebase, bisection or the like.
func isOperationFile(name string) bool {
	folder, _, _ := strings.Cut(name, "/")
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return slices.Contains(operationFolders, folder) ||
		slices.ContainsFunc([]string{"MERGE_", "BISECT_", "NOTES_MERGE_"}, hasPrefix) ||
		slices.Contains([]string{"CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG"}, name)
}

// isIncidental reports whether a file or ref is one that git leaves behind, and that is nobody's work.
func isIncidental(name string) bool {
	leftBehind := []string{"ORIG_HEAD", "AUTO_MERGE", "REBASE_HEAD", "MERGE_RR"}
	return slices.Contains(leftBehind, name) || strings.HasPrefix(name, "refs/prefetch/")
}

var settingsFiles = []string{"config", "config.worktree"}

func isSettingsFile(name string) bool { return slices.Contains(settingsFiles, name) }

func (s Step) isSettingsFile() bool { return s.Kind == kindFile && isSettingsFile(string(s.Name)) }

// setting returns the file and the key of a step of kindSetting.
func (s Step) setting() (file, key string) {
	file, key, _ = strings.Cut(string(s.Name), " ")
	return file, key
}

// settingValues returns the values that a key has.
func (v Value) settingValues() []string {
	list := strings.Split(string(v.Text), "\x00")
	return list[:len(list)-1]
}

func (r *reading) readSettings(ctx context.Context) (values, error) {
	all := values{}
	for _, name := range settingsFiles {
		contents, err := r.job.contents(r.files[text(name)].Value)
		if err != nil {
			return nil, err
		}
		if contents == "" {
			continue
		}
		settings, err := r.job.Runner.ParseSettings(ctx, contents)
		if err != nil {
			return nil, err
		}
		for _, s := range settings {
			key := text(name + " " + s.Key)
			all[key] = Value{Text: all[key].Text + text(s.Value) + "\x00"}
		}
	}
	return all, nil
}

// top returns the top of the directory's work tree, or "" if it has none.
func (r *reading) top(ctx context.Context) text {
	dir := string(r.Dir)
	resolve := func(path string) string { return paths.Resolve(paths.Places{}.Absolute(dir, path)) }
	switch {
	case r.Main != "" && r.files["gitdir"].Text != "":
		return text(filepath.Dir(resolve(strings.TrimSpace(string(r.files["gitdir"].Text)))))
	case r.Top != "":
		return r.Top
	case filepath.Base(dir) == git.DotGit:
		return text(filepath.Dir(dir))
	}
	settings, _ := r.values(ctx, kindSetting) // without them, a submodule is described by its git directory
	for _, name := range slices.Backward(settingsFiles) {
		if tops := settings[text(name+" core.worktree")].settingValues(); len(tops) > 0 {
			return text(resolve(tops[len(tops)-1]))
		}
	}
	return ""
}

// namesIn returns the names in either of two sets, sorted.
func namesIn(a, b values) []text {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.Compact(names)
}
