package registry

import (
	"crypto/rand"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"loopsh/internal/mitm"
	"loopsh/internal/upstream"
)

// addAsked adds the registry of a manager that will not print it. It runs the manager with a proxy that connects
// to nothing, and takes the first request whose path ends in suffix. "DIR" in args stands for an empty folder.
// On any failure it adds nothing.
func (s *survey) addAsked(p protocol, suffix string, args ...string) {
	authority, err := mitm.NewAuthority("loopsh")
	if err != nil {
		return
	}
	dir, err := os.MkdirTemp(s.line.Places.State, "registry-")
	if err != nil {
		return
	}
	defer os.RemoveAll(dir)
	caFile := filepath.Join(dir, "ca.pem")
	if err := os.WriteFile(caFile, authority.PEM(), 0o600); err != nil {
		return
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return
	}

	asked := make(chan *http.Request, 1)
	password := rand.Text() // a line on the host's network could connect too
	note := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, suffix) {
			select {
			case asked <- r:
			default:
			}
		}
		http.NotFound(w, r)
	})
	server := http.Server{ErrorLog: log.New(io.Discard, "", 0), ReadHeaderTimeout: time.Minute}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != basic("loopsh", password):
			w.Header().Set("Proxy-Authenticate", "Basic")
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method != http.MethodConnect:
			note(w, r)
		default:
			if client, err := mitm.Accept(w); err == nil {
				authority.Serve(r.Context(), client, r.URL.Hostname(), note)
			}
		}
	})
	go func() { _ = server.Serve(listener) }() // it ends with Close
	defer server.Close()

	command := append(upstream.TrustEnv(caFile), "no_proxy=", "NO_PROXY=")
	for _, name := range []string{"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "CARGO_HTTP_PROXY"} {
		command = append(command, name+"=http://loopsh:"+password+"@"+listener.Addr().String())
	}
	for _, arg := range args {
		command = append(command, strings.Replace(arg, "=DIR", "="+dir, 1))
	}
	s.run(command...)
	select {
	case r := <-asked:
		scheme := "https://"
		if r.TLS == nil {
			scheme = "http://"
		}
		s.add(p, scheme+r.Host+strings.TrimSuffix(r.URL.EscapedPath(), suffix), r.Header.Get("Authorization"))
	default:
	}
}
