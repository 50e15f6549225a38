package service

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
)

// Forward sends a request on as it stands, and streams the answer back. It follows no redirect.
// inspect, unless it is nil, may change the answer first. Its error is sent in the answer's place.
func Forward(w http.ResponseWriter, r *http.Request, via http.RoundTripper, inspect func(*http.Response) error) {
	proxy := httputil.ReverseProxy{
		Rewrite:        func(*httputil.ProxyRequest) {},
		Transport:      via,
		ModifyResponse: inspect,
		FlushInterval:  -1,
		ErrorLog:       log.New(io.Discard, "", 0),
		ErrorHandler:   func(w http.ResponseWriter, _ *http.Request, err error) { Fail(w, err) },
	}
	proxy.ServeHTTP(w, r)
}

// A StatusError is an error with the status that Fail sends for it.
type StatusError struct {
	Status int
	Err    error
}

func (e StatusError) Error() string { return e.Err.Error() }

// Fail answers a request with an error, in plain text.
func Fail(w http.ResponseWriter, err error) {
	status := http.StatusBadGateway
	if known, ok := errors.AsType[StatusError](err); ok {
		status = known.Status
	}
	http.Error(w, "loopsh: "+err.Error(), status)
}

// KeepHeaders removes all of a request's headers but those named, since others could carry data or a credential.
func KeepHeaders(r *http.Request, names ...string) {
	kept := http.Header{}
	for _, name := range names {
		if values := r.Header.Values(name); len(values) > 0 {
			kept[http.CanonicalHeaderKey(name)] = values
		}
	}
	r.Header = kept
}
