package egress

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"

	"loopsh/internal/mitm"
	"loopsh/sandbox/egress/internal/service"
)

// tunnel answers a CONNECT with a connection that the proxy does not read.
func (l *line) tunnel(w http.ResponseWriter, r *http.Request, to *url.URL) {
	target := net.JoinHostPort(to.Hostname(), r.URL.Port())
	if l.leadsInside(to) {
		server, err := l.dialInside(r.Context(), "tcp", target)
		joinClient(context.Background(), w, server, err)
		return
	}
	reach, lifetime, admitted := l.admit(to)
	if !admitted {
		l.refuse(w, Refusal{Host: to.Host, Cause: Unlisted})
		return
	}
	server, err := l.route.Dial(r.Context(), target, reach)
	joinClient(lifetime, w, server, l.noteOutcome(to.Host, err))
}

// joinClient joins the client of a CONNECT to server until ctx ends, or tells it why there is no server.
func joinClient(ctx context.Context, w http.ResponseWriter, server net.Conn, dialErr error) {
	if dialErr != nil {
		service.Fail(w, dialErr)
		return
	}
	defer server.Close()
	client, err := mitm.Accept(w)
	if err != nil {
		return
	}
	defer client.Close()
	defer context.AfterFunc(ctx, func() {
		client.Close()
		server.Close()
	})()
	Join(client, server)
}

// Join copies between two connections until both directions have ended.
func Join(a, b net.Conn) {
	relay := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		half, canCloseHalf := to.(interface{ CloseWrite() error })
		if canCloseHalf && err == nil {
			err = half.CloseWrite() // the other direction goes on
		}
		if !canCloseHalf || err != nil {
			to.Close()
		}
	}
	var both sync.WaitGroup
	both.Go(func() { relay(a, b) })
	relay(b, a)
	both.Wait()
}
