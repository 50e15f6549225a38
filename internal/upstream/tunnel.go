package upstream

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/proxy"
)

// tunnel asks a proxy for a connection to target. net/http does this only for its own requests.
func (r *Route) tunnel(ctx context.Context, via *url.URL, target string) (net.Conn, error) {
	if strings.HasPrefix(via.Scheme, "socks") {
		dialer, err := proxy.FromURL(via, proxy.Direct)
		if err != nil {
			return nil, err
		}
		return dialer.(proxy.ContextDialer).DialContext(ctx, "tcp", target)
	}
	// A scheme is also the name of its port.
	conn, err := r.dialer(Anywhere)(ctx, "tcp", net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), via.Scheme)))
	if err != nil {
		return nil, err
	}
	if via.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: via.Hostname(), RootCAs: r.roots()})
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := connect(conn, via.User, target); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func connect(conn net.Conn, user *url.Userinfo, target string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target}
	if user != nil {
		password, _ := user.Password()
		credential := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		request.Header = http.Header{"Proxy-Authorization": {"Basic " + credential}}
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(byteByByte{conn}), request) //nolint:bodyclose // it is conn
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}

// byteByByte keeps a bufio.Reader from taking what the server sends after the proxy's answer.
type byteByByte struct{ net.Conn }

func (b byteByByte) Read(p []byte) (int, error) { return b.Conn.Read(p[:1]) }
