package gitremote

import (
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"loopsh/gate/action"
	"loopsh/internal/git"
	"loopsh/sandbox/egress/internal/service"
)

var zeros, someID = strings.Repeat("0", 40), strings.Repeat("a", 40)

// FuzzHold checks that what is passed on, read as loosely as a server might, only creates the one granted branch.
func FuzzHold(f *testing.F) {
	create := zeros + " " + someID + " refs/heads/"
	for _, seed := range []string{
		flush,
		packet("shallow "+someID+"\n") + packet(create+"topic\x00 report-status side-band-64k") + flush + "PACK",
		packet(create+"topic\x00report-status") + packet(create+"main") + flush,
		packet(create+"topic") + packet(create+"topic\x00push-options") + flush,
		packet(create+"topic") + "0001" + packet(create+"main") + flush,
		packet(create+"topic\n"+create+"main") + flush,
		packet("push-cert\x00report-status") + packet(create+"main\n") + packet("push-cert-end\n") + flush,
		packet(someID+" "+zeros+" refs/heads/topic") + flush,
		flush + packet(create+"main") + flush,
	} {
		f.Add([]byte(seed))
	}
	line := &service.Line{Context: f.Context(), Record: func(action.Contact) {}}
	r := newRemote(line, git.Address{}, action.GitRemote{Pushes: []action.Push{{Ref: "refs/heads/topic"}}})
	r.account = func() (git.Account, error) { return git.Account{}, io.ErrClosedPipe } // so nothing can be proved
	allowed := regexp.MustCompile(`^(shallow \w+|0+ 0*[1-9a-f]\w* refs/heads/topic(\x00[^\x00\n]*)?)\n?$`)
	f.Fuzz(func(t *testing.T, push []byte) {
		checked, refusal := r.hold(t.Context(), bytes.NewReader(push))
		if checked == nil {
			if len(refusal) == 0 {
				t.Fatal("a refusal has no answer")
			}
			return
		}
		sent, _ := io.ReadAll(checked)
		if !bytes.HasPrefix(push, sent) {
			t.Fatalf("%q was sent", sent)
		}
		commands := 0
		for server := bytes.NewReader(sent); server.Len() > 0; {
			text, isFlush, err := readPacket(server)
			if isFlush && (commands > 0 || server.Len() == 0) {
				return
			}
			if err != nil || !allowed.MatchString(text) || slices.Contains(strings.Fields(text), "push-options") {
				t.Fatalf("%q was sent: %v", text, err)
			}
			commands += strings.Count(text, " refs/")
		}
	})
}

// FuzzCalls checks that a call reaches the granted repository only if it names it.
func FuzzCalls(f *testing.F) {
	f.Add("git@example.com", "git-upload-pack 'acme/app.git'", "/acme/app.git/info/refs?service=git-upload-pack")
	f.Add("git@example.com", "git-lfs-authenticate /acme/app upload", "/acme/app/info/lfs/objects/batch")
	f.Add("-oProxyCommand=id", "git-upload-pack 'acme/app.git'; id ''", "/acme/app.git/../x.git/info/lfs/a")
	f.Add("git@example.com]:a", "git-upload-archive 'acme/app'", "/acme/app.git/info/refs?service=git-upload-pack&a=b")
	grant := action.RemoteGrant{Git: []action.GitRemote{
		{URL: "git@example.com:acme/app.git"}, {URL: "https://example.com/acme/app.git"},
	}}
	made, _ := New(&service.Line{Grant: grant})
	s := made.(*server)
	sshWords := regexp.MustCompile(
		`^git@(?i:example\.com) (git-(upload|receive)-pack '/*acme/app(\.git)?/*'|` +
			`git-lfs-authenticate /*acme/app(\.git)?/* (up|down)load)$`)
	httpWords := regexp.MustCompile(`(?s)^/+acme/app(\.git)?/+info/(refs\?service=git-(upload|receive)-pack$|lfs/)`)
	f.Fuzz(func(t *testing.T, destination, command, uri string) {
		viaSSH, ok := parseSSHCall(url.Values{"destination": {destination}, "command": {command}})
		if ok && s.find(viaSSH.address) != nil && !sshWords.MatchString(destination+" "+command) {
			t.Errorf("ssh %q %q was taken for the granted repository", destination, command)
		}
		target, err := url.Parse("https://example.com/" + strings.TrimPrefix(uri, "/"))
		if err != nil {
			return
		}
		viaHTTP, ok := parseHTTPCall(http.MethodGet, target)
		if ok && s.find(viaHTTP.address) != nil && !httpWords.MatchString(target.Path+"?"+target.RawQuery) {
			t.Errorf("%q was taken for the granted repository", uri)
		}
	})
}

func TestSpellingsOfARepository(t *testing.T) {
	grant := action.RemoteGrant{Git: []action.GitRemote{
		{URL: "https://github.com/acme/app.git"}, {URL: "https://example.com/acme/app"}, {URL: "git@github.com:acme/app"},
	}}
	made, _ := New(&service.Line{Grant: grant})
	for text, want := range map[string]bool{
		"https://github.com/Acme/App": true, "https://github.com:443/acme/app.git/": true,
		"https://example.com/acme/app.git": true, "ssh://git@github.com/acme/app.git": true,

		"https://example.com/Acme/app": false, "http://github.com/acme/app.git": false,
		"https://github.com/acme/app2": false, "https://github.com:444/acme/app": false,
		"root@github.com:acme/app": false, "ssh://git@github.com:2222/acme/app": false,
	} {
		address, _ := git.ParseAddress(text)
		if got := made.(*server).find(address) != nil; got != want {
			t.Errorf("%s: granted is %t", text, got)
		}
	}
}

func TestACompressedPushIsHeldToo(t *testing.T) {
	line := &service.Line{Record: func(action.Contact) {}}
	r := newRemote(line, git.Address{}, action.GitRemote{Pushes: []action.Push{{Ref: "refs/heads/*"}}})
	for ref, want := range map[string]bool{"refs/heads/a/b": true, "refs/tags/v1": false} {
		push := packet(zeros+" "+someID+" "+ref+"\x00report-status") + flush
		var compressed bytes.Buffer
		writer := gzip.NewWriter(&compressed)
		_, _ = io.WriteString(writer, push)
		writer.Close()
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", &compressed)
		request.Header.Set("Content-Encoding", "gzip")
		answer := httptest.NewRecorder()
		body, passed := holdHTTPPush(answer, request, r)
		if passed != want || passed == strings.Contains(answer.Body.String(), "ng "+ref) {
			t.Fatalf("%s: passed is %t, and the answer %q", ref, passed, answer.Body)
		}
		if passed {
			if sent, _ := io.ReadAll(body); string(sent) != push || request.Header.Get("Content-Encoding") != "" {
				t.Errorf("%q was sent, with %v", sent, request.Header)
			}
		}
	}
}

func TestAPackEndsAtItsHash(t *testing.T) {
	pack := bytes.Repeat([]byte("PACK"), 100)
	sum := sha1.Sum(pack)
	pack = append(pack, sum[:]...)
	neverEnds := iotest.OneByteReader(io.MultiReader(bytes.NewReader(pack), iotest.ErrReader(iotest.ErrTimeout)))
	if got, err := io.ReadAll(&packReader{Reader: neverEnds, sum: sha1.New()}); err != nil || !bytes.Equal(got, pack) {
		t.Errorf("read %d of %d bytes: %v", len(got), len(pack), err)
	}
}
