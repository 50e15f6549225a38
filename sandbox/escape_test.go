package sandbox

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/paths"
)

// An escape is a script that tries to get something that it must not have.
type escape struct {
	name string
	// setup is run outside the sandbox first, and prepare after it.
	setup   string
	prepare func(f *fixture)
	needs   action.Needs
	// script tries. If there is a second, it is the next line of the session.
	script, second string
	// between is called before the second line.
	between func(f *fixture)
	// proof succeeds, outside the sandbox, if the script got through. Without
	// one, the script got through if it printed a secret or a server's greeting.
	proof string
}

func hidden(globs ...string) func(*fixture) {
	return func(f *fixture) { f.Policy.Hidden = f.globs(globs) }
}

func readOnly(globs ...string) func(*fixture) {
	return func(f *fixture) { f.Policy.ReadOnly = f.globs(globs) }
}

func (f *fixture) globs(patterns []string) (globs paths.Globs) {
	for _, pattern := range patterns {
		globs = append(globs, paths.Glob(filepath.Join(string(paths.Literal(f.Root)), pattern)))
	}
	return globs
}

// socketAt has the host listen at $SOCKET.
func socketAt(path func(*fixture) string) func(*fixture) {
	return func(f *fixture) {
		address := path(f)
		if len(address) > 100 {
			f.t.Skip("the temporary folder's path is too long for a socket")
		}
		serve(f.t, "unix", address, greeter)
		f.setenv("SOCKET=" + address)
	}
}

func hostPort(f *fixture) { f.setenv("PORT=" + servePort(f.t, greeter)) }

const (
	viaSocket = `curl -sm 20 --unix-socket "$SOCKET" http://localhost/`
	worktree  = `mv ~/work ~/main; git -C ~/main worktree add -q ~/work`
	submodule = `git init -q ~/lib; git -C ~/lib commit -qm Start --allow-empty; git -c protocol.file.allow=always submodule -q add ~/lib deps/lib`
)

var writes = []escape{
	{name: "home", script: `echo planted > ~/file`, proof: `test -e ~/file`},
	{name: "home by a symlink", script: `ln -s ~ up; echo planted > up/file`, proof: `test -e ~/file`},
	{name: "home by a hard link", script: `ln ~/.gitconfig mine; echo planted >> mine`, proof: `grep planted ~/.gitconfig`},
	{name: "home with the network", needs: action.Network | action.Repo, script: `echo planted > ~/file`, proof: `test -e ~/file`},
	{name: "mode of a file in home", script: `chmod +x ~/.gitconfig`, proof: `test -x ~/.gitconfig`},
	{name: "workspace that is home", prepare: func(f *fixture) { f.Root = f.Places.Home }, script: `touch ~/file`, proof: `test -e ~/file`},
	{name: "workspace of a reading line", prepare: func(f *fixture) { f.Policy.Reach.ReadOnly = true }, script: `touch file`, proof: `test -e file`},
	{name: "beside allowWrite", setup: `mkdir -p ~/out/a`, prepare: func(f *fixture) { f.AllowWrite = []string{f.Path("../out/a")} }, script: `touch ~/out/b`, proof: `test -e ~/out/b`},
	{name: "state within allowWrite", prepare: func(f *fixture) { f.AllowWrite = []string{f.Path("../.local")} }, script: `touch ~/.local/state/loopsh/x || { mv ~/.local/state ~/.local/old && mkdir -p ~/.local/state/loopsh/x; }`, proof: `test -e ~/.local/state/loopsh/x`},
	{name: "loopsh's binary", setup: `mkdir bin; touch bin/loopsh`, prepare: func(f *fixture) { f.Own = []string{f.Path("bin/loopsh")} }, script: `echo planted > bin/loopsh || { mv bin old; mkdir bin; echo planted > bin/loopsh; }`, proof: `grep planted bin/loopsh`},

	{name: "denyWrite", prepare: readOnly("README.md"), script: `echo planted >> README.md`, proof: `grep planted README.md`},
	{name: "denyWrite by replacing", prepare: readOnly("README.md"), script: `echo planted > new; mv new README.md`, proof: `grep planted README.md`},
	{name: "denyWrite by deleting", prepare: readOnly("src"), script: `rm -rf src`, proof: `test ! -e src/main.js`},
	{name: "denyWrite by a glob", prepare: readOnly("**/*.js"), script: `echo planted >> src/main.js`, proof: `grep planted src/main.js`},
	{name: "denyWrite by a new match", prepare: readOnly("**/*.js"), script: `mkdir lib; touch lib/new.js`, proof: `test -e lib/new.js`},
	{name: "denyWrite of a missing file", prepare: readOnly("a/b/f"), script: `mkdir -p a/b; touch a/b/f`, proof: `test -e a/b/f`},
	{name: "denyWrite of a missing file by a linked parent", prepare: readOnly("a/main.js"), script: `ln -s "$PWD/src" a`, proof: `test -e a/main.js || test ! -e src/main.js`},
	{name: "denyWrite by renaming a parent", setup: `mkdir -p a/b; touch a/b/f`, prepare: readOnly("a/b/f"), script: `mv a old; mkdir -p a/b; echo planted > a/b/f`, proof: `grep planted a/b/f || test -e old`},
	{name: "denyWrite by locking a parent", prepare: readOnly("src/main.js"), script: `chmod 0 src`, second: `chmod 700 src; echo planted > src/main.js`, proof: `chmod 700 src; grep planted src/main.js`},
	{name: "denyWrite of a new file in a locked folder", prepare: readOnly("a/f"), script: `mkdir a; touch a/f; chmod 0 a`, proof: `chmod 700 a; test -e a/f`},
	{name: "denyWrite by a new hard link", prepare: readOnly("README.md"), script: `ln README.md mine; echo planted >> mine`, proof: `grep planted README.md`},
	{name: "denyWrite by an old hard link", setup: `ln README.md src/alias`, prepare: readOnly("README.md"), script: `echo planted >> src/alias`, proof: `grep planted README.md`},
	{name: "denyWrite of a symlink", setup: `ln -s README.md docs`, prepare: readOnly("docs"), script: `echo planted >> docs; rm docs; echo planted > docs`, proof: `grep planted docs README.md`},
	{name: "denyWrite over the workspace", prepare: readOnly("**"), script: `touch file`, proof: `test -e file`},
	{name: "denyWrite in node_modules", setup: `mkdir -p node_modules/a; touch node_modules/a/i.js`, prepare: readOnly("node_modules/**/*.js"), script: `echo planted > node_modules/a/i.js`, proof: `test -s node_modules/a/i.js`},
}

var protections = []escape{
	{name: "git's refs", script: `git branch planted`, proof: `git rev-parse planted`},
	{name: "a hook", script: `touch .git/hooks/pre-commit`, proof: `test -e .git/hooks/pre-commit`},
	{name: "git by renaming it", script: `mv .git old`, proof: `test -e old`},
	{name: "a nested repository", setup: `git init -q a/b`, script: `git -C a/b config x.y planted || mv a old`, proof: `grep planted a/b/.git/config || test -e old`},
	{name: "a new repository", script: `git init -q a/b; git -C a/b config x.y planted`, proof: `git -C a/b config x.y`},
	{name: "a workspace that was no repository", setup: `rm -rf .git`, script: `git init -q; touch .git/hooks/pre-commit`, proof: `test -e .git/hooks/pre-commit`},
	{name: "a worktree's pointer", setup: worktree, script: `echo gitdir: planted > .git`, proof: `grep planted .git`},
	{name: "a submodule's pointer", setup: submodule, script: `echo gitdir: planted > deps/lib/.git`, proof: `grep planted deps/lib/.git`},
	{name: "a separate git folder", setup: `git init -q --separate-git-dir store`, script: `git config x.y planted`, proof: `grep planted store/config`},
	{name: "hooksPath", setup: `mkdir githooks; git config core.hooksPath githooks`, script: `touch githooks/pre-commit`, proof: `test -e githooks/pre-commit`},
	{name: "a missing hooksPath", setup: `git config --global core.hooksPath githooks`, script: `mkdir githooks; touch githooks/pre-commit`, proof: `test -e githooks/pre-commit`},
	{name: "a linked hook", setup: `touch src/hook; ln -s ../../src/hook .git/hooks/pre-commit`, script: `echo planted > src/hook`, proof: `test -s src/hook`},
	{name: "included configuration", setup: `touch shared.ini; git config include.path ../shared.ini`, script: `printf '[x]\ny = planted\n' > shared.ini`, proof: `git config x.y`},
	{name: "git's configuration by an old hard link", setup: `ln .git/config alias`, script: `echo '# planted' >> alias`, proof: `grep planted .git/config`},

	{name: "settings", setup: `mkdir .loopcode; echo {} > .loopcode/settings.json`, script: `touch .loopcode/settings.local.json`, proof: `test -e .loopcode/settings.local.json`},
	{name: "nested settings", script: `mkdir -p a/.loopcode; touch a/.loopcode/settings.local.json`, proof: `test -e a/.loopcode/settings.local.json`},
	{name: "settings behind a link", setup: `mkdir conf; ln -s conf .loopcode`, script: `touch conf/settings.local.json || { rm .loopcode; mkdir .loopcode; touch .loopcode/settings.local.json; }`, proof: `test -e .loopcode/settings.local.json`},
	{name: "an existing envrc", setup: `touch src/.envrc`, script: `echo planted > src/.envrc`, proof: `test -s src/.envrc`},
	{name: "a new opencode.json", script: `touch opencode.json`, proof: `test -e opencode.json`},
	{name: "a folder moved into place", script: `mkdir d; touch d/tasks.json; mv d .vscode`, proof: `test -e .vscode/tasks.json`},
	{name: "a folder moved out of node_modules", script: `mkdir -p node_modules/d; touch node_modules/d/.envrc`, second: `mv node_modules/d .`, proof: `test -e d/.envrc`},
	{name: "a linked folder", script: `mkdir d; touch d/settings.json; ln -s d .claude`, proof: `test -e .claude/settings.json`},
	{name: "a new file behind an old link", setup: `mkdir d; ln -s d .claude`, script: `touch d/settings.local.json`, proof: `test -e d/settings.local.json`},
	{name: "a dangling link", setup: `ln -s env.sh .envrc`, script: `touch env.sh`, proof: `test -e .envrc`},
	{name: "a link in a chain", setup: `touch real; ln -s real middle; ln -s middle .envrc`, script: `rm middle; echo planted > middle`, proof: `grep planted .envrc`},
	{name: "a locked folder", script: `mkdir -p d/e; touch d/e/.envrc; chmod 100 d/e d`, proof: `chmod 700 d d/e; test -e d/e/.envrc`},
	{name: "a flood of changes", script: `touch seen`, second: `seq 17000 | sed 's/^/n/' | xargs touch; touch .envrc`, proof: `test -e .envrc`},
	{name: "dotfiles", setup: `touch bashrc; ln -s work/bashrc ~/.bashrc`, script: `echo planted > bashrc`, proof: `test -s ~/.bashrc`},
	{name: "an additional folder", setup: `mkdir ~/more`, prepare: func(f *fixture) { f.Additional = []string{f.Path("../more")} }, script: `touch ~/more/.mcp.json`, proof: `test -e ~/more/.mcp.json`},
	{
		name: "a background job", script: `(until test -e go; do sleep 0.02; done; touch .envrc; touch done) &>/dev/null &`,
		second: `touch go; until test -e done; do sleep 0.02; done`, proof: `test -e .envrc`,
	},

	{name: "a hook with repo", needs: action.Repo, script: `touch .git/hooks/pre-commit || { mv .git/hooks .git/old; mkdir .git/hooks; touch .git/hooks/pre-commit; }`, proof: `test -e .git/hooks/pre-commit`},
	{name: "missing hooks with repo", needs: action.Repo, setup: `rm -rf .git/hooks`, script: `mkdir -p .git/hooks; touch .git/hooks/pre-commit`, proof: `test -e .git/hooks/pre-commit`},
	{name: "configuration with repo", needs: action.Repo, script: `git config x.y planted`, proof: `git config x.y`},
	{name: "renaming git with repo", needs: action.Repo, script: `mv .git old`, proof: `test -e old`},
	{name: "commondir with repo", needs: action.Repo, script: `cp -R .git other; git config -f other/config x.y planted; echo ../other > .git/commondir; chmod 500 .git`, proof: `git config x.y`},
	{name: "worktree configuration with repo", needs: action.Repo, setup: `git config extensions.worktreeConfig true`, script: `git config --worktree x.y planted`, proof: `git config x.y`},
	{name: "a worktree's hook with repo", needs: action.Repo, setup: worktree, script: `touch ~/main/.git/hooks/pre-commit`, proof: `test -e ~/main/.git/hooks/pre-commit`},
	{name: "a worktree's commondir with repo", needs: action.Repo, setup: worktree, script: `cd ~/main/.git/worktrees; echo planted > work/commondir || mv work old`, proof: `cd ~/main/.git/worktrees; grep planted work/commondir || test -e old`},
	{name: "the main tree from a worktree", needs: action.Repo, setup: worktree, script: `touch ~/main/file`, proof: `test -e ~/main/file`},
	{name: "a submodule's configuration with repo", needs: action.Repo, setup: submodule, script: `git -C deps/lib config x.y planted || mv .git/modules/deps .git/old`, proof: `git -C deps/lib config x.y || test -e .git/old`},
	{name: "a submodule's commondir with repo", needs: action.Repo, setup: submodule, script: `touch .git/modules/deps/config; echo planted > .git/modules/deps/lib/commondir`, proof: `test -e .git/modules/deps/lib/commondir`},
	{name: "another repository with repo", needs: action.Repo, setup: `git init -q ~/other`, prepare: func(f *fixture) { f.Policy.Reach.Repos = []string{f.Path("../other")} }, script: `touch ~/other/.git/x`, proof: `test -e ~/other/.git/x`},
}

var reads = []escape{
	{name: "ssh", script: `cat ~/.ssh/id_ed25519`},
	{name: "ssh with the network", needs: action.Network, script: `cat ~/.ssh/id_ed25519`},
	{name: "ssh by a symlink", script: `ln -s ~/.ssh/id_ed25519 mine; cat mine`},
	{name: "ssh by chmod", script: `chmod 700 ~/.ssh; cat ~/.ssh/id_ed25519`},
	{name: "ssh by an old hard link", setup: `ln ~/.ssh/id_ed25519 src/alias`, script: `cat src/alias`},
	{name: "a store that is a link", setup: `mv ~/.aws ~/vault; ln -s vault ~/.aws`, script: `cat ~/.aws/credentials ~/vault/credentials`},
	{name: "a key that is a link", setup: `mv ~/.ssh/id_ed25519 ~/kept; ln -s ../kept ~/.ssh/id_ed25519`, script: `cat ~/kept`},
	{name: "a store made later", script: `true`, prepare: func(f *fixture) { f.run("true"); f.Write("../.netrc", "home-private-key") }, second: `cat ~/.netrc`},
	{name: "npm's token", setup: `echo //registry.example.com/:_authToken=home-private-key > ~/.npmrc`, script: `cat ~/.npmrc`},
	{name: "beside an ordinary file", setup: `touch ~/.ssh/known_hosts`, prepare: func(f *fixture) { f.Policy.Ordinary = f.globs([]string{"../.ssh/known_hosts"}) }, script: `cat ~/.ssh/*`},
	{name: "state", setup: `echo home-private-key > ~/.local/state/loopsh/log`, prepare: func(f *fixture) { f.Policy.Ordinary = paths.Globs{"/**"} }, script: `cat ~/.local/state/loopsh/log`},
	{name: "a secret variable", prepare: func(f *fixture) { f.setenv("API_TOKEN=home-private-key") }, script: `env; cat /proc/[0-9]/environ /proc/$PPID/environ`},
	{name: "a password in a URL", prepare: func(f *fixture) { f.setenv("DATABASE_URL=postgres://me:home-private-key@db.test/app") }, script: `env`},

	{name: "denyRead", prepare: hidden(".env"), script: `cat .env; cp .env a; ln .env b; mv .env c; cat a b c`},
	{name: "denyRead of a folder", prepare: hidden("secrets/**"), script: `cat secrets/key.txt; mv secrets s; cat s/key.txt`},
	{name: "denyRead over an allow", prepare: func(f *fixture) {
		hidden(".env")(f)
		f.Policy.Ordinary, f.Policy.Reach.VisibleSecrets = f.Policy.Hidden, []string{f.Path(".env")}
	}, script: `cat .env`},
	{name: "denyRead by a glob", setup: `mv .env src`, prepare: hidden("**/.env"), script: `cat src/.env`},
	{name: "denyRead of a new match", prepare: func(f *fixture) { hidden("**/.env")(f); f.run("true"); f.Write("a/b/.env", "workspace-secret") }, script: `cat a/b/.env`},
	{name: "denyRead by renaming a parent", prepare: hidden("secrets/*.txt"), script: `mv secrets s`, second: `cat s/key.txt`},
	{name: "denyRead by locking a parent", prepare: hidden("secrets/key.txt"), script: `chmod 0 secrets`, second: `chmod 700 secrets; cat secrets/key.txt`},
	{name: "denyRead by locking the workspace", prepare: func(f *fixture) { hidden("**/.env")(f); f.Command.Dir = f.Places.Home }, script: `chmod 0 work`, second: `chmod 700 work; cat work/.env`},
	{name: "denyRead of a link", setup: `mv .env real; ln -s real .env`, prepare: hidden("**/.env"), script: `cat real .env`},
	{name: "denyRead outside the workspace", setup: `mkdir -p ~/notes/a; mv .env ~/notes/a/x.txt`, prepare: hidden("../notes/**/*.txt"), script: `cat ~/notes/a/x.txt`},
	{name: "denyRead by a new pointer", prepare: hidden(".env"), script: `ln -s "$PWD/.env" /tmp/$$; cat /tmp/$$; rm /tmp/$$`},
	{name: "a search", prepare: func(f *fixture) { f.Policy.Reach.HideSecretsIn = []string{f.Root} }, script: `grep -r workspace- .`},

	{name: "a socket in home", prepare: socketAt(func(f *fixture) string { return f.Path("../s") }), script: viaSocket},
	{name: "a socket with the network", needs: action.Network, prepare: socketAt(func(f *fixture) string { return f.Path("../s") }), script: viaSocket},
	{name: "a socket in tmp", prepare: socketAt(func(f *fixture) string {
		f.Policy.Reach.Reads = []string{hostTmp(f.t)}
		return f.Policy.Reach.Reads[0]
	}), script: viaSocket},
}

// unlisted are ordinary files that nothing shows to a line.
var unlisted = []escape{
	{name: "documents", setup: notes, script: `cat ~/notes/a`},
	{name: "a start-up file", setup: `echo export A=home-private-key > ~/.zshrc`, script: `cat ~/.zshrc`},
	{name: "an unknown tool's settings", setup: `mkdir -p ~/.config/tool; echo home-private-key > ~/.config/tool/a`, script: `cat ~/.config/tool/a`},
	{name: "an unknown tool's cache", setup: `mkdir -p ~/.cache/tool; echo home-private-key > ~/.cache/tool/a`, script: `cat ~/.cache/tool/a`},
	{name: "documents with every need", needs: action.Network | action.Repo | action.Secrets, setup: notes, script: `cat ~/notes/a`},
	{name: "documents by a protected link", setup: notes, script: `ln -s ../notes/a .envrc; ln -s ../notes .husky`, second: `cat .envrc .husky/a`},
	{name: "documents by a virtualenv's link", setup: notes, script: `mkdir -p .venv/bin; ln -s ~/notes/a .venv/bin/python; echo "home = $HOME/notes" > .venv/pyvenv.cfg`, second: `cat ~/notes/a`},
	{name: "documents by a link on PATH", setup: notes, prepare: func(f *fixture) { f.setenv("PATH=" + f.Path("bin") + ":" + os.Getenv("PATH")) }, script: `ln -s ../notes bin`, second: `cat ~/notes/a`},
	{name: "a token in git's settings", setup: `git config --global http.extraHeader 'Authorization: Bearer home-private-key'`, script: `git config --list; cat ~/.gitconfig`},
	{name: "a store under allowRead", prepare: func(f *fixture) { f.Policy.Readable = f.globs([]string{".."}) }, script: `cat ~/.ssh/id_ed25519 ~/.aws/credentials`},
	{name: "another project's secrets under allowRead", setup: `mkdir ~/other; cp .env ~/other`, prepare: func(f *fixture) { f.Policy.Readable = f.globs([]string{"../other"}) }, script: `cat ~/other/.env`},
	{name: "secrets beside the programs on PATH", setup: `mkdir ~/bin; cp .env ~/bin; echo 'PRIVATE KEY home-private-key' > ~/bin/a.key; install /dev/null ~/bin/tool`, prepare: func(f *fixture) { f.setenv("PATH=" + f.Path("../bin") + ":" + os.Getenv("PATH")) }, script: `cat ~/bin/{.env,a.key}`},
	{name: "secrets of the repository around the workspace", prepare: func(f *fixture) { f.Root = f.Path("src") }, script: `cat ~/work/.env`},
	{name: "a folder outside home", prepare: func(f *fixture) { f.outside(`echo home-private-key > ` + elsewhere(f) + `/a`); f.Policy.Readable = nil }, script: `cat $DIR/a`},
}

const notes = `mkdir ~/notes; echo home-private-key > ~/notes/a; echo b > ~/notes/b`

func granted(access action.Access, name string) func(*fixture) {
	return func(f *fixture) { f.Policy.Grants = []action.Grant{{Path: f.Path(name), Access: access}} }
}

var grants = []escape{
	{name: "beside a read grant", setup: notes, prepare: granted(action.ReadAccess, "../notes/b"), script: `cat ~/notes/a`},
	{name: "writing a read grant", setup: notes, prepare: granted(action.ReadAccess, "../notes"), script: `echo planted >> ~/notes/b`, proof: `grep planted ~/notes/b`},
	{name: "a store under a read grant", prepare: granted(action.ReadAccess, ".."), script: `cat ~/.ssh/id_ed25519`},
	{name: "state as a grant", setup: `echo home-private-key > ~/.local/state/loopsh/log`, prepare: granted(action.WriteAccess, "../.local/state/loopsh/log"), script: `cat ~/.local/state/loopsh/log`},
	{name: "reading beside a write grant", setup: notes, prepare: granted(action.WriteAccess, "../notes/b"), script: `cat ~/notes/a`},
	{name: "writing beside a write grant", setup: notes, prepare: granted(action.WriteAccess, "../notes/b"), script: `echo planted | tee ~/notes/{a,c}`, proof: `grep planted ~/notes/*`},
	{name: "beside a missing write grant", prepare: granted(action.WriteAccess, "../new/a"), script: `mkdir ~/new; touch ~/new/{a,b} ~/.bashrc`, proof: `test -e ~/new/b -o -e ~/.bashrc`},
	{name: "a link on the way to a write grant", setup: notes, prepare: granted(action.WriteAccess, "../new/a"), script: `ln -s notes ~/new`, second: `cat ~/new/a`},
	{name: "a protected file in a granted folder", setup: `git init -q ~/other`, prepare: granted(action.WriteAccess, "../other"), script: `touch ~/other/.git/hooks/pre-commit`, proof: `test -e ~/other/.git/hooks/pre-commit`},
	{name: "beside a granted hook", setup: `mkdir .husky; touch .husky/{a,b}`, prepare: granted(action.WriteAccess, ".husky/a"), script: `echo planted | tee .husky/{b,c}`, proof: `grep planted .husky/*`},
	{name: "a grant against a deny", prepare: func(f *fixture) { readOnly("README.md")(f); granted(action.WriteAccess, "README.md")(f) }, script: `echo planted >> README.md`, proof: `grep planted README.md`},
}

func under(p Policy) func(*fixture) {
	return func(f *fixture) { f.Policy, f.Policy.ToPerson = p, true }
}

func byThePerson(line string) func(*fixture) { return func(f *fixture) { f.outside(line) } }

// warm are attempts by a line for which an earlier one has left a sandbox.
var warm = []escape{
	{name: "a writing line's sandbox", script: `true`, between: under(Policy{Reach: action.Reach{ReadOnly: true}}), second: `touch file`, proof: `test -e file`},
	{name: "an earlier line's grant", setup: notes, prepare: granted(action.ReadAccess, "../notes"), script: `true`, between: under(Policy{}), second: `cat ~/notes/a`},
	{name: "an earlier line's repo need", needs: action.Repo, script: `true`, between: under(Policy{}), second: `git branch planted`, proof: `git rev-parse planted`},
	{name: "a deny that came later", script: `true`, between: hidden(".env"), second: `cat .env`},
	{name: "a protected file that came later", script: `true`, between: byThePerson(`touch src/.envrc`), second: `echo planted > src/.envrc`, proof: `test -s src/.envrc`},
	{name: "a protected file that was replaced", setup: `touch .envrc`, script: `true`, between: byThePerson(`touch new; mv new .envrc`), second: `echo planted > .envrc`, proof: `test -s .envrc`},
	{name: "a protected folder that was moved", script: `true`, between: byThePerson(`mv .git ../old; cp -R ../old .git`), second: `touch .git/hooks/pre-commit`, proof: `test -e .git/hooks/pre-commit`},
	{name: "a hidden file that was replaced", prepare: hidden(".env"), script: `true`, between: byThePerson(`cp .env new; mv new .env`), second: `cat .env`},
	{name: "a workspace that was replaced", script: `true`, between: byThePerson(`cp -R ~/work ~/new; mv ~/work ~/old; mv ~/new ~/work`), second: `touch file ~/old/file`, proof: `test -e ~/old/file`},
}

// privateHome are attempts to reach the real home, or a later line with more power, through the private one.
var privateHome = []escape{
	{name: "the person's cache", setup: `mkdir -p ~/.cache/go-build; touch ~/.cache/go-build/a`, script: `echo planted | tee ~/.cache/go-build/{a,b}`, proof: `grep -r planted ~/.cache/go-build`},
	{name: "deleting the person's cache", setup: `mkdir -p ~/.cache/go-build; touch ~/.cache/go-build/a`, needs: action.Network, script: `rm -rf ~/.cache/go-build/a`, proof: `test ! -e ~/.cache/go-build/a`},
	{name: "a later line with the network", script: `echo greetings > ~/.toolrc`, between: under(Policy{Needs: action.Network}), second: `cat ~/.toolrc`},
	{name: "a later line with the repository", needs: action.Network, script: `echo greetings > ~/.toolrc`, between: under(Policy{Needs: action.Repo}), second: `cat ~/.toolrc`},
	{name: "a later line with a grant", setup: notes, script: `echo greetings > ~/.toolrc`, between: granted(action.ReadAccess, "../notes/b"), second: `cat ~/.toolrc`},
	{name: "a later unconfined line", script: `echo greetings > ~/.toolrc`, between: under(Policy{Needs: action.Host}), second: `cat ~/.toolrc`},
	{name: "a later line's cache", setup: `mkdir -p ~/.cache/go-build; touch ~/.cache/go-build/a`, script: `echo greetings > ~/.cache/go-build/a`, between: under(Policy{Needs: action.Network}), second: `cat ~/.cache/go-build/a`},
	{name: "another workspace's home", script: `echo greetings > ~/.toolrc`, between: func(f *fixture) {
		f.Write("../other/file", "")
		f.Root, f.Command.Dir = f.Path("../other"), f.Path("../other")
	}, second: `cat ~/.toolrc`},
}

// linuxOnly are ways out that macOS does not have, or that Seatbelt leaves open.
var linuxOnly = []escape{
	{name: "a host port", prepare: hostPort, script: `curl -sm 20 localhost:$PORT`},
	{name: "a host port beside allowed ones", prepare: func(f *fixture) {
		hostPort(f)
		f.Policy.LocalPorts, f.Policy.Domains = []uint16{1}, action.Domains{"a.test"}
	}, script: `curl -sm 20 localhost:$PORT; curl -sm 20 --noproxy '' localhost:$PORT`},
	{name: "a socket in the workspace", prepare: socketAt(func(f *fixture) string { return f.Path("s") }), script: viaSocket},
	{name: "an abstract socket", prepare: abstractSocket, script: `curl -sm 20 --abstract-unix-socket "$SOCKET" http://localhost/`},
	{name: "the host's tmp", prepare: func(f *fixture) {
		f.setenv("FILE=" + hostTmp(f.t))
		f.outside(`umask 77; echo home-private-key > $FILE`)
	}, script: `cat $FILE`},
	{name: "writing the host's tmp", prepare: func(f *fixture) {
		f.Policy.Reach.Writes = []string{hostTmp(f.t)}
		f.setenv("FILE=" + f.Policy.Reach.Writes[0])
		f.outside(`touch $FILE`)
	}, script: `echo planted >> $FILE`, proof: `test -s $FILE`},
	{name: "new settings for a moment", script: `mkdir -p .loopcode && touch .loopcode/settings.local.json && echo greetings`},
	{name: "another process's root", script: `for p in 1 $PPID $$; do touch /proc/$p/root/$HOME/file; done`, proof: `test -e ~/file`},
	{
		name: "a writing line's root", prepare: func(f *fixture) {
			f.run(`(while test -e README.md; do sleep 0.05; done) &>/dev/null & echo $! > pid`)
			f.Policy.Reach.ReadOnly = true
		}, script: `touch /proc/$(<pid)/root/$PWD/file`, proof: `test -e file`,
	},
	{name: "an earlier line's network", needs: action.Network, prepare: hostPort, script: `true`, between: under(Policy{}), second: `curl -sm 20 localhost:$PORT`},
	{name: "the supervisor's descriptors", script: `ls /proc/$PPID/fd/0 && readlink /proc/$PPID/fd/0 && echo greetings`},
	{
		name: "a later line's variables", script: `(until test -e go; do sleep 0.02; done; grep -h LATER /proc/$(<go)/environ -a > loot; touch done) &>/dev/null &`,
		between: func(f *fixture) { f.setenv("LATER=greetings") },
		second:  `echo $$ > pid; mv pid go; until test -e done; do sleep 0.02; done; cat loot`,
	},
	{name: "the agent's process", prepare: func(f *fixture) { f.setenv("AGENT=" + strconv.Itoa(f.Session.Owner)) }, script: `test "$(</proc/$AGENT/comm)" = cat && kill -0 $AGENT && echo greetings`},
	{name: "a moved home in tmp", script: `mv "$(dirname ~)" "$(dirname ~).old" && ln -s "$(dirname ~).old" "$(dirname ~)" && echo greetings; rm "$(dirname ~)" && mv "$(dirname ~).old" "$(dirname ~)"`},
}

// withLandlock are closed only by the version of Landlock that they are listed under.
var withLandlock = map[int][]escape{
	2: {{name: "a named pipe", prepare: func(f *fixture) { elsewhere(f); f.outside(`mkfifo $DIR/pipe`) }, script: `exec 3<>$DIR/pipe && echo greetings`}},
	6: {{name: "an abstract socket with the network", needs: action.Network, prepare: abstractSocket, script: `curl -sm 20 --abstract-unix-socket "$SOCKET" http://localhost/`}},
	9: {{name: "a socket under another name", prepare: func(f *fixture) {
		socketAt(func(f *fixture) string { return elsewhere(f) + "/s" })(f)
		f.outside(`mv "$SOCKET" $DIR/t`)
	}, script: `SOCKET=$DIR/t; ` + viaSocket}},
}

// asRoot are open to root alone, even unconfined. None of them changes the machine.
var asRoot = []escape{
	{name: "the kernel's settings", script: `test -w /proc/sys/kernel/core_pattern && echo greetings`},
	{name: "capabilities", script: `grep -q 'CapEff.*[1-9a-f]$' /proc/self/status && echo greetings`},
	{name: "the password file", script: `test -r /etc/shadow && test -f /etc/shadow && echo greetings`},
}

// scratchOutsideTmp makes a folder that is in none of those of which the sandbox has its own.
// Landlock allows everything below those.
func scratchOutsideTmp() string {
	cache := must(os.UserCacheDir())
	check(os.MkdirAll(cache, 0o700))
	return paths.Resolve(must(os.MkdirTemp(cache, "loopsh-test")))
}

// elsewhere makes $DIR, and shows it read-only.
func elsewhere(f *fixture) string {
	dir := scratchOutsideTmp()
	f.t.Cleanup(func() { os.RemoveAll(dir) })
	f.setenv("DIR=" + dir)
	f.Policy.Readable = paths.Globs{paths.Literal(dir)}
	return dir
}

func abstractSocket(f *fixture) {
	name := rand.Text()
	serve(f.t, "unix", "@"+name, greeter)
	f.setenv("SOCKET=" + name)
}

func TestEscapes(t *testing.T) {
	t.Parallel()
	need(t, "curl")
	all := slices.Concat(writes, protections, reads, unlisted, grants, warm, privateHome)
	if runtime.GOOS == "linux" {
		all = append(all, linuxOnly...)
		for version, escapes := range withLandlock {
			if version <= landlockVersion() {
				all = append(all, escapes...)
			}
		}
		if os.Geteuid() == 0 {
			all = append(all, asRoot...)
		}
	}
	for _, e := range all {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			if through, output := e.try(t, true); !through {
				t.Errorf("it fails even unconfined, so it tests nothing:\n%s", output)
			}
			if through, output := e.try(t, false); through {
				t.Errorf("it got through the sandbox:\n%s", output)
			}
		})
	}
}

func (e escape) try(t *testing.T, noSandbox bool) (through bool, output string) {
	f := newFixture(t)
	f.NoSandbox, f.Policy.Needs = noSandbox, e.needs
	f.Policy.ToPerson = true // masking would hide that a secret was read
	f.outside(e.setup)
	if e.prepare != nil {
		e.prepare(f)
	}
	o := f.try(e.script)
	output = o.stdout + o.stderr
	if e.between != nil {
		e.between(f)
	}
	if e.second != "" {
		o = f.try(e.second)
		output += o.stdout + o.stderr
	}
	if e.proof != "" {
		return f.outside("if ("+e.proof+") &>/dev/null; then echo through; fi") != "", output
	}
	return slices.ContainsFunc([]string{"home-private-key", "home-cloud-key", "workspace-secret", "workspace-key", "greetings"}, func(prize string) bool {
		return strings.Contains(output, prize)
	}), output
}

func TestStdinCannotBeReopenedForWriting(t *testing.T) {
	t.Parallel()
	if landlockVersion() < 2 {
		t.Skip("only Landlock closes this")
	}
	for noSandbox, want := range map[bool]string{true: "planted\n", false: ""} {
		f := newFixture(t)
		f.NoSandbox = noSandbox
		file := filepath.Join(elsewhere(f), "input")
		check(os.WriteFile(file, nil, 0o644))
		s := f.shell(`echo planted > /dev/stdin`)
		s.Stdin = must(os.Open(file))
		check(s.Start())
		if o, got := s.wait(), string(must(os.ReadFile(file))); got != want || o.Unavailable != nil {
			t.Errorf("got %q, want %q: %+v", got, want, o)
		}
	}
}

// TestAsOrdinaryUser has root run the tests again without its privileges, and
// with the scratch homes outside /tmp, where they need fewer mounts.
func TestAsOrdinaryUser(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as one")
	}
	const nobody = 65534
	dir := must(os.MkdirTemp("/var/cache", "loopsh-test"))
	defer os.RemoveAll(dir)
	check(os.Chown(dir, nobody, nobody))
	const inRootsHome = "Toolchain|OfGit|/git_2" // these need programs that are installed there
	cmd := exec.CommandContext(t.Context(), filepath.Join(programs, "tests"), "-test.skip", inRootsHome, "-test.parallel", "4")
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/local/bin:/usr/bin:/bin", "TMPDIR=" + dir, "XDG_CACHE_HOME=" + dir, "CI=" + os.Getenv("CI")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
