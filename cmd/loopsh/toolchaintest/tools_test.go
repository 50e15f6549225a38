package toolchaintest_test

import (
	"os"
	"testing"
)

func TestMake(t *testing.T) {
	m := newMachine(t, "make", "cc")
	m.Write("main.c", "#include <stdio.h>\nint main(void) { puts(\"passed\"); }\n")
	m.Write("Makefile", "test: main\n\t./main\n")
	m.expect(m.unasked("make test"), "passed")
}

func TestUvx(t *testing.T) {
	m := newMachine(t, "uvx")
	m.keepsHome(func() { m.expect(m.approved("uvx first"), "this is first") })
}

func TestToolThatThePersonInstalled(t *testing.T) {
	m := newMachine(t, "uv")
	m.env = append(m.env, "PATH="+m.Path("../.local/bin")+":"+os.Getenv("PATH"))
	m.person("uv tool install first")
	m.keepsHome(func() { m.expect(m.unasked("first"), "this is first") })
}

func TestUnknownToolKeepsItsState(t *testing.T) {
	m := newMachine(t)
	m.Write("../tools/counter/bin/counter", "#!/bin/sh\n. \"${0%/bin/*}/lib/count.sh\"\n")
	m.Write("../tools/counter/lib/count.sh", `
		for dir in ~/.counter ~/.config/counter ~/.cache/counter ~/.local/share/counter
		do mkdir -p "$dir" && printf + >> "$dir/runs" && cat "$dir/runs" || exit; done`)
	m.env = append(m.env, "PATH="+m.Path("../tools/counter/bin")+":"+os.Getenv("PATH"))
	m.keepsHome(func() {
		m.expect(m.unasked("counter"), "++++")
		m.env = append(m.env, "LOOPSH_SESSION=later")
		m.expect(m.unasked("counter"), "++++++++")
	})
}

func TestXDGFoldersAnywhereAreWritable(t *testing.T) {
	m := newMachine(t)
	m.Write("tool.sh", `mkdir -p "$XDG_CACHE_HOME/tool" "$XDG_DATA_HOME/tool" && echo saved`)
	m.env = append(m.env, "XDG_CACHE_HOME=/no/such/cache", "XDG_DATA_HOME="+m.Path("../.data"))
	m.keepsHome(func() { m.expect(m.unasked("sh tool.sh"), "saved") })
	// One that names a part of the system does not cover it.
	m.env = append(m.env, "XDG_CACHE_HOME=/usr")
	m.expect(m.unasked("ls /usr"), "bin")
}

func TestGitLFS(t *testing.T) {
	m := newMachine(t, "git-lfs")
	m.person(`git lfs install; git lfs track '*.bin'; echo a > a.bin; git add .gitattributes a.bin; git commit -qm Large
		echo b > a.bin`)
	m.expect(m.unasked("git status --short"), " M a.bin")
	m.expect(m.unasked("git diff"), "+oid sha256:")
	m.expect(m.approved("git lfs status"), "a.bin (LFS")
	m.approved("git commit -qam Larger")
	m.expect(m.person("git lfs fsck; git lfs ls-files"), "* a.bin")
}

func TestCachedPreCommitHook(t *testing.T) {
	m := newMachine(t, "pre-commit")
	m.Write("../hooks/.pre-commit-hooks.yaml",
		"- {id: check, name: check, entry: check.sh, language: script, verbose: true}\n")
	m.Write("../hooks/check.sh", "#!/bin/sh\necho the hook ran\n")
	m.Write(".pre-commit-config.yaml", "repos:\n- {repo: "+m.Path("../hooks")+", rev: v1.0, hooks: [{id: check}]}\n")
	// With an unstaged change, the person's commit leaves a patch in the cache.
	m.person(`(cd ~/hooks; git init -q; git add -A; git commit -qm Hooks; git tag v1.0)
		pre-commit install --install-hooks; git add .pre-commit-config.yaml
		echo more >> README.md; git commit -qm Hooks
		rm -rf ~/hooks; ls ~/.cache/pre-commit/patch*`)
	m.Write("patches.sh", "cat ~/.cache/pre-commit/patch* 2>/dev/null | grep more || echo no patch\n")
	m.keepsHome(func() {
		m.expect(m.approved("git commit -am Second"), "the hook ran")
		m.expect(m.unasked("sh patches.sh"), "no patch")
	})
}

func TestHeadlessChromium(t *testing.T) {
	m := newMachine(t, "chromium")
	m.Write("page.html", "<script>document.write('made by ' + 'a script')</script>")
	line := "chromium --headless --disable-gpu --no-first-run " +
		"--disable-background-networking --disable-component-update"
	if os.Geteuid() == 0 {
		line += " --no-sandbox"
	}
	m.keepsHome(func() { m.expect(m.approved(line+" --dump-dom page.html"), "made by a script") })
}
