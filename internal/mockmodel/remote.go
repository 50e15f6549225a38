package mockmodel

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// remoteHostname is in a reserved domain, so it names no real machine.
const remoteHostname = "gateway.test"

// StartRemote returns a server that a program takes for an HTTPS server on another
// machine, if it is given env. The server and the proxy that leads to it are both on loopback.
func StartRemote(t testing.TB, steps ...Step) (s *Server, env []string) {
	s = &Server{URL: "https://" + remoteHostname, t: t, steps: steps}
	certificate, file := selfSigned(t)
	server := httptest.NewUnstartedServer(s)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	closeWithTest(t, server)
	proxy := httptest.NewServer(tunnelTo(t, server.Listener.Addr()))
	t.Cleanup(proxy.Close)
	return s, []string{"HTTPS_PROXY=" + proxy.URL, "SSL_CERT_FILE=" + file}
}

// tunnelTo is a proxy that joins every CONNECT to one address.
func tunnelTo(t testing.TB, address net.Addr) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		server, err := net.Dial(address.Network(), address.String())
		if err != nil {
			t.Error(err)
			return
		}
		defer server.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	}
}

// selfSigned returns a certificate for remoteHostname, and a PEM file of it.
func selfSigned(t testing.TB) (tls.Certificate, string) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{DNSNames: []string{remoteHostname}, NotAfter: time.Now().Add(24 * time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "gateway.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o644); err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}, file
}
