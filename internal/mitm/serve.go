package mitm

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"time"
)

// Accept says yes to a CONNECT request, and returns the client's connection.
func Accept(w http.ResponseWriter) (net.Conn, error) {
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return nil, err
	}
	if _, err := io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		conn.Close()
		return nil, err
	}
	if buffered.Reader.Buffered() > 0 {
		return bufferedConn{conn, buffered.Reader}, nil
	}
	return conn, nil
}

// A bufferedConn is a connection of which some has been read ahead.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

// CloseWrite ends one direction of a TCP connection.
func (c bufferedConn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return errors.ErrUnsupported
}

// Serve answers the HTTP/1.1 requests on a connection as the server of that name, until the client
// hangs up or ctx ends. The client may speak TLS or plain HTTP, which a request's TLS field tells apart.
func (a *Authority) Serve(ctx context.Context, client net.Conn, hostname string, handler http.Handler) {
	defer client.Close()
	ctx, hungUp := context.WithCancel(ctx)
	defer hungUp()
	context.AfterFunc(ctx, func() { client.Close() })

	const tlsHandshake = 22 // the type of a TLS connection's first record
	reader := bufio.NewReader(client)
	first, err := reader.Peek(1)
	if err != nil {
		return
	}
	var conn net.Conn = bufferedConn{client, reader}
	if first[0] == tlsHandshake {
		certificate := func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return a.Certificate(hostname) }
		conn = tls.Server(conn, &tls.Config{GetCertificate: certificate, NextProtos: []string{"http/1.1"}})
	}
	server := http.Server{
		Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return ctx },
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				hungUp()
			}
		},
	}
	_ = server.Serve(&oneConn{conn: conn, done: ctx.Done()})
}

// oneConn is a listener that has a single connection.
type oneConn struct {
	conn  net.Conn
	taken bool
	done  <-chan struct{}
}

func (l *oneConn) Accept() (net.Conn, error) {
	if l.taken {
		<-l.done
		return nil, net.ErrClosed
	}
	l.taken = true
	return l.conn, nil
}

func (l *oneConn) Addr() net.Addr { return l.conn.LocalAddr() }
func (l *oneConn) Close() error   { return nil }
