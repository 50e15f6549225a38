package git_test

import (
	"net/url"
	"slices"
	"testing"

	"loopsh/internal/git"
	"loopsh/internal/testenv"
)

func TestAnAccountTakesNoProgramFromARepository(t *testing.T) {
	h := testenv.NewHome(t)
	// A line decides what is in its private home, although that is not in the workspace.
	included := h.State + "/homes/planted"
	h.Write("../.local/state/loopsh/homes/planted", "[core]\nsshCommand = planted\n[http]\nproxy = planted\n"+
		"extraHeader = Included: 1\n[credential]\nhelper = !echo username=a && echo password=b && true\n")
	h.Git("init", "-q", "nested")
	h.Git("config", "--global", "http.extraHeader", "Global: 1")
	for dir, want := range map[string][]string{h.Root: {"Global: 1", "Local: 1"}, h.Path("nested"): {"Global: 1"}} {
		h.Git("-C", dir, "config", "http.extraHeader", "Local: 1")
		h.Git("-C", dir, "config", "include.path", included)
		account, err := git.OpenAccount(t.Context(), h.Places, h.Env(), dir)
		if err != nil {
			t.Fatal(err)
		}
		settings, err := account.HTTP(t.Context(), &url.URL{Scheme: "https", Host: "example.com"})
		if err != nil || settings.Proxy != "" || !slices.Equal(settings.Headers, want) {
			t.Errorf("in %s: %+v, %v", dir, settings, err)
		}
		_, helped := account.LoginFromHelpers(t.Context(), git.Address{Scheme: "https", Host: "example.com"})
		if helped || account.SSHCommand() != "'ssh'" {
			t.Errorf("in %s, ssh is %s, and a helper ran: %t", dir, account.SSHCommand(), helped)
		}
	}
}
