package program

import (
	"slices"
	"strings"

	"loopsh/gate/action"
)

// services are the programs that talk to other machines, to the host's daemons, or to loopsh.
var services = []entry{
	{
		names: "curl", exact: true, refine: curl, flags: "* --netrc --head --remote-name --proxy-insecure",
		data: "--data-raw --form-string -w --write-out -A --user-agent",
		values: "-X -H -d -F -u -e -m -x -r -b -C -E -U -Y -y -z --request --header --data --data-binary --data-ascii --data-urlencode --json " +
			"--form --user --referer --max-time --connect-timeout --retry --retry-delay --retry-max-time --proxy --noproxy --range --cookie --url " +
			"--resolve --connect-to --unix-socket --abstract-unix-socket --proto --max-redirs --limit-rate --oauth2-bearer --url-query --variable " +
			"--max-filesize --interface --speed-limit --speed-time --keepalive-time --continue-at --local-port --ciphers --tls-max --proxy-user",
		reads:  "-T -K --upload-file --config --cacert --cert --key --netrc-file",
		writes: "-o -D -c --output --dump-header --cookie-jar --trace --trace-ascii --stderr --etag-save --output-dir --libcurl --hsts --alt-svc",
		synonyms: "--request|-X --data|-d|--data-raw|--data-binary|--data-ascii|--data-urlencode|--json --form|-F " +
			"--upload-file|-T --header|-H --user|-u --output|-o --remote-name|-O --insecure|-k --location|-L " +
			"--silent|-s --show-error|-S --fail|-f --proxy|-x --config|-K --cookie|-b",
	},
	{
		names: "wget", exact: true, refine: wget, flags: "* -n?", runs: "--use-askpass",
		values: "-P -T -t -U -e --directory-prefix --timeout --tries --header --user-agent --post-data --execute",
		reads:  "-i --input-file --post-file --body-file --load-cookies --config", writes: "-O -o -a --output-document --output-file --append-output --save-cookies --warc-file --rejected-log",
		synonyms: "--output-document|-O --quiet|-q --recursive|-r --mirror|-m --input-file|-i",
	},
	{names: "http https xh nc ncat netcat telnet", exact: true, flags: "*", values: "-w -p -a", runs: "-e -c --exec --sh-exec", refine: firstIsHost},
	{names: "ping ping6", flags: "*", values: "-c -i -s -t -w -W", refine: firstIsHost},
	{names: "traceroute mtr dig nslookup host whois nmap socat ftp aria2c", needs: action.Network},
	{
		names: "psql pg_dump pg_restore mysql mysqldump mariadb redis-cli mongosh mongo", exact: true, flags: "*", refine: database,
		interprets: true, synonyms: "--command|-c --execute|-e --host|-h --file|-f",
		values: "-h --host -U -u -d -c -e --uri --dbname --command --execute --eval", reads: "-f --file", writes: "-o --output",
	},
	{
		names: "ssh mosh sftp autossh", needs: action.Host, exact: true, stops: true, operands: plain, local: "-V",
		flags: "*", values: "-p -l -o -J -L -R -D -b -c", reads: "-i -F",
	},

	{
		names: "gh glab", needs: action.Host, flags: "*", values: "-R --repo", sub: forgeCommands,
		local: describes, synonyms: "--help|-h --repo|-R",
	},
	{
		names: "docker podman nerdctl", needs: action.Host, values: "-H --host -c --context", sub: containerCommands,
		local: "help completion -v compose:version buildx:version", synonyms: "--all|-a", canonical: containerVerbs,
	},
	{
		names: "docker-compose", needs: action.Host, verbs: 1, local: describes,
		synonyms: "--volumes|-v --detach|-d",
	},
	{names: "aws", needs: action.Host, verbs: 2, values: cloudValues, refine: awsHelp},
	{
		names: "gcloud az", needs: action.Host, verbs: 2, values: cloudValues, local: describes,
		synonyms: "--help|-h --quiet|-q --yes|-y",
	},
	{
		names: "kubectl oc", needs: action.Host, verbs: 1, values: clusterValues, canonical: clusterResource,
		local:    "help completion options kustomize version:--client",
		synonyms: "--help|-h --namespace|-n --all-namespaces|-A --output|-o --filename|-f --selector|-l",
	},
	{
		names: "helm", needs: action.Host, verbs: 1, values: clusterValues + " -f --values --set", refine: localChart,
		local:    describes + " env lint create package verify dependency:list dep:list",
		synonyms: "--help|-h --namespace|-n --values|-f --install|-i", canonical: helmVerbs,
	},
	{
		names: "terraform tofu terragrunt", verbs: 1, chdir: "-chdir", needs: action.Host, local: "-v -h -help",
		synonyms: "--help|-help|-h -auto-approve|--auto-approve -destroy|--destroy -force|--force",
		sub: []entry{
			{names: "fmt validate version", refine: func(c *call) { c.Needs = 0 }},
			{names: "state workspace providers", verbs: 1},
			{names: "*"},
		},
	},
	{
		names: "pulumi vault op doctl flyctl fly heroku vercel netlify firebase railway gsutil vagrant minikube kind " +
			"colima limactl eksctl stripe rclone skopeo",
		needs: action.Host, verbs: 1, local: describes, synonyms: "--help|-h --yes|-y --force|-f",
	},
	{
		names: "ansible ansible-playbook systemctl launchctl service journalctl security defaults",
		needs: action.Host, verbs: 1,
	},
	{names: "wrangler cdk sam serverless sls supabase", verbs: 1, sub: []entry{
		{names: "deploy publish destroy delete remove rollback bootstrap login link", needs: action.Host},
	}},
	{names: "tmux screen zellij workmux", needs: action.Host, verbs: 1, operands: plain, local: "-V"},
	{names: "sysctl", needs: action.Host, exact: true, flags: "*", refine: sysctl},
	{
		names: "open xdg-open osascript pbcopy pbpaste xclip xsel wl-copy wl-paste notify-send dbus-send gdbus busctl code cursor " +
			"gpg gpg2 ssh-add ssh-copy-id keychain pass crontab at mount umount iptables nft ufw modprobe " +
			"useradd userdel usermod passwd chsh reboot shutdown halt poweroff",
		needs: action.Host, exact: true,
	},
	{names: "claude codex gemini qwen opencode aider", needs: action.Host, exact: true, operands: texts},
	{
		names: "kill pkill killall", exact: true, operands: plain, values: "-s --signal", canonical: signalOption,
		synonyms: "--signal|-s -9|-KILL|-SIGKILL -15|-TERM|-SIGTERM -1|-HUP|-SIGHUP -2|-INT|-SIGINT --full|-f",
	},

	{names: "loopsh loopcode", raw: ownControls},
}

const (
	// describes are the subcommands with which most clients describe themselves.
	describes     = "help version completion"
	cloudValues   = "--profile --region --project --output -o"
	clusterValues = "-n --namespace --context -o --output"
)

var forgeCommands = []entry{
	{
		names: "api", exact: true, flags: "*", data: "-q -t --jq --template", reads: "--input", refine: apiFields,
		values:   "-X -H -f -F --method --header --field --raw-field",
		synonyms: "--method|-X --header|-H --field|-F --raw-field|-f",
	},
	{names: "auth", verbs: 1, exact: true, synonyms: "--show-token|-t"},
	{
		names: "*", verbs: 1, flags: "*", values: "-R --repo --json", refine: forge, canonical: forgeOptions,
		data:  "-t -b -q -S -m --title --body --jq --search --template --notes --comment --subject",
		reads: "-F --body-file --notes-file", writes: "-D --dir -O --output",
		synonyms: "--yes|-y --title|-t --body|-b",
	},
}

var containerCommands = []entry{
	{
		names: "run exec create", exact: true,
		synonyms: "--volume|-v --env|-e --user|-u --publish|-p --interactive|-i --tty|-t --detach|-d --network|--net",
	},
	{
		names: "compose", verbs: 1, reads: "-f --file --env-file", values: "-p --project-name --profile",
		synonyms: "--file|-f --volumes|-v --detach|-d",
	},
	{names: "image container volume network system buildx builder context", verbs: 1},
	{names: "*"},
}

// awsHelp sees the last word "help", which is how aws is asked for its manual.
func awsHelp(c *call) {
	count := len(c.operands)
	if count > 0 && count <= 3 && len(c.options) == 0 && c.operands[count-1].Text == "help" {
		c.Needs = 0
	}
	c.assign(c.operands, Named)
}

// localChart takes the need away where helm only renders or shows a chart that is given as a path.
func localChart(c *call) {
	isPath := func(o operand) bool { return strings.HasPrefix(o.Text, ".") || strings.HasPrefix(o.Text, "/") }
	renders := listed("template show inspect", strings.TrimPrefix(c.Name, "helm "))
	if renders && slices.ContainsFunc(c.operands, isPath) && !c.has("--validate --dependency-update --dry-run --repo") {
		c.Needs = 0
	}
	c.assign(c.operands, Named)
}

// sysctl needs the host only to change a value.
func sysctl(c *call) {
	assigns := slices.ContainsFunc(c.operands, func(o operand) bool { return !o.Known() || strings.Contains(o.Text, "=") })
	if !assigns && !c.has("-w -p -f --write --load --system") {
		c.Needs = 0
	}
}

// apiFields reads the files that gh api sends for -F name=@file.
func apiFields(c *call) {
	for _, field := range c.valuesOf("-F --field") {
		if name, _, ok := strings.Cut(field.Text, "=@"); ok {
			c.file(field.from(len(name)+2), Read)
		}
	}
}

// forge marks the commands of gh that change the local repository.
func forge(c *call) {
	_, verbs, _ := strings.Cut(c.Name, " ")
	if listed("pr:checkout mr:checkout repo:sync", strings.ReplaceAll(verbs, " ", ":")) {
		c.Git = &GitUse{Writes: true}
	}
	if len(c.operands) > 1 {
		c.assign(c.operands[1:], Named)
	}
}

// ownControls lets through only the calls of loopsh and loopcode that report.
func ownControls(c *call) {
	var verbs [2]string
	for i, arg := range c.args[1:min(3, len(c.args))] {
		verbs[i] = arg.Text
	}
	both := verbs[0] + ":" + verbs[1]
	switch {
	case listed("--help: -h: --version: auto-review:defaults", both):
	case c.Name == "loopcode":
		// Any other word is the start of a prompt.
		c.Controls = len(c.args) != 3 || !listed("app:--help auto-review:--help", both)
	case verbs[0] == "help", len(c.args) == 3 && verbs[1] == "--help" && c.args[1].Known() && !strings.ContainsAny(verbs[0], "/.-"):
	case listed("check permissions", verbs[0]):
		c.allData()
		c.Prefix = 2
	case listed("audit diff doctor", verbs[0]), listed("mode: approve:", both):
		c.Needs, c.Prefix = action.Host, 2 // what they report on is hidden from the sandbox
	default:
		c.Controls = true
	}
}
