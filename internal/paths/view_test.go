package paths

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// scratchHome makes a home with a workspace at ~/work, and the person's private files. Each of files is a name, in
// which "~" is home. "name -> target" is a symlink, "name*" is a program, and "name = text" has that text.
func scratchHome(t *testing.T, files ...string) Places {
	t.Helper()
	home := filepath.Join(Resolve(t.TempDir()), "home")
	for _, file := range slices.Concat(privateFiles, []string{"work/README.md"}, files) {
		name, text, _ := strings.Cut(strings.ReplaceAll(file, "~", home), " = ")
		name, target, link := strings.Cut(name, " -> ")
		name, program := strings.CutSuffix(name, "*")
		path := filepath.Join(home, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		switch {
		case err != nil:
		case link:
			err = os.Symlink(target, path)
		case program && text == "":
			err = os.WriteFile(path, []byte("\x7fELF"), 0o755)
		case program:
			err = os.WriteFile(path, []byte(text), 0o755)
		default:
			err = os.WriteFile(path, []byte(text), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return Places{Home: home, Root: home + "/work", State: home + "/.local/state/loopsh"}
}

// privateFiles are in every scratch home, and no view may show them.
var privateFiles = strings.Fields(`.zshrc Documents/tax.txt Documents/uv/notes.txt .cache/some-tool/token
	.config/some-tool/auth.yml .local/share/some-tool/auth.json .local/share/uv/credentials/credentials.toml
	.npm/_logs/debug.log .cargo/credentials.toml .claude/projects/chat.jsonl .claude/settings.json .codex/config.toml
	other/.git/config other/.env other/config.toml other/gradle.properties other/lib/code.rb other/LICENSE`)

func viewOf(p Places, env string) View {
	env = "PATH=/usr/bin MAVEN_OPTS=-Duser.home=~ " + env
	return p.View(strings.Fields(strings.ReplaceAll(env, "~", p.Home)))
}

// reaches reports whether a line can open path: all symlinks on the way must be shown, or lie in the workspace.
func reaches(p Places, v View, path string) bool {
	if slices.Contains(v.Settings, path) {
		return true
	}
	return !slices.ContainsFunc(append(Symlinks(path), Resolve(path)), func(step string) bool {
		return !v.Shows(step) && !p.InWorkspace(step)
	})
}

const python = "py/bin/python3* | py/lib/python3.12/os.py | "

var viewCases = []struct{ name, files, env, shown, hidden string }{
	// Toolchains.
	{"bin in home", "bin/tool* | lib/notes | share/notes", "PATH=~/bin", "bin/tool", "lib/notes share/notes"},
	{"user prefix", ".local/bin/tool* | .local/lib/python3.12/site-packages/a.py", "PATH=~/.local/bin",
		".local/bin/tool .local/lib/python3.12/site-packages/a.py", ""},
	{"unknown tool", ".tool/bin/tool* | .tool/lib/a | .tool/share/b | .tool/token", "PATH=~/.tool/bin",
		".tool/bin/tool .tool/lib/a .tool/share/b", ".tool/token"},
	{"unpacked release", "zig-0.14/zig* | zig-0.14/std/a.zig", "PATH=~/zig-0.14", "zig-0.14/std/a.zig", ""},
	{"version manager", "rb/.git/HEAD | rb/shims/ruby* | rb/versions/3/bin/ruby* | rb/rbenv.d/a", "PATH=~/rb/shims",
		"rb/versions/3/bin/ruby rb/rbenv.d/a", ""},
	{"nvm", ".nvm/.git/HEAD | .nvm/versions/node/v20/bin/node* | .nvm/versions/node/v22/bin/node*", "",
		".nvm/versions/node/v22/bin/node", ".nvm/.git/HEAD"},
	{"linked folder", "run/shell -> ~/node | node/LICENSE | node/bin/node*", "PATH=~/run/shell/bin",
		"run/shell/bin/node", ""},
	{"rustup", ".cargo/bin/cargo* | .rustup/toolchains/stable/bin/rustc*", "PATH=~/.cargo/bin",
		".cargo/bin/cargo .rustup/toolchains/stable/bin/rustc", ".cargo/.package-cache"},
	{"tool in a venv", python + ".local/bin/tool -> ~/v/bin/tool | v/bin/tool* = #!~/v/bin/python\n | v/pyvenv.cfg | " +
		"v/bin/python -> ~/py/bin/python3 | v/lib/a.py | v/notes", "PATH=~/.local/bin",
		".local/bin/tool v/lib/a.py v/bin/python py/lib/python3.12/os.py", "v/notes"},
	{"wrapper script", "bin/tool* = #!/bin/sh\nexec \"$HOME/my tool/bin/real\" \"$@\" | " +
		"my tool/bin/real* | my tool/lib/a", "PATH=~/bin", "my?tool/lib/a", ""},
	{"venv of the system's Python", "bin/tool* = #!~/v/bin/python\n | v/pyvenv.cfg | v/bin/python -> /usr/bin/env | " +
		"v/lib/a.py | v/notes", "PATH=~/bin", "v/lib/a.py v/pyvenv.cfg", "v/notes"},
	{"wrapper of a jar", "bin/tool* = #!/bin/sh\njava -jar ~/apps/t/t.jar -c ~/.zshrc \"$@\" | apps/t/t.jar | " +
		"apps/t/lib/a.jar | apps/t/notes", "PATH=~/bin", "apps/t/t.jar apps/t/lib/a.jar", "apps/t/notes"},
	{"program beside its libraries", "apps/t/tool* | apps/t/lib/a.so | apps/t/notes", "PATH=~/apps/t",
		"apps/t/tool apps/t/lib/a.so", "apps/t/notes"},
	{"search paths", "perl5/lib/perl5/M.pm | opt/z/lib/z.so | lib/book.pdf",
		"PERL5LIB=.:~/perl5/lib/perl5 LD_LIBRARY_PATH=~/lib:~/opt/z/lib RUBYLIB=~/other/lib",
		"perl5/lib/perl5/M.pm opt/z/lib/z.so", "lib/book.pdf"},
	{"global module", "bin/tsc -> ../g/node_modules/ts/cli.js | g/node_modules/ts/cli.js* = #!/usr/bin/env node | " +
		"g/node_modules/dep/a.js | g/notes", "PATH=~/bin", "bin/tsc g/node_modules/dep/a.js", "g/notes"},
	{"JAVA_HOME", "jdk/lib/jvm.cfg | jdk/conf/a", "JAVA_HOME=~/jdk", "jdk/conf/a", ""},
	{"workspace's Python", python + "work/.venv/bin/python -> ~/py/bin/python3", "", "py/lib/python3.12/os.py", ""},
	{"workspace's copied Python", python + "work/.venv/pyvenv.cfg = home = ~/py/bin", "",
		"py/lib/python3.12/os.py", ""},

	// Other projects, and what the agent can choose.
	{"project's bin", "other/bin/tool*", "PATH=~/other/bin", "other/bin/tool", ""},
	{"project's modules", "other/node_modules/.bin/a -> ../a/a.js | other/node_modules/a/a.js*",
		"PATH=~/other/node_modules/.bin", "other/node_modules/a/a.js", ""},
	{"link into a project", "bin/tool -> ~/other/bin/tool | other/bin/tool* | other/bin/notes", "PATH=~/bin",
		"bin/tool", "other/bin/notes"},
	{"folder of projects", "code/bin/tool* | code/LICENSE | code/app/.git/HEAD | code/lib/.git/HEAD", "PATH=~/code/bin",
		"code/bin/tool", "code/app/.git/HEAD code/lib/.git/HEAD"},
	{"personal folders on PATH", "Documents/scan.pdf* = %PDF | Documents/bin/old.txt | Documents/run*",
		"PATH=~:~/Documents:~/Documents/bin:~/other:~/.config:~/..:/", "",
		"Documents/scan.pdf Documents/bin/old.txt Documents/run"},
	{"link to a document", "bin/tool* | bin/tax -> ~/Documents/tax.txt", "PATH=~/bin", "bin/tool", ""},
	{"links in the workspace", "other/bin/tool* | work/bin/a -> ~/other/bin/tool | work/dir -> ~/other/bin | " +
		"work/bin/b* = #!~/other/bin/tool | work/.venv/bin/python -> ~/other/bin/tool | work/venv -> ~/other | " +
		"work/.venv/pyvenv.cfg = home = ~/other/bin", "PATH=~/work/bin:~/work/dir", "", "other/bin/tool"},
	{"settings in the workspace", "work/gitconfig = [include]\npath = ~/.zshrc | work/.npmrc -> ~/.zshrc | " +
		".gitconfig -> work/gitconfig | work/.git/config = [include]\npath = ~/.zshrc\n[core]\nhooksPath = ~/Documents",
		"NPM_CONFIG_USERCONFIG=~/work/.npmrc", ".gitconfig", ""},

	// Settings.
	{"git", ".gitconfig = \ufeff[includeIf \"gitdir:~/job/\"]\r\n\tpath = \"git/a b\" ; job\r\n" +
		"[Core]\r\nhooksPath = ~/hooks | " +
		"git/a b = [core] excludesFile = ~/git/ignore\n[include]\npath = ../.gitconfig | git/ignore | git/notes | " +
		"hooks/pre-commit* | hooks/common.sh | .config/git/attributes | .config/git/credentials", "",
		".gitconfig git/a?b git/ignore hooks/common.sh .config/git/attributes", "git/notes .config/git/credentials"},
	{"repository's hooks", "work/.git/config = [core]\nhooksPath = ~/hooks | hooks/pre-push* | hooks/notes", "",
		"hooks/pre-push", "hooks/notes"},
	{"linked settings", ".npmrc -> dotfiles/npmrc | dotfiles/npmrc | dotfiles/zshrc", "", ".npmrc", "dotfiles/zshrc"},
	{"moved settings", "etc/git/config | c/bin/cargo* | c/config.toml", "XDG_CONFIG_HOME=~/etc CARGO_HOME=~/c",
		"etc/git/config c/config.toml", ""},
	{"certificates", "ca.pem = -----BEGIN CERTIFICATE----- | both.pem = -----BEGIN CERTIFICATE----- PRIVATE KEY",
		"NODE_EXTRA_CA_CERTS=~/ca.pem PIP_CERT=~/both.pem SSL_CERT_FILE=~/.zshrc", "ca.pem", "both.pem"},
	{"skills", ".claude/skills/a/run.sh | .claude/skills/b -> ~/other/b | other/b/SKILL.md | " +
		".codex/skills/c/SKILL.md", "",
		".claude/skills/a/run.sh .claude/skills/b/SKILL.md .codex/skills/c/SKILL.md", ""},

	// Caches.
	{"usual caches", "", "", "go/pkg/mod/a .npm/_cacache/a .cache/uv/a .cargo/registry/a .m2/repository/a " +
		".gradle/caches/a .cache/pre-commit/db.db", "go/src/a .gradle/daemon/a .cache/pre-commit/patch1-2"},
	{"moved caches", "a/trim.txt | b/_cacache/x | b/_logs/x", "GOCACHE=~/a npm_config_cache=~/b UV_CACHE_DIR=~/new",
		"a/trim.txt b/_cacache/x new/x", "b/_logs/x"},
	{"caches moved by settings", "goenv = GOMODCACHE=~/mod\n | mod/cache/download/a | " +
		".npmrc = store-dir=${HOME}/store | store/v10/files/a | repo/org/apache/maven/plugins/a | " +
		".m2/settings.xml = <!-- <localRepository>/x</localRepository> -->" +
		"<localRepository>${user.home}/repo</localRepository>", "GOENV=~/goenv",
		"mod/cache/download/a store/v10/files/a repo/org/apache/maven/plugins/a", ""},
	{"cache on another disk", "go -> disk/go | disk/go/pkg/mod/a | disk/notes", "", "go/pkg/mod/a", "disk/notes"},
}

func TestView(t *testing.T) {
	for _, c := range viewCases {
		t.Run(c.name, func(t *testing.T) {
			var files []string
			if c.files != "" {
				files = strings.Split(c.files, " | ")
			}
			p := scratchHome(t, files...)
			v := viewOf(p, c.env)
			for name := range strings.FieldsSeq(c.shown) {
				if !reaches(p, v, filepath.Join(p.Home, strings.ReplaceAll(name, "?", " "))) {
					t.Errorf("%s is not shown by %+v", name, v)
				}
			}
			checkHidden(t, p, v, strings.Fields(c.hidden)...)
		})
	}
}

func checkHidden(t *testing.T, p Places, v View, names ...string) {
	t.Helper()
	for _, name := range slices.Concat(privateFiles, names) {
		if v.Shows(filepath.Join(p.Home, name)) {
			t.Errorf("%s is shown", name)
		}
	}
	for _, path := range v.ReadOnly {
		if !exists(path) || Resolve(path) != path || p.InWorkspace(path) {
			t.Errorf("%s is missing, has a symlink or is in the workspace", path)
		}
	}
}

func TestNoVariableShowsThePersonsFiles(t *testing.T) {
	p := scratchHome(t, "work/link -> ~/Documents")
	variables := []string{"JAVA_HOME", "VIRTUAL_ENV", "SSL_CERT_FILE", "PYTHONPATH"}
	for _, l := range locations {
		variables = append(variables, l.variable)
	}
	for target := range strings.FieldsSeq(`/ ~ ~/Documents ~/Documents/uv ~/Documents/tax.txt ~/other ~/.codex
		~/.zshrc ~/.config/some-tool ~/.cache ~/work/link ~/work/link/uv ~/work/../other /proc/self/root~/other`) {
		t.Run(target, func(t *testing.T) {
			checkHidden(t, p, viewOf(p, strings.Join(variables, "="+target+" ")+"="+target))
		})
	}
}

func TestViewOfTheSystem(t *testing.T) {
	p := scratchHome(t)
	v := viewOf(p, "")
	for _, path := range []string{"/bin/sh", "/usr/bin/env", "/etc/hosts"} {
		if !reaches(p, v, path) {
			t.Errorf("%s is not shown", path)
		}
	}
	for path := range strings.FieldsSeq(`/ /home/other/a /Users/other/a /mnt/a /media/a /srv/a /Volumes/a /var/log/a
		/var/lib/mysql/a /run/secrets/a /tmp/a /proc/1 /dev/sda /System/Volumes/Data/Users/a`) {
		if v.Shows(path) {
			t.Errorf("%s is shown", path)
		}
	}
}

func TestViewLeavesOutAHomeInTheSystem(t *testing.T) {
	p := Places{Home: "/usr/share", Root: "/usr/share/work"}
	v := p.View([]string{"PATH=/usr/bin"})
	if v.Shows("/usr/share/notes") || !v.Shows("/usr/bin/env") {
		t.Errorf("got %q", v.ReadOnly)
	}
}

func TestViewDoesNotWaitForAFIFO(t *testing.T) {
	p := scratchHome(t, "work/.venv/bin/python*")
	if err := syscall.Mkfifo(p.Root+"/.venv/pyvenv.cfg", 0o600); err != nil {
		t.Fatal(err)
	}
	checkHidden(t, p, viewOf(p, "SSL_CERT_FILE=~/work/.venv/pyvenv.cfg"))
}

func TestViewNamesPnpmsStoreUnlessThePersonHas(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only mounts get in the way of hard links")
	}
	p := scratchHome(t)
	want := Addition{p.Home + "/.config/pnpm/rc", "\nstore-dir=\"" + p.Home + "/.local/share/pnpm/store\"\n"}
	if got := viewOf(p, "").Additions; !slices.Contains(got, want) {
		t.Errorf("got %q", got)
	}
	if got := viewOf(scratchHome(t, ".config/pnpm/config.yaml = storeDir: ~/store"), "").Additions; got != nil {
		t.Errorf("got %q", got)
	}
}

// A path that would change the view is one of the Inputs, or the first new name on the way to it lies in one.
func TestViewInputs(t *testing.T) {
	p := scratchHome(t, ".gitconfig = [include]\npath = ~/Documents/git")
	v := viewOf(p, "PATH=~/bin")
	for name := range strings.FieldsSeq("bin .npmrc .gitconfig .nvm .claude .config Documents work/.venv/bin/python") {
		if !slices.Contains(v.Inputs, filepath.Join(p.Home, name)) {
			t.Errorf("%s is not watched", name)
		}
	}
	if slices.Contains(v.Inputs, p.Home) || slices.Contains(v.Inputs, p.Root) {
		t.Error("a folder that changes all the time is watched")
	}
}

func TestViewEnv(t *testing.T) {
	kept := []string{"PATH=bin:/bin", "GOCACHE=/a", "npm_config_cache=/a", "JAVA_HOME=/a", "SSL_CERT_FILE=/a"}
	others := []string{"PWD=/a", "_=/bin/a", "SHLVL=2", "GOFLAGS=-v"}
	if got := ViewEnv(slices.Concat(others, kept)); !slices.Equal(got, kept) {
		t.Errorf("got %q", got)
	}
}
