package gate_test

import (
	"strings"
	"testing"

	"loopsh/internal/testenv"
)

func TestPrefixRuleCoversNothingThatUndoCannotRestore(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	// Each line is given with a rule that spells out what it destroys.
	for line, rule := range map[string]string{
		`git push --force`:                     `git push --force:*`,
		`git push -uf origin x`:                `git push -uf:*`,
		`git push origin x --force-w`:          `git push * --force-w*`,
		`git push origin +x`:                   `git push origin +*`,
		`git push -- origin +x:y`:              `git push -- origin +*`,
		`git push -d origin x`:                 `git push -d:*`,
		`git push origin :x`:                   `git push origin :x`,
		`git push --mirror`:                    `git push --mirror:*`,
		`git push --prune origin`:              `git push --prune:*`,
		`git -C src push -f`:                   `git -C src push -f:*`,
		`git remote add --mirror=push up /x`:   `git remote add --mirror*`,
		`git reflog expire --all`:              `git reflog expire:*`,
		`git reflog delete HEAD@{1}`:           `git reflog delete:*`,
		`git gc --prune=now`:                   `git gc --prune=now:*`,
		`git gc --pru=now`:                     `git gc --pru=now`,
		`git prune`:                            `git prune:*`,
		`git repack -ad`:                       `git repack -ad:*`,
		`git lfs prune`:                        `git lfs prune:*`,
		`git filter-repo --path src`:           `git filter-repo:*`,
		`gh repo delete a/b`:                   `gh repo delete:*`,
		`gh repo sync --force`:                 `gh repo sync --force:*`,
		`gh api -X DELETE repos/a/b`:           `gh api -X DELETE:*`,
		`docker volume prune`:                  `docker volume prune:*`,
		`docker rm db`:                         `docker rm:*`,
		`docker compose down -v`:               `docker compose down -v:*`,
		`kubectl -n prod delete pod a`:         `kubectl -n * delete *`,
		`helm uninstall web`:                   `helm uninstall:*`,
		`terraform destroy`:                    `terraform destroy:*`,
		`terraform apply -destroy`:             `terraform apply -destroy:*`,
		`aws ec2 terminate-instances`:          `aws ec2 terminate-*`,
		`aws s3 sync src s3://b --delete`:      `aws s3 sync * --delete`,
		`gcloud compute instances delete vm-1`: `gcloud compute instances delete:*`,
	} {
		words := strings.Fields(line)
		expect(t, h, confined.with("allow", `"Bash(`+words[0]+`:*)", "Bash(git push:*)", "Bash(git reflog:*)"`), ask, line)
		expect(t, h, confined.with("allow", `"Bash(`+rule+`)"`), allow, line)
	}
	broad := confined.with("allow", `"Bash(git:*)", "Bash(gh:*)", "Bash(docker:*)", "Bash(aws:*)", "Bash(terraform:*)"`)
	expect(t, h, broad, allow,
		`git push -u origin x`, `git reset --hard HEAD~3`, `git branch -D x`, `git tag -d v1`, `git stash clear`, `git clean -fd`,
		`git gc`, `git fetch --prune`, `git remote prune origin`, `git worktree prune`, `git branch prune`,
		`gh pr create -t delete`, `gh api repos/a/b`, `docker run -v a:b alpine rm x`, `docker compose down`, `docker logs rm`,
		`aws s3 ls`, `terraform plan`)
}
