package sandbox

import (
	"testing"

	"loopsh/gate/action"
	"loopsh/internal/paths"
)

func TestASecretThatLeadsOutOfViewGetsOneNote(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	f.outside(`mkdir ~/shared; mv .env ~/shared; ln -s ../shared/.env .env`)
	f.with(Policy{Readable: paths.Globs{paths.Literal(f.Path("../shared/.env"))}}).run(`test -s .env`)
	f.expectNote(`test ! -s .env`, ".env leads out of the workspace")
	f.run(`true`)
}

func TestSettingsWithoutTheirCredentialsGetANote(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t)
	f.Policy.Reach.Reads = []string{f.Path("../.gitconfig")}
	f.run(`cp ~/.gitconfig backup`)
	f.outside(`git config --global http.extraHeader 'Authorization: Bearer home-private-key'`)
	f.expectNote(`cp ~/.gitconfig backup`, "~/.gitconfig without its credentials")
}

func TestAWriteToVarTmpGetsOneNote(t *testing.T) {
	onLinux(t)
	t.Parallel()
	f := newFixture(t).with(Policy{Reach: action.Reach{Writes: []string{"/var/tmp/a"}}})
	f.expectNote(`cp README.md /var/tmp/a`, "/var/tmp is the session's own")
	f.run(`cp README.md /var/tmp/a`)
}
