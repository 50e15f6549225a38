// Package mockgit plays a git host in tests: git's smart HTTP, served by git http-backend, and Git LFS.
//
//	host := mockgit.New(t, "the-password")
//	host.Create("acme/app", workspace)
//	internet.Handle("github.com", host)
package mockgit

import (
	"bufio"
	"cmp"
	"io"
	"net/http"
	"net/textproto"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A Host is a set of bare repositories. As on GitHub, their names have no case, and ".git" is optional.
// Set its fields before the first request.
type Host struct {
	// Root holds the repositories, each as NAME.git.
	Root string
	// Password is accepted with any user's name, and as a token.
	Password string
	// Public are the names of the repositories that anybody may fetch.
	Public []string
	// StorageURL is where the answers of Git LFS send a client for objects. Serve Storage there.
	// If it is empty, the host keeps the objects at its own address.
	StorageURL string

	t testing.TB
}

// New returns a Host with no repositories.
func New(t testing.TB, password string) *Host {
	return &Host{Root: t.TempDir(), Password: password, t: t}
}

// Dir returns the folder of a repository.
func (h *Host) Dir(name string) string { return filepath.Join(h.Root, strings.ToLower(name)+".git") }

// Create makes a repository as a copy of a local one, or an empty one if from is "".
func (h *Host) Create(name, from string) {
	h.t.Helper()
	args := []string{"clone", "-q", "--bare", "--no-hardlinks", from, h.Dir(name)}
	if from == "" {
		args = []string{"init", "-q", "--bare", "-b", "main", h.Dir(name)}
	}
	if out, err := h.git(args...).CombinedOutput(); err != nil {
		h.t.Fatalf("create %s: %v\n%s", name, err, out)
	}
}

// Ref returns the id that a revision has in a repository, or "".
func (h *Host) Ref(name, revision string) string {
	out, _ := h.git("-C", h.Dir(name), "rev-parse", "-q", "--verify", revision).Output()
	return strings.TrimSpace(string(out))
}

func (h *Host) git(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(h.t.Context(), "git", args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + h.Root, "GIT_CONFIG_NOSYSTEM=1"}
	return cmd
}

var route = regexp.MustCompile(`^/(.+?)(?:\.git)?/+(info/refs|info/lfs/.*|git-upload-pack|git-receive-pack)$`)

func (h *Host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, storagePath) {
		h.Storage().ServeHTTP(w, r)
		return
	}
	parts := route.FindStringSubmatch(r.URL.Path)
	if parts == nil {
		http.NotFound(w, r)
		return
	}
	name, rest := strings.ToLower(parts[1]), parts[2]
	if call, ok := strings.CutPrefix(rest, "info/lfs/"); ok {
		h.serveLFS(w, r, name, call)
		return
	}
	writes := rest == "git-receive-pack" || r.URL.Query().Get("service") == "git-receive-pack"
	if h.admit(w, r, name, writes) {
		h.serveGit(w, r, "/"+name+".git/"+rest)
	}
}

// admit answers with 401 unless the request has the password, or has no credential and needs none.
func (h *Host) admit(w http.ResponseWriter, r *http.Request, name string, writes bool) bool {
	header := r.Header.Get("Authorization")
	_, given, isBasic := r.BasicAuth()
	if !isBasic {
		_, given, _ = strings.Cut(header, " ")
	}
	if given == h.Password || (header == "" && !writes && slices.Contains(h.Public, name)) {
		return true
	}
	w.Header().Set("WWW-Authenticate", `Basic realm="mockgit"`)
	http.Error(w, "authentication failed", http.StatusUnauthorized)
	return false
}

// serveGit runs the CGI program itself, because net/http/cgi takes no chunked body.
func (h *Host) serveGit(w http.ResponseWriter, r *http.Request, path string) {
	cmd := h.git("http-backend")
	cmd.Env = append(cmd.Env,
		"GIT_PROJECT_ROOT="+h.Root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=dev", "PATH_INFO="+path,
		"REQUEST_METHOD="+r.Method, "QUERY_STRING="+r.URL.RawQuery, "CONTENT_TYPE="+r.Header.Get("Content-Type"),
		"HTTP_CONTENT_ENCODING="+r.Header.Get("Content-Encoding"), "GIT_PROTOCOL="+r.Header.Get("Git-Protocol"))
	cmd.Stdin = r.Body
	_ = http.NewResponseController(w).EnableFullDuplex() // the program prints its headers before it reads
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer func() { _ = cmd.Wait() }()
	defer stdout.Close()
	output := bufio.NewReader(stdout)
	header, _ := textproto.NewReader(output).ReadMIMEHeader()
	_, _ = output.Peek(1)
	code, _, _ := strings.Cut(header.Get("Status"), " ")
	status, _ := strconv.Atoi(code)
	w.Header().Set("Content-Type", header.Get("Content-Type"))
	w.WriteHeader(cmp.Or(status, http.StatusOK))
	_, _ = io.Copy(w, output)
}
