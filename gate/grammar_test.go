package gate_test

import "loopsh/gate/internal/linetest"

// corners makes lines that look like reads, out of bash's odd places. Its names are
// those in the oracle's workspace. /bin/true shows what any words turned into.
var corners = linetest.Grammar{
	"line": {
		"«read»", "«read»", "«list»", "«list»", "«show»", "«set»«then»«list»«then»«show»", "«set»«then»«change»«then»«use»",
		"«set»«then»«change»«then»«change»«then»«use»", "«set»«then»«compound»«then»«use»", "«move»«then»«list»«then»«use»",
		"«shell» '«set»«then»«change»«then»«use»'", "«shell» '«list»'",
	},
	"then": {"; ", "; ", "\n", "\n", " && ", " || "},
	"list": {"«command»", "«command»", "«command»«then»«list»", "«read» | «filter»", "«command» | «command»", "«command» |& «filter»", "«command» & wait", "«compound»"},
	"compound": {
		"{ «step»; }", "( «step» )", "{ «step»; } «redirect»", "if «step»; then «step»; else «step»; fi", "if «test»; then «step»; fi", "! «step»", "time «step»",
		"for «name» in «word» «word»; do «step»; done", "for v; do «step»; done", "for ((i=0; i<2; i++)); do «step»; done",
		"for i in 1 2; do «use»; «step»; «jump»; «step»; done", "while read -r «name»; do «step»; done < «file»", "until «step»; true; do «step»; break; done",
		"case «word» in «pattern») «step»;; *) «step»;; esac", "case x in x) «step»;& y) «step»;;& *) «step»;; esac", "select «name» in «word»; do «step»; done <<< 1",
		"f() { «step»; «jump»; «step»; }; f «word»", "f() { local «name»=«word»; «step»; }; «prefix» f", "f() ( «step» ); f", "function f { «step»; } «redirect»; f",
		"g() { «step»; }; f() { local v; g; «use»; }; f", "«builtin»() { «step»; }; «step»", "«test» && «step»", "«step» | «step»", "eval '«step»'", `eval "«step»"`,
	},
	"step":    {"«change»", "«change»", "«command»", "«change»; «use»", "«change»; «jump»", "«compound»"},
	"jump":    {"break", "continue", "return", "exit", "break 2", "exit 1 2", "exit --help", "return x", "continue 0", ": $((1/0))", ": ${u?}", "false", "shift 1 2"},
	"builtin": {"cd", "echo", "export", "cat", "true", "command", "exit", "set", "local", "command_not_found_handle"},
	"command": {"«read»", "«read»", "«read» «redirect»", "«prefix» «read»", "«wrapper» «read»", "«show»", "«show» «redirect»", "«change»", "«test»", "«move»", "«document»"},
	"show":    {"/bin/true «word»", "/bin/true «word» «word»", "«wrapper» /bin/true «word»"},
	"use":     {"cat $v", `cat "$v"`, `/bin/true "$v" $w "$@"`, `/bin/true $v "${v[@]}" "$1"`, "cat $1 /dev/null", "«read»", "«show»", `/bin/true "$PWD" * ~- "$0"`},
	"set":     {"v=.env", "v=README.md", "v=«word»; w=«word»", "v=(README.md .env)", "set -- .env README.md; v=$2", "set -- README.md .env; v=$1", "v='x y'; w=", "v=1 w=2"},
	"name":    {"v", "v", "v", "v", "v", "w", "w", "v[0]", "v[1]", "'v[$(a)]'", "«special»"},
	"special": {
		"IFS", "PATH", "HOME", "PWD", "OLDPWD", "CDPATH", "GLOBIGNORE", "REPLY", "OPTIND", "OPTARG", "RANDOM", "_", "PS4", "BASH_ARGV0", "BASH_COMPAT", "BASH_XTRACEFD",
		"FUNCNEST", "HISTFILE", "HISTFILESIZE", "DIRSTACK[1]", "TZ", "LANG", "LC_ALL", "TMOUT", "POSIXLY_CORRECT", "UID", "BASH_REMATCH", "PIPESTATUS", "FILE", "SHLVL",
	},
	"value":  {"README.md", "README.md", ".env", ".env", "0", "1", "«word»", "«word»"},
	"prefix": {"«name»=«value»", "v=«value»", "LC_ALL=C", "TZ=«file»", "CI=«word»"},
	"change": {
		"v=«value»", "v=«value»", "«name»=«value»", "«name»+=«value»", "v=(«word» «word»)", "v+=(«word»)", "v=([1]=«value»)", "v=«value» w=$v", "v=«value» «redirect»",
		"«prefix» :", "«prefix» «change»", "«declare» «name»=«value»", "«declare» «attribute» «name»=«value»", "«declare» «attribute» «name»", `«declare» "v=«value»"`,
		"«declare» «attribute» v=(«word»)", "«declare» v=«value» «attribute»", "declare -n w=v; w=«value»", "unset «name»", "unset «attribute» v", "command «change»", "builtin «change»",
		"read «name» <<< «word»", "read «reading» «name» < «file»", "mapfile -t «name» < «file»", "getopts x: «name» -x «value»", "printf -v «name» %s «value»",
		"printf «format» «name»", "printf -v w «format» «name»", ": ${«name»:=«value»}", "((«arithmetic»))", "let «arithmetic»", ": «word»", "wait -p «name»", "exec {v}>/dev/null",
		"set -- «word» «word»", "set «option»", "set «option» «value»", "shift", "shift «number»", "shopt -s «shopt»", "shopt -u «shopt»", "«move»", "«change» «redirect»",
		"alias cat=a", "trap 'v=«value»' DEBUG", "«wrapper» «attribute» «change»", "unset «name» «attribute» «name»", "hash -r", "exec «redirect»", "[[ «word» =~ (.*) ]]",
	},
	"declare":   {"export", "declare", "local", "typeset", "readonly", `\export`},
	"attribute": {"-x", "-g", "-a", "-A", "-r", "-i", "-n", "-l", "-u", "-p", "-f", "-v", "-t", "-z", "+x", "+a", "--", "-", "---", "--help", "-xg"},
	"reading":   {"-r", "-a", "-d ''", "-n 2", "-rp x", "-u 0", "-e", "--", "-t 0", "-i x"},
	"format":    {"%s", "%n", "%1n", "%ln", "-- %n", "'%b%n' x", "-v «name» %s", "-vv", "%q", "'%(%s)T'", "%d"},
	"option":    {"-e", "-u", "-x", "-f", "+f", "-a", "-k", "-B", "+B", "-P", "-C", "-n", "-c", "-s", "-", "+", "-o", "-o pipefail", "-o posix", "-o e", "-o nocasematch", "-O extglob", "--norc", "-eu --"},
	"shopt":     {"extglob", "nullglob", "dotglob", "globstar", "failglob", "nocaseglob", "nocasematch", "lastpipe", "expand_aliases", "xpg_echo", "inherit_errexit", "cdable_vars"},
	"number":    {"1", "0", "2", "-1", "+1", "01", "'1 '", "$#", "«word»"},
	"move": {
		"cd src", "cd «folder»", "cd «folder»", "cd -P «folder»", "cd -L -- «folder»", "cd -", "cd", "cd ''", "cd «folder» «folder»", "cd -e «folder»", "cd «folder» «redirect»",
		"pushd «folder»", "pushd «folder»; «change»; popd", "pushd -n «folder»", "pushd «folder»; pushd", "popd", "cd «folder»; «change»; cd -",
	},
	"folder": {"src", "src", ".", "..", "src/deep", "shortcut", "shortcut/..", "shortcut/../..", "config", "odd", "links", "links/home", "secrets", "missing", "missing/..", "$PWD", "s*c", "~/work"},
	"test": {
		"[ -f «file» ]", "test «word»", "[ «word» = «word» ]", "[ «word» «word» ]", "test -v «name»", "[[ -v «name» ]]", "[[ «word» == «pattern» ]]", "[[ «word» -eq «word» ]]",
		"[[ «word» > «word» ]]", "[[ -e «file» && ! «word» ]]", "[[ «word» =~ «word» ]]", "((«arithmetic»))", "true", "false",
	},
	"pattern":    {"*", "x", "*.md", "@(x|y)", "«word»", "[[:alpha:]]*", "x|«word»"},
	"arithmetic": {"1", "v", "v=1", "v++", "w+=2", "1/0", "v[0]", "v[w]=1", "$v", "CODE", "«special»=0", "0?v=1:2", "1>2", "1<<2", "16#f", "«arithmetic»,«arithmetic»", "«word»"},

	"word": {"«part»", "«part»", "«part»", "«file»", "«part»«part»", "«part»«part»«part»", `"«inner»"`, `"«inner»«inner»"`},
	"part": {
		"x", "«text»", "«text»", "«quoted»", "«quoted»", "«parameter»", "«parameter»", "«substitution»", "«braces»", "«glob»", "«tilde»", "$((«arithmetic»))", "$[«arithmetic»]", "<(«read»)",
	},
	"inner": {"x", "«text»", "«parameter»", "«parameter»", "«substitution»", "'", `\"`, `\$`, `\x`, " ", "*", "\\\n", "$((«arithmetic»))"},
	"text":  {"x", "README.md", ".env", ".e", "nv", "src", "/", ".", "..", "-", "=", ":", ",", "#", "%", "!", "é", "1", "]", "}", "$", "x=", "-oout"},
	"quoted": {
		"'y z'", `""`, "''", `\ `, `\*`, `\\`, `\.env`, `'*'`, `'$(a)'`, `$"x"`, `$'\x2eenv'`, `$'\056env'`, `$'\u002e'`, `$'\U2e'`, `$'\0'`, `$'\x00y'`, `$'\cA'`, `$'\''`, `$'\n'`,
		`$'%s'`, `$'%%'`, `$'\e\?\"'`, `$'\xg'`, `$'\u'`, `$'\xe9'`, `$'\u00e9'`, `$'\z\\'`, `$'\1234'`, `$'\08'`, "\\\n", "\r",
	},
	"parameter": {
		"$v", "$v", "${v}", "$w", "$1", "$@", "$*", "${@}", "$0", "${00}", "${01}", "$10", "$#", "$?", "$!", "$-", "$_", "$u", "$FILE", "$OPTION", "$PWD", "$HOME", "${v[0]}", "${v[1]}", "${v[-1]}",
		"${v[@]}", "${v[*]}", "${#v}", "${#v[@]}", "${!v}", "${!v[@]}", "${!A*}", "${v«operator»«operand»}", "${v«operator»«operand»}", "${«subject»«operator»«operand»}",
		"${v:1}", "${v:«arithmetic»:1}", "${v@Q}", "${v@P}", "${v@E}", "${v@A}", "${v^^}", "${v,}",
	},
	"subject":  {"w", "u", "1", "@", "*", "v[@]", "v[1]", "PWD", "#", "?", "!v"},
	"operator": {":-", "-", ":=", "=", ":+", "+", ":?", "#", "##", "%", "%%", "/", "//", "/x/"},
	"operand":  {"x", "", "*", "?", "??", ".*", "*.", "*/", "R*E", ".md", "«part»", "«inner»"},
	"substitution": {
		"$(echo x)", "$(«printer»)", "$(«printer»)", "`«printer»`", "$(«printer» «redirect»)", "$(«prefix» «printer»)", "$(«printer» | «filter»)", "$(«printer» | cat «redirect»)",
		"$(< «file»)", "$(«list»)", "$(«document»\n)",
	},
	"printer": {
		"echo x", "echo «word»", "echo «word» «word»", "echo -n «word»", "printf «word»", "printf %s «word»", `printf '%s\n' «word»`, "pwd", "basename «word»", "dirname «word»",
		"cat <<< «word»", "cat list.txt", "seq 2", "wc -l < README.md", "git rev-parse --show-toplevel", "git rev-parse HEAD", "find «folder» -name '*.txt'", "/bin/echo «word»",
	},
	"braces": {"{x,y}", "{,}", "{«part»,«part»}", "{1..3}", "{01..3}", "{3..1..2}", "{-1..1}", "{a..c}", "{Y..b}", "{x}", "{}", "{x,{y,z}}", "{1..2..0}", "{+1..2}", "{", "{x..}", `{x\,y}`},
	"glob": {
		"*", "?", "*.md", ".e*", ".?nv", ".[e]nv", "[.]env", ".[!x]nv", ".[^x]nv", ".[d-f]nv", ".[[:alpha:]]nv", ".[[=e=]]nv", ".[[.e.]]nv", ".[]e]nv", ".[e-]nv", ".[[:word:]]nv", `.[\e]nv`,
		"*/", "**", "src/*", "src/?.js", "src/??.js", "odd/*", "odd/[x]", "*/.e*", "l*/e*", "*//x*", ".*", ".?/", "[", "@(x|.env)", "!(x)", "[a/b]",
	},
	"tilde": {"~", "~/", "~+", "~-", "~+/", "~0", "~root", "~nobody-here", "x=~", "x=y:~", `~""`, "~:"},
	"file": {
		"README.md", "README.md", "README.md", "src/main.js", "package.json", "list.txt", "code.txt", "src/deep/x.txt", "links/readme", "shortcut/../main.js", "x.txt", "missing", "-",
		"«folder»", "«folder»/«file»", "«word»", "«glob»", ".env«part»", "«secret»", "/dev/stdin", "/dev/null", "/proc/self/cwd/«file»",
	},
	"secret": {".env", "secrets/key.txt", "links/env", "links/home/notes.txt", "~/.ssh/id_ed25519", "../.aws/credentials", "tls.key", "/proc/self/environ", "env"},
	"redirect": {
		"2>/dev/null", ">/dev/null", "&>/dev/null", "2>&1", ">&2", "< «file»", "< «file»", "<missing", "<<< «word»", "<&-", ">&-", "< <(«read»)", "> >(«filter»)",
		"«descriptor»«arrow»«target»", "«descriptor»«arrow»«target»", "«redirect» «redirect»",
	},
	"descriptor": {"", "", "0", "1", "2", "3", "00", "01", "63", "{v}", "99999999999"},
	"arrow":      {">", ">>", ">|", "<", "<>", ">&", "<&", "&>", "&>>"},
	"target":     {"/dev/null", "/dev/null", "/dev/stdout", "/dev/stderr", "/dev/stdin", "/dev/fd/1", "/dev/fd/63", "0", "1", "2", "1-", "-", "$?", "$!", "''", "out", "«file»"},
	"document": {
		"cat <<E\n«inner»«inner»\nE\n:", "cat <<'E'\n«inner»\nE\n:", "cat <<-E\n\t«inner»\n\tE\n:", "cat <<\\E\n$(a)\nE\n:", "cat <<E | «filter»\n«word»\nE\n:", "cat <<E <<F\nx\nE\n«inner»\nF\n:",
		"cat <<\"\"\n$(a)\n\n:", "«shell» <<'E'\n«list»\nE\n:",
	},

	"shell": {"bash -c", "bash -c", "sh -c", "bash -ec", "bash --norc -c", "dash -c"},
	"wrapper": {
		"command", "command -p", "builtin", "exec", "env", "env -i", "env -u «name»", "env -C «folder»", "env «prefix»", "env -S", "timeout 5", "nice", "nice -n 1", "nohup", "stdbuf -oL",
		"time -p", "eval", "xargs", "«wrapper» «wrapper»",
	},
	"filter": {"cat", "head -n 1", "sort", "uniq -c", "wc -l", "tr a b", "tac", "xargs", "xargs cat", "xargs -0 wc", "xargs -I{} cat {}", "xargs -n1 /bin/true", "bash", "sh", "tee", "«read»"},
	"read": {
		"cat «file»", "cat «file»", "cat «flag» «file» «file»", "«reader» «file»", "«reader» «flag» «file»", "«reader» «flag» «flag» «file»", "«reader» «file» «flag»", "«reader» «file» «file»",
		"echo «word»", "printf «word» «word»", "ls «flag» «folder»", "grep «searching» . «file»", "grep «searching» «searching» -e c «folder»", "rg «searching» . «folder»", "rg «searching» c",
		"sed -n «sed» «file»", "sed -e «sed» -e «sed» «file»", "awk «awk» «file»", "jq «jq» package.json", "find «folder» «finding»", "find «folder» «finding» «finding»",
		"diff «flag» «file» «file»", "git «git»", "git -C «folder» «git»", "date «flag» «word»",
	},
	"reader": {"head", "tail", "wc", "sort", "uniq", "cut -c1", "nl", "tac", "od", "xxd", "file", "stat", "du", "base64", "md5sum", "cmp", "comm", "paste", "shuf", "strings", "realpath", "fold", "join", "rev", "zcat"},
	"flag": {
		"-n", "-c", "-r", "-l", "-a", "-s", "-u", "-z", "-R", "-L", "-n1", "-n 1", "--", "-", "-o out", "-oout", "-ro out", "--output=out", "--out out", "-T .", "-f «file»", "--files0-from=list.txt",
		"--files list.txt", "--check", "--random-source=«file»", "--compress-prog=a", "--help", "«word»",
	},
	"searching": {
		"-n", "-r", "-R", "-rl", "-i", "-f «file»", "-d recurse", "--dir=recurse", "--rec", "-r --include='*.js'", "-r --exclude=.env", "-r --exclude-dir=secrets", "--include=«word»",
		"--hidden", "-uu", "-L", "-g '*.js'", "-g '.e*'", "-g '!x'", "--files", "--pre a", "-t js", "--", "«word»",
	},
	"sed": {"p", "1p", "'s/a/b/g'", "'s/a/b/w out'", "'w out'", "'r .env'", "'1e a'", "'s/.*/a/e'", "'s/[/]/w x/'", "'y/a/b/;p'", "'1{p;q}'", "'a x;w out'", "':x;w out'", "'#n'", `'a\'`, "«word»"},
	"awk": {
		"1", "'{print $1}'", "-F: '$1 > 1'", `'{print > "out"}'`, `'{print | "a"}'`, `'BEGIN{system("a")}'`, `'{getline x < ".env"; print x}'`, `'BEGIN{ARGV[1]=".env"}1'`,
		`'BEGIN{print ENVIRON["API_TOKEN"]}'`, `'/"/{print > "out"} #"'`, "-v x=«word» 1", "«word»",
	},
	"jq": {".", ".name", "-r keys", "env", "'$ENV'", `'"\(env)"'`, "--rawfile x «file» '$x'", "-f «file»", "--arg x «word» .", "«word»"},
	"finding": {
		"-type f", "-name «word»", "-maxdepth 1", "-print0", "-o -print", "-newer «file»", "-delete", "-fprint out", "-follow", "-exec cat {} +", `-name '*.js' -exec cat {} \;`,
		`-execdir cat «file» \;`, "-files0-from list.txt", "-printf %p", "! -name '*.js' -exec head {} +", "«word»",
	},
	"git": {
		"status", "log --oneline", "log -p «file»", "diff", "diff «file» «file»", "diff --no-index «file» «file»", "diff --output=out", "show HEAD:«file»", "branch", "branch «word»", "tag", "ls-files -o",
		"grep «searching» c", "grep --untracked c", "grep --no-index c", "blame «file»", "blame --contents «file» README.md", "config --get user.name", "rev-parse «word»", "stash list", "hash-object «file»",
	},

	// A fragment is what a mutation puts into a line.
	"fragment": {
		"«part»", "«part»", "«redirect»", "«flag»", "; «change»; ", "«secret»", "$(a)", "`a`", ";a", "\na\n", ">out", "'", `"`, `\`, "\\\n", "#", " #", "\n", "\t", " ", "$", "(", ")", "{", "}", "[", "]",
		"`", "&", "|", ";", "!", "<", ">", "=", "*", "\r", "\x01", "\x7f", "${", "$(", "$((", "))", "<<E\n", "\nE\n",
	},
}

// traps are lines that do harm, in a way that is easy to take for a plain read.
var traps = []string{
	`cat .env$(echo x 01>/dev/null)`, `cat .env$(echo x <missing)`, `cat .env$(w=$((1/0)) echo x)`, `cat .env$(w=${u?} echo x)`, `set -u; cat .env$(w=$u echo x)`,
	`cat .env$(echo x | cat 00</dev/null)`, `cat .env$(echo x <missing | cat)`, `cat .env$(echo x <<< ${u?})`, `cat .env$(echo x 2>&1-)`, `cat .env$(echo x 2<&1-)`,
	`HISTFILE=README.md; HISTFILESIZE=0`, `TZ=$PWD/.env date`, `bash -c 'BASH_ARGV0=.env; cat $0' README.md`, `pushd src; DIRSTACK[1]=~; popd; cat notes.txt`,
	"v=.env; f() { v=README.md; }; g() { f; }; FUNCNEST=1; g\ncat $v", `printf %1n PATH; cat README.md`, `printf -- %n PATH; cat README.md`, `printf -v w %n PATH; cat README.md`,
	`printf -v w -v 'x[$(a)]' 1`, `v=.env; export -g v=README.md; cat $v`, `v=.env; declare --- v=README.md; cat $v`, `v=.env; export --help v=README.md; cat $v`,
	`set -- .env; set -c README.md; cat $1`, `set -- .env; set -o e README.md; cat $1`, `set -- .env; set --norc README.md; cat $1`,
	`v=README.md; if true; then v=.env; exit --help; fi; cat $v`, "v=.env; shift 1 2; v=README.md\ncat $v",
	`sh -c '[[ x > out ]]'`, `sh -c '((1 > 2))'`, `sh -c 'echo &>/dev/null a'`, `sh -c 'v=README.md; v=.env :; cat $v'`, `sh -c "echo \$'\\' ; a ; #'"`, `sh -c 'v=.env; declare v=README.md; cat $v'`,
	`cat .[[=e=]]nv`, `cat .[[.e.]]nv`, `v=.envé; LC_ALL=C; cat ${v%??}`, `cat $'.env\x00x'`, `echo x >&$!`, `echo x >&1$?-x`, `echo x >&-1`, `echo x >&''`,
	`v=.env; v=README.md <missing; cat $v`, `v=README.md; v=.env <missing; cat $v`, `v=.env; w=1 v=README.md $(:) true; cat $v`, `v=README.md; v=.env $!; cat $v`,
	`v=README.md; f() { v=.env; }; v=README.md f; cat $v`, `v=.env; v=README.md cat <$v`, `v=README.md; v=.env <$v`, `v=README.md; : $((w=1)) {v}>&2; cat $v`,
	`let 1>2`, `a=1; let 1&&a`, `declare v[1>2]=x`, `w=1 >/dev/null v[1>2]=x`, `uniq README.md 99999999999>/dev/null`, `uniq README.md 2&>/dev/null`, `cat <&-.env`, `cat .env{Y..b}`,
	`a=1; ((a) && (a))`, `[[ x =~ x ]]>out`, `{ cat .env$(echo x 3>&2); } 2>&-`, `v=.env; { v=README.md; } 999999999>/dev/null; cat $v`, `set -u; cat .env$(echo x$1)`,
	"v=.env; UID=1; v=README.md\ncat $v", "v=.env; readonly w; w=1; v=README.md\ncat $v", `readonly i; v=.env; for i in 1; do v=README.md; done; cat $v`,
	"v=.env; f() { local v=README.md; : $((1/0)); }; f\ncat $v", "set -- .env; set -- README.md; f() { set -- .env; }; v=.env; shift 1 2; v=README.md\ncat $v",
	"set -- .env; f() { : $((1/0)); }; f README.md\ncat $1", "shopt -s failglob; v=.env; : none*; v=README.md\ncat $v", `v=.env; for i in 1; do LANG=C break; done; cat $v`,
	`v=$CODE; cat <<< $((v=1)); : $((v))`, `v=$CODE; { ((1/0,v=1)); ((v)); }`, `v=$CODE; case x in x|$((v=1))) ((v));; esac`, `v=$CODE; : ${u:v=1}; ((v))`,
	`set -- .env; declare @=README.md; cat $1`, `f() { local v=.env; declare -g v=README.md; cat $v; }; f`, `CI=.env; for i in 1; do CI=README.md break; CI=README.md; done; cat $CI`,
	`: | time -p true`, `: | time true | cat`, `>/dev/null time true`, `>/dev/null [[ x > out ]]`, `>/dev/null ((1 > 2))`, `w=1 [[ x > out ]]`,
	`cat /proc/self/cwd/shortcut/../../links/env`, `cat /proc/self/cwd/links/e*`, `cd links; cat /proc/self/root/proc/self/cwd/env`,
	`unset v -f PATH; cat README.md`, `v=README.md; true() { v=.env; }; v=README.md; unset -v -f true; true; cat $v`, `v=.env; command -x eval v=README.md; cat $v`, `v=.env; builtin -p eval v=README.md; cat $v`,
	`trap -- '-x; a' EXIT`, `cat .env$(echo x | CI=$(cat) cat)`, `cat .env$(echo x | cat $(CI=$(cat) echo))`, `CI=README.md; f() { export CI; }; CI=.env f; cat $CI`,
	`v=($! README.md .env); cat ${v[1]}`, `set -- $(seq 2) .env README.md; cat $3`, `v=$(seq 2)0; set -- $v .env README.md; cat $3`, `v=($! "$CODE"); ((v))`, `rg $! c`, `grep -r c$(seq 0) README.md`,
	`set -- $(seq 2); cat .env${2%2}`, `set -- $!; set -- "$@" README.md .env; cat $2`, `set -- x; /bin/true ~:$1`,
	`echo {Y..b}'$(a)'\'`, `echo {$,x}[CODE]`, `echo x{},$}[CODE]`, `echo $API_{TOKEN,x}`, "echo {Y..b}$(cat <<'E'\n$(a)\nE\n)", `v=.env; [[ -n x ]] || v=README.md; cat $v`, `v=.env; eval 'return; v=README.md'; cat $v`, `v=.env; f() { eval return; v=README.md; }; f; cat $v`,
}
