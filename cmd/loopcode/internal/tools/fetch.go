package tools

import (
	"context"
	_ "embed" // for the description
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"loopsh/cmd/loopcode/internal/tools/web"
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

type fetchTool struct{ *Set }

type fetchInput struct {
	URL    string `json:"url"`
	Offset int    `json:"offset"`
}

func (fetchTool) Spec() Spec {
	return Spec{Name: "WebFetch", Description: fetchDescription, About: []string{"url"}, Schema: json.RawMessage(`{
		"type": "object", "required": ["url"], "additionalProperties": false,
		"properties": {
			"url": {"type": "string", "description": "An https or http address"},
			"offset": {"type": "integer", "description": "Where to go on in a long page, as an earlier result gave it"}
		}}`)}
}

func (f fetchTool) Run(ctx context.Context, input json.RawMessage) Result {
	in, err := Decode[fetchInput](input)
	if err != nil {
		return failure(nil, err)
	}
	if in.Offset < 0 {
		return failure(nil, errors.New("offset cannot be negative"))
	}
	v := visit{Set: f.Set, allowed: map[string]bool{}}
	for next, redirects := in.URL, 0; ; redirects++ {
		page, err := v.get(ctx, next)
		switch {
		case err != nil && redirects > 0:
			result := failure(v.row, err)
			result.Text += "\n(" + in.URL + " redirected to " + clip(display.Printable(next), 500) + ")"
			return result
		case err != nil:
			return failure(v.row, err)
		case page.Redirect == "":
			return v.result(page, in.Offset)
		case redirects == maxRedirects:
			return failure(v.row, fmt.Errorf("%s redirects more than %d times", in.URL, maxRedirects))
		}
		next = page.Redirect
	}
}

// A visit is one call, with its redirects.
type visit struct {
	*Set
	// allowed holds the hosts that the gate has let through.
	allowed map[string]bool
	address *url.URL
	row     *audit.Row
}

// get makes one request. Not even a name is looked up before the verdict, as that can carry data out.
func (v *visit) get(ctx context.Context, text string) (page web.Page, err error) {
	if v.address, err = web.Parse(text); err != nil {
		return page, err
	}
	work := func() (err error) {
		v.allowed[v.address.Hostname()] = true
		page, err = v.web.Get(ctx, v.address)
		return err
	}
	// Nobody is asked about what no answer can allow, or twice about one host.
	if foresee(ctx, v.gate.Settings(ctx), action.WebFetch, v.address.String()) == action.Ask {
		if err := web.Hopeless(v.address); err != nil {
			return page, err
		}
		if v.allowed[v.address.Hostname()] {
			err = work()
			return page, err
		}
	}
	v.row, err = v.pass(ctx, action.Action{Tool: action.WebFetch, Input: v.address.String(), Dir: v.dir}, work)
	return page, err
}

func (v *visit) result(page web.Page, offset int) Result {
	status, text := fmt.Sprintf("%d %s", page.Status, http.StatusText(page.Status)), page.Text
	switch {
	case page.Status/100 != 2:
		return failure(v.row, fmt.Errorf("%s answered %s\n%s", v.address, status, clip(text, 2000)))
	case strings.TrimSpace(text) == "":
		return success(v.row, status+", no text", v.address.String()+" has no text. It may need JavaScript.")
	case offset >= len(text):
		return failure(v.row, fmt.Errorf("offset %d is past the end: the page has %s", offset, display.Count(len(text), "byte")))
	}
	end := min(offset+maxOutput, len(text))
	for end < len(text) && end > offset+maxOutput-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	out := "From " + v.address.String() + ":\n\n" + text[offset:end]
	if end < len(text) {
		out += fmt.Sprintf("\n(bytes %d-%d of %d; go on with offset %d)", offset, end, len(text), end)
	}
	if page.Cut {
		out += fmt.Sprintf("\n(only the first %d MiB of the page were read)", web.MaxBody>>20)
	}
	return success(v.row, status+", "+display.Count(len(text), "byte"), out)
}
