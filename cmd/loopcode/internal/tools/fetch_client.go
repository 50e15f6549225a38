package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/net/idna"

	"loopsh/internal/netguard"
	"loopsh/internal/upstream"
)

const (
	// maxBody is how much of a page is read, after decompression.
	maxBody = 5 << 20
	maxURL  = 4096
)

// A webClient gets pages from the public internet, as text.
// It goes through the person's proxy, if they have one. It follows no redirect, and sends no cookie or credential.
type webClient struct {
	network netguard.Network
	// timeout bounds one request, from the DNS lookup to converting the page.
	timeout time.Duration
}

// A webPage is the response to one request.
type webPage struct {
	status int
	// redirect, if set, is where the page is instead. It has not been through parseURL.
	redirect string
	text     string
	// truncated is set if the page is over maxBody.
	truncated bool
}

// parseURL spells an address's hostname as it will be looked up, so that rules are matched against that.
func parseURL(text string) (*url.URL, error) {
	if len(text) > maxURL {
		return nil, fmt.Errorf("the address is over %d bytes", maxURL)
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
	if hostname := address.Hostname(); !isASCII(hostname) {
		ascii, err := idna.Lookup.ToASCII(hostname)
		if err != nil {
			return nil, fmt.Errorf("the host is not a valid name: %w", err)
		}
		address.Host = strings.Replace(address.Host, hostname, ascii, 1)
	}
	address.Host = strings.ToLower(address.Host)
	address.Fragment = ""
	return address, nil
}

// checkHostname returns an error if it takes no DNS lookup to see that a hostname is not public.
func checkHostname(hostname string) error { return withAdvice(netguard.CheckName(hostname)) }

// get requests an address that came from parseURL.
func (c webClient) get(ctx context.Context, address *url.URL) (page webPage, err error) {
	if err := checkHostname(address.Hostname()); err != nil {
		return page, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	defer func() {
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("%s gave no whole page within %v", address.Host, c.timeout)
		}
	}()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return page, err
	}
	request.Header.Set("User-Agent", "loopcode")
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5")
	transport := upstream.NewRoute(c.network, os.Environ()).Transport(upstream.PublicOnly)
	transport.Decompress()
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	if err != nil {
		return page, withAdvice(err)
	}
	defer response.Body.Close()
	page.status = response.StatusCode
	if next, err := response.Location(); err == nil && page.status/100 == 3 {
		page.redirect = next.String()
		return page, nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if err != nil {
		return page, fmt.Errorf("the page broke off: %w", err)
	}
	page.truncated = len(body) > maxBody
	page.text, err = pageText(ctx, prefix(body, maxBody), response.Header.Get("Content-Type"), address)
	return page, err
}

// withAdvice tells the model what to do about an address that is not public.
func withAdvice(err error) error {
	if !errors.Is(err, netguard.ErrNotPublic) {
		return err
	}
	return fmt.Errorf("%w, and no rule lets WebFetch go there: for a local server, use curl in Bash", err)
}
