package program

import (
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
	},
	{
		names: "wget", exact: true, refine: wget, flags: "* -n?", runs: "--use-askpass",
		values: "-P -T -t -U -e --directory-prefix --timeout --tries --header --user-agent --post-data --execute",
		reads:  "-i --input-file --post-file --body-file --load-cookies --config", writes: "-O -o -a --output-document --output-file --append-output --save-cookies --warc-file --rejected-log",
	},
	{names: "http https xh nc ncat netcat telnet", exact: true, flags: "*", values: "-w -p -a", runs: "-e -c --exec --sh-exec", refine: firstIsHost},
	{names: "ping ping6", flags: "*", values: "-c -i -s -t -w -W", refine: firstIsHost},
	{names: "traceroute mtr dig nslookup host whois nmap socat ftp aria2c", needs: action.Network},
	{
		names: "psql pg_dump pg_restore mysql mysqldump mariadb redis-cli mongosh mongo", exact: true, flags: "*", refine: database,
		values: "-h --host -U -u -d -c -e --uri --dbname --command --execute --eval", reads: "-f --file", writes: "-o --output",
	},
	{names: "ssh mosh sftp autossh", needs: action.Host, exact: true, flags: "*", values: "-p -l -o -J -L -R -D -b -c", reads: "-i -F", stops: true, operands: plain},

	{names: "gh glab", needs: action.Host, flags: "*", values: "-R --repo", sub: []entry{
		{names: "api", exact: true, flags: "*", data: "-q -t --jq --template", values: "-X -H -f -F --method --header --field --raw-field", reads: "--input", refine: apiFields},
		{names: "auth", verbs: 1, exact: true},
		{names: "help version completion", refine: func(c *call) { c.Needs = 0 }},
		{
			names: "*", verbs: 1, flags: "*", data: "-t -b -q -S -m --title --body --jq --search --template --notes --comment --subject",
			values: "-R --repo --json", reads: "-F --body-file --notes-file", writes: "-D --dir -O --output", refine: forge,
		},
	}},
	{names: "docker podman nerdctl", needs: action.Host, values: "-H --host -c --context", sub: []entry{
		{names: "run exec create", exact: true},
		{names: "compose", verbs: 1, reads: "-f --file --env-file", values: "-p --project-name --profile"},
		{names: "image container volume network system buildx builder context", verbs: 1},
		{names: "*"},
	}},
	{names: "aws gcloud az", needs: action.Host, verbs: 2, values: "--profile --region --project --output -o"},
	{names: "kubectl oc helm", needs: action.Host, verbs: 1, values: "-n --namespace --context -o --output"},
	{names: "terraform tofu terragrunt", verbs: 1, chdir: "-chdir", needs: action.Host, sub: []entry{
		{names: "fmt validate version", refine: func(c *call) { c.Needs = 0 }},
	}},
	{
		names: "docker-compose pulumi vault op doctl flyctl fly heroku vercel netlify firebase railway gsutil ansible ansible-playbook vagrant " +
			"minikube kind colima limactl systemctl launchctl service journalctl security defaults",
		needs: action.Host, verbs: 1,
	},
	{names: "tmux screen zellij workmux", needs: action.Host, verbs: 1, operands: plain},
	{
		names: "open xdg-open osascript pbcopy pbpaste xclip xsel wl-copy wl-paste notify-send dbus-send gdbus busctl code cursor " +
			"gpg gpg2 ssh-add ssh-copy-id keychain pass crontab at mount umount sysctl iptables nft ufw modprobe " +
			"useradd userdel usermod passwd chsh reboot shutdown halt poweroff",
		needs: action.Host, exact: true,
	},
	{names: "claude codex gemini qwen opencode aider", needs: action.Host, exact: true, operands: texts},
	{names: "kill pkill killall", exact: true, operands: plain},

	{names: "loopsh loopcode", raw: ownControls},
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
