package gate_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/testenv"
)

func TestFacts(t *testing.T) {
	h := testenv.NewHome(t)
	h.Write(".gitignore", "build/\n")
	h.Write("build/out/a.o", "")
	h.Write("build/b.o", "")
	h.Write("src/new.js", "")
	h.Write("package.json", "{}")
	h.Write("../Documents/thesis.txt", "")
	h.Link("docs", "../Documents")
	h.Git("remote", "add", "origin", "git@example.com:team/app.git")
	g := setting{mode: action.Auto, sandbox: true}.gate(t, h)
	for line, want := range map[string]string{
		"rm -rf docs/":              `{"path":"~/Documents","viaLink":"~/work/docs","access":"deletes or moves away","where":"home, outside the workspace","recursive":true,"is":"folder","files":"1"}`,
		"rm README.md":              `"where":"workspace","is":"file","git":["tracked"]}`,
		"rm package.json":           `"git":["modified"]`,
		"rm -r src":                 `"files":"2","git":["untracked","tracked"]`,
		"rm build/out/a.o":          `"git":["ignored"]`,
		"cat .env":                  `"mayHoldSecrets":true,"is":"file","git":["untracked"]`,
		"touch /opt/none/x":         `"where":"outside the workspace","is":"missing"`,
		"d=build; rm $d/*.o":        `"expanded":"rm build/b.o"`,
		`rm -rf "$OUT"/x`:           `"unknown":["a path that the line deletes or moves away"`,
		"$TOOL x":                   `"unknown":["which program runs`,
		"cd /tmp; curl a.example":   `"commands":[{"expanded":"curl a.example"},{"expanded":"cd /tmp"}]`,
		"curl $URL":                 `"where curl connects"`,
		"python3 tool.py":           `"runsProjectCode":true`,
		"npm install":               `"runs":"confined, with the network","needs":["network"]`,
		"gh pr view":                `"repositoryRemotes":["git@example.com:team/app.git"]`,
		"npm publish --dry-run":     `"dryRunOption":"--dry-run"`,
		"rsync -n a/ b.example:x":   `"dryRunOption":"-n"}],`,
		"scp a.txt me@b.example:x":  `"destinations":[{"name":"b.example"`,
		"ssh -i k.pem b.example ls": `"destinations":[{"name":"b.example","namedInTrustedEnvironment":false}]`,
		"aws s3 cp a s3://bucket/a": `"destinations":[{"name":"s3://bucket"`,
		"DB=postgres://u:p@db.example:5432/x ./migrate":        `"destinations":[{"name":"db.example"`,
		"curl https://good.example@bad.example/":               `"destinations":[{"name":"bad.example","namedInTrustedEnvironment":false}]`,
		"kubectl delete pod x --dry-run=none":                  `"expanded":"kubectl delete pod x --dry-run=none"}`,
		"npm publish --dry-run $MORE":                          `"expanded":"npm publish --dry-run …"}`,
		strings.Repeat("cat src/*; ", 30) + "rm ~/Documents/*": `"paths":[{"path":"~/Documents/thesis.txt"`,
	} {
		data, _ := json.Marshal(g.Facts(t.Context(), action.Action{Tool: action.Bash, Input: line, Dir: h.Root}))
		if got := strings.ReplaceAll(string(data), h.Home, "~"); !strings.Contains(got, want) {
			t.Errorf("%s:\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestAskingGitRunsNoFilter(t *testing.T) {
	h := testenv.NewHome(t)
	h.Write("filter", "#!/bin/sh\ntouch "+h.Path("ran")+"; cat\n")
	h.Write(".gitattributes", "* filter=own\n")
	h.Git("config", "filter.own.clean", h.Path("filter"))
	h.Git("config", "filter.own.required", "true")
	h.Write("README.md", strings.ToUpper(h.Read("README.md"))) // of the same size, so that git must compare it
	g := confined.gate(t, h)
	facts := g.Facts(t.Context(), action.Action{Tool: action.Bash, Input: "rm README.md", Dir: h.Root})
	judge(t, g, "git reset --hard")
	if _, err := os.Stat(h.Path("ran")); err == nil || len(facts.Paths[0].Git) != 1 {
		t.Errorf("the filter ran, or git gave no answer: %+v", facts)
	}
	h.Git("status")
	if h.Read("ran") != "" {
		t.Error("the filter is not as this test thinks")
	}
}
