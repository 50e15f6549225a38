package git_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopsh/internal/git"
	"loopsh/internal/testenv"
)

type fixture struct {
	testenv.Home
	git.Runner
	t *testing.T
}

func newFixture(t *testing.T, program string) fixture {
	h := testenv.NewHome(t)
	runner := git.Runner{Program: program, Home: h.Home, State: h.State, Env: []string{"GIT_CONFIG_NOSYSTEM=1"}}
	return fixture{h, runner, t}
}

func (f fixture) sh(script string) string {
	f.t.Helper()
	out, err := f.Shell(f.Program, script)
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

// needs skips a case about a feature that this git is too old to have.
func (f fixture) needs(version string) {
	if _, err := f.Shell(f.Program, `printf '%s\n' "git version `+version+`" "$(git version)" | sort -CV`); err != nil {
		f.t.Skipf("git has this since %s", version)
	}
}

func (f fixture) repo(dir string) git.Repo {
	f.t.Helper()
	r, ok := git.At(f.Path(dir))
	if !ok {
		f.t.Fatalf("%s is no repository", dir)
	}
	return r
}

func (f fixture) run(dir, command string) (string, error) {
	f.t.Helper()
	tree, err := f.Open(f.t.Context(), f.repo(dir))
	if err != nil {
		f.t.Fatal(err)
	}
	return tree.Run(f.t.Context(), git.Command{Args: strings.Fields(command)})
}

func TestRunStartsNoProgram(t *testing.T) {
	const attribute = `echo '* filter=a=b diff=mine' > .gitattributes; `
	cases := map[string]struct{ since, setup string }{
		"fsmonitor":      {setup: `git config core.fsmonitor ./trap`},
		"user's setting": {setup: `git config --global core.fsmonitor ./trap`},
		"included":       {setup: `git config -f more core.fsmonitor ./trap; git config include.path ../more`},
		"worktree's": {setup: `git config extensions.worktreeConfig true
			git config --worktree core.fsmonitor ./trap`},
		"hook":           {setup: `cp trap .git/hooks/post-index-change`},
		"hook folder":    {setup: `mkdir h; cp trap h/post-index-change; git config core.hooksPath h`},
		"hook command":   {"2.54", `git config hook.x.command ./trap; git config hook.x.event post-index-change`},
		"clean filter":   {setup: attribute + `git config filter.a=b.clean ./trap`},
		"filter process": {setup: attribute + `git config filter.a=b.process ./trap`},
		"textconv":       {setup: attribute + `git config diff.mine.textconv ./trap`},
		"diff driver":    {setup: attribute + `git config diff.mine.command ./trap`},
		"external diff":  {setup: `git config diff.external ./trap`},
		"submodule": {setup: `git clone -q . lib; git add lib 2>/dev/null; git commit -qm Lib
			git -C lib config core.fsmonitor ../trap`},
		"partial clone": {setup: `git config core.repositoryFormatVersion 1; git config extensions.partialClone origin
			git config remote.origin.url "$PWD"; git config remote.origin.uploadPack ./trap
			rm -f ".git/objects/$(git rev-parse HEAD:README.md | sed 's,..,&/,')"`},
	}
	commands := []string{
		"ls-files --modified", "status", "diff", "diff-index HEAD", "update-index --skip-worktree package.json",
	}
	testenv.EachGit(t, func(t *testing.T, program string) {
		for name, c := range cases {
			t.Run(name, func(t *testing.T) {
				f := newFixture(t, program)
				f.needs(c.since)
				f.Write("trap", "#!/bin/sh\n: > '"+f.Path("../ran")+"'\nexit 1\n")
				f.sh(c.setup + "\necho more >> README.md; touch -t 200001010000 src/main.js")
				for _, command := range commands {
					_, err := f.run(".", command)
					if err != nil && name != "submodule" && name != "partial clone" {
						t.Errorf("%s: %v", command, err)
					}
					if _, err := os.Stat(f.Path("../ran")); err == nil {
						t.Fatalf("%s ran the workspace's script", command)
					}
				}
				if left, _ := filepath.Glob(f.State + "/git-*"); len(left) > 0 {
					t.Errorf("%s was left behind", left)
				}
				// Plain git does run it, so the case tests something.
				f.sh("git " + strings.Join(commands, " || :; git ") + " || :; test -e ../ran")
			})
		}
	})
}

func TestRunAnswersAsGitDoes(t *testing.T) {
	const again = `; git add README.md package.json src; git commit -qm Start`
	cases := map[string]struct{ since, setup, dir string }{
		"plain":    {},
		"packed":   {setup: `git gc -q`},
		"worktree": {setup: `git worktree add -q ../tree`, dir: "../tree"},
		"separate": {setup: `git init -q --separate-git-dir ../store`},
		"alternates": {setup: `git clone -qs . ../b
			echo ../../../work/.git/objects > ../b/.git/objects/info/alternates`, dir: "../b"},
		"shallow": {setup: `git commit -qm Two --allow-empty
			git clone -q --depth 1 "file://$PWD" ../b`, dir: "../b"},
		"sha256":      {setup: `rm -rf .git; git init -q --object-format=sha256` + again},
		"reftable":    {since: "2.45", setup: `rm -rf .git; git init -q --ref-format=reftable` + again},
		"split index": {setup: `git config core.splitIndex true; git update-index --split-index`},
		"sparse":      {since: "2.34", setup: `git sparse-checkout set --cone --sparse-index docs`},
		"no modes":    {setup: `git config core.fileMode false; chmod +x package.json`},
		"line ends": {setup: `git config --global core.autocrlf true; rm package.json; git checkout -q .
			touch -t 200001010000 package.json`},
		"excluded":        {setup: `echo new >> .git/info/exclude`},
		"user's excludes": {setup: `mkdir -p ~/.config/git; echo new > ~/.config/git/ignore`},
		"named excludes": {setup: `git config --global core.excludesFile '~/my "list" #\1'
			echo new > ~/'my "list" #\1'`},
	}
	commands := []string{
		"status --porcelain --ignored", "ls-files -t --cached --modified", "ls-files --others --exclude-standard",
		"for-each-ref", "rev-list HEAD", "rev-parse HEAD^{tree} HEAD@{0}", "diff-index --name-only HEAD",
	}
	testenv.EachGit(t, func(t *testing.T, program string) {
		for name, c := range cases {
			t.Run(name, func(t *testing.T) {
				f := newFixture(t, program)
				f.needs(c.since)
				enter := "cd ./" + c.dir + "; export GIT_OPTIONAL_LOCKS=0; "
				f.sh(c.setup + "\n" + enter + "git tag v1; echo more >> README.md; touch new")
				for _, command := range commands {
					got, err := f.run(c.dir, command)
					if want := f.sh(enter + "git " + command + " 2>/dev/null"); got != want || err != nil {
						t.Errorf("%s: got %q (%v), want %q", command, got, err, want)
					}
				}
			})
		}
	})
}
