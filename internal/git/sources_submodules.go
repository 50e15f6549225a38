package git

import (
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"loopsh/internal/fsutil"
	"loopsh/internal/paths"
)

// A superproject is a repository whose submodules git submodule update visits.
type superproject struct {
	// openRepo has the Top and the GitDir that it is going to have, if it is not cloned yet.
	openRepo
	// base is what relative addresses are joined to, and listed is its .gitmodules.
	base, listed string
	// commits are those that it records for its submodules, by their paths.
	commits map[string]string
}

// addSubmodulesOfIndex is for git submodule update in dir.
func (s *sourceFinder) addSubmodulesOfIndex(r openRepo, dir string) bool {
	args := append([]string{"-C", dir, "ls-files", "-z", "--stage", "--full-name", "--"}, s.fetch.Pathspecs...)
	if len(s.fetch.Pathspecs) == 0 {
		args = append(args, ":/")
	}
	entries, err := r.tree.list(s.ctx, args...)
	if err != nil {
		return false
	}
	parent := superproject{openRepo: r, base: s.baseAddress(r), commits: gitlinks(entries, 1)}
	if file, _, err := fsutil.OpenRegular(filepath.Join(r.Top, ".gitmodules"), 0); err == nil {
		defer file.Close()
		text, _ := io.ReadAll(io.LimitReader(file, 1<<20)) // a submodule that is not listed counts as a no
		parent.listed = string(text)
	}
	return s.addSubmodules(parent)
}

// gitlinks returns the submodules' commits in the rows of ls-files or ls-tree, which have them in that column.
func gitlinks(entries []string, column int) map[string]string {
	commits := map[string]string{}
	for _, entry := range entries {
		details, path, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(details); len(fields) > column && fields[0] == "160000" {
			commits[path] = fields[column]
		}
	}
	return commits
}

func (s *sourceFinder) addSubmodules(parent superproject) bool {
	if len(parent.commits) == 0 {
		return true
	}
	listed, err := s.git.ParseSettings(s.ctx, parent.listed)
	if err != nil {
		return false
	}
	for path := range parent.commits {
		at := slices.IndexFunc(listed, func(setting Setting) bool {
			return setting.Pattern() == "submodule.*.path" && setting.Value == path
		})
		if at < 0 {
			return false
		}
		name, _ := listed[at].Subsection()
		if !filepath.IsLocal(name) || !s.addSubmodule(parent, listed, name, path) {
			return false
		}
	}
	return true
}

func (s *sourceFinder) addSubmodule(parent superproject, listed Settings, name, path string) bool {
	key := "submodule." + name + "."
	address := parent.settings.Get(key + "url").Value
	mayBeActive := address != "" || parent.settings.Get(key+"active").Key != "" ||
		parent.settings.Get("submodule.active").Key != ""
	mode := cmp.Or(parent.settings.Get(key+"update").Value, listed.Get(key+"update").Value, "checkout")
	if !mayBeActive && !s.fetch.Init {
		return true
	}
	if mode != "checkout" && mode != "none" { // it may sign a commit, or run any command
		return false
	}

	sub := superproject{}
	sub.Repo = Repo{Top: filepath.Join(parent.Top, path), GitDir: filepath.Join(parent.GitDir, "modules", name)}
	sub.Common = sub.GitDir
	if gitDir, populated := Dir(sub.Top); populated && gitDir != sub.GitDir {
		return false
	}
	commit := parent.commits[path]
	var holder openRepo
	var ok bool
	if entryExists(sub.config()) {
		holder, ok = s.addClonedSubmodule(&sub, commit)
	} else {
		holder, ok = s.add(parent.openRepo, cmp.Or(address, joinAddress(parent.base, listed.Get(key+"url").Value)))
		sub.base = strings.TrimSuffix(holder.GitDir, "/"+DotGit)
		// Of these, only the user's own count for the clone.
		sub.settings = slices.DeleteFunc(slices.Clone(parent.settings), func(setting Setting) bool {
			return setting.Section() == "submodule"
		})
	}
	if !ok || !s.fetch.Recursive {
		return ok
	}
	return s.addSubmodulesOfCommit(sub, holder, commit)
}

// addClonedSubmodule fills in sub, and returns the repository that has its commit: its own, or its remote.
func (s *sourceFinder) addClonedSubmodule(sub *superproject, commit string) (openRepo, bool) {
	inGitDir := sub.Repo
	if !paths.IsFolder(sub.Top) {
		inGitDir.Top = sub.GitDir // git has to start somewhere
	}
	clone, ok := s.open(inGitDir)
	if !ok {
		return clone, false
	}
	sub.settings, sub.base = clone.settings, s.baseAddress(clone)
	// Git fetches unless a ref leads to the commit. Git LFS may fetch even then.
	unreached, err := clone.tree.Run(s.ctx, Command{Args: []string{"rev-list", "-n", "1", commit, "--not", "--all"}})
	if err == nil && unreached == "" && !entryExists(filepath.Join(sub.GitDir, "lfs")) {
		return clone, true
	}
	return s.add(sub.openRepo, clone.settings.remoteAddress(s.defaultRemote(clone)))
}

// addSubmodulesOfCommit is for the submodules that sub has once commit, which is in holder, is checked out.
func (s *sourceFinder) addSubmodulesOfCommit(sub superproject, holder openRepo, commit string) bool {
	entries, err := holder.tree.list(s.ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	sub.commits = gitlinks(entries, 2)
	if err == nil && len(sub.commits) > 0 {
		sub.listed, err = holder.tree.Run(s.ctx, Command{Args: []string{"cat-file", "blob", commit + ":.gitmodules"}})
	}
	return err == nil && s.addSubmodules(sub)
}
