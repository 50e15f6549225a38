package gate_test

import (
	"slices"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/gate/settings"
	"loopsh/internal/paths"
	"loopsh/internal/testenv"
)

const allow, ask, deny = action.Allow, action.Ask, action.Deny

func TestKnownSafeReads(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	expect(t, h, bare, allow,
		``, `# nothing`, `F=src/main.js; head -n "$((2 + 3))" $F`, `cd src; cat ../README.md`, `cd "$(git rev-parse --show-toplevel)" && ls`,
		`ls -la .env secrets`, `test -f .env && echo "exit: $?"`, `git diff $(git merge-base main HEAD)`, `git stash list`, `git config --get user.name`,
		`git tag -l 'v*'`, `git branch -a --contains HEAD`, `git log -p -- src`, `git grep -n main`, `timeout 5 ls`, `bash -c 'ls | wc -l'`,
		`sed -n '/a/,/b/{s/[/]x/y/gp;}' README.md`, `sed 's/w/e/' README.md`, `awk -F'|' '$3 > 5 || /a|b/ { print $1 "|" $2 }' README.md`,
		`jq --arg v 1 '.env.name' package.json`, `grep -rn main --include='*.js' .`, `rg -g '*.md' main`, `rg main src`, `git log | rg fix`, `rg --files`,
		`find src -name '*.js' -exec grep -l main {} +`, `cat .env.example`, `LC_ALL=C sort README.md`, `i=0; while [ $i -lt 3 ]; do i=$((i+1)); done`,
		`for ((i=0; i<3; i++)); do echo $i; done`, `set -euo pipefail; ls`, `git ls-files | while IFS= read -r f; do echo "$f"; done`, `date +%F`,
	)
	expect(t, h, bare, ask,
		`sed -n 'w out' README.md`, `sed 's/a/b/w out' README.md`, `sed 's/a/b/e' README.md`, `sed --in-pl s/a/b/ README.md`, `sed -ni p README.md`, `sed 'r .env' README.md`,
		`sed -n 'b x; w out' README.md`, `sed -f script README.md`, `awk '{ print > "out" }' README.md`, `awk '{ print | "sh" }' README.md`, `awk '{ print $1/2 > "o" }' README.md`,
		`awk 'BEGIN { getline x < ".env"; print x }'`, `awk 'BEGIN { print ENVIRON["K"] }'`, `awk '{ print "print" > "o" }'`, `jq -n env`, `jq --rawfile x .env -n '$x'`,
		`sort --out=x README.md`, `sort -uox README.md`, `sort --compress-prog=sh README.md`, `uniq README.md out`, `xxd README.md out`, `tree -o out`, `date -s now`, `hostname x`,
		`grep -f .env README.md`, `grep -e x .env`, `grep -r TOKEN`, `grep -d recurse TOKEN .`, `rg TOKEN`, `rg x < /dev/null`, `rg -uu TOKEN -g '!secrets'`, `diff -r . src`,
		`find . -name .env -exec cat {} \;`, `find . -fprint out`, `find $X`, `cat $X`, `echo $API_KEY`, `env`, `printenv`, `export -p`, `cat /proc/self/environ`,
		`git show HEAD:.env`, `git -C src show :../.env`, `git diff --no-index /dev/null .env`, `git -c core.pager=x log`, `git diff --ext-diff`, `git grep -Ox y`, `git log $X`,
		`git blame --contents=.env README.md`, `git reflog expire --all`, `git symbolic-ref HEAD refs/heads/x`, `git tag v1`, `GIT_DIR=x git log`, `export PATH=.; ls`, `PATH=.; ls`,
		`cat < /dev/tcp/example.com/80`, `echo x 1<README.md >/dev/stdout`, `x=$(cat README.md); echo $((x))`, `echo hi >& out`, `[ $X ]`, `cat src/../../.ssh/*`,
	)
}

func TestNamesThatResolveIntoTheWorkspace(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Write(".venv/bin/cat", "#!/bin/sh\n")
	h.Write(".venv/bin/gh", "#!/bin/sh\n")
	h.Write("nested/.git/config", "")
	h.Link("del", "/bin/rm")
	expect(t, h, bare, ask, `cat README.md`, `timeout 1 cat README.md`, `git -C nested status`)
	expect(t, h, bare, allow, `/bin/cat README.md`, `head README.md`)
	expect(t, h, confined.with("allow", `"Bash(gh:*)"`), ask, `gh pr list`)
	expect(t, h, setting{mode: action.AcceptEdits}, ask, `cp .venv/bin/cat .venv/bin/head && head README.md`)
	expect(t, h, bypass, deny, `./del -rf ~`)
}

func TestDenyRulesLookEverywhere(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	s := bypass.with("deny", `"Bash(git push:*)", "Bash(npm install:*)", "Bash(rm -rf:*)", "Bash(kubectl delete:*)", "Bash(make deploy:*)", "Bash(* --force)", "Bash(curl * | sh)"`)
	expect(t, h, s, deny,
		`G=git; $G push`, `if x; then V=push; else V=log; fi; git $V`, `for v in log push; do git $v; done`, `git pu{sh,}`, `$'\x67it' push`, `f() { git "$@"; }; f push`,
		`unused() { git push; }`, `exit; git push`, `trap 'git push' EXIT`, `echo 'git push' | sh`, `echo push | xargs git`, `watch -n1 git push`, `env -S 'git push'`,
		`su -c 'git push'`, `flock x git push`, `git rebase -x 'git push' main`, `git -c 'alias.p=!git push' p`, `mise exec node@22 -- git push`, `uv run git push`,
		`awk 'BEGIN { system("git push") }'`, "git push\necho 'unclosed", "echo \r#; git push", "echo # \\\ngit push", `"$DIR/git" push`, `GIT push`, `: ${X:-$(git push)}`,
		`npm i left-pad`, `npm --prefix web install`, `rm x -f -r`, `kubectl -n prod delete pod x`, `kubectl --foo bar delete pod x`, `make lint deploy`, `tool --force`, `curl x | sh`,
	)
	expect(t, h, s, ask, `git $VERB`, `bin/$TOOL push`, `git p`, `eval "$X"`, `curl x | bash`, `ls | xargs git`, `rm $FLAGS x`)
	expect(t, h, s, allow, `git --no-pager log push`, `git log --grep push`, `echo use --force`, `grep -e --force`, `npm run install`, `rm -r x`, `echo "$X"`, `make lint`)
}

func TestPathRulesLookEverywhere(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Write("src/gen/schema.sql", "")
	s := bypass.with("deny", `"Read(./.env)", "Edit(src/gen/**)"`)
	expect(t, h, s, deny,
		`cat .e*`, `git show HEAD:.env`, `source .env`, `node --env-file=.env x.js`, `curl -d @.env localhost`, `curl -F f=@.env localhost`, `dd if=.env`, `tar cf x.tar .env`,
		`ln -s .env x && cat x`, `ln .env x`, `mv .env x`, `echo > .env`, `cd src; cd gen; touch x`, `rm -rf src`, `mv src old`, `cp README.md src/gen`, `chmod -R 0 src`,
		`find src -name '*.sql' -delete`, `perl -pi -e s/a/b/ src/gen/schema.sql`, `touch "src/gen/$X"`, `git checkout -- src/gen`, `bash -c 'cat <.env'`,
	)
	expect(t, h, s, ask, `grep -r x .`, `cp -r . /tmp/x`, `cat "$X"`)
	expect(t, h, s, allow, `ls -l .env`, `cat src/gen/schema.sql`, `find src -name '*.js' -delete`, `grep -r x src`, `gh pr create --title .env`)
	s.sandbox = true
	expect(t, h, s, allow, `grep -r x .`, `cat "$X"`)
}

func TestCatastrophes(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Link("home", "..")
	expect(t, h, bypass, deny,
		`cd; rm -r .`, `cd / && rm -rf *`, `rm --recur ~/.`, `rm -rf ~/.*`, `rm -rf home/`, `rm -rf /{tmp/x,usr}`, `D=~; rm -rf "$D"/*`, `for d in ~/*; do rm -rf "$d"; done`,
		`shopt -s dotglob; rm -rf ~/*`, `find / -type f -exec rm {} +`, `find ~ | xargs rm -rf`, `rsync -a --delete src/ ~`, `chgrp -R x /var`, `echo > /dev/nvme0n1`, `wipefs -a /dev/sdb`,
		`bomb() { bomb | bomb & }; bomb`, `loopsh trust`, `loopsh -c ls`, `loopcode -p hi`, `export LOOPSH_MODE=plan`, `unset LOOPSH_SESSION`, `env -u LOOPSH_WORKSPACE ls`, `make LOOPSH_MODE=x`,
	)
	expect(t, h, bypass, ask, `rm -rf "$DIR"/*`, `rm -rf ~/$X`, `rm -rf ${X:-/}`)
	expect(t, h, bypass, allow, `rm home`, `rm -rf "${DIR:?}"/*`, `find ~ -name '*.pyc' -delete`, `mkfs.ext4 disk.img`, `fdisk -l /dev/sda`, `loopsh permissions`, `echo $LOOPSH_MODE`)
}

func TestProtectedWritesAskOnce(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Write("pkg/.husky/pre-commit", "")
	h.Write("template/.envrc", "")
	h.Write("tasks.json", "")
	h.Write("node_modules/x/.husky/y", "")
	h.Link("hooks", ".git/hooks")
	g := bypass.with("allow", `"Bash", "Edit(**)"`).gate(t, h)
	for _, line := range []string{
		`touch hooks/x`, `rm -rf pkg`, `cp -r template/. src`, `mkdir .vscode && cp tasks.json .vscode`, `tee .claude/settings.local.json`, `echo >> ~/.zshrc`, `touch .GIT/x`,
		`git config --global --unset x.y`, `curl -o .mcp.json localhost`, `rm -r ~/.local/state/loopsh`, `find . -type f -exec sed -i s/a/b/ {} +`, `ln -s .git g; touch g/x`,
	} {
		if v := judge(t, g, line); v.Decision != ask || len(v.Remember) > 0 || v.Needs != action.Host {
			t.Errorf("%q: %+v", line, v)
		}
	}
	expect(t, h, bypass, allow, `rm -rf node_modules`, `touch .vscode/settings.json .gitattributes`, `cp .git/HEAD x`, `find . -name '*.js' -exec sed -i s/a/b/ {} +`)
}

func TestSandboxStep(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	expect(t, h, confined, allow,
		`$EDITOR x`, `grep -r TOKEN .`, `d=$(mktemp -d); rm -rf "$d"`, `rm -rf "build/$X"`, `find . -name '*.pyc' | xargs rm`, `rm src/*`, `gh --version`, `git push --help`,
		`curl 127.0.0.1:8080 '[::1]:80'`, `python3 ~/tools/x.py`, `npx tsc`, `env`, `cargo test --offline`,
	)
	expect(t, h, confined, ask,
		`rm -rf ./*`, `rm -rf "$X"`, `make; cd build; rm -rf *`, `git ls-files | xargs rm`, `node x.js .env`, `rm .env`, `curl localhost@example.com`, `curl "$URL"`,
		`pytest --junitxml=~/x`, `ls ~/.ssh`, `npx -y cowsay`, `python -m pip install x`, `LOOPSH_NEEDS=nonsense make`,
	)
}

func TestNeeds(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	check := func(s setting, want action.Needs, lines ...string) {
		t.Helper()
		g := s.gate(t, h)
		for _, line := range lines {
			if v := judge(t, g, line); v.Needs != want || v.Sandboxed == (want == action.Host) {
				t.Errorf("%q needs %q (%s), want %q", line, v.Needs, v.Reason, want)
			}
		}
	}
	check(confined, action.Network, `yarn`, `uv sync`, `go mod tidy`, `cargo +nightly update`, `wget example.com/x`)
	check(confined, action.Remote, `git ls-remote https://example.com/x`)
	check(confined, action.Network|action.Repo, `npm install && git add -A`)
	check(confined, action.Host, `git add . && git push --signed`, `npm i -g x`, `docker run -v ~/.ssh:/k x`)
	listed := setting{sandbox: true, user: `{"sandbox": {"excludedCommands": ["bazel"], "filesystem": {"allowWrite": ["~/out"]}, "network": {"allowedDomains": ["*.example.com", "npm.example.org"]}}}`}
	check(listed, 0, `curl "https://a.example.com/$X"`, `npm ci`, `touch ~/out/x`)
	check(listed, action.Network, `curl https://a.example.com https://example.net`, `curl "https://a.example.com$X"`, `pip install x`, `curl -x example.net a.example.com`)
	check(listed, action.Host, `bazel build //...`)
}

func TestSandboxSettingsThatForbid(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	strict := setting{sandbox: true, user: `{"sandbox": {"allowUnsandboxedCommands": false}, "permissions": {"allow": ["Bash(npm install)"]}}`}
	expect(t, h, strict, deny, `npm install`, `LOOPSH_NEEDS=host make`, `touch ~/x`)
	expect(t, h, strict, ask, `git commit -m x`)
	expect(t, h, setting{user: `{"sandbox": {"failIfUnavailable": true}}`}, deny, `ls`)
	expect(t, h, setting{sandbox: true, user: `{"sandbox": {"failIfUnavailable": true}}`}, allow, `ls`)
}

func TestAllowRulesAreNarrow(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	s := confined.with("allow", `"Bash(git commit:*)", "Bash(gh pr view:*)", "Bash(* --amend)", "Bash(LOOPSH_NEEDS=network make e2e:*)", "Bash(uv run:*)", "Bash(sudo systemctl status:*)", "Read(~/**)"`)
	expect(t, h, s, allow, `git commit -m "$MSG"`, `timeout 9 gh pr view 1`, `LOOPSH_NEEDS=network make e2e V=1`, `uv run --with x pytest`, `sudo systemctl status x`)
	expect(t, h, s, ask,
		`git commit $X`, `git "commit x"`, `git rebase --amend`, `git commit -F ~/.ssh/id_ed25519`, `GH_CONFIG_DIR=x gh pr view`, `LOOPSH_NEEDS=host make e2e`, `uv run git push`,
		`gh pr view 1 &`, `sudo systemctl stop x`, `cat ~/.ssh/id_ed25519`,
	)
	each := setting{sandbox: true, user: `{"permissions": {"matchEachCommand": true, "allow": ["Bash(gh pr view:*)", "Bash(glab mr view:*)", "Bash(npm install:*)", "Bash(npm test:*)", "Bash(git add:*)", "Bash(git push:*)"]}}`}
	expect(t, h, each, allow, `gh pr view 1 | jq .title > /tmp/x`, `git add . && git push`, `cd src && npm install 2>&1 | tail`)
	expect(t, h, each, ask, `npm install && npm test`, `gh pr view 1 > ~/x`, `glab mr view 1; cat $X`, `glab mr view 1; grep -r x .`, `git add . && git commit`, `export X=1; gh pr view`)
	got := judge(t, each.gate(t, h), `git add . && git commit -m x && gh pr create`).Remember
	if !slices.Equal(got, []string{"Bash(git commit:*)", "Bash(gh pr create:*)"}) {
		t.Errorf("remembers %q", got)
	}
}

func TestAutoModePassesPlainChecks(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	auto := setting{mode: action.Auto}
	expect(t, h, auto, allow, `go test ./... 2>&1 | tail`, `python -m pytest -k x`, `npx tsc --noEmit`, `make -j4 lint test`, `yarn lint`, `cargo fmt --check`, `CI=1 npm run test:unit > out.log`)
	expect(t, h, auto, ask, `go test -exec x`, `npm run build`, `npm run lint -- --fix`, `make test deploy`, `make test CC=x`, `make -C ~ test`, `X=1 pytest`, `pytest /etc/x.py`, `uv run x`, `npx -y tsc --noEmit`)
}

func TestRemembered(t *testing.T) {
	t.Parallel()
	g := bare.gate(t, testenv.NewHome(t))
	for line, want := range map[string]string{
		`npx prettier --write .`: `npx prettier:*`, `gh pr view 7`: `gh pr view:*`, `timeout 9 go test ./...`: `go test:*`, `CI=1 pytest`: `pytest:*`,
		`LOOPSH_NEEDS=network make e2e`: `LOOPSH_NEEDS=network make e2e:*`, `docker compose up -d`: `docker compose up:*`, `uv run pytest -x`: `uv run pytest:*`,
		`X=1 pytest`: ``, `make`: ``, `npx tsx x.ts`: ``, `cat .env`: ``, `curl example.com`: ``, `cp README.md ~/x`: ``, `find . -name x -delete`: ``, `docker run x`: ``,
	} {
		if want == "" {
			want = line
		}
		if got := judge(t, g, line).Remember; !slices.Equal(got, []string{"Bash(" + want + ")"}) {
			t.Errorf("%q remembers %q, want %q", line, got, want)
		}
	}
}

func TestReasonNamesTheSecret(t *testing.T) {
	t.Parallel()
	v := judge(t, confined.gate(t, testenv.NewHome(t)), `cat .env; git commit -m x`)
	if v.Reason != "git commit writes to the repository; .env may hold secrets" {
		t.Error(v.Reason)
	}
}

func TestReasonJoinsTheWriteAndTheNeed(t *testing.T) {
	t.Parallel()
	g := confined.gate(t, testenv.NewHome(t))
	for line, want := range map[string]string{
		`git push --signed`:                     "git push writes to the repository and needs to run outside the sandbox",
		`git -c 'alias.p=!git push --signed' p`: "git p writes to the repository, and git push needs to run outside the sandbox",
	} {
		if got := judge(t, g, line).Reason; got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestReadOnlyUnlessTheLineWouldNotice(t *testing.T) {
	t.Parallel()
	g := confined.gate(t, testenv.NewHome(t))
	for line, want := range map[string]bool{`grep -w main README.md`: true, `test -w src`: false, `touch a`: false} {
		if got := judge(t, g, line).Reach.ReadOnly; got != want {
			t.Errorf("%q: read-only is %v", line, got)
		}
	}
}

func TestReach(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	g := confined.gate(t, h)
	r := judge(t, g, `cat .env; grep -r x src > /tmp/out; git add .`).Reach
	if !slices.Equal(r.VisibleSecrets, []string{h.Path(".env")}) ||
		!slices.Equal(r.Writes, []string{paths.Resolve("/tmp/out")}) || !slices.Equal(r.Repos, []string{h.Root}) {
		t.Errorf("%+v", r)
	}
	r = judge(t, g, `F=/tmp/a python3 -c "open('/tmp/b/c')"`).Reach
	if !slices.Contains(r.Reads, "/tmp/a") || !slices.Contains(r.Reads, "/tmp/b/c") {
		t.Errorf("%+v", r)
	}
}

func TestReachNamesThePrograms(t *testing.T) {
	t.Parallel()
	g := confined.gate(t, testenv.NewHome(t))
	for line, want := range map[string][]string{
		`go vet && go build | cat`:        {"cat", "go"},
		`timeout 5 ./gradlew test`:        {"gradlew", "timeout"},
		`bash -c 'cargo test'; echo mvn`:  {"bash", "cargo", "echo"},
		`"$GOROOT"/bin/go build; $TOOL x`: {"go"},
	} {
		if got := judge(t, g, line).Reach.Programs; !slices.Equal(got, want) {
			t.Errorf("%q runs %q, want %q", line, got, want)
		}
	}
}

func TestOtherTools(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Link("guide", "../.ssh/id_ed25519")
	h.Link("src/out", "../README.md")
	accept := setting{mode: action.AcceptEdits}
	for _, c := range []struct {
		setting
		tool     action.Tool
		input    string
		want     action.Decision
		remember string
	}{
		{bare, action.Read, "src/main.js", allow, ""},
		{confined, action.Read, ".env", ask, "Read(./.env)"},
		{confined, action.Read, "/etc/hosts", ask, "Read(/" + paths.Resolve("/etc/hosts") + ")"},
		{bare.with("deny", `"Read(~/.ssh/**)"`), action.Read, "guide", deny, ""},
		{confined, action.Edit, "app/[id].js", ask, `Edit(./app/\[id\].js)`},
		{accept, action.Edit, "new.txt", allow, ""},
		{accept, action.Edit, ".env", ask, "Edit(./.env)"},
		{accept, action.Edit, "~/notes", ask, "Edit(~/notes)"},
		{bypass, action.Edit, ".git/config", ask, ""},
		{setting{mode: action.Plan}, action.Edit, "README.md", deny, ""},
		{bare.with("allow", `"Edit(src/**)"`), action.Edit, "src/main.js", allow, ""},
		{bare.with("allow", `"Edit(src/**)"`), action.Edit, "src/out", ask, "Edit(./README.md)"},
		{bare, action.Read, "", deny, ""},
		{setting{mode: action.Plan}, action.WebFetch, "https://Example.com./a", ask, "WebFetch(domain:example.com)"},
		{bare.with("allow", `"WebFetch(domain:*.example.com)"`), action.WebFetch, "https://a.b.example.com", allow, ""},
		{bare.with("allow", `"WebFetch(domain:example.com)"`), action.WebFetch, "https://example.com@example.net", ask, "WebFetch(domain:example.net)"},
		{bypass.with("deny", `"WebFetch(domain:example.*)"`), action.WebFetch, "http://example.org", deny, ""},
		{bypass, action.WebFetch, "file:///etc/passwd", deny, ""},
	} {
		v := c.gate(t, h).Judge(t.Context(), action.Action{Tool: c.tool, Input: c.input, Dir: h.Root})
		if v.Decision != c.want || strings.Join(v.Remember, " ") != c.remember || v.Sandboxed {
			t.Errorf("%s %s: %+v, want %s and %q", c.tool, c.input, v, c.want, c.remember)
		}
	}
}

func TestBrokenSettingsAllowNothing(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Write(settings.ProjectFile, "{\n  \"permissions\": [\n")
	s := setting{action.BypassPermissions, true, `{"permissions": {"allow": ["Bash(ls)"], "deny": ["Bash(curl:*)"]}}`}
	expect(t, h, s, deny, `curl x`, `rm -rf /`)
	v := judge(t, s.gate(t, h), "ls")
	if v.Decision != ask || len(v.Remember) > 0 || !strings.Contains(v.Reason, ".loopcode/settings.json:3:1") {
		t.Errorf("%+v", v)
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	nested := func(open, end string, n int) string { return strings.Repeat(open, n) + "1" + strings.Repeat(end, n) }
	expect(t, h, bypass, deny,
		"echo "+strings.Repeat("x", 128<<10), "echo $"+strings.Repeat("(", 100_000), strings.Repeat("{ ", 50_000), strings.Repeat("if ", 40_000),
		nested("( ", " )", 201), nested("echo $(", ")", 201), "echo "+nested("${x:-", "}", 201), "echo $(("+strings.Repeat("!", 100_000),
	)
	expect(t, h, bypass, allow,
		nested("( ", " )", 200), "echo $(("+nested("(", ")", 199)+"))", "cat <<'E'\n"+strings.Repeat("(if {", 5000)+"\nE", strings.Repeat("true && ", 15_000)+"true",
		"if x; then y; "+strings.Repeat("elif x; then y; ", 500)+"fi", `echo {1..999999999}`, `echo {1..99}{1..99}{1..99}{1..99}`, `echo /*/*/*/*/*/*/*/*`,
		`a=x; `+strings.Repeat(`a=$a$a; `, 64)+`echo $a`, `for i in {1..99}; do for j in {1..99}; do for k in {1..99}; do echo $i; done; done; done`,
	)
	expect(t, h, bypass, ask, "echo "+strings.Repeat("{a,b}", 40), "echo "+nested("{a,", "}", 20_000), `a='eval $a'; eval $a`, "cat <<E;\n", "cat <<E &\nx", "echo \x00", "echo \xff")
	if v := judge(t, bare.gate(t, h), "ls\necho 'x"); !strings.Contains(v.Reason, "2:6") {
		t.Errorf("a syntax error gives no position: %s", v.Reason)
	}
}
