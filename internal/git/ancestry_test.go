package git_test

import (
	"strings"
	"testing"

	"loopsh/internal/git"
	"loopsh/internal/testenv"
)

func TestHistoryProvesOnlyWhatIsTrue(t *testing.T) {
	// Each of these makes git itself believe that other descends from old.
	forgeries := []string{
		"git replace --graft other old",
		"echo $(git rev-parse other old) > .git/info/grafts",
		`file() { git rev-parse $1 | sed 's|..|.git/objects/&/|'; }; cp -f $(file new~) $(file other~)`,
	}
	testenv.EachGit(t, func(t *testing.T, program string) {
		for _, forgery := range forgeries {
			h := testenv.NewHome(t)
			shell := func(script string) string {
				out, err := h.Shell(program, script)
				if err != nil {
					t.Fatalf("%s: %v\n%s", script, err, out)
				}
				return out
			}
			ids := strings.Fields(shell(`mkdir -p ` + h.State + `; commit() { git commit -q --allow-empty -m $1; git tag $1; }
				commit old; commit middle; commit new; git switch -q --detach old~; commit base; commit other
				git rev-parse old new other`))
			pack := []byte(shell("printf 'new\n^old\n' | git pack-objects -q --revs --stdout"))
			proves := func(descendant string, folders []string, pack []byte) bool {
				runner := git.Runner{Program: program, State: h.State}
				history, err := runner.OpenHistory(t.Context(), len(descendant), folders, pack)
				if err != nil {
					t.Fatal(err)
				}
				defer history.Close()
				return history.Proves(t.Context(), descendant, ids[0])
			}
			objects := []string{h.Path(".git/objects")}
			if !proves(ids[1], objects, nil) || !proves(ids[1], nil, pack[:len(pack)-10]) {
				t.Error("a fast-forward was not proved")
			}
			shell(forgery + "\ngit merge-base --is-ancestor old other")
			if proves(ids[2], objects, pack) || proves(ids[1], nil, nil) {
				t.Errorf("fooled by %s", forgery)
			}
		}
	})
}
