package gitremote

// This file serves git's smart HTTP protocol.

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/url"
	"strings"

	"loopsh/internal/git"
	"loopsh/sandbox/egress/internal/service"
)

const refsPath, lfsPath = "/info/refs", "/info/lfs"

// An httpCall is a request in git's terms.
type httpCall struct {
	address git.Address
	// program is uploadPack or receivePack. It is empty for a call of Git LFS.
	program string
	// rest is the path after the repository's.
	rest string
}

func parseHTTPCall(method string, target *url.URL) (httpCall, bool) {
	call := httpCall{}
	path := target.Path
	for _, program := range []string{uploadPack, receivePack} {
		switch {
		case method == http.MethodGet && strings.HasSuffix(path, refsPath) && target.RawQuery == "service="+program:
			call = httpCall{program: program, rest: refsPath}
		case method == http.MethodPost && strings.HasSuffix(path, "/"+program) && target.RawQuery == "":
			call = httpCall{program: program, rest: "/" + program}
		}
	}
	if at := strings.LastIndex(path, lfsPath+"/"); at >= 0 && call.rest == "" {
		call.rest = path[at:]
	}
	repository := url.URL{Scheme: target.Scheme, Host: target.Host, Path: strings.TrimSuffix(path, call.rest)}
	var ok bool
	call.address, ok = git.ParseAddress(repository.String())
	return call, ok && call.rest != ""
}

func (s *server) serveHTTP(w http.ResponseWriter, r *http.Request) bool {
	call, ok := parseHTTPCall(r.Method, r.URL)
	if !ok {
		return false
	}
	remote := s.find(call.address)
	if remote == nil && s.Open(call.address.Host) {
		return false // it goes out like any other request, with no credential
	}
	if remote == nil && call.program == uploadPack {
		remote = s.askToFetch(r, call.address)
	}
	var err error
	if remote == nil {
		err = s.notGranted(call.address, call.program)
	} else {
		err = s.serveRemote(w, r, remote, call)
	}
	switch {
	case err != nil && call.program == "":
		failLFS(w, err)
	case err != nil:
		service.Fail(w, err)
	}
	return true
}

// serveRemote answers a request, unless it returns an error.
func (s *server) serveRemote(w http.ResponseWriter, r *http.Request, remote *remote, call httpCall) error {
	if err := remote.admit(call.program == receivePack); err != nil {
		return err
	}
	u, err := remote.upstream()
	if err != nil {
		return err
	}
	if err := u.checkCredential(r); err != nil {
		return err
	}
	if call.program == "" {
		base := u.base()
		base.Path = strings.TrimSuffix(base.Path, ".git") + ".git" + lfsPath
		return lfsAPI{s, remote, base, u, u.via}.serve(w, r, strings.TrimPrefix(call.rest, lfsPath))
	}
	service.KeepHeaders(r,
		"Accept", "Accept-Encoding", "Content-Encoding", "Content-Type", "Git-Protocol", "Pragma", "User-Agent")
	query := r.URL.RawQuery
	r.URL = u.base().JoinPath(call.rest)
	r.URL.RawQuery = query
	var via http.RoundTripper = u
	switch {
	case call.rest == refsPath:
		r.Body, r.ContentLength, r.TransferEncoding, via = nil, 0, nil, followMoves{u}
		_ = remote.record(firstRequest(call.program), nil)
	case call.program == uploadPack:
		err = setBody(r, r.Body)
	default:
		body, held := holdHTTPPush(w, r, remote)
		if !held {
			return nil
		}
		err = setBody(r, body)
	}
	if err == nil {
		// Otherwise the start of an answer would make Go's server discard the rest of the request.
		_ = http.NewResponseController(w).EnableFullDuplex()
		service.Forward(w, r, via, keepPlainHeaders)
	}
	return err
}

// holdHTTPPush returns the body of a push that may be passed on. It answers any other itself.
func holdHTTPPush(w http.ResponseWriter, r *http.Request, remote *remote) (io.Reader, bool) {
	var body io.Reader = r.Body
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" {
		inflated, err := gzip.NewReader(body)
		if err != nil {
			service.Fail(w, remote.record("push to", forbid("the encoding %q is not understood", encoding)))
			return nil, false
		}
		body, r.ContentLength = inflated, -1
		r.Header.Del("Content-Encoding")
	}
	checked, refusal := remote.hold(r.Context(), body)
	if refusal == nil {
		return checked, true
	}
	_, _ = io.Copy(io.Discard, r.Body) // git reads no answer before it has sent everything
	w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
	_, _ = w.Write(refusal)
	return nil, false
}

// keepPlainHeaders keeps cookies and redirects from the line.
func keepPlainHeaders(response *http.Response) error {
	kept := http.Request{Header: response.Header}
	service.KeepHeaders(&kept, "Content-Type", "Content-Encoding", "Content-Length", "Content-Range", "Retry-After")
	response.Header = kept.Header
	return nil
}

// followMoves sends git's first request. As git does, it follows a redirect, and uses the new address from then on.
// The person's credential goes along, so it follows none to another server.
type followMoves struct{ *upstream }

const maxRedirects = 5

func (f followMoves) RoundTrip(request *http.Request) (*http.Response, error) {
	for redirects := 0; ; redirects++ {
		response, err := f.upstream.RoundTrip(request)
		if err != nil {
			return nil, err
		}
		target, err := response.Location()
		if err != nil || response.StatusCode/100 != 3 {
			return response, nil //nolint:nilerr // it is no redirect
		}
		response.Body.Close()
		from := request.URL
		moved, ok := parseHTTPCall(http.MethodGet, target)
		if !ok || moved.rest != refsPath || redirects == maxRedirects {
			return nil, f.remote.record("fetch", forbid("%s redirects to %s%s, which is no git repository",
				f.base(), target.Host, target.EscapedPath()))
		}
		if moved.address.HostPort() != from.Host || (target.Scheme != from.Scheme && target.Scheme != "https") {
			const text = "%s has moved to %s; use that address, as with git remote set-url"
			return nil, f.remote.record("fetch", forbid(text, f.base(), moved.address.URL()))
		}
		f.mu.Lock()
		moved.address.User = f.address.User
		f.address = moved.address
		f.mu.Unlock()
		request = request.Clone(request.Context())
		request.URL = moved.address.URL().JoinPath(refsPath)
		request.URL.RawQuery = from.RawQuery
	}
}
