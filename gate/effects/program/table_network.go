package program

import "loopsh/gate/action"

// networkClients connect to an address that the command line names, as curl, psql and ssh do.
var networkClients = []entry{
	{names: "curl", exactRule: true, refine: curl,
		flags: "* --netrc --head --remote-name --proxy-insecure",
		values: `-X -H -d -F -u -e -m -x -r -b -C -E -U -Y -y -z --request --header --data --data-binary
			--data-ascii --data-urlencode --json --form --user --referer --max-time --connect-timeout --retry
			--retry-delay --retry-max-time --proxy --noproxy --range --cookie --url --resolve --connect-to
			--unix-socket --abstract-unix-socket --proto --max-redirs --limit-rate --oauth2-bearer --url-query
			--variable --max-filesize --interface --speed-limit --speed-time --keepalive-time --continue-at
			--local-port --ciphers --tls-max --proxy-user`,
		data:  "--data-raw --form-string -w --write-out -A --user-agent",
		reads: "-T -K --upload-file --config --cacert --cert --key --netrc-file",
		writes: `-o -D -c --output --dump-header --cookie-jar --trace --trace-ascii --stderr --etag-save
			--output-dir --libcurl --hsts --alt-svc`,
		synonyms: `--request|-X --data|-d|--data-raw|--data-binary|--data-ascii|--data-urlencode|--json --form|-F
			--upload-file|-T --header|-H --user|-u --output|-o --remote-name|-O --insecure|-k --location|-L
			--silent|-s --show-error|-S --fail|-f --proxy|-x --config|-K --cookie|-b`},
	{names: "wget", exactRule: true, refine: wget,
		flags:    "* -n?",
		values:   "-P -T -t -U -e --directory-prefix --timeout --tries --header --user-agent --post-data --execute",
		reads:    "-i --input-file --post-file --body-file --load-cookies --config",
		writes:   "-O -o -a --output-document --output-file --append-output --save-cookies --warc-file --rejected-log",
		runs:     "--use-askpass",
		synonyms: "--output-document|-O --quiet|-q --recursive|-r --mirror|-m --input-file|-i"},
	{names: "http https xh nc ncat netcat telnet", exactRule: true, refine: connectsToFirstOperand,
		flags: "*", values: "-w -p -a", runs: "-e -c --exec --sh-exec"},
	{names: "ping ping6", refine: connectsToFirstOperand, flags: "*", values: "-c -i -s -t -w -W"},
	{names: "traceroute mtr dig nslookup host whois nmap socat ftp aria2c", needs: action.Network},
	{names: "psql pg_dump pg_restore mysql mysqldump mariadb redis-cli mongosh mongo", interprets: true,
		exactRule: true, refine: databaseClient,
		flags: "*", values: "-h --host -U -u -d -c -e --uri --dbname --command --execute --eval", reads: "-f --file",
		writes: "-o --output", synonyms: "--command|-c --execute|-e --host|-h --file|-f"},
	{names: "ssh mosh sftp autossh", needs: action.Host, operands: []Access{Value}, optionsFirst: true,
		exactRule: true, flags: "*", values: "-p -l -o -J -L -R -D -b -c", reads: "-i -F", noNeeds: "-V"},
}
