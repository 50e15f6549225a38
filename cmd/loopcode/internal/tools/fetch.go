package tools

import (
	"context"
	_ "embed" // for the description
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"loopsh/gate/action"
	"loopsh/gate/audit"
	"loopsh/internal/display"
)

//go:embed fetch.md
var fetchDescription string

const (
	fetchTime    = 30 * time.Second
	maxRedirects = 10
)

type fetchInput struct {
	URL    string `json:"url"`
	Offset int    `json:"offset"`
}

var fetchSpec = Spec{Name: "WebFetch", Description: fetchDescription, About: []string{"url"}, Schema: []byte(`{
	"type": "object", "required": ["url"], "additionalProperties": false,
	"properties": {
		"url": {"type": "string", "description": "An https or http address"},
		"offset": {"type": "integer", "description": "Where to go on in a long page, as an earlier result gave it"}
	}}`)}

func (s *Set) runFetch(ctx context.Context, in fetchInput) Result {
	if in.Offset < 0 {
		return failure(nil, errors.New("offset cannot be negative"))
	}
	call := fetchCall{Set: s, allowed: map[string]bool{}}
	for next, redirects := in.URL, 0; ; redirects++ {
		page, err := call.get(ctx, next)
		switch {
		case err != nil && redirects > 0:
			result := failure(call.row, err)
			result.Text += "\n(" + in.URL + " redirected to " + truncate(display.Printable(next), 500) + ")"
			return result
		case err != nil:
			return failure(call.row, err)
		case page.redirect == "":
			return call.result(page, in.Offset)
		case redirects == maxRedirects:
			return failure(call.row, fmt.Errorf("%s redirects more than %d times", in.URL, maxRedirects))
		}
		next = page.redirect
	}
}

// A fetchCall is one call of WebFetch, with its redirects.
type fetchCall struct {
	*Set
	// allowed holds the hostnames that the gate has let through.
	allowed map[string]bool
	// address and row are those of the latest request.
	address *url.URL
	row     *audit.Row
}

// get makes one request. Not even DNS is asked before the verdict, as a lookup can carry data out.
func (c *fetchCall) get(ctx context.Context, rawURL string) (page webPage, err error) {
	c.address, err = parseURL(rawURL)
	if err != nil {
		return page, err
	}
	hostname := c.address.Hostname()
	// Nobody is asked about an address that no answer can allow, or twice about one hostname.
	if predict(ctx, c.gate.Settings(ctx), action.WebFetch, c.address.String()) == action.Ask {
		if err := checkHostname(hostname); err != nil {
			return page, err
		}
		if c.allowed[hostname] {
			return c.web.get(ctx, c.address)
		}
	}
	fetch := action.Action{Tool: action.WebFetch, Input: c.address.String(), Dir: c.dir}
	c.row, err = c.throughGate(ctx, fetch, func() (err error) {
		c.allowed[hostname] = true
		page, err = c.web.get(ctx, c.address)
		return err
	})
	return page, err
}

func (c *fetchCall) result(page webPage, offset int) Result {
	status := fmt.Sprintf("%d %s", page.status, http.StatusText(page.status))
	size := display.Count(len(page.text), "byte")
	switch {
	case page.status/100 != 2:
		return failure(c.row, fmt.Errorf("%s answered %s\n%s", c.address, status, truncate(page.text, 2000)))
	case strings.TrimSpace(page.text) == "":
		text := c.address.String() + " has no text. It may need JavaScript."
		return success(c.row, output{text, status + ", no text"})
	case offset >= len(page.text):
		return failure(c.row, fmt.Errorf("offset %d is past the end: the page has %s", offset, size))
	}
	part := prefix(page.text[offset:], maxOutput)
	text := "From " + c.address.String() + ":\n\n" + part
	if end := offset + len(part); end < len(page.text) {
		text += fmt.Sprintf("\n(bytes %d-%d of %d; go on with offset %d)", offset, end, len(page.text), end)
	}
	if page.truncated {
		text += fmt.Sprintf("\n(only the first %d MiB of the page were read)", maxBody>>20)
	}
	return success(c.row, output{text, status + ", " + size})
}
