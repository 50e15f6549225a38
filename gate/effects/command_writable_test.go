package effects_test

import (
	"testing"

	"loopsh/gate/effects"
	"loopsh/internal/testenv"
)

func TestTestsWritable(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	start := effects.Start{
		Places: h.Places, Dir: h.Root, Environ: []string{"PATH=/usr/bin:/bin"},
		Declarations: []string{"earlier() { test -w f; }"},
	}
	for want, lines := range map[bool][]string{
		true: {
			`test -w f`, `[ -w f ]`, `[[ -w f ]]`, `/usr/bin/test -w f`, `[ ! -w f ]`, `[[ -f f && ! ( -w f ) ]]`,
			`[ a = b -o -w f ]`, `[ \( -w = \) ]`, `test -\w f`, `test '-'w f`, `test -{w,} f`, `op=w; test -$op f`,
			`find . -writable`, `gfind -writable`, `find . -type f ! -writable`, `find . -exec test -w {} \; -print`,
			`echo "$(test -w f && echo yes)"`, `cat <([[ -w f ]] && echo yes)`, "cat <<E\n$([ -w f ])\nE",
			`f() { [ -w "$1" ]; }; f a`, `f() { test "$1" a; }; f -w`, `earlier`, `trap '[ -w f ]' EXIT`,
			`bash -c '[[ -w f ]]'`, `eval 'test -w f'`, `ls | xargs -n1 test -w`, `ls | xargs test`,
			`command test -w f`, `builtin [ -w f ]`, `env test -w f`, `timeout 1 find -writable`,
			`test "$OP" f`, `[ "-$OP" f ]`, `[ $ARGS ]`, `[ $A = b ]`,
			`[ ! "$(cat op)" f ]`, `find . "$TEST"`,
			`"$PROGRAM" -w f`, `eval "$CODE"`,
		},
		false: {
			`grep -w a f`, `wc -w f`, `diff -w a b`, `git diff -w`,
			`cat my-work.txt`, `echo test -w f`, `ls # test -w f`,
			`test -r f`, `[ -f "$F" ]`, `[ "$A" = "$B" ]`, `[ ! "$A" != -w ]`, `[ -w ]`, `[`, `test`, `[ $? -eq 0 ]`,
			`[[ $A == -w ]]`, `[[ -x $F ]]`, `find . -name "$NAME"`, `find . -wholename ./a`,
			`bash -c 'grep -w a f'`, `ls | xargs wc -w`,
		},
	} {
		for _, line := range lines {
			fx, err := effects.Of(line, start)
			if err != nil {
				t.Fatalf("%q: %v", line, err)
			}
			if fx.TestsWritable != want {
				t.Errorf("%q: TestsWritable is %v", line, fx.TestsWritable)
			}
		}
	}
}
