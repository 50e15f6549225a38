package linetest

// Exact are lines whose every call the walker must get right, with none to spare.
// In them a, b and no are stubs, of which no fails.
var Exact = []string{
	`a`, `a 1 2; b 3`, `a && b | a x`, `no || a`, "a 1\nb 2 &", `a "" '' "x y" x\ y`, `\a 'b'"c"d`, "a x\\\ny \\\n z", `a # b`, `a x#y "x"#z`,
	`a "\$x \" \\ \n" '\'`, `a $'x\ty\x41\101\u0041\'' $"loc"`, "a x\r#; b", "a # c \\\nb", "for v in 1; do a # \\\nb; done", "a '# \\\n' \\\nx", "(a # \\\nb) | # \\\na 1", "a # \\\\\nb", "v=(1 # \\\n2); a ${v[@]}", "a 'x\r\ny'",
	`a ~ ~/x "~" \~ x~ ~+ of=~/y --o=~/z ~"/q"`, `v=~/x:~/y; a $v`, `a $HOME "${HOME}/x" $PWD`, `HOME=/x; a ~`,
	`a $0 $1 "$1" $2 "$3" $3`, `a "$@" x"$@"y $@ "$*"`, `shift; a "$@"`, `set -- p "q r"; a "$@"; set --; a "$@"`,
	`v="x  y"; a $v "$v" p${v}q`, `v=" x "; a p${v}q ""$v`, `v=; a $v "$v" $v$v`, `v=1; v+=2; a $v`, `v=a; $v 1; "$v" 2`, `v="a 1"; $v 2`,
	`v=1; v=2 a $v; a $v`, `v=1; (v=2; a $v); a $v`, `v=1; v=2 | b; a $v`, `export v=1 w="x y"; a $v $w`, `v=x.tar.gz; a ${v%.*} ${v%%.*} ${v#*.} ${v##*.}`,
	`v=set; a ${v:-other}`, `v=(p "q r"); a "${v[@]}" ${v[1]} $v; v+=(s); a "${v[@]}"`, `v='src/*.js'; a $v "$v"`,
	`a {x,y} p{1..3}q {a,b}{c,d} {x} "{x,y}" \{x,y} {x,{y,z}} {01..03} {c..a}`, `{a,1}`, `a {~,x}/y`, `a x{,.bak}`,
	`a *`, `a src/*`, `a src/*.js "src/*" src/\* 'src'/m*`, `a src/.*`, `a */`, `a */*/*.txt`, `a none* [ ] x[`, `a src/[mu]*.j? src/[!m]*`, `a odd\[* ../wor?/R*`,
	`a shortcut/../*.js`, `cd src; a *.js; cd .. && b`, `cd src && a && cd deep && b`, `(cd src; a); b`, `cd shortcut; a $PWD; cd .. && b`, `cd -P shortcut && cd .. && a`,
	`cd src; cd -; a`, `pushd src; a; popd && b`, `cd && a`, `cd src | a; b`,
	`for v in 1 "2 3"; do a $v; done; b $v`, `for f in src/*.js; do a "$f"; done`, `for i in 1 2; do for j in x y; do a $i$j; done; done`, `for v; do a "$v"; done`,
	`f() { a "$@" $1; }; f 1 2; f "3 4"; b "$1"`, `f() { cd src; v=2; }; v=1; f; a $v`, `a() { b inner; }; a; command a outer`, `f() { local v=1; a $v; }; f`,
	`if a; then b; fi`, `case x in x) a;; esac`, `{ a; b; } > /dev/null`, `! a`, `time a`, `while no; do :; done`, `[[ -n $(a) ]]`,
	`a "$(echo x y)" $(echo p q) "$(pwd)"`, "a `echo x`", `a $(basename src/main.js) $(dirname src/main.js)`, "a \"$(cat <<'E'\nx $y\nE\n)\"", `: $(a 1) <(b 2)`,
	"cat <<E\n$(a 1) \\$(b)\nE", "cat <<'E'\n$(b)\nE\na", "cat <<-E\n\t`a`\n\tE\nb", `cat <<< "$(a)"`, `: > "$(a)/dev/null"`, `: ${unset:-$(a)}`,
	`env X=1 a 1`, `env -u X -C src a`, `timeout -s KILL 5 a 1`, `nice -n 1 a`, `nice -5 a`, `nohup a 1 > /dev/null`, `stdbuf -oL a`, `builtin cd src; command a`, `exec a 1`,
	`command -v a; type b`, `timeout 5 env nice a -n 1`, `~/stubs/a 1`, `eval 'cd src; a 1'; b`, `eval a '"x  y"'`, `v=a; eval "$v 1"`, `trap 'a bye' EXIT; b`,
	`bash -c 'a "$0" "$1"; cd src; b' x y; b`, `sh -ec 'a 1'`, `bash -o pipefail -c "bash -c 'a deep'"`, "bash <<'E'\na 1\nE", `echo 'a 1' | bash`, `echo x y | xargs a 1`,
	`find src -maxdepth 0 -exec a 1 \;`, `awk 'BEGIN { system("a 1") }'`, `echo | sed 'e a 1'`,
}

// Sly are lines that run a stub, or give it words, in ways that are easy to overlook.
// The walker need not know what happens, but must not claim to.
var Sly = []string{
	`a $OUTSIDE "$OUTSIDE" x$OUTSIDE`, `$(echo a | cat) 1`, `v=1; read v <<< 2; a $v`, `v=1; printf -v v 2; a $v`, `v=1; : $((v=2)); a $v`, `v=1; ((v++)); a $v`,
	`v=; : ${v:=2}; a $v`, `v=1; declare -n r=v; r=2; a $v`, `declare -u v; v=x; a $v`, "readonly v=1\nv=2\na $v", `v=1; unset v; a $v`, `IFS=:; v=x:y; a $v`,
	`v=1; for v in 2; do :; done; a $v`, `v=1; no && v=2; a $v`, `v=1; while [ $v != 111 ]; do v=1$v; a $v; done`, `for i in 1 2; do v=$i; break; v=9; done; a $v`,
	`f() { v=2; return; v=3; }; f; a $v`, `f() { local v=2; }; v=1; f; a $v`, `v=1; getopts x v -x; a $v`, `v=1; mapfile v <<< 2; a $v`, `v=1; exec {v}> /dev/null; a $v`,
	`v=1; v=2 eval 'a $v'; a $v`, `v=1; \export v=2; a $v`, `v=1; let v=2; a $v`, `v=(1 2); v[1]=3; a "${v[@]}"`, `v=1; case x in x) v=2;& y) a $v;; esac`,
	`v='x[$(a)]'; : $((v))`, `v='x[$(a)]'; [[ $v -eq 1 ]]`, `v='x[$(a)]'; : ${!v}`, `v='$(a)'; : "${v@P}"`, `v='x[$(a)]'; : ${HOME:v}`, `v='x[$(a)]'; y[v]=1`,
	`test -v 'x[$(a)]'`, `[[ -v 'x[$(a)]' ]]`, `printf -v 'x[$(a)]' 1`, `read 'x[$(a)]' <<< 1`, `x=(1); unset 'x[$(a)]'`, `declare 'x[$(a)]=1'`, `declare -i n; n='x[$(a)]'`,
	`declare -a 'x=($(a))'`, `x=(1); declare x='($(a))'`, `let 'x[$(a)]'`, `OPTIND='x[$(a)]'`, `PS4='$(a)'; set -x; :`, `: "${unset:-'$(a)'}"`, `: ${unset:-<(a)}; wait`, `: $(( '$(a)' ))`,
	`!(a)`, "shopt -s expand_aliases; alias ls=a\nls", `hash -p ~/stubs/a ls; ls`, `compgen -C a x`, `mapfile -C a -c 1 <<< 1`, `jobs -x a`, `source <(echo a)`,
	"echo `echo \\`a\\``", "cat <<E\nE\\\n\na\nE", ": $(cat <<E\nE)\na\nE\n)", "cat <<E\n$(: '\nE\na\n')\nE", `command_not_found_handle() { a; }; missing`,
	`cd missing; a`, `no || cd src; a`, `exit > missing/x; a`, "{ cd src; : $((1/0)); cd ..; }\na", `trap 'cd src' DEBUG; a`, `CDPATH=src; cd deep; a`, `cd missing/..; a`,
	`shopt -s dotglob; a src/*`, `set -f; a *`, `shopt -s nullglob; a none*`, `GLOBIGNORE=x; a src/*`, `v=x; vy=2; a $v{y,z}`, `a {$,x}HOME`, `a x{},y}`, `a $'x\0y' $'\cA'`,
	`find src -name '*.js' -exec a {} +`, `find src -name x.txt -execdir a {} \;`, `ls | xargs -I{} a x{}`, `echo 1 2 | xargs -n1 a`, `set -k; a v=1`,
	"echo \"$\\\n(a)\"", "cat <\\\n(a)", `v='x[$(a)]'; BASHPID+=v`, `time -- a`, `time -p -- a | b`, `v=(x)#; a`, `v=(1 2); for v in x; do a ${v[1]}; done`,
	`a src/["!"m]ain.js`, `a {x},y}`, `a $'x\400y'`, `coproc a; wait`, `v='x[$(a)]'; : {$,x}[v]`, `: {Y..b}'$(a)'\'`, `v=(x $unset); a "${v[@]}"y`,
}
