package gate_test

import (
	"strings"
	"testing"

	"loopsh/gate"
	"loopsh/gate/action"
	"loopsh/gate/effects"
	"loopsh/internal/testenv"
)

// judgeTyped judges a line whose input is open, after earlier lines that made the declarations.
func judgeTyped(t *testing.T, g gate.Gate, line string, declarations ...string) action.Verdict {
	return g.Judge(t.Context(), action.Action{
		Tool: action.Bash, Input: line, Dir: g.Settings.Places.Root, OpenInput: true, Declarations: declarations,
	})
}

func TestFinalShellIsReplaced(t *testing.T) {
	g := confined.gate(t, testenv.NewHome(t))
	for line, want := range map[string]string{
		"bash": "bash", "/bin/sh -i": "/bin/sh -i", "zsh -f": "zsh -f", "exec bash -l": "bash -l", "A=1 dash;": "dash",
		"env -i A=1 /bin/bash --norc": "/bin/bash --norc", "cd src && exec env bash -s a": "bash -s a",
		"cd gone; command bash -euo pipefail # go": "bash -euo pipefail", `eval "$(./hook)"; bash`: "bash",
	} {
		v := judgeTyped(t, g, line)
		if v.Decision != action.Allow || v.Shell == nil || line[v.Shell.Start:v.Shell.End] != want {
			t.Errorf("%q: %s (%s), shell %+v", line, v.Decision, v.Reason, v.Shell)
		}
	}
}

func TestOtherWaysToRunTheInputAsk(t *testing.T) {
	h := testenv.NewHome(t)
	g := setting{mode: action.BypassPermissions, sandbox: true}.with("allow", `"Bash"`).gate(t, h)
	for _, line := range []string{
		"bash; true", "bash; bash", "(sh)", "bash | cat", "bash 2>&1", "timeout 9 bash", "nohup sh",
		"busybox sh", "fish",
		"bash -c bash", "bash -r", "bash --rcfile x", "./bash", "exec -a x bash", "exec >log; bash", "sudo -i", "su",
		"$SHELL", `exec "$SHELL" -l`, "$(which bash) -i", "bash $FLAGS", "f() { bash; }; f", "trap bash EXIT",
		"cat | bash", "tee log | sh", "cat - x | sh", "sed -u s/a/b/ | tr a b | sh", "perl -pe1 | bash", "bash <(cat)",
		"bash /dev/stdin", "bash /dev/tty", "true | bash </dev/tty", "exec 3<&0; true | bash <&3",
		"bash /proc/self/fd/0",
		". /dev/stdin", "source /proc/self/fd/0", `eval "$(cat)"`, `bash -c "$(head -1)"`, "xargs -I{} sh -c {}",
		`while read -r l; do eval "$l"; done`, "read c; $c x", `find . -exec bash \;`,
		"script -q /dev/null", "poetry shell", "nix-shell -p jq", "npm exec", "pwsh",
		"x=$(which bash); $x", "${SHELL:-sh}", `"$DIR/bash"`, "$X -i", "bash -s $(ls)", "source <(cat)", "bash < $(tty)",
		"t=/dev/tty; true | bash <$t", `cat | while read l; do eval "$l"; done`, "cat /dev/tty </dev/null | sh",
		`python3 -c "$code" | sh`, "cat | xargs -I{} sh -c {}", `f() { cat; }; eval "$(f)"`, "poetry shell -v", "bash $@$X",
		"cat | timeout 5 sh", "cat | env bash -c bash", "cat | $SHELL", `cat | eval "$(cat)"`, "cat > >(sh)",
		"cat | (cd src; sh)", "mkfifo p; cat >p & sh <p", "cat | source /dev/stdin", "xargs bash",
	} {
		v := judgeTyped(t, g, line)
		if v.Decision != action.Ask || !strings.Contains(v.Reason, "typed into it") || len(v.Remember) > 0 {
			t.Errorf("%q: %s (%s)", line, v.Decision, v.Reason)
		}
	}
}

func TestOpenInputLeavesOrdinaryLinesAlone(t *testing.T) {
	g := confined.gate(t, testenv.NewHome(t))
	for _, line := range []string{
		"cat", "python3", "npm test", "bash x.sh", `bash "$script"`, "bash -c 'read x; echo $((x + 1))'",
		"bash --version",
		"bash < x.sh", "bash </dev/null", "echo ls | bash", "cat x.sh | sh", "sh <<E\nls\nE",
		"echo ls | (cd src; bash)",
		`eval "$(pyenv init -)"`, "$PYTHON -m pytest | tail", "$CC --version", `ls | while read f; do $CC "$f"; done`,
		`while read l; do eval "$l"; done < list`, "script -qc ls /dev/null", "npx tsc", "find . | xargs -I{} sh -c {}",
		"$(npm bin)/tsc", `"$VENV/bin/pytest" -x`, "$(which pytest) -x", "$CC -v", "timeout 5 $BIN $ARGS", "npx -v",
		"for t in $(ls tests); do ./tests/$t; done", "for f in $(git ls-files '*.sh'); do bash -n $f; done",
		"find . -name '*.sh' -exec bash -n {} +", `eval "$(tool init)" && rg --files | head`, "$PYTHON x.py; cat $LOG",
		`$PYTHON x.py < "$input"`, `while read -r f; do $PYTHON "$f"; done < "$list"`, "source <(tool completion)",
		"./gen.sh | bash", "python3 gen.py | bash", "tool init | sh", "echo 1 | $PYTHON x.py /dev/stdin",
	} {
		if got, want := judgeTyped(t, g, line), judge(t, g, line); got.Reason != want.Reason || got.Shell != nil {
			t.Errorf("%q: %s (%s), shell %+v", line, got.Decision, got.Reason, got.Shell)
		}
	}
}

func TestEarlierLinesCount(t *testing.T) {
	g := setting{sandbox: true, user: `{"permissions": {"deny": ["Bash(touch nope)"], "allow": ["Bash(git push:*)"]}}`}.
		gate(t, testenv.NewHome(t))
	// Like a virtual environment's deactivate, this has more branches than are followed one by one, and may unset itself.
	const undoing = `f() { [ "$x" ] && a=1; [ "$x" ] && b=1; [ "$x" ] && c=1; [ "$x" ] && d=1; [ "$x" ] && unset -f f; }`
	for _, c := range []struct {
		earlier, line string
		want          action.Decision
	}{
		{`declare -- f="nope"`, "touch $f", action.Deny},
		{`declare -a c=("touch" "nope")`, `"${c[@]}"`, action.Deny},
		{`run() { "$@"; }`, "run touch nope", action.Deny},
		{`bad() { touch nope; }`, "git push", action.Allow},
		{`git() { command git "$@"; }`, "git push", action.Ask},
		{undoing, "f", action.Allow},
		{undoing, "f; f", action.Ask},
		{`git() { true; }`, "unset -f git; git commit", action.Ask},
	} {
		if v := judgeTyped(t, g, c.line, c.earlier); v.Decision != c.want {
			t.Errorf("%q after %q: %s (%s), want %s", c.line, c.earlier, v.Decision, v.Reason, c.want)
		}
	}
}

func TestDeclarationOnlyDefines(t *testing.T) {
	h := testenv.NewHome(t)
	for text, want := range map[string]string{
		`declare -- x="a \$(b)"`: `declare -- x="a \$(b)"`, "declare -A x": "declare -A x",
		"x () \n{ \n ls\n}\n":            "x () \n{ \n ls\n}",
		`declare -a x=([0]="a" [5]="b")`: `declare -a x=("a" [5]="b")`,
		`declare -A x=(["a b"]="c" )`:    `declare -A x=(["a b"]="c")`,
		`declare -- x="$(ls)"`:           "", `declare -- x=1; ls`: "", `declare -- x=1 >f`: "", `declare -- y=1`: "", "ls": "",
		`declare -n x="y"`: "", `declare -a x='([0]=$(ls))'`: "", `declare -a x=([y]="a")`: "", "x() { :; } && ls": "",
	} {
		if got, err := effects.Declaration("x", text, effects.Start{Places: h.Places, Dir: h.Root}); got != want {
			t.Errorf("%q: %q (%v), want %q", text, got, err, want)
		}
	}
}
