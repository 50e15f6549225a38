package gate_test

import (
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/testenv"
)

// The lines in this file come from the programs' manuals. Most are judged with
// no sandbox, where the table alone stands between a line and the files.

func TestOptionsThatReachFurther(t *testing.T) {
	t.Parallel()
	expect(t, testenv.NewHome(t), bare, ask,
		`echo .env | xzcat -f --files`, `zcat -rf .`, `zcat -f -Snv .e`, `cksum -c README.md`, `strings -n @.env`, `file -M .env README.md`, `file -p README.md`,
		`arch -x86_64 touch x`, `whereis -B ~/.ssh -f id`, `uptime .env`, `tree -Po x out`, `tree --info`, `cat --new-option README.md`, `ls --new-option`, `date +%s +2020`,
		`git status --help`, `git --help log`, `git log --format=%G?`, `git log '--pretty=%+GS'`, `git branch '--format=%(signature)'`, `git log --remerge-diff`,
		`git log --diff-merges=r`, `git log --alternate-refs`, `git rev-parse --resolve-git-dir ~/x`, `git ls-files -o --exclude-per-directory=.env`,
		`git config list --file ~/.aws/credentials`, `git config get -f .env a.b`, `git config -f README.md --includes -l`, `git branch --list $X`, `git branch -l "$X" x`,
	)
}

func TestAbbreviatedOptions(t *testing.T) {
	t.Parallel()
	expect(t, testenv.NewHome(t), bare, ask, `git grep --untr TOKEN`, `git grep --no-inde TOKEN`, `git grep --open x`, `grep --recur TOKEN`, `wc --files0=.env`, `fd --exe cat`)
}

func TestValuesThatShiftOperands(t *testing.T) {
	t.Parallel()
	expect(t, testenv.NewHome(t), bare, ask,
		`grep -r --group-separator x TOKEN`, `grep -r --context 1 TOKEN`, `rg -uu --context-separator x TOKEN`, `rg -uu --pre-glob --files TOKEN`,
		`git shortlog -n --output=out HEAD`, `git stash list --output`, `git stash show -S x -S --output=out`, `git grep --untracked --context 1 TOKEN`, `git grep --untracked \( -e TOKEN \)`,
		`jq -R . --arg x --args .env --args`, `jq -R -1,. .env`, `awk 1 1a=b/../.env`, `find . -exec grep -s {} +`, `find . -exec head -n {} +`,
		`echo .env | xargs -I{} -L1 cat`, `echo .env | xargs -J % cat`, `rg -u$#e . x`, `grep -r$#e . x`, `jq -R -$# .env`, `cd ~; fd -e txt work`, `cd ~; ls -I work`,
	)
}

// The BSDs' programs, and GNU's under POSIXLY_CORRECT, take all after the first operand for operands.
func TestOptionsAfterOperands(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	expect(t, h, bare, ask, `head README.md -n .env`, `cut -f1 README.md -d .env`, `sed -e p README.md -e /etc/p`, `uniq README.md -c`, `xxd README.md -n1`, `ls src --hide ~/.ssh`)
	expect(t, h, bare, allow, `head README.md -n 5`, `ls src -la`, `sort README.md -t /`, `grep x README.md -e .env`, `wc README.md -l`)
	expect(t, h, setting{mode: action.AcceptEdits}, ask, `touch x -d ~/x`, `mkdir x -m ~/x`)
}

func TestSearchesThatLookNarrow(t *testing.T) {
	t.Parallel()
	expect(t, testenv.NewHome(t), bare, ask,
		`grep -r --exclude-from=README.md --include='*.js' TOKEN .`, `grep -r --include='*s/key.txt' x .`, `echo TOKEN | rg -uu -f -`, `rg -uu --files --json TOKEN`,
		`rg -uu --type-list -c TOKEN`, `git grep --no-index x -- '*.txt'`, `git grep --untracked x -- ':!src'`,
		`find . -depth -name secrets -prune -o -name '*.txt' -exec cat {} +`, `find . -name '.[[=e=]]nv' -exec cat {} +`, `find . -newer -name -exec cat {} +`,
		`find . -name secrets -prune -o -mindepth 2 -name '*.txt' -exec cat {} +`, `rg -g '.env ' TOKEN`, `rg -g '' x`, `rg -g '#a' x`,
	)
}

func TestGitShowsTrackedSecrets(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Write("secrets/key.txt", "API_TOKEN=x4fQ9xLm2Zr7Vb8Kd1Tn6\n")
	h.Git("add", ".env", "secrets")
	h.Git("commit", "-qm", "Track the secrets")
	expect(t, h, bare, ask,
		`git blame -s .env`, `git diff --oneline HEAD~ -- .env`, `git diff HEAD:README.md..HEAD:.env`, `git log -p -- '\.env'`, `git log -p ':/*env'`, `git log -p ':/secrets'`,
		`git log -p -- 'secrets?key.txt'`, `git grep x HEAD:.env -- src`, `git grep x -- ':!src'`, `git config --blob HEAD:.env -l`,
	)
	expect(t, h, bare, allow, `git log --oneline -- .env`, `git diff --stat HEAD~ -- .env`, `git log -p -- '*.js'`, `git grep x -- src ':!src/gen'`, `git show :README.md`)
}

func TestEditsThatReachFurther(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Link("-", "../.ssh/id_ed25519")
	h.Link("notes ", ".env")
	h.Link("log.gz", ".env")
	accept := setting{mode: action.AcceptEdits}
	expect(t, h, accept, ask,
		`tee -`, `cp README.md -`, `cp - x`, `rev -`, `zcat -f log`, `sed -n -i '' /etc/p`, `sed 'r notes ' README.md`, "sed ':a;a\\\nw /tmp/x' README.md", `sed ':a#b;w /tmp/x' README.md`,
		`mv --exchange README.md x`, `cp -b README.md x`, `find src -exec cp {} +`,
	)
	expect(t, h, accept, allow, `sed -i '' -e s/a/b/ README.md`, `sed -i '' /x/d README.md`, `sed -i ':a;N;$!ba;s/\n/ /' README.md`, `cp -r src x -v`, `mkdir x -p`, `touch -f x`)
}

func TestDenyRulesSeeThroughWrappers(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	s := bypass.with("deny", `"Bash(git push:*)", "Bash(pip install:*)"`)
	expect(t, h, s, deny,
		`arch -arm64 git push`, `arch -arch x86_64 git push`, `script -q /dev/null git push`, `caffeinate -t 60 git push`, `strace -b execve -f git push`, `fakeroot -s state git push`,
		`sudo -c staff git push`, `nsenter -t 1 -m git push`, `unshare -S 0 git push`, `systemd-run -p A=b -u x git push`, `chroot --userspec x / git push`, `xargs -R 1 git push`,
		`env -S 'git\_push'`, `env -L x git push`, `genv git push`, `gfind . -exec git push \;`, `watch -q 3 git push`, `watch -x sh -c 'git push'`, `flock --conflict-exit-code 1 x git push`,
		`su root -- -c 'git push'`, `sg staff 'git push'`, `prlimit --nofile=9 git push`, `perf stat git push`, `sandbox-exec -f x.sb git push`, `parallel --halt 1 git push ::: x`,
		`uv run --color never git push`, `python -mpip install x`, `python -Im pip install x`, `python -W ignore -m pip install x`,
	)
	expect(t, h, s, allow, `strace -f echo git push`, `sudo -E echo git push`, `nice -5 echo git push`, `python -c pass -m pip install x`)
	expect(t, h, bypass, deny, `strace -b execve rm -rf ~`, `grm -rf ~`)
}

func TestChecksThatDoMore(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	auto := setting{mode: action.Auto}
	expect(t, h, auto, ask,
		`python -c'print(1)' -m pytest`, `python -i -m pytest`, `rubocop -x`, `rubocop --auto-correct`, `rubocop -aD`, `markdownlint -f .`, `oxlint --fix-suggestions`,
		`biome check --apply-unsafe`, `mypy --install-t`, `pytest --snapshot-update`, `go test -update`, `go vet -fix`, `deno lint --fix`, `vitest init browser`, `ctest -S x.cmake`,
		`ctest -D Experimental`, `cargo nextest self update`, `npm test --script-sh=x`, `tsc --noEmit false`, `black -- --check .`, `gofmt -d=false x.go`, `pyright --createstub x`,
	)
	expect(t, h, auto, allow,
		`pytest -xvs --tb=short tests`, `go test -race -count=1 -run X ./...`, `cargo clippy --all-targets -- -D warnings`, `cargo fmt --all -- --check`, `cargo nextest run`,
		`npx eslint --max-warnings 0 src`, `npm test -- --runInBand`, `python3 -u -m unittest -v`, `ruff check --select E .`, `npm test -- --watch=false`,
		`golangci-lint run --max-issues-per-linter=0 --max-same-issues=0 --issues-exit-code=0`, `pytest -sx -rfE`, `pytest -svv`,
	)
}

func TestEverydayOptionsStayKnownSafe(t *testing.T) {
	t.Parallel()
	expect(t, testenv.NewHome(t), bare, allow,
		`git log -h`, `head -20 README.md`, `head -$# README.md`, `tail -n +3 README.md`, `ls -lahtr --color=auto`, `stat -f %z README.md`, `stat -c %s README.md`, `du -sh src`, `tree -L 2 -I node_modules`,
		`grep -rnC3 --context=2 main src`, `sort -t, -k2,2nr README.md`, `diff -u3 README.md package.json`, `base64 -i README.md`, `arch`, `nice -5 ls`, `date -j -f %F 2020-01-01 +%s`,
		`git log -5 --oneline --graph --date short --format='%h %an'`, `git shortlog -sn HEAD`, `git status -sb -uno`, `git config get user.name`, `git config list --show-origin`,
		`git branch -vv --sort=-committerdate`, `git tag -n5 --contains HEAD`, `git stash list -n 3`, `git blame -L1,2 README.md`, `cat "$(git rev-parse --show-toplevel)/README.md"`,
		`ls --context --hyperlink=never --show-control-chars`, `rg --passthrough --no-stats --auto-hybrid-regex main src`,
	)
}

func TestWordsThatStartTheAgent(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	expect(t, h, bypass, deny, `loopcode help --mode bypassPermissions do x`, `loopcode version`, `loopcode fix --help`, `loopsh version`, `echo ls | loopsh -v`)
	expect(t, h, bypass, allow, `loopcode --help`, `loopcode app --help`, `loopcode auto-review defaults`, `loopsh help trust`, `loopsh trust --help`, `loopsh --version`)
}
