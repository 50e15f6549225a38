package program

import "loopsh/gate/action"

// forgeClients are the clients of GitHub and GitLab.
var forgeClients = []entry{
	{names: "gh", parser: gh, noNeeds: selfHelp + " " + ghHelpTopics, synonyms: "--help|-h --repo|-R",
		irreversible: "delete delete-*"},
	forgeClient,
}

// forgeClient describes glab, and each call of gh whose command is not in ghCommands.
var forgeClient = entry{names: "glab", needs: action.Host, flags: "*", values: "-R --repo",
	noNeeds: selfHelp, synonyms: "--help|-h --repo|-R", irreversible: "delete delete-*",
	sub: []entry{
		{names: "api", exactRule: true, refine: forgeAPI,
			flags: "*", values: "-X -H -f -F --method --header --field --raw-field", data: "-q -t --jq --template",
			reads: "--input", synonyms: "--method|-X --header|-H --field|-F --raw-field|-f"},
		{names: "auth", ruleOperands: 1, exactRule: true, synonyms: "--show-token|-t"},
		{names: "*", ruleOperands: 1, refine: forgeCommand, canonical: canonicalForge,
			flags: "*", values: "-R --repo --json",
			data:  "-t -b -q -S -m --title --body --jq --search --template --notes --comment --subject",
			reads: "-F --body-file --notes-file", writes: "-D --dir -O --output",
			synonyms: "--yes|-y --title|-t --body|-b"},
	}}

// A ghCommand is one of gh's commands. TestGHTableAgreesWithGH compares these with gh's help.
type ghCommand struct {
	name   string
	effect ghEffect
	// options lists each option as its long name, its short one after "|", and what its value is:
	//
	//	=      a plain value
	//	=text  free text
	//	=in    a file that is read
	//	=out   a file or a directory that is written
	//
	// All commands also take --help and --repo.
	options string
}

// A ghEffect is what a command does on GitHub.
type ghEffect uint8

const (
	// ghWrites changes something.
	ghWrites ghEffect = iota
	// ghReadsRepo reads the code and the discussion of one repository.
	ghReadsRepo
	// ghReadsPublic reads what is the same for everybody, or who is logged in.
	ghReadsPublic
	// ghReadsPrivate reads a repository's settings, or the person's account.
	ghReadsPrivate
	// ghRequests sends what its words say.
	ghRequests
)

const (
	ghHelpTopics = "accessibility actions environment exit-codes formatting licenses mintty reference telemetry"
	// ghAliases are gh's own other names for the words of commands.
	ghAliases = "ls=list new=create co=checkout rs=ruleset"

	ghJSON = "--json= --jq|-q=text --template|-t=text "
	ghBody = "--body|-b=text --body-file|-F=in "
)

// ghCommands are the commands that the proxy may serve.
var ghCommands = []ghCommand{
	{"pr view", ghReadsRepo, ghJSON + "--comments|-c --web|-w"},
	{"pr list", ghReadsRepo, ghJSON + `--app= --assignee|-a= --author|-A= --base|-B= --draft|-d --head|-H=
		--label|-l= --limit|-L= --search|-S=text --state|-s= --web|-w`},
	{"pr diff", ghReadsRepo, "--allow-escape-sequences --color= --exclude|-e= --name-only --patch --web|-w"},
	{"pr checks", ghReadsRepo, ghJSON + "--fail-fast --interval|-i= --required --watch --web|-w"},
	{"pr status", ghReadsRepo, ghJSON + "--conflict-status|-c"},
	{"pr checkout", ghReadsRepo, "--branch|-b= --detach --force|-f --recurse-submodules --worktree=out"},
	{"issue view", ghReadsRepo, ghJSON + "--comments|-c --web|-w"},
	{"issue list", ghReadsRepo, ghJSON + `--app= --assignee|-a= --author|-A= --label|-l= --limit|-L= --mention=
		--milestone|-m= --search|-S=text --state|-s= --type= --web|-w`},
	{"issue develop", ghReadsRepo, "--base|-b= --branch-repo= --checkout|-c --list|-l --name|-n= --worktree=out"},
	{"issue status", ghReadsRepo, ghJSON},
	{"discussion view", ghReadsRepo, ghJSON + "--after= --comments|-c --limit|-L= --order= --web|-w"},
	{"discussion list", ghReadsRepo, ghJSON + `--after= --answered --author|-A= --category|-c= --label|-l=
		--limit|-L= --order= --search|-S=text --sort= --state|-s= --web|-w`},
	{"run view", ghReadsRepo, ghJSON + `--attempt|-a= --exit-status --job|-j= --log --log-failed --verbose|-v
		--web|-w`},
	{"run list", ghReadsRepo, ghJSON + `--all|-a --branch|-b= --commit|-c= --created= --event|-e= --limit|-L=
		--status|-s= --user|-u= --workflow|-w=`},
	{"run watch", ghReadsRepo, "--compact --exit-status --interval|-i="},
	{"run download", ghReadsRepo, "--dir|-D=out --name|-n= --pattern|-p="},
	{"workflow view", ghReadsRepo, "--ref|-r= --web|-w --yaml|-y"},
	{"workflow list", ghReadsRepo, ghJSON + "--all|-a --limit|-L="},
	{"release view", ghReadsRepo, ghJSON + "--web|-w"},
	{"release list", ghReadsRepo, ghJSON + "--exclude-drafts --exclude-pre-releases --limit|-L= --order|-O="},
	{"release download", ghReadsRepo, `--allow-escape-sequences --archive|-A= --clobber --dir|-D=out --output|-O=out
		--pattern|-p= --skip-existing`},
	{"repo view", ghReadsRepo, ghJSON + "--branch|-b= --web|-w"},
	{"repo read-dir", ghReadsRepo, ghJSON + "--ref="},
	{"repo read-file", ghReadsRepo, ghJSON + "--allow-escape-sequences --clobber --output|-o=out --ref="},
	{"label list", ghReadsRepo, ghJSON + "--limit|-L= --order= --search|-S=text --sort= --web|-w"},
	{"ruleset list", ghReadsRepo, "--limit|-L= --org|-o= --parents|-p --web|-w"},
	{"ruleset view", ghReadsRepo, "--org|-o= --parents|-p --web|-w"},
	{"ruleset check", ghReadsRepo, "--default --web|-w"},
	{"cache list", ghReadsRepo, ghJSON + "--key|-k= --limit|-L= --order|-O= --ref|-r= --sort|-S="},

	{"api", ghRequests, `--allow-escape-sequences --cache= --field|-F= --header|-H= --hostname= --include|-i
		--input=in --jq|-q=text --method|-X= --paginate --preview|-p= --raw-field|-f= --silent --slurp
		--template|-t=text --verbose`},
	{"search code", ghRequests, ghJSON + `--extension= --filename= --language= --limit|-L= --match= --owner=
		--size= --web|-w`},
	{"search commits", ghRequests, ghJSON + `--author= --author-date= --author-email= --author-name= --committer=
		--committer-date= --committer-email= --committer-name= --hash= --limit|-L= --merge --order= --owner= --parent=
		--sort= --tree= --visibility= --web|-w`},
	{"search issues", ghRequests, ghJSON + `--app= --archived --assignee= --author= --closed= --commenter=
		--comments= --created= --include-prs --interactions= --involves= --label= --language= --limit|-L= --locked
		--match= --mentions= --milestone= --no-assignee --no-label --no-milestone --no-project --order= --owner=
		--project= --reactions= --search-type= --sort= --state= --team-mentions= --updated= --visibility=
		--web|-w`},
	{"search prs", ghRequests, ghJSON + `--app= --archived --assignee= --author= --base|-B= --checks= --closed=
		--commenter= --comments= --created= --draft --head|-H= --interactions= --involves= --label= --language=
		--limit|-L= --locked --match= --mentions= --merged --merged-at= --milestone= --no-assignee --no-label
		--no-milestone --no-project --order= --owner= --project= --reactions= --review= --review-requested=
		--reviewed-by= --sort= --state= --team-mentions= --updated= --visibility= --web|-w`},
	{"search repos", ghRequests, ghJSON + `--archived --created= --followers= --forks= --good-first-issues=
		--help-wanted-issues= --include-forks= --language= --license= --limit|-L= --match= --number-topics= --order=
		--owner= --size= --sort= --stars= --topic= --updated= --visibility= --web|-w`},

	{"auth status", ghReadsPublic, "--active|-a --hostname|-h= --jq=text --json= --show-token|-t --template=text"},
	{"auth token", ghReadsPublic, "--hostname|-h= --user|-u="},
	{"repo gitignore list", ghReadsPublic, ""},
	{"repo gitignore view", ghReadsPublic, ""},
	{"repo license list", ghReadsPublic, ""},
	{"repo license view", ghReadsPublic, "--web|-w"},

	{"secret list", ghReadsPrivate, ghJSON + "--app|-a= --env|-e= --org|-o= --user|-u"},
	{"variable list", ghReadsPrivate, ghJSON + "--env|-e= --org|-o="},
	{"variable get", ghReadsPrivate, ghJSON + "--env|-e= --org|-o="},
	{"repo deploy-key list", ghReadsPrivate, ghJSON},
	{"repo autolink list", ghReadsPrivate, ghJSON + "--web|-w"},
	{"repo autolink view", ghReadsPrivate, ghJSON},

	{"status", ghReadsPrivate, "--exclude|-e= --org|-o="},
	{"repo list", ghReadsPrivate, ghJSON + `--archived --fork --language|-l= --limit|-L= --no-archived --source
		--topic= --visibility=`},
	{"org list", ghReadsPrivate, "--limit|-L="},
	{"gist list", ghReadsPrivate, "--filter= --include-content --limit|-L= --public --secret"},
	{"gist view", ghReadsPrivate, "--allow-escape-sequences --filename|-f= --files --raw|-r --web|-w"},
	{"ssh-key list", ghReadsPrivate, ""},
	{"gpg-key list", ghReadsPrivate, ""},
	{"project list", ghReadsPrivate, `--closed --format= --jq|-q=text --limit|-L= --owner= --template|-t=text
		--web|-w`},
	{"project view", ghReadsPrivate, "--format= --jq|-q=text --owner= --template|-t=text --web|-w"},
	{"project field-list", ghReadsPrivate, "--format= --jq|-q=text --limit|-L= --owner= --template|-t=text"},
	{"project item-list", ghReadsPrivate, `--field= --field-id= --format= --jq|-q=text --limit|-L= --owner= --query=
		--template|-t=text`},

	{"pr create", ghWrites, ghBody + `--assignee|-a= --attach=in --base|-B= --draft|-d --dry-run --editor|-e
		--fill|-f --fill-first --fill-verbose --head|-H= --label|-l= --milestone|-m= --no-maintainer-edit --project|-p=
		--recover=in --reviewer|-r= --template|-T=in --title|-t=text --web|-w`},
	{"pr comment", ghWrites, ghBody + `--attach=in --create-if-none --delete-last --edit-last --editor|-e --web|-w
		--yes`},
	{"pr edit", ghWrites, ghBody + `--add-assignee= --add-label= --add-project= --add-reviewer= --attach=in
		--base|-B= --milestone|-m= --remove-assignee= --remove-label= --remove-milestone --remove-project=
		--remove-reviewer= --title|-t=text`},
	{"pr review", ghWrites, ghBody + "--approve|-a --comment|-c --request-changes|-r"},
	{"pr ready", ghWrites, "--undo"},
	{"pr merge", ghWrites, ghBody + `--admin --author-email|-A= --auto --delete-branch|-d --disable-auto
		--match-head-commit= --merge|-m --rebase|-r --squash|-s --subject|-t=text`},
	{"pr close", ghWrites, "--comment|-c=text --delete-branch|-d"},
	{"pr reopen", ghWrites, "--comment|-c=text"},
	{"pr update-branch", ghWrites, "--rebase"},
	{"pr revert", ghWrites, ghBody + "--draft|-d --title|-t=text"},
	{"pr lock", ghWrites, "--reason|-r="},
	{"pr unlock", ghWrites, ""},
	{"issue create", ghWrites, ghBody + `--assignee|-a= --attach=in --blocked-by= --blocking= --editor|-e
		--label|-l= --milestone|-m= --parent= --project|-p= --recover=in --template|-T=text --title|-t=text --type=
		--web|-w`},
	{"issue comment", ghWrites, ghBody + `--attach=in --create-if-none --delete-last --edit-last --editor|-e
		--web|-w --yes`},
	{"issue edit", ghWrites, ghBody + `--add-assignee= --add-blocked-by= --add-blocking= --add-label=
		--add-project= --add-sub-issue= --attach=in --milestone|-m= --parent= --remove-assignee= --remove-blocked-by=
		--remove-blocking= --remove-label= --remove-milestone --remove-parent --remove-project= --remove-sub-issue=
		--remove-type --title|-t=text --type=`},
	{"issue close", ghWrites, "--comment|-c=text --duplicate-of= --reason|-r="},
	{"issue reopen", ghWrites, "--comment|-c=text"},
	{"issue lock", ghWrites, "--reason|-r="},
	{"issue unlock", ghWrites, ""},
	{"issue pin", ghWrites, ""},
	{"issue unpin", ghWrites, ""},
	{"issue delete", ghWrites, "--yes"},
	{"discussion create", ghWrites, ghBody + "--category|-c= --label|-l= --title|-t=text"},
	{"discussion comment", ghWrites, ghBody + "--delete --edit --yes"},
	{"discussion edit", ghWrites, ghBody + "--add-label= --category|-c= --remove-label= --title|-t=text"},
	{"label create", ghWrites, "--color|-c= --description|-d=text --force|-f"},
	{"label edit", ghWrites, "--color|-c= --description|-d=text --name|-n="},
	{"label delete", ghWrites, "--yes"},
	{"release create", ghWrites, `--discussion-category= --draft|-d --fail-on-no-commits --generate-notes --latest
		--notes|-n=text --notes-file|-F=in --notes-from-tag --notes-start-tag= --prerelease|-p --target= --title|-t=text
		--verify-tag`},
	{"release edit", ghWrites, `--discussion-category= --draft --latest --notes|-n=text --notes-file|-F=in
		--prerelease --tag= --target= --title|-t=text --verify-tag`},
	{"release upload", ghWrites, "--clobber"},
	{"release delete", ghWrites, "--cleanup-tag --yes|-y"},
	{"release delete-asset", ghWrites, "--yes|-y"},
	{"run rerun", ghWrites, "--debug|-d --failed --job|-j="},
	{"run cancel", ghWrites, "--force"},
	{"run delete", ghWrites, ""},
	{"workflow run", ghWrites, "--field|-F= --json --raw-field|-f= --ref|-r="},
	{"workflow enable", ghWrites, ""},
	{"workflow disable", ghWrites, ""},
	{"cache delete", ghWrites, "--all|-a --ref|-r= --succeed-on-no-caches"},
}
