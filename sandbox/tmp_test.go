package sandbox

import (
	"os"
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/process"
)

// tmpFixture returns a fixture in which $T is a free path in /tmp, and variants whose lines name it.
func tmpFixture(t *testing.T) (unnamed, confined, unconfined *fixture, path string) {
	onLinux(t)
	t.Parallel()
	f, path := newFixture(t), hostTmp(t)
	f.setenv("T=" + path)
	reach := action.Reach{Reads: []string{path}, Writes: []string{path}}
	return f, f.with(Policy{Reach: reach}), f.with(Policy{Reach: reach, Needs: action.Host}), path
}

// hostPrints checks the output of a line that runs as the agent's own tools do.
func (f *fixture) hostPrints(line, want string) {
	f.t.Helper()
	if got := f.outside(line); got != want {
		f.t.Errorf("on the host, %s: got %q, want %q", line, got, want)
	}
}

func TestTmpFileReachesTheAgentsTools(t *testing.T) {
	f, _, _, path := tmpFixture(t)
	f.run(`echo picture > $T; chmod 4777 $T`)
	f.hostPrints(`cat $T; stat -c %a $T`, "picture\n700\n")
	newFixture(t).expect(`test ! -e `+path, "")
	f.run(`echo another > $T`)
	f.hostPrints(`cat $T`, "another\n")
	f.expect(`stat -c %h $T; rm $T`, "1\n")
	f.hostPrints(`test ! -e $T`, "")
}

func TestTmpFileFollowsWhoeverWroteIt(t *testing.T) {
	f, _, unconfined, _ := tmpFixture(t)
	f.run(`echo line > $T`)
	f.outside(`sed -i s/line/tool/ $T`)
	f.expect(`cat $T; echo confined >> $T`, "tool\n")
	unconfined.expect(`cat $T; echo unconfined > $T`, "tool\nconfined\n")
	f.expect(`cat $T`, "unconfined\n")
	unconfined.run(`rm $T`)
	f.expect(`test ! -e $T`, "")
	unconfined.run(`umask 77; mkdir $T; echo made > $T/a`)
	f.expect(`cat $T/a; rm -r $T`, "made\n")
	f.hostPrints(`test ! -e $T`, "")
}

func TestTmpFolderFollowsBothSides(t *testing.T) {
	f, _, _, _ := tmpFixture(t)
	const tree = `cd $T; find . -mindepth 1 -printf '%P %y\n' | sort; find . -type f | sort | xargs -r cat`
	for _, step := range []struct{ line, host string }{
		{line: `mkdir -p $T/a/b; echo 1 > $T/a/b/c; git init -q $T/repo; touch $T/repo/.envrc`},
		{line: `rm -rf $T/repo; mv $T/a $T/moved`},
		{line: `echo 2 > $T/moved/b/c`, host: `umask 77; mkdir $T/new; echo 3 > $T/new/d`},
		{line: `rm -r $T/moved; mkdir -p $T/moved/b; echo 4 >> $T/new/d`},
		{line: `echo 5 > $T/moved/b/e; rm -r $T/new; echo 6 > $T/new`},
		{host: `rm $T/new; mv $T/moved $T/new`},
		{line: `mv $T/new/b $T/b; mkdir $T/new/b; echo 7 > $T/new/b/f; echo 8 > $T/b/e`},
		{line: `rm -r $T/*`},
	} {
		f.outside(step.host)
		f.hostPrints(tree, f.run("set -e\n"+step.line+"\n"+tree))
	}
}

func TestJobsLogInTmpReachesTheAgentsTools(t *testing.T) {
	f, _, _, path := tmpFixture(t)
	f.run(`(echo one; until test -e go; do sleep 0.05; done; echo two; sleep 600) > $T 2>&1 &`)
	f.Write("go", "")
	eventually(t, "the host has the whole log", func() bool {
		text, _ := os.ReadFile(path)
		return string(text) == "one\ntwo\n"
	})
}

func TestLineFindsWhatTheAgentsToolsWroteInTmp(t *testing.T) {
	f, _, _, _ := tmpFixture(t)
	f.outside(`umask 22; echo before the first line > $T`)
	f.expect(`cat $T`, "before the first line\n")
	f.outside(`umask 22; rm $T; mkdir -p $T/lib; echo new > $T/lib/a`)
	f.expect(`cat $T/lib/a`, "new\n")
	f.outside(`echo changed > $T/lib/a`)
	f.expect(`cat $T/lib/a`, "changed\n")
	f.outside(`chmod 600 $T/lib/a; echo private > $T/lib/a`)
	f.expect(`test ! -e $T/lib/a`, "")
}

func TestScriptInTmpFindsTheFilesBesideIt(t *testing.T) {
	f, _, _, path := tmpFixture(t)
	f.outside(`umask 22; mkdir -m 700 $T; cd $T; mkdir -p job/lib; echo beside > job/lib/data; touch job/old other
		echo 'cd $T; cat job/lib/data; ls . job' > job/run.sh; touch -d yesterday job/old`)
	f.with(Policy{Reach: action.Reach{Reads: []string{path + "/job/run.sh"}}}).
		expect(`sh $T/job/run.sh`, "beside\n.:\njob\n\njob:\nlib\nrun.sh\n")
}

func TestOnlyNamedLinesSeeOlderAndPrivateFilesInTmp(t *testing.T) {
	f, confined, _, path := tmpFixture(t)
	f.outside(`umask 22; mkdir $T; cd $T; touch -d yesterday old; touch private hidden; chmod 600 private
		echo TOKEN=workspace-secret-0123456789 > .env`)
	serve(t, "unix", path+"/socket", greeter)
	f.Policy.Hidden = append(f.Policy.Hidden, "/tmp/**/hidden")
	confined.Policy.Hidden = f.Policy.Hidden
	f.expect(`ls -A $T`, "")
	confined.expectNote(`test "$(ls -A $T)" = $'old\nprivate'`, ".env")
}

func TestHostsFileInTmpStaysSafe(t *testing.T) {
	f, confined, _, _ := tmpFixture(t)
	f.outside(`echo theirs > $T; touch -d yesterday $T`)
	f.expectNote(`echo mine > $T`, "the host has its own")
	f.expectNote(`echo mine > $T`, "the host has its own")
	confined.expect(`cat $T; rm $T`, "mine\n")
	f.outside(`echo theirs again > $T`)
	confined.expect(`chmod +x $T; cat $T`, "theirs again\n")
	confined.expectNote(`echo more >> $T`, "the host has its own")
	f.hostPrints(`cat $T; rm $T; mkdir $T; echo theirs > $T/a`, "theirs again\n")
	confined.expectNote(`rm -r $T`, "only in the sandbox")
	confined.expect(`test ! -e $T`, "")
	f.hostPrints(`cat $T/a; echo new > $T/b`, "theirs\n")
	confined.expect(`ls $T`, "b\n")
}

func TestExportFollowsNoSymlinkOfTheHosts(t *testing.T) {
	f, _, _, _ := tmpFixture(t)
	other := hostTmp(t)
	f.outside(`mkdir -m 700 ` + other + `; ln -s "$(basename ` + other + `)" $T`)
	f.expectNote(`mkdir $T; touch $T/a`, "the host has its own")
	f.hostPrints(`ls `+other+`; rm $T`, "")
	f.run(`true`)
	f.hostPrints(`ls $T`, "a\n") // the name is free now
}

func TestOlderFolderInTmpTakesFilesOnceNamed(t *testing.T) {
	f, confined, _, _ := tmpFixture(t)
	f.outside(`mkdir -m 755 $T; touch -d yesterday $T`)
	f.expectNote(`mkdir $T; touch $T/a`, "name the folder")
	f.hostPrints(`ls $T`, "")
	confined.run(`ls $T`)
	f.hostPrints(`ls $T`, "a\n")
}

func TestTmpAsWorkingFolder(t *testing.T) {
	f, _, _, path := tmpFixture(t)
	f.outside(`mkdir -m 700 $T; touch $T/a`)
	f.Command.Dir = path
	f.expect(`touch b; ls`, "a\nb\n")
	f.hostPrints(`ls $T`, "a\nb\n")
}

func TestOnlyPlainFilesAndInnerSymlinksAreExported(t *testing.T) {
	f, _, _, _ := tmpFixture(t)
	f.run(`ln -s ~/.ssh/id_ed25519 $T`)
	f.hostPrints(`test ! -L $T`, "")
	f.run(`rm $T; mkdir -p $T/d; cd $T; touch a; mkfifo pipe; ln -s a near; ln -s $T/a whole; ln -s .. d/top
		ln -s ~/.ssh far; ln -s ../..$HOME up; ln -s ../other beside; ln -s d/top/../other around`)
	f.hostPrints(`ls $T`, "a\nd\nnear\nwhole\n")
	f.run(`ln -sfn ~/.ssh $T/near`)
	f.hostPrints(`ls $T`, "a\nd\nwhole\n")
	f.outside(`rm -r $T`)
	f.expect(`test ! -e $T`, "")
}

func TestExportPlantsNothingInTheHostsFolder(t *testing.T) {
	f, confined, _, _ := tmpFixture(t)
	f.outside(`git init -q $T; git init -q --bare $T/bare`)
	before := f.outside(`find $T -type f | sort | xargs cat`)
	confined.expectNote(`cd $T; git config x.y planted; mkdir .vscode
		echo planted | tee .envrc .vscode/tasks.json HEAD .git/hooks/pre-push bare/hooks/update`, "would obey")
	f.hostPrints(`find $T -type f | sort | xargs cat`, before)
}

func TestHostsTmpFolderOnPathIsShown(t *testing.T) {
	f, _, _, path := tmpFixture(t)
	made := hostTmp(t)
	f.setenv("MADE=" + made)
	f.run(`mkdir -p $MADE/bin $MADE/lib`)
	f.outside(`mkdir -m 700 $T; cd $T; mkdir -p tool/bin tool/lib bin; touch other; echo data > tool/lib/data
		echo 'cat $T/tool/lib/data' > tool/bin/tool; echo 'echo stub' > bin/stub; chmod +x tool/bin/tool bin/stub`)
	f.setenv("PATH=" + path + "/tool/bin:" + path + "/bin:" + made + "/bin:" + os.Getenv("PATH"))
	f.expect(`tool; stub; ls $T; touch $MADE/lib/a; ! touch $T/bin/a $T/tool/a 2>/dev/null`, "data\nstub\nbin\ntool\n")
}

func TestExportPutsNoProgramOnPath(t *testing.T) {
	f, _, _, path := tmpFixture(t)
	f.setenv("PATH=" + path + "/bin:" + path + "/link:" + os.Getenv("PATH"))
	f.expectNote(`mkdir -p $T/bin $T/real; cp /bin/true $T/bin/planted; cp /bin/true $T/real/planted; ln -s real $T/link`, "would obey")
	f.hostPrints(`! type -P planted; ls $T/real`, "planted\n")
}

func TestLargeTmpFolderIsShownReadOnly(t *testing.T) {
	f, confined, _, path := tmpFixture(t)
	f.outside(`mkdir $T; echo a > $T/a; truncate -s 1G $T/large`)
	serve(t, "unix", path+"/bound", greeter)
	check(os.Rename(path+"/bound", path+"/socket"))
	confined.expect(`cat $T/a; test -s $T/large && ! touch $T/b 2>/dev/null && ! curl -s --unix-socket $T/socket http://a/`, "a\n")
	f.expect(`cat $T/a`, "a\n")
	f.outside(`rm -r $T`)
	f.run(`echo free > $T`)
	f.hostPrints(`cat $T`, "free\n")
}

func TestSessionsLargeTmpFileStaysWritable(t *testing.T) {
	f, confined, _, _ := tmpFixture(t)
	f.run(`truncate -s 65M $T`)
	confined.run(`echo small > $T`)
	f.hostPrints(`cat $T`, "small\n")
}

func TestHugeFileInTmpIsNotExported(t *testing.T) {
	f, _, _, _ := tmpFixture(t)
	f.run(`echo small > $T`)
	f.expectNote(`truncate -s 100G $T`, "too large")
	f.hostPrints(`test ! -e $T`, "")
}

func TestAllowWriteInTmpIsTheHosts(t *testing.T) {
	f, _, _, path := tmpFixture(t)
	f.run(`ln -s ~/.ssh $T`)
	f.AllowWrite = []string{path}
	f.run(`touch $T/a`)
	f.outside(`test -e $T/a`)
}

func TestExportsOutlastTheSessionAndYieldToTheNext(t *testing.T) {
	f, _, _, path := tmpFixture(t)
	f.setenv("W=" + hostTmp(t))
	f.run(`mkdir $T $W; echo first | tee $T/report $T/edited $W/a`)
	next := newFixture(t)
	next.setenv("T=" + path)
	next.expectNote(`mkdir $T; echo early > $T/report`, "the host has its own")

	daemon, _ := process.Find(parent(parent(f.holder())))
	stop(f.agent)
	eventually(t, "the daemon ends", func() bool { return !daemon.Alive() })
	f.hostPrints(`cat $T/report; echo person > $T/edited`, "first\n")
	f.startAgent()
	f.Policy.Reach.Writes = []string{path + "/report"}
	f.run(`echo second | tee $T/report $W`)
	f.expectNote(`echo second > $T/edited`, "the host has its own")
	f.hostPrints(`cat $T/report $T/edited; cat $W`, "second\nperson\nsecond\n")
}

func TestHostsSecretInTmpIsOnlyThereForTheLineThatWasGivenIt(t *testing.T) {
	f, confined, _, path := tmpFixture(t)
	f.outside(`mkdir $T; cp .env README.md $T`)
	secret := []string{path + "/.env"}
	approved := f.with(Policy{Reach: action.Reach{Reads: secret, VisibleSecrets: secret}})
	for range 2 {
		approved.expect(`cmp .env $T/.env`, "")
		f.expect(`test ! -e $T/.env`, "")
	}
	confined.expectNote(`cp -r $T copy && test ! -e copy/.env`, "may hold secrets")
	f.outside(`cmp .env $T/.env`)
}

func TestALockedVarTmpIsOpenedForTheNextSandbox(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	f.run(`chmod 0 /var/tmp /dev/shm`)
	f.with(Policy{Network: true}).run(`touch /var/tmp/a /dev/shm/a`)
}
