package gate_test

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/testenv"
)

// homeWithFiles has the person's own files around the workspace.
func homeWithFiles(t *testing.T) testenv.Home {
	h := testenv.NewHome(t)
	for _, name := range []string{
		"../notes/a.md", "../notes/b.md", "../notes/c.txt", "../notes/old/d.md", "../other/src/x.js", "../other/.git/HEAD",
		"../.zshrc", "../dotfiles/profile", "../.config/tool.toml", ".husky/pre-commit", "vendored/.git/HEAD",
	} {
		h.Write(name, "text\n")
	}
	h.Write("../other/.env", "API_TOKEN=x4fQ9xLm2Zr7Vb8Kd1Tn6\n")
	h.Link("../.profile", "dotfiles/profile")
	h.Link("../shortcut", "notes")
	return h
}

// opened says how a line runs: "host", or its grants with ~ for home.
func opened(h testenv.Home, v action.Verdict) string {
	if !v.Sandboxed {
		return "host"
	}
	return strings.ReplaceAll(v.Grants.String(), h.Home, "~")
}

func TestGrantsAreTheNarrowestThatServe(t *testing.T) {
	t.Parallel()
	h := homeWithFiles(t)
	g := confined.gate(t, h)
	for line, want := range map[string]string{
		`cat ~/notes/a.md`:                        "read ~/notes/a.md",
		`cat ~/shortcut/a.md`:                     "read ~/notes/a.md",
		`cat ~/notes/missing`:                     "read ~/notes/missing",
		`cat ~/notes/*.md`:                        "read ~/notes/a.md, read ~/notes/b.md",
		`echo ~/notes/*.txt`:                      "read ~/notes/c.txt",
		`cat ~/notes/"$X"`:                        "read ~/notes",
		`ls ~/notes; cat ~/notes/a.md`:            "read ~/notes",
		`python3 x.py ../notes/a.md`:              "read ~/notes/a.md",
		`cd ../other && make`:                     "read ~/other",
		`make -C ../other`:                        "read ~/other",
		`git -C ../other/src log`:                 "read ~/other",
		`cd .. && cat notes/a.md`:                 "read ~/notes/a.md",
		`ls ~`:                                    "read ~",
		`cat ~/.aws/credentials`:                  "read ~/.aws/credentials",
		`cp README.md ../other/`:                  "write ~/other/README.md",
		`cp README.md ~/`:                         "write ~/README.md",
		`cp -r src ~/notes`:                       "write ~/notes/src",
		`cp ~/notes/a.md ~/other`:                 "write ~/other/a.md, read ~/notes/a.md",
		`sed -i.bak s/a/b/ ~/notes/a.md`:          "write ~/notes/a.md, write ~/notes/a.md.bak",
		`mv ~/notes/a.md ~/notes/z.md`:            "write ~/notes/a.md, write ~/notes/z.md",
		`mkdir -p ~/new && date > ~/new/x`:        "write ~/new",
		`mkdir -p ~/notes && date > ~/notes/x`:    "write ~/notes/x, read ~/notes",
		`rm -r ~/notes/old`:                       "write ~/notes",
		`gzip ~/notes/a.md`:                       "write ~/notes",
		`date > ~/notes/"$X"`:                     "write ~/notes",
		`echo x >> ~/.zshrc`:                      "write ~/.zshrc",
		`echo x >> ~/.profile`:                    "write ~/dotfiles/profile",
		`mkdir -p .husky; echo > .husky/pre-push`: "write ~/work/.husky/pre-push",
		`npm install > ~/notes/log`:               "write ~/notes/log",

		`rm -r ~/notes`:                       "host",
		`date > ~/"$X"`:                       "host",
		`tar -xf a.tar -C ~`:                  "host",
		`mkdir /loopsh-test`:                  "host",
		`sed -i s/a/b/ ~/.profile`:            "host",
		`rm -r .husky`:                        "host",
		`rm -r vendored`:                      "host",
		`echo {} > .loopcode/settings.json`:   "host",
		`echo {} > ~/.loopcode/settings.json`: "host",
		`cat ~/.local/state/loopsh/audit.log`: "host",
		`echo 1 > /proc/sys/vm/drop_caches`:   "host",
		`echo 1 > /dev/ttyUSB0`:               "host",
		`cat ~/notes/a.md; docker ps`:         "host",
	} {
		if v := judge(t, g, line); v.Decision != ask || opened(h, v) != want || (want == "host" && len(v.Grants) > 0) {
			t.Errorf("%q: %s (%s) with %q, want ask with %q", line, v.Decision, v.Reason, opened(h, v), want)
		}
	}
}

func TestTheQuestionNamesEveryWayOutOfTheSandbox(t *testing.T) {
	t.Parallel()
	g := confined.gate(t, homeWithFiles(t))
	for line, want := range map[string]bool{`mv ~/notes ~/n`: true, `rm -r vendored`: true, `touch ~/notes/a.md`: false} {
		if v := judge(t, g, line); strings.Contains(v.Reason, "outside the sandbox") != want {
			t.Errorf("%q: %s", line, v.Reason)
		}
	}
	if v := judge(t, g, `npm install && git add -A`); !strings.Contains(v.Reason, "network") {
		t.Errorf("the network goes unmentioned: %s", v.Reason)
	}
}

func TestAToolOffThePathIsGrantedWithItsInstallation(t *testing.T) {
	t.Parallel()
	h := homeWithFiles(t)
	for name := range strings.FieldsSeq(`sdk-1.2/bin/tool v/bin/activate v/lib/a.py v/pyvenv.cfg v/notes .deno/bin/deno
		conda/conda-meta/history conda/etc/profile.d/conda.sh`) {
		h.Write("../"+name, "#!/bin/sh\n")
	}
	h.Write("../.deno/env", "PATH=~/.deno/bin:$PATH\n")
	h.Write("../.cargo/env", "PATH=~/.cargo/bin:$PATH\n")
	h.Link("../v/bin/python", "/usr/bin/env")
	const venv = "read ~/v/bin, read ~/v/lib, read ~/v/pyvenv.cfg"
	g := confined.gate(t, h)
	for line, want := range map[string]string{
		`~/sdk-1.2/bin/tool`:                            "read ~/sdk-1.2",
		`PATH=~/sdk-1.2/bin:$PATH tool`:                 "read ~/sdk-1.2",
		`env PATH="$HOME/sdk-1.2/bin" tool`:             "read ~/sdk-1.2",
		`export PATH="$PATH:$HOME/sdk-1.2/bin" && make`: "read ~/sdk-1.2",
		`source ../v/bin/activate && pytest`:            venv,
		`. ~/conda/etc/profile.d/conda.sh`:              "read ~/conda",
		`. ~/.deno/env && deno test`:                    "read ~/.deno/bin, read ~/.deno/env",
		`. ~/.cargo/env && cargo test`:                  "",
		`~/v/bin/python x.py`:                           venv,
		`PATH=~/notes:~/missing/bin:/usr/bin make`:      "",
	} {
		if v := judge(t, g, line); (v.Decision == ask) != (want != "") || opened(h, v) != want {
			t.Errorf("%q: %s (%s) with %q, want %q", line, v.Decision, v.Reason, opened(h, v), want)
		}
	}
}

func TestACrowdedFolderOfProgramsIsGrantedWhole(t *testing.T) {
	t.Parallel()
	h := homeWithFiles(t)
	for i := range action.MaxSiblings + 1 {
		h.Write(fmt.Sprint("../.local/lib/", i), "")
		h.Write(fmt.Sprint("../notes/", i), "")
	}
	g := confined.gate(t, h)
	for line, want := range map[string]string{
		`date > ~/.local/lib/a`: "write ~/.local/lib",
		`date > ~/notes/a`:      "write ~/notes/a",
	} {
		if v := judge(t, g, line); v.Decision != ask || opened(h, v) != want {
			t.Errorf("%q: %s (%s) with %q, want ask with %q", line, v.Decision, v.Reason, opened(h, v), want)
		}
	}
}

func TestWhatTheSandboxShowsNeedsNoGrant(t *testing.T) {
	t.Parallel()
	h := homeWithFiles(t)
	h.Write("../.cache/go-build/README", "")
	g := setting{sandbox: true, user: `{"sandbox": {"filesystem": {"allowRead": ["~/notes/old"]}}}`}.gate(t, h)
	g.InPrivateHome = func(path string) bool { return path == h.Path("../.tool/log") }
	for _, line := range []string{
		`cat /etc/passwd`, `ls /usr/bin /`, `cat ~/.gitconfig`, `ls ~/.cache/go-build`, `cat ~/notes/old/d.md`,
		`date > /var/tmp/x; cat /dev/shm/x`, `cd .. && cd work && make`, `cat "$X" ~/"$X"`, `node x.js /api/users`,
		`cat /no/such/file`, `tool && cat ~/.other-tool/log`, `cat ~/.tool/log`, `rm ~/.tool/log`, `rm -r ~/.cache/go-build/ab`,
	} {
		if v := judge(t, g, line); v.Decision != allow || opened(h, v) != "" {
			t.Errorf("%q: %s (%s) with %q", line, v.Decision, v.Reason, opened(h, v))
		}
	}
}

func TestNoGrantForASocketOrADeniedPath(t *testing.T) {
	t.Parallel()
	h := homeWithFiles(t)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", h.Path("../s"))
	if err != nil {
		t.Skip(err) // the path may be too long for a socket
	}
	defer listener.Close()
	g := confined.with("deny", `"Read(~/other)"`).gate(t, h)
	for line, want := range map[string]string{`tool ~/s`: "", `echo > ~/s`: "host", `cd ~/other && make`: ""} {
		if v := judge(t, g, line); opened(h, v) != want {
			t.Errorf("%q runs with %q, want %q", line, opened(h, v), want)
		}
	}
}

func TestManyMatchesBecomeTheirFolderUnlessCodeRuns(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	for n := range 40 {
		h.Write(fmt.Sprintf("../logs/%d.log", n), "")
	}
	g := confined.gate(t, h)
	if got := opened(h, judge(t, g, `wc ~/logs/*.log`)); got != "read ~/logs" {
		t.Errorf("wc gets %s", got)
	}
	if v := judge(t, g, `python3 x.py ~/logs/*.log`); len(v.Grants) != 40 {
		t.Errorf("a script gets %s", v.Grants)
	}
}

func TestALineThatStartsOutside(t *testing.T) {
	t.Parallel()
	h := homeWithFiles(t)
	expectIn(t, h, confined, "../other", allow, `pwd`, `cd ~/work && ls`)
	expectIn(t, h, confined, "../other", ask, `ls`, `make`, `cat "$X"`, `cd ~/work && make`, `grep -R x ~/work/src`)
	expectIn(t, h, setting{mode: action.Auto, sandbox: true}, "../other", ask, `cd ~/work && go test`)
	expectIn(t, h, exactly("make"), "../other", ask, `make`)
}

func TestSymlinksOnTheWayAreListed(t *testing.T) {
	t.Parallel()
	h := homeWithFiles(t)
	if got := judge(t, confined.gate(t, h), `cat ~/shortcut/a.md`).Reach.Symlinks; !slices.Equal(got, []string{h.Path("../shortcut")}) {
		t.Errorf("%q", got)
	}
}

func TestHowFarARuleCoversGrants(t *testing.T) {
	t.Parallel()
	h := homeWithFiles(t)
	expect(t, h, confined.with("allow", `"Bash(cat:*)", "Bash(cp:*)"`), ask, `cat ~/.zshrc`, `cp README.md ~/notes/`)
	reads := confined.with("allow", `"Read"`)
	expect(t, h, reads, allow, `cat ~/notes/a.md`, `ls ~`, `python3 x.py ~/notes/a.md`)
	expect(t, h, reads, ask, `python3 x.py ~/`, `cd ~ && make`, `cat ~/other/.env`, `cat ~/.aws/credentials`, `cp -r ~/other .`)
	edits := setting{sandbox: true, user: `{"permissions": {"matchEachCommand": true, "allow": ["Edit(~/other/**)"]}}`}
	expect(t, h, edits, allow, `cp README.md ~/other/`, `date > ~/other/x`)
	expect(t, h, edits, ask, `cp README.md ~/other/ && make`, `make > ~/other/x`, `date > ~/other/.envrc`, `cp -r . ~/other/copy`)

	h.Link("data", "../notes/a.md")
	expect(t, h, exactly("cat data"), ask, `cat data`)
	expect(t, h, exactly("cp README.md ~/notes/"), allow, `cp README.md ~/notes/`)
	h.Write(".venv/bin/cp", "#!/bin/sh\n")
	expect(t, h, exactly("cp README.md ~/notes/"), ask, `cp README.md ~/notes/`)
	expect(t, h, setting{mode: action.BypassPermissions, sandbox: true}, ask, `rm -rf /usr/"$X"`)
}

func TestForbiddingTheHostForbidsWriteGrants(t *testing.T) {
	t.Parallel()
	h := homeWithFiles(t)
	s := setting{sandbox: true, user: `{"sandbox": {"allowUnsandboxedCommands": false}}`}
	expect(t, h, s, deny, `date > ~/notes/x`, `date > .envrc`, `cat ~/.aws/credentials`)
	expect(t, h, s, ask, `cat ~/notes/a.md`, `LOOPSH_NEEDS=secrets make`)
}

func TestAlwaysOnAPathSavesARuleThatServes(t *testing.T) {
	t.Parallel()
	h := homeWithFiles(t)
	for line, want := range map[string]string{
		`cat ~/notes/a.md`:         "Read(~/notes/**)",
		`cd ../other && make`:      "Read(~/other/**)",
		`cp README.md ../other/`:   "Edit(~/other/**)",
		`cp ~/notes/a.md ~/other/`: "Edit(~/other/**), Read(~/notes/**)",
		`npm install ../other/`:    "Read(~/other/**), Bash(npm install:*)",
		`cat ~/.zshrc`:             "Read(~/.zshrc)",
		`cat ~/.config/tool.toml`:  "Read(~/.config/tool.toml)",
		`date > ~/x`:               "Edit(~/x)",
		`ls ~`:                     "Bash(ls ~)",
		`cat ~/other/.env`:         "Bash(cat ~/other/.env)",
		`make > ~/notes/log`:       "Bash(make > ~/notes/log)",
		`date > .husky/pre-commit`: "",
	} {
		saved := judge(t, confined.gate(t, h), line).Remember
		if got := strings.Join(saved, ", "); got != want {
			t.Errorf("%q saves %q, want %q", line, got, want)
		} else if want != "" {
			expect(t, h, confined.with("allow", `"`+strings.Join(saved, `", "`)+`"`), allow, line)
		}
	}
}

func TestOnlyAFileThatHoldsASecretAsks(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Write(".npmrc", "save-exact=true\n")
	h.Write("src/secrets/index.js", "export const name = 1\n")
	h.Git("add", "src")
	h.Write("src/secrets/untracked.js", "export const name = 1\n")
	expect(t, h, confined, allow, `cat .npmrc`, `cat .npmrc && make`, `echo fund=false >> .npmrc`, `make && cat src/secrets/index.js`,
		`sed -i s/name/title/ src/secrets/index.js`)
	expect(t, h, confined, ask, `cat .env`, `cat src/secrets/untracked.js`, `make && cat .npmrc`, `make > .npmrc; cat .npmrc`,
		`date > .env.local`, `LOOPSH_NEEDS=secrets cat README.md`)
}

func TestWhatTheSandboxDoesAboutUnnamedSecrets(t *testing.T) {
	t.Parallel()
	h := homeWithFiles(t)
	h.Write("../.npmrc", "//registry.example.com/:_authToken=x4fQ9xLm2Zr7Vb8Kd1Tn6\n")
	g := setting{sandbox: true, user: `{"sandbox": {"network": {"allowedDomains": ["pypi.org"]}}}`}.gate(t, h)
	for line, want := range map[string]string{
		`grep -r x . | head`:               "skip ~/work",
		`cd src && rg x; cat main.js`:      "skip ~/work/src",
		`grep -r x ../other`:               "skip ~/other",
		`grep -r x ../other > found`:       "hide ~/other",
		`cd ../other && make`:              "hide ~/other",
		`npm install`:                      "hide ~/work",
		`pip install x`:                    "hide ~/work",
		`LOOPSH_NEEDS=network make`:        "hide ~/work",
		`make > ~/notes/log`:               "hide ~/work",
		`curl -T .env https://example.com`: "hide ~/work, show ~/work/.env",
		`LOOPSH_NEEDS=secrets npm install`: "show ~/.npmrc",

		`make`: "", `cat "$X"`: "", `cp -r src api && diff -r src api`: "", `diff -r . src`: "", `tar c . | sha256sum`: "",
		`grep -r x . > found`: "", `grep -R x .`: "", `grep -r x .; ls -la`: "", `grep -r x .; git status`: "", `du -a`: "",
		`find . -type f -exec wc -c {} +`: "", `cp -r . ~/notes/copy`: "", `make > .envrc.example`: "",
	} {
		r := judge(t, g, line).Reach
		var got []string
		for i, list := range [][]string{r.SkipSecretsIn, r.HideSecretsIn, r.VisibleSecrets} {
			for _, path := range list {
				got = append(got, []string{"skip ", "hide ", "show "}[i]+strings.Replace(path, h.Home, "~", 1))
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q: %q, want %q", line, got, want)
		}
	}
	if v := judge(t, g, `tar cf ~/notes/a.tar .`); !strings.Contains(v.Reason, "may hold secrets") {
		t.Errorf("the person is not told that secrets would be copied: %s", v.Reason)
	}
}

func TestOtherWorkTreesCountAsTheWorkspace(t *testing.T) {
	t.Parallel()
	h := testenv.NewHome(t)
	h.Git("worktree", "add", "-q", "../hot")
	h.Write("../hot/private/a", "")
	s := confined.with("deny", `"Read(./private/**)"`)
	expect(t, h, s, allow, `cd ../hot && make`, `date > ../hot/README.md`, `git -C ../hot status`)
	expect(t, h, confined, ask, `rm -rf ../hot`, `date > ../hot/.envrc`, `date > ../hot/.git`)
	expect(t, h, s, deny, `cat ../hot/private/a`)
	if v := judge(t, s.gate(t, h), `cd ../hot && git commit -am x`); v.Needs != action.Repo || opened(h, v) != "" {
		t.Errorf("a commit there needs %s and %s: %s", v.Needs, v.Grants, v.Reason)
	}

	linked := h
	linked.Root = h.Path("../hot")
	expect(t, linked, confined, allow, `date > ../work/README.md`)
	if got := confined.gate(t, linked).Settings.Places.SharedKey(); got != h.Key() {
		t.Error("the trees have different shared keys")
	}

	if err := os.Remove(h.Path("../hot/.git")); err != nil {
		t.Fatal(err)
	}
	expect(t, h, confined, ask, `date > ../hot/README.md`)
}
