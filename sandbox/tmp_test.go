package sandbox

import (
	"os"
	"testing"

	"loopsh/gate/action"
)

// tmpFixture returns a fixture in which $T is a path in /tmp, and variants whose lines name it.
func tmpFixture(t *testing.T) (unnamed, confined, unconfined *fixture, path string) {
	onLinux(t)
	t.Parallel()
	f, path := newFixture(t), hostTmp(t)
	f.setenv("T=" + path)
	reach := action.Reach{Reads: []string{path}}
	return f, f.with(Policy{Reach: reach}), f.with(Policy{Reach: reach, Needs: action.Host}), path
}

func TestTmpIsPrivateAndLasts(t *testing.T) {
	f, _, _, path := tmpFixture(t)
	f.run(`echo mine > $T`)
	f.expect(`cat $T`, "mine\n")
	newFixture(t).expect(`test ! -e `+path, "")
	if exists(path) {
		t.Error("the host has the file")
	}
}

func TestTmpFileFollowsWhoeverWroteIt(t *testing.T) {
	f, confined, unconfined, _ := tmpFixture(t)
	f.outside(`echo tool > $T`)
	confined.expect(`cat $T; sleep 0.02; echo confined >> $T`, "tool\n")
	if got := f.outside(`cat $T`); got != "tool\n" {
		t.Errorf("the host's file became %q", got)
	}
	confined.expect(`cat $T`, "tool\nconfined\n")
	unconfined.expect(`cat $T; echo unconfined > $T`, "tool\nconfined\n")
	confined.expect(`cat $T; rm $T`, "unconfined\n")
	confined.expect(`test ! -e $T`, "")
	f.outside(`echo again > $T`)
	confined.expect(`cat $T`, "again\n")
	unconfined.run(`rm $T`)
	confined.expect(`test ! -e $T`, "")
}

func TestTmpFoldersAreMerged(t *testing.T) {
	f, confined, unconfined, path := tmpFixture(t)
	f.run(`mkdir -p $T/sub; echo a > $T/sub/a`)
	f.outside(`mkdir $T; printf '#!/bin/sh\necho b\n' > $T/b; chmod +x $T/b; echo workspace-secret > $T/.env`)
	serve(t, "unix", path+"/socket", greeter)
	confined.expect(`cat $T/sub/a; $T/b; ls -A $T`, "a\nb\nb\nsub\n")
	unconfined.expect(`cat $T/sub/a`, "a\n")
}

func TestTmpAsWorkingFolder(t *testing.T) {
	f, _, _, path := tmpFixture(t)
	f.outside(`mkdir $T; touch $T/a`)
	f.Command.Dir = path
	f.expect(`touch b; ls`, "a\nb\n")
}

func TestTmpLinksAreNotExported(t *testing.T) {
	f, _, unconfined, _ := tmpFixture(t)
	f.run(`ln -s ~/.ssh/id_ed25519 $T`)
	unconfined.expect(`test ! -L $T`, "")
	f.run(`rm $T; mkdir $T; cd $T; touch a; ln -s a near; ln -s ~/.ssh far; ln -s ../..$HOME up`)
	unconfined.expect(`ls $T`, "a\nnear\n")
}

func TestLargeTmpFolderIsShownReadOnly(t *testing.T) {
	f, confined, _, path := tmpFixture(t)
	f.outside(`mkdir $T; echo a > $T/a; truncate -s 1G $T/large`)
	serve(t, "unix", path+"/bound", greeter)
	check(os.Rename(path+"/bound", path+"/socket"))
	confined.expect(`cat $T/a; ! touch $T/b 2>/dev/null && ! curl -s --unix-socket $T/socket http://a/`, "a\n")
	f.expect(`cat $T/a`, "a\n")
}

func TestAllowWriteInTmpIsTheHosts(t *testing.T) {
	f, _, _, path := tmpFixture(t)
	f.run(`ln -s ~/.ssh $T`)
	f.AllowWrite = []string{path}
	f.run(`touch $T/a`)
	f.outside(`test -e $T/a`)
}

func TestExportPlantsNothingInTheHostsFolder(t *testing.T) {
	f, confined, unconfined, _ := tmpFixture(t)
	f.outside(`git init -q $T`)
	confined.run(`cd $T; sleep 0.02; git commit -qm Confined --allow-empty; git config x.y planted; touch .envrc .git/hooks/pre-push`)
	unconfined.expect(`cd $T; git log --format=%s; ! git config x.y && test ! -e .envrc -a ! -e .git/hooks/pre-push`, "Confined\n")
}
