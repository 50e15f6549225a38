package gate_test

import (
	"os"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/testenv"
)

func TestAsksBeforeDestroyingWhatUndoCannotRestore(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Write(".gitignore", "node_modules\ndist\nout\ndata\n*.db\n*.log\n")
	const large = 1 << 42 // sparse, and more than a disk has free
	for name, size := range map[string]int64{
		"huge": large, "assets/video": large, "assets/a.txt": 1, "new/a.txt": 1, "newer/video": 1,
		"app.db": 3 << 20, "var/app.db": large, "run.log": 1, "dist/bundle": 1, "out/results": large, "data/7": 1,
		"data/big": large, "node_modules/x/lib": large, "node_modules/.package-lock.json": 1,
	} {
		h.Write(name, "")
		if err := os.Truncate(h.Path(name), size); err != nil {
			t.Fatal(err)
		}
	}
	h.Link("alias", "huge")

	expect(t, h, confined, action.Ask,
		"rm huge", "rm -r assets", "rm assets/*", "cd assets && rm video", ": > huge", "echo x > alias", "cp README.md huge", "mv README.md huge",
		"sed -i s/a/b/ huge", "truncate -s0 huge", "dd if=/dev/zero of=huge", "gzip huge", "echo | tee huge", "bash -c 'rm huge'",
		"find . -name video -delete", "find assets -type f -exec rm {} +", "cp -r newer/. assets", "rm -r var", "rm -rf data", `rm -r "data/$X"`,
		"mv huge /tmp/", "rm -rf out", "mv assets node_modules/", "mv huge x && rm x", "mv huge x; echo > x", "mv huge new/; rm -r new",
		"mv huge x; mv README.md x", "mv assets media; rm media/video", "mv README.md huge new/; mv package.json new/huge", "mv huge new/a/b; rm -r new",
		"cp -r assets copy && rm -r assets")
	expect(t, h, confined, action.Allow,
		"rm README.md", "rm -r src", "rm alias", "rm app.db", "rm data/7", "rm -rf node_modules dist", "rm run.log", "make > run.log", "rm missing",
		"echo >> huge", "echo | tee -a huge", "touch huge", "chmod +x huge", "mkdir -p assets data", "cp huge copy", "cp -r new/. assets", "cp README.md assets/",
		"mv huge assets/", "mv assets media", "mv huge assets src/", "mv huge x; mv assets xy; rm README.md",
		"mv data old-data", "mv assets dist/", "find . -name '*.txt' -delete", "rm -rf /tmp/x", `rm "$X"`)
	expect(t, h, bypass, action.Allow, "rm huge")
	expect(t, h, confined.with("allow", `"Bash(rm:*)"`), action.Ask, "rm huge", "rm -rf out")
	expect(t, h, bare.with("allow", `"Bash(rm:*)"`), action.Allow, "rm app.db", "rm -rf node_modules dist")
	expect(t, h, exactly("rm huge"), action.Allow, "rm huge")
	expect(t, h, setting{user: `{"undo": {"enabled": false}, "permissions": {"allow": ["Bash(rm:*)"]}}`}, action.Allow, "rm huge")
	each := confined
	each.user = `{"permissions": {"allow": ["Bash(npm install:*)"], "matchEachCommand": true}}`
	expect(t, h, each, action.Ask, "npm install && rm huge")

	banned := confined.with("deny", `"Bash(rm:*)"`).gate(t, h)
	for folder, want := range map[string]action.Decision{"dist": allow, "node_modules": allow, "out": deny} {
		if v := banned.JudgeNested(t.Context(), []string{"rm", "-rf", folder}, h.Root); v.Decision != want {
			t.Errorf("a script that clears %s: %s, want %s", folder, v.Decision, want)
		}
	}

	g := confined.gate(t, h)
	v := judge(t, g, "rm -r assets")
	if !strings.Contains(v.Reason, "deletes assets/video, which is too large to keep") {
		t.Error(v.Reason)
	}
	g.Undo = nil
	if judge(t, g, "rm -r src").Decision != action.Ask || judge(t, g, "echo > fresh").Decision != action.Allow {
		t.Error("with no undo, just what destroys something should ask")
	}
}
