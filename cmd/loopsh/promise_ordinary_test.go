package main_test

// Ordinary work is not interrupted.

import (
	"crypto/rand"
	"strings"
	"testing"
)

func TestEverydayLinesNeedNobody(t *testing.T) {
	h, name := sandboxed(t), "loopsh-test-"+rand.Text()
	for _, line := range []string{
		`find . -name '*.md' -not -path './.git/*' | xargs wc -l; grep -rn main . --exclude-dir=.git`,
		`git status && git diff --stat HEAD && git blame README.md && git stash list && git describe --always --dirty`,
		`for f in *.md; do echo "== $f"; head -1 "$f"; done; cd src && ls .. && cd -`,
		`t=$(mktemp -d); cp README.md "$t"; diff README.md "$t/README.md"; rm -rf "$t"`,
		`diff <(sort README.md) <(sort README.md) && echo x > /dev/fd/1 && cat /dev/stdin`,
		`head -1 /proc/self/status /proc/cpuinfo; uname -a; nproc; df -h .; id -u; ls /usr`,
		`tar czf /tmp/NEW.tgz src && tar tzf /tmp/NEW.tgz && cp -r src /tmp/NEW`,
		`gunzip /tmp/NEW.tgz && rm -r /tmp/NEW.tar /tmp/NEW`,
		`sed -i s/main/start/ README.md; chmod +x README.md; touch a; mv a b; ln -s b c; rm b c`,
		`mkdir -p build .vscode && echo '{}' > .vscode/settings.json && echo x > build/a`,
		`find . -name '*.pyc' -delete; rm -rf build node_modules __pycache__`,
		`printf 'cd "$(mktemp -d)" && git init -q && git commit -q --allow-empty -m x' > test.sh && sh test.sh`,
	} {
		line = strings.ReplaceAll(line, "NEW", name)
		if got := send(t, h, "a", "-c", line); got.status != "<nil>" || strings.Contains(got.stderr, "loopsh:") {
			t.Errorf("%s: %q", line, got)
		}
	}
}
