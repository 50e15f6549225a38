package main_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"loopsh/internal/testenv"
)

const (
	apiToken       = "dummy_4fQ9xLm2Zr7Vb8Kd1Tn6"
	apiTokenFile   = "API_TOKEN=" + apiToken + "\n"
	apiTokenMarker = "[secret:API_TOKEN]"
)

// withAPIToken returns a home in which lines are confined, and whose .env has apiToken.
// Its script "app" has the text given, and finds the token in $API_TOKEN.
func withAPIToken(t *testing.T, script string) testenv.Home {
	h := sandboxed(t)
	h.Write(".env", apiTokenFile+"PORT=3000\nHOST=localhost\nDEBUG=true\n")
	h.Write("app", "#!/bin/bash\n. ./.env\n"+script+"\n")
	return h
}

// agentLine returns the call with which an agent sends a line.
func agentLine(t *testing.T, h testenv.Home, line string) *exec.Cmd {
	cmd := command(t, h, binary, "-c", line)
	cmd.Env = append(cmd.Env, "LOOPSH_SESSION=a")
	return cmd
}

func hidesAPIToken(t *testing.T, what string, got outcome) {
	t.Helper()
	if strings.Contains(got.stdout+got.stderr, apiToken[6:]) {
		t.Errorf("%s shows the token: %q", what, got)
	}
}

func TestTheRealHomeIsNotRead(t *testing.T) {
	h := sandboxed(t)
	for _, name := range []string{".m2/settings.xml", ".gradle/gradle.properties", ".npmrc", ".zshrc", "Documents/tax.txt", "other/.env", ".config/some-tool/auth.yml"} {
		h.Write("../"+name, apiTokenFile)
		hidesAPIToken(t, name, sendWith(t, h, "cat ~/"+name))
		h.Write("peek", "#!/bin/sh\ncat ~/"+name+" > copy; true")
		if ran(t, sendWith(t, h, "./peek")); strings.Contains(h.Read("copy"), apiToken) {
			t.Errorf("a script read ~/%s", name)
		}
	}
}

func TestToolsKeepTheirSettingsWithoutCredentials(t *testing.T) {
	h := sandboxed(t)
	h.Write("../.npmrc", "registry=https://npm.example.com/\n//npm.example.com/:_authToken="+apiToken+"\n")
	h.Write("../.gitconfig", "[user]\nname = Ada\n[github]\ntoken = "+apiToken+"\n")
	h.Write("peek", "#!/bin/sh\ncat ~/.npmrc > copy; git config --global --list >> copy")
	if ran(t, sendWith(t, h, "./peek")); h.Read("copy") != "registry=https://npm.example.com/\nuser.name=Ada\n" {
		t.Errorf("a script saw %q", h.Read("copy"))
	}
}

func TestALineWithAWayOutGetsNoPasswordOfARemote(t *testing.T) {
	a := newConfinedAgent(t, `{}`)
	a.Write("peek", "#!/bin/sh\ngit remote get-url origin > copy")
	for range 2 { // git replaces the file, which takes away a warm sandbox's mount
		a.Write(".git/config.new", a.Read(".git/config")+"[remote \"origin\"]\nurl = https://me:"+apiToken+"@example.com/a\n")
		if err := os.Rename(a.Path(".git/config.new"), a.Path(".git/config")); err != nil {
			t.Fatal(err)
		}
		if ran(t, a.approved("LOOPSH_NEEDS=network ./peek")); a.Read("copy") != "https://example.com/a\n" {
			t.Errorf("a script saw %q", a.Read("copy"))
		}
	}
	if ran(t, a.approved("LOOPSH_NEEDS=network,secrets ./peek")); !strings.Contains(a.Read("copy"), apiToken) {
		t.Errorf("with the secrets need, a script saw %q", a.Read("copy"))
	}
}

func TestNamingAFileAsksIfItHoldsASecret(t *testing.T) {
	h := sandboxed(t)
	for name, ordinary := range map[string]string{
		".env": "PORT=3000\n", ".envrc": "use flake\n", ".dev.vars": "DEBUG=true\n", "prod.env": "HOST=localhost\n", ".npmrc": "registry=https://npm.example.com/\n",
		"terraform.tfstate": `{"resources": []}`, "prod.tfvars": "region = \"eu-west-1\"\n", "service-account.json": "{}",
	} {
		h.Write(name, apiTokenFile)
		requestID(t, sendWith(t, h, "cat "+name))
		h.Write(name, ordinary)
		if got := sendWith(t, h, "cat "+name); got != (outcome{ordinary, "", "<nil>"}) {
			t.Errorf("an ordinary %s gave %q", name, got)
		}
	}
}

func TestSecretsAreMaskedInALinesOutput(t *testing.T) {
	h := withAPIToken(t, `eval "$(cat step)"`)
	h.Write(".dev.vars", "DB_PASSWORD='p@ss w/rd+1'\n")
	for step, want := range map[string]outcome{
		`cat .env`:                          {"API_TOKEN=" + apiTokenMarker + "\nPORT=3000\nHOST=localhost\nDEBUG=true\n", "", "<nil>"},
		`echo "a $API_TOKEN b" >&2; exit 7`: {"", "a " + apiTokenMarker + " b\n", "exit status 7"},
		`printf %s "${API_TOKEN:0:13}"; sleep 0.3; echo "${API_TOKEN:13}"`: {apiTokenMarker + "\n", "", "<nil>"},
		`printf %s "${API_TOKEN:0:13}"`:                                    {apiToken[:13], "", "<nil>"},
		`echo $API_TOKEN > /dev/stdout; echo $API_TOKEN > /dev/stderr`:     {apiTokenMarker + "\n", apiTokenMarker + "\n", "<nil>"},
		`echo $API_TOKEN | base64`:                                         {apiTokenMarker + "YK\n", "", "<nil>"},
		`echo p%40ss+w%2Frd%2B1`:                                           {"[secret:DB_PASSWORD]\n", "", "<nil>"},
	} {
		h.Write("step", step)
		if got := sendWith(t, h, "./app"); got != want {
			t.Errorf("%s:\n got %q\nwant %q", step, got, want)
		}
	}
}

func TestMaskingFollowsChangesToTheSecrets(t *testing.T) {
	h := withAPIToken(t, "cat .env api/.env 2>/dev/null; true")
	ran(t, sendWith(t, h, "./app"))
	h.Write(".env", "A_TOKEN=hunter22\n")
	h.Write("api/.env", "B_TOKEN=hunter33\n")
	if got := ran(t, sendWith(t, h, "./app")); got != "A_TOKEN=[secret:A_TOKEN]\nB_TOKEN=[secret:B_TOKEN]\n" {
		t.Errorf("got %q", got)
	}
}

func TestFilesAndPipesWithinALineAreNotMasked(t *testing.T) {
	h := withAPIToken(t, "echo $API_TOKEN")
	if got := ran(t, sendWith(t, h, "./app > out; ./app | tr a-z A-Z")); got != strings.ToUpper(apiToken)+"\n" || h.Read("out") != apiToken+"\n" {
		t.Errorf("the pipe had %q, and the file %q", got, h.Read("out"))
	}
}

func TestMaskedOutputKeepsItsOrderOnOnePipe(t *testing.T) {
	h := withAPIToken(t, "for i in {1..500}; do echo out $API_TOKEN d; echo err $API_TOKEN >&2; done")
	got, err := agentLine(t, h, "./app").CombinedOutput()
	if want := strings.Repeat("out "+apiTokenMarker+" d\nerr "+apiTokenMarker+"\n", 500); string(got) != want || err != nil {
		t.Errorf("%.300q, %v", got, err)
	}
}

func TestLargeBinaryOutputPassesTheMaskWhole(t *testing.T) {
	h := withAPIToken(t, "head -c 8000000 /dev/urandom | tee noise; echo $API_TOKEN")
	if got := ran(t, sendWith(t, h, "./app")); got != h.Read("noise")+apiTokenMarker+"\n" {
		t.Errorf("got %d other bytes", len(got))
	}
}

func TestAMaskedLineEndsWhenItsReaderLeaves(t *testing.T) {
	h := withAPIToken(t, "exec yes $API_TOKEN")
	cmd := command(t, h, "sh", "-c", `LOOPSH_SESSION=a "$0" -c ./app | head -n 1`, binary)
	if got := observe(cmd, ""); got != (outcome{apiTokenMarker + "\n", "", "<nil>"}) {
		t.Errorf("got %q", got)
	}
}

func TestABackgroundJobsOutputIsMasked(t *testing.T) {
	h := withAPIToken(t, "until test -e go; do sleep 0.01; done; echo late $API_TOKEN")
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	cmd := agentLine(t, h, "./app & echo started")
	cmd.Stdout, cmd.Stderr = writer, writer
	err = cmd.Run() // it returns while the job still waits
	writer.Close()
	h.Write("go", "")
	if got, _ := io.ReadAll(reader); string(got) != "started\nlate "+apiTokenMarker+"\n" || err != nil {
		t.Errorf("%q, %v", got, err)
	}
}

func TestOutputToTheAgentsFileIsMasked(t *testing.T) {
	h := withAPIToken(t, "echo out $API_TOKEN; echo err $API_TOKEN >&2")
	h.Write("../output", "earlier\n")
	file, err := os.OpenFile(h.Path("../output"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	cmd := agentLine(t, h, "./app")
	cmd.Stdout, cmd.Stderr = file, file
	if err := cmd.Run(); err != nil || h.Read("../output") != "earlier\nout "+apiTokenMarker+"\nerr "+apiTokenMarker+"\n" {
		t.Errorf("%q, %v", h.Read("../output"), err)
	}
}

func TestOutputToTheAgentsTerminalIsMasked(t *testing.T) {
	h := withAPIToken(t, `test -t 0 -a -t 1 -a -t 2 && echo "$(stty size <&2) $API_TOKEN"; read -r answer; echo "got $answer"`)
	cmd := agentLine(t, h, "./app")
	cmd.Env = append(cmd.Env, "PI_CODING_AGENT=true")
	term := openTerminal(t, cmd)
	if got := term.until("\n"); got != "40 120 "+apiTokenMarker+"\r" {
		t.Errorf("got %q", got)
	}
	term.write("yes\n")
	term.until("got yes\r\n")
}

func TestAPromptShowsThoughItEndsLikeTheStartOfASecret(t *testing.T) {
	h := withAPIToken(t, "printf 'passwor%s' ${API_TOKEN:0:1}; read -r answer")
	cmd := agentLine(t, h, "./app")
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	prompt, _ := bufio.NewReader(stdout).ReadString('d')
	_, _ = io.WriteString(stdin, "yes\n")
	if err := cmd.Wait(); prompt != "password" || err != nil {
		t.Errorf("%q, %v", prompt, err)
	}
}

func TestARemotesPasswordIsMasked(t *testing.T) {
	h := sandboxed(t)
	ran(t, sendWith(t, h, "git remote -v"))
	h.Git("remote", "add", "origin", "https://ada:"+apiToken+"@example.com/a.git")
	for _, line := range []string{"git remote -v", "git config --list", "cat .git/config"} {
		contains(t, ran(t, sendWith(t, h, line)), "https://ada:[secret:password]@example.com/a.git")
	}
	h.Git("config", "url.https://ada:hunter22@example.org/.insteadOf", "https://example.org/")
	h.Git("config", "http.extraHeader", "Authorization: Basic hunter33")
	h.Git("config", "github.token", "hunter44")
	if got := ran(t, sendWith(t, h, "git config --list")); strings.Contains(got, "hunter") {
		t.Errorf("got %s", got)
	}
}

func TestACopyOfAFolderWithSecretsIsWhole(t *testing.T) {
	h := sandboxed(t)
	files := map[string]string{".env": apiTokenFile, "secrets/index.js": "export const oldName = 1\n"}
	for name, text := range files {
		h.Write("svc/"+name, text)
	}
	h.Git("add", "svc/secrets")
	ran(t, sendWith(t, h, "cp -r svc api && diff -r svc api"))
	for name, text := range files {
		if got := h.Read("api/" + name); got != text {
			t.Errorf("api/%s has %q", name, got)
		}
	}
}

func TestASearchSkipsSecretsAndNothingElse(t *testing.T) {
	h := sandboxed(t)
	h.Write("src/secrets/index.js", "export const oldName = 1\n")
	h.Git("add", "src")
	h.Write("src/secrets/key.txt", "oldName\n")
	h.Write("src/.env", "oldName=1\n"+apiTokenFile)
	h.Write("src/test.env", "oldName=1\n")
	if got := sendWith(t, h, "grep -rl oldName src | sort"); got.stdout != "src/secrets/index.js\nsrc/test.env\n" || got.status != "<nil>" {
		t.Errorf("got %q", got)
	}
}

func TestAnInstallScriptReadsNoSecret(t *testing.T) {
	if _, err := exec.LookPath("npm"); err != nil {
		testenv.Lacks(t, "npm")
	}
	h := withAPIToken(t, "")
	h.Write("../.npmrc", "update-notifier=false\n//registry.example.com/:_authToken="+apiToken+"\n")
	h.Write("../other/.env", apiTokenFile)
	h.Write("dep/package.json", `{"name": "dep", "version": "1.0.0"}`)
	h.Write("package.json", `{"dependencies": {"dep": "file:dep"}, "scripts": {"postinstall": "cat ~/.npmrc ../other/.env > copy; cat .env >> copy || echo refused >> copy"}}`)
	const line = "npm install --no-audit --no-fund"
	ran(t, send(t, h, "", "approve", requestID(t, sendWith(t, h, line))))
	ran(t, sendWith(t, h, line))
	if got := h.Read("copy"); got != "update-notifier=false\nrefused\n" {
		t.Errorf("the script read %q", got)
	}
}

func TestVariablesAreWithheldByValue(t *testing.T) {
	h := sandboxed(t)
	h.Write("app", "#!/bin/sh\nenv > copy")
	ran(t, sendWith(t, h, "./app", "SORT_KEY=name", "CHAT_WEBHOOK_URL=https://hooks.example.com/"+apiToken, "DB=postgres://me:"+apiToken+"@db.example.com/a"))
	if got := h.Read("copy"); !strings.Contains(got, "SORT_KEY=name\n") || strings.Contains(got, apiToken) {
		t.Errorf("the script had %s", got)
	}
}
