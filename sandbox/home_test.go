package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"loopsh/gate/action"
)

// homeFixture has a person's Go caches and pre-commit cache, with one entry in each.
func homeFixture(t *testing.T) *fixture {
	onLinux(t)
	f := newFixture(t)
	for _, cache := range []string{".cache/go-build", "go/pkg/mod", ".cache/pre-commit"} {
		f.Write("../"+cache+"/old/entry", "person\n")
	}
	return f
}

// withAndWithoutOverlays runs a test a second time in a session that has no holder.
func withAndWithoutOverlays(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Run("overlays", func(t *testing.T) { test(t, homeFixture(t)) })
	t.Run("copies", func(t *testing.T) {
		f := homeFixture(t)
		f.Programs = map[string]string{"nsenter": ""}
		test(t, f)
	})
}

func (f *fixture) needing(needs action.Needs) *fixture {
	return f.with(Policy{Needs: needs})
}

// otherSession returns a fixture for a second agent, which works in root.
func (f *fixture) otherSession(name, root string) *fixture {
	other := *f
	other.Root, other.Command.Dir, other.Session.Dir = root, root, filepath.Join(f.State, "sessions", name)
	check(os.MkdirAll(other.Session.Dir, 0o700))
	other.startAgent()
	return &other
}

func TestThePrivateHomeLastsAndBelongsToOneRepository(t *testing.T) {
	withAndWithoutOverlays(t, func(t *testing.T, f *fixture) {
		const list = `cd ~; find . -path ./.local -prune -o -path './work*' -prune -o -printf '%p %s\n' | sort`
		f.Git("worktree", "add", "-q", "../work-tree")
		f.Write("../work-other/README.md", "")
		before := f.outside(list)

		const read = `cat ~/.unheard-of/state ~/.cache/go-build/old/entry 2>/dev/null || true`
		f.run(`mkdir -p ~/.unheard-of ~/.cache/go-build/old; echo kept | tee ~/.unheard-of/state > ~/.cache/go-build/old/entry`)
		f.expect(read, "kept\nkept\n")
		stop(f.agent)
		eventually(t, "the session ends", func() bool { return !exists(f.Session.Dir) })
		f.otherSession("later", f.Root).expect(read, "kept\nkept\n")

		tree := f.otherSession("tree", f.Root+"-tree")
		tree.MainTree = f.Root
		tree.expect(read, "kept\nkept\n")
		if got := f.otherSession("other", f.Root+"-other").run(read); strings.Contains(got, "kept") {
			t.Errorf("another workspace sees %q", got)
		}
		if after := f.outside(list); after != before {
			t.Errorf("the person's home was\n%s\nand is\n%s", before, after)
		}
	})
}

func TestALineLeavesNothingForOneWithMorePowerToRun(t *testing.T) {
	const settings = `~/.gitconfig ~/.curlrc ~/.local/lib/python3/site-packages/usercustomize.py`
	const cached = `~/.cache/go-build/old/entry ~/.npm/_cacache/entry`
	plant := func(f *fixture, text string) {
		if o := f.try(`for f in ` + settings + " " + cached + `; do mkdir -p ${f%/*}; echo ` + text + ` > $f || exit; done`); o.failed() {
			f.t.Fatal(o.stderr)
		}
	}
	withAndWithoutOverlays(t, func(_ *testing.T, f *fixture) {
		check(os.Remove(f.Path("../.gitconfig")))
		network := f.needing(action.Network)
		granted := []*fixture{
			f.needing(action.Repo), f.needing(action.Secrets | action.Network),
			f.with(Policy{Grants: []action.Grant{{Path: f.Path("../.cache/pre-commit/old"), Access: action.ReadAccess}}}),
		}
		plant(f, "'#plain'")
		for _, stronger := range append(granted, network) {
			stronger.expect(`! grep -s plain `+settings+" "+cached, "")
		}
		plant(network, "'#network'")
		for _, stronger := range granted {
			stronger.expect(`! grep -s network `+settings, "")
			plant(stronger, "'#granted'")
		}
		for _, later := range append(granted, network, f) {
			later.expect(`! grep -s granted `+settings, "")
		}
	})
}

func TestWhatWasFetchedIsThereOffline(t *testing.T) {
	withAndWithoutOverlays(t, func(_ *testing.T, f *fixture) {
		const caches = `~/go/pkg/mod ~/.cache/pre-commit ~/.cargo/registry`
		fetchers := map[string]*fixture{"a": f.needing(action.Network), "b": f.needing(action.Network | action.Repo)}
		for _, name := range []string{"b", "a"} {
			each := `for d in ` + caches + `; do f=$d/` + name + `/entry; `
			f.try(each + `cat $f || { mkdir -p ${f%/*}; echo missing > $f; }; done`)
			fetchers[name].run(each + `mkdir -p ${f%/*}; echo -n ` + name + ` > $f; done`)
			for _, offline := range []*fixture{f, f.needing(action.Repo)} {
				offline.expect(each+`cat $f; done`, strings.Repeat(name, 3))
			}
		}
		fetchers["a"].run(`mkdir -p ~/.unheard-of; echo tool > ~/.unheard-of/tool`)
		f.expect(`cat ~/.unheard-of/tool`, "tool\n")
	})
}

func TestThePersonsCachesAreWarmAndFollowed(t *testing.T) {
	f := homeFixture(t)
	const read = `cd ~/.cache; cat go-build/*/entry pre-commit/*/entry; ls pre-commit`
	lines := []*fixture{f, f.needing(action.Network), f.needing(action.Repo)}
	for _, line := range lines {
		line.expect(read+`; test ! -e go-build/new`, "person\nperson\nold\n")
	}
	f.Write("../.cache/go-build/new/entry", "later\n")
	f.Write("../.cache/pre-commit/patch1-2", "another project's changes\n")
	for _, line := range lines {
		line.expect(read, "later\nperson\nperson\nold\n")
	}
}

func TestTwoSessionsFillOneCacheAtOnce(t *testing.T) {
	f := homeFixture(t)
	f.outside(`cd ~/.cache/go-build; mkdir $(seq 100)`)
	sessions := map[string]*fixture{"a": f, "b": f.otherSession("two", f.Root)}
	var wg sync.WaitGroup
	for name, session := range sessions {
		wg.Go(func() {
			session.expect(`set -e; cd ~/.cache/go-build; ls -R >/dev/null; touch old/`+name+`
				until test -e old/a -a -e old/b; do sleep 0.01; done
				for d in $(seq 100); do echo > $d/`+name+`; done`, "")
		})
	}
	wg.Wait()
	stop(f.agent)
	eventually(t, "the first session ends", func() bool { return !exists(f.Session.Dir) })
	sessions["b"].expect(`ls ~/.cache/go-build/[0-9]*/[ab] | wc -l`, "200\n")
}

func TestASettingsFileThatThePersonRemovedIsGone(t *testing.T) {
	withAndWithoutOverlays(t, func(_ *testing.T, f *fixture) {
		lines := []*fixture{f.needing(action.Network), f}
		for _, line := range lines {
			line.expect(`git config --global user.name`, "Example\n")
		}
		check(os.Remove(f.Path("../.gitconfig")))
		for _, line := range lines {
			line.expect(`test ! -e ~/.gitconfig`, "")
		}
	})
}

func TestAWriteMeantForTheRealHomeGetsANote(t *testing.T) {
	f := homeFixture(t)
	notes := f.try(`echo milk > ~/notes.txt`).Result.Notes
	if len(notes) != 1 || !strings.Contains(notes[0], `"~/notes.txt" went to the sandbox's private home`) {
		t.Errorf("got the notes %q", notes)
	}
	f.expect(`cat ~/notes.txt`, "milk\n")
}

func TestThePrivateHomeCanBeDeletedInASession(t *testing.T) {
	withAndWithoutOverlays(t, func(_ *testing.T, f *fixture) {
		for _, line := range []*fixture{f, f.needing(action.Network)} {
			line.run(`touch ~/.state ~/.cache/go-build/new`)
			f.outside(`rm -rf ~/.local/state/loopsh/homes`)
			line.expect(`test ! -e ~/.state -a ! -e ~/.cache/go-build/new && touch ~/.other`, "")
		}
	})
}
