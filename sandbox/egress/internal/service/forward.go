package service

import (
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
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, "loopsh: "+err.Error(), http.StatusBadGateway)
		},
	}
	proxy.ServeHTTP(w, r)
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
