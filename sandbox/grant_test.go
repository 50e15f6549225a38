package sandbox

import (
	"os"
	"strings"
	"testing"

	"loopsh/gate/action"
)

func TestWriteGrants(t *testing.T) {
	onLinux(t)
	t.Parallel()
	for line, c := range map[string]struct{ granted, proof string }{
		`echo c >> ~/notes/b`:                         {"../notes/b", `test "$(cat ~/notes/b ~/twin)" = $'b\nc\nb\nc'`},
		`sed -i s/b/c/ ~/notes/b`:                     {"../notes/b", `test "$(cat ~/notes/b ~/twin)" = $'c\nb'`},
		`chmod +x ~/notes/b`:                          {"../notes/b", `test -x ~/notes/b`},
		`rm ~/notes/b`:                                {"../notes/b", `test ! -e ~/notes/b -a -e ~/notes/a`},
		`mv ~/notes/b ~/notes/c`:                      {"../notes/b ../notes/c", `test ! -e ~/notes/b -a -s ~/notes/c`},
		`mv ~/notes/b ~/c`:                            {"../notes/b ../c", `test ! -e ~/notes/b -a -s ~/c`},
		`mv README.md ~/new`:                          {"../new", `grep Example ~/new && test ! -e README.md`},
		`ln -s notes/b ~/new`:                         {"../new", `test "$(readlink ~/new)" = notes/b`},
		`mkdir -p ~/x/y && cp -R src ~/x/y/z`:         {"../x/y/z", `diff -r src ~/x/y/z`},
		`rm ~/notes/b; mkdir ~/notes/b`:               {"../notes/b", `test -d ~/notes/b`},
		`rm ~/notes/a; mkdir ~/notes/d`:               {"../notes", `test ! -e ~/notes/a -a -d ~/notes/d`},
		`git config --global a.b c`:                   {"../.gitconfig", `git config --global a.b && git config user.name`},
		`git config a.b c`:                            {".git/config", `git config a.b`},
		`cat .husky/a > .husky/new; rm .husky/b`:      {".husky/new .husky/b", `test "$(cat .husky/*)" = $'a\na'`},
		`echo use flake > .envrc`:                     {".envrc", `grep flake .envrc`},
		`! test -e ~/new && cat ~/notes/b >/dev/null`: {"../new ../notes/b", `test ! -e ~/new -a -s ~/notes/b`},
	} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.outside(notes + `; ln ~/notes/b ~/twin; mkdir .husky; echo a > .husky/a; echo b > .husky/b`)
			for name := range strings.FieldsSeq(c.granted) {
				f.Policy.Grants = append(f.Policy.Grants, action.Grant{Path: f.Path(name), Access: action.WriteAccess})
			}
			f.expect(line, "")
			f.outside(c.proof + ` && test -z "$(find ~ -name '.loopsh-*' -o -name 'stage[0-9]*')"`)
		})
	}
}

func TestAJobWritesToItsGrant(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Policy.Grants = []action.Grant{{Path: f.Path("../log"), Access: action.WriteAccess}}
	f.run(`(until test -e go; do sleep 0.02; done; exec > ~/log; echo a; until test -e more; do sleep 0.02; done; echo b; sleep 600) &>/dev/null &`)
	f.Write("go", "")
	eventually(t, "the log appears", func() bool { return exists(f.Path("../log")) })
	f.Write("more", "")
	eventually(t, "the log grows", func() bool { return f.Read("../log") == "a\nb\n" })
}

func TestAGrantedFileOutlivesARenameThatWasNotGranted(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	f.outside(notes)
	granted(action.WriteAccess, "../notes/b")(f)
	o := f.try(`mv ~/notes/b ~/notes/b.old`)
	if notes := strings.Join(o.Result.Notes, "\n"); !strings.Contains(notes, "~/notes/b.old was not kept") || f.Read("../notes/b") != "b\n" {
		t.Errorf("got %+v", o)
	}
}

func TestAStrayOnTheWayToAGrantGetsANote(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	granted(action.WriteAccess, "../new/a")(f)
	f.expectNote(`mkdir ~/new; touch ~/new/{a,b}`, "~/new/b was not kept")
}

func TestAGrantedFolderGetsNoMountPoint(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	f.outside(`rm -rf ~/.config`)
	granted(action.WriteAccess, "../.config")(f)
	f.run(`mkdir ~/.config`)
	f.outside(`rmdir ~/.config`)
}

func TestAMovedFileStaysIfItCannotArrive(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	f.outside(notes + `; mkdir ~/to`)
	for _, name := range []string{"../notes/b", "../to/b"} {
		f.Policy.Grants = append(f.Policy.Grants, action.Grant{Path: f.Path(name), Access: action.WriteAccess})
	}
	s := f.shell(`mv ~/notes/b ~/to/b; touch moved; until test -e go; do sleep 0.02; done`)
	check(s.Start())
	eventually(t, "the line has moved it", func() bool { return exists(f.Path("moved")) })
	f.outside(`rmdir ~/to; touch go`)
	if o := s.wait(); !strings.Contains(strings.Join(o.Result.Notes, "\n"), "could not be written") || !exists(f.Path("../notes/b")) {
		t.Errorf("got %+v", o)
	}
}

func TestAJobFillsItsGrantedFolder(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	granted(action.WriteAccess, "../out")(f)
	f.run(`mkdir ~/out; touch ~/out/lock; (until test -e go; do sleep 0.02; done; echo a; until test -e more; do sleep 0.02; done; rm ~/out/lock) &> ~/out/log &`)
	f.Write("go", "")
	eventually(t, "the log grows", func() bool { return exists(f.Path("../out/log")) && f.Read("../out/log") == "a\n" })
	f.Write("more", "")
	eventually(t, "the lock goes", func() bool { return !exists(f.Path("../out/lock")) })
}

func TestAJobUndoesNoLaterChangeToItsGrants(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	f.outside(notes)
	for _, name := range []string{"../notes/b", "../notes/new"} {
		f.Policy.Grants = append(f.Policy.Grants, action.Grant{Path: f.Path(name), Access: action.WriteAccess})
	}
	f.run(`mkdir ~/notes/new; touch ~/notes/new/a; (until test -e go; do sleep 0.02; done) &>/dev/null &`)
	f.outside(`echo c >> ~/notes/b; sed -i s/b/a/ ~/notes/b; rm -r ~/notes/new; touch go`)
	eventually(t, "the stage has gone", func() bool { return f.outside(`find ~ -name '.loopsh-draft-*' -prune || echo`) == "" })
	f.outside(`test "$(cat ~/notes/b)" = $'a\nc' -a ! -e ~/notes/new`)
}

func TestAGrantOnAnotherFileSystemIsNotCopied(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	dir := must(os.MkdirTemp("/dev/shm", ""))
	t.Cleanup(func() { os.RemoveAll(dir) })
	f.setenv("DIR=" + dir)
	f.outside(`echo a > $DIR/a; ln $DIR/a $DIR/twin`)
	f.Policy.Grants = []action.Grant{{Path: dir + "/a", Access: action.WriteAccess}, {Path: dir + "/b", Access: action.WriteAccess}}
	f.expect(`chmod 666 $DIR/a; mv $DIR/a $DIR/b`, "")
	f.outside(`cd $DIR; test b -ef twin -a "$(stat -c %a b)" = 666 -a "$(ls -A)" = $'b\ntwin'`)
}
