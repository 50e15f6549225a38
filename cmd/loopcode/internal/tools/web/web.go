// Package web gets pages from the public internet, one request at a time, as text.
// It follows no redirect, uses no proxy, and sends no cookie or credential.
package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"loopsh/internal/netguard"

	"golang.org/x/net/idna"
)

// MaxBody is how much of a page is read, after decompression.
const MaxBody = 5 << 20

const maxAddress = 4096

// A Client makes requests.
type Client struct {
	Network netguard.Network
	// Timeout bounds one request, from looking up the name to converting the page.
	Timeout time.Duration
}

// A Page is the answer to one request.
type Page struct {
	Status int
	// Redirect, if set, is where the page is instead. It has not been through Parse.
	Redirect string
	Text     string
	// Cut is set if the page is over MaxBody.
	Cut bool
}

// Parse returns an address with its host spelled as it will be looked up, so that rules are matched against that.
func Parse(text string) (*url.URL, error) {
	if len(text) > maxAddress {
		return nil, fmt.Errorf("the address is over %d bytes", maxAddress)
	}
	address, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil:
		return nil, err
	case (address.Scheme != "http" && address.Scheme != "https") || address.Hostname() == "":
		return nil, errors.New("the address must start with https:// or http:// and a host")
	case address.User != nil:
		return nil, errors.New("the address cannot hold a user name or password")
	}
	host := address.Hostname()
	if strings.ContainsFunc(host, func(r rune) bool { return r >= utf8.RuneSelf }) {
		ascii, err := idna.Lookup.ToASCII(host)
		if err != nil {
			return nil, fmt.Errorf("the host is not a valid name: %w", err)
		}
		address.Host = strings.Replace(address.Host, host, ascii, 1)
	}
	address.Host, address.Fragment = strings.ToLower(address.Host), ""
	return address, nil
}

// Hopeless returns an error if it takes no look-up to see that Get would refuse an address.
func Hopeless(address *url.URL) error {
	return withAdvice(netguard.CheckName(address.Hostname()))
}

// Get requests an address that came from Parse.
func (c Client) Get(ctx context.Context, address *url.URL) (page Page, err error) {
	if err := Hopeless(address); err != nil {
		return page, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	defer func() {
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("%s gave no whole page within %v", address.Host, c.Timeout)
		}
	}()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return page, err
	}
	request.Header.Set("User-Agent", "loopcode")
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5")
	transport := &http.Transport{DialContext: c.dial, DisableKeepAlives: true, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: 256 << 10}
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	if err != nil {
		return page, err
	}
	defer response.Body.Close()
	page.Status = response.StatusCode
	if next, err := response.Location(); err == nil && page.Status/100 == 3 {
		page.Redirect = next.String()
		return page, nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxBody+1))
	if err != nil {
		return page, fmt.Errorf("the page broke off: %w", err)
	}
	if page.Cut = len(body) > MaxBody; page.Cut {
		end := MaxBody
		for end > MaxBody-utf8.UTFMax && !utf8.RuneStart(body[end]) {
			end--
		}
		body = body[:end]
	}
	page.Text, err = textOf(ctx, body, response.Header.Get("Content-Type"), address)
	return page, err
}

func (c Client) dial(ctx context.Context, network, target string) (net.Conn, error) {
	conn, err := c.Network.DialPublic(ctx, network, target)
	return conn, withAdvice(err)
}

// withAdvice tells the model what to do about an address that is not public.
func withAdvice(err error) error {
	if !errors.Is(err, netguard.ErrNotPublic) {
		return err
	}
	return fmt.Errorf("%w, and no rule lets WebFetch go there: for a local server, use curl in Bash", err)
}
