package mockmodel

import (
	"testing"

	"loopsh/internal/mocknet"
)

// remoteHostname is in a reserved domain, so it names no real machine.
const remoteHostname = "gateway.test"

// StartRemote returns a server that a program takes for an HTTPS server on another machine, if it is given env.
func StartRemote(t testing.TB, steps ...Step) (s *Server, env []string) {
	s = &Server{URL: "https://" + remoteHostname, t: t, steps: steps}
	internet := mocknet.New(t)
	internet.Handle(remoteHostname, s)
	return s, []string{"HTTPS_PROXY=" + internet.URL, "SSL_CERT_FILE=" + internet.CAFile}
}
