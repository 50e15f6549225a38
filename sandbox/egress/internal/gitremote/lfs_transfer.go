package gitremote

import (
	"fmt"
	"net/http"
	"net/url"

	"loopsh/sandbox/egress/internal/service"
)

// An lfsTransfer is one request that the answer to a batch has called for.
type lfsTransfer struct {
	lfsAPI
	// name is "download", "upload" or "verify".
	name   string
	action lfsAction
	object lfsObject
}

// serve sends the request that the server described. The line supplies only an upload's bytes, or a download's range.
func (t lfsTransfer) serve(w http.ResponseWriter, r *http.Request) {
	request, err := jsonRequest(r.Context(), t.action.Href, t.object)
	if err != nil {
		failLFS(w, err)
		return
	}
	switch t.name {
	case "download":
		service.KeepHeaders(r, "Range", "User-Agent")
		request.Method, request.Header = http.MethodGet, r.Header
		request.Body, request.GetBody, request.ContentLength = nil, nil, 0
		_ = t.remote.record("download LFS objects of", nil)
	case "upload":
		service.KeepHeaders(r, "Content-Type", "User-Agent")
		request.Method, request.Header = http.MethodPut, r.Header
		request.Body, request.GetBody, request.ContentLength = r.Body, nil, t.object.Size
		_ = t.remote.record("upload LFS objects to", nil)
	}
	service.Forward(w, request, t, keepPlainHeaders)
}

// RoundTrip follows a download's redirects. The action's headers go to the server that it names, and to no other.
func (t lfsTransfer) RoundTrip(request *http.Request) (*http.Response, error) {
	named := request.URL
	for redirects := 0; ; redirects++ {
		via := t.server.Public
		if request.URL.Hostname() == t.base.Hostname() {
			via = t.plain
		}
		attempt := request
		if sameOrigin(request.URL, named) {
			attempt = withHeader(request, t.action.Header)
		}
		if sameOrigin(request.URL, t.base) && attempt.Header.Get("Authorization") == "" {
			via = t.withLogin
		}
		response, err := via.RoundTrip(attempt)
		if err != nil || response.StatusCode/100 == 2 {
			return response, err
		}
		// The text of a storage's error may quote the signature.
		response.Body.Close()
		target, err := response.Location()
		if err != nil || response.StatusCode/100 != 3 || request.Body != nil || redirects == maxRedirects {
			return nil, transferError(request.URL, response.StatusCode)
		}
		request = request.Clone(request.Context())
		request.URL, request.Host = target, ""
	}
}

func transferError(from *url.URL, status int) error {
	err := fmt.Errorf("%s answered with status %d", from.Host, status)
	if status == http.StatusUnauthorized || status < http.StatusBadRequest {
		status = http.StatusForbidden
	}
	return service.StatusError{Status: status, Err: err}
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && a.Host == b.Host }

// withHeader returns a copy of a request, with more headers.
func withHeader(request *http.Request, header map[string]string) *http.Request {
	request = request.Clone(request.Context())
	for name, value := range header {
		request.Header.Set(name, value)
	}
	return request
}

// headerTransport adds the headers that git-lfs-authenticate has printed.
type headerTransport struct {
	via    http.RoundTripper
	header map[string]string
}

func (h headerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	return h.via.RoundTrip(withHeader(request, h.header))
}
