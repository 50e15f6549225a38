// Package chat puts one question to a model's server and returns its finished
// answer. It uses net/http, since the vendors' SDKs would slow loopsh's start.
package chat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"loopsh/gate/action"
	"loopsh/gate/audit"
)

// A Prompt has its parts in the order in which they change, the most seldom first.
type Prompt struct {
	// Schema is the JSON Schema of the answer.
	Schema  string
	System  string
	History []string
	Subject string
	Closing string
}

// A Model is one that a server offers.
type Model struct {
	Name string
	// Known is set when it is certain to take the options that only some models do.
	Known bool
	// plain is set to send only what every server takes. The prompt says how to answer, too.
	plain bool
}

// A Dialect is a wire format.
type Dialect interface {
	// request returns the path below the server's URL, and the body. It adds to header.
	request(s Server, m Model, p Prompt, header http.Header) (path string, body []byte, err error)
	// answer fails unless the model finished its turn.
	answer(s Server, p Prompt, body []byte) (string, action.Tokens, error)
}

// A Server is where models are.
type Server struct {
	Dialect Dialect
	// URL includes the version, and Key may be empty.
	URL, Key string
	// Local is set for a server such as Ollama or llama.cpp.
	Local bool
}

// An Outage is a failure to get any answer from the server.
type Outage struct{ error }

const (
	// maxTokens leaves room for the models that always think.
	maxTokens = 4096
	maxBody   = 1 << 20
	attempts  = 3
)

// Ask returns the model's answer. It tries again after a passing fault, if there is time
// before ctx's deadline, and once with a plainer request if the server finds fault with the first.
func (s Server) Ask(ctx context.Context, m Model, p Prompt) (string, action.Tokens, error) {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}, "User-Agent": {"loopsh"}}
	if s.Key != "" {
		header.Set("Authorization", "Bearer "+s.Key)
	}
	path, body, err := s.Dialect.request(s, m, p, header)
	if err != nil {
		return "", action.Tokens{}, err
	}
	for attempt, pause := 1, 250*time.Millisecond; ; attempt, pause = attempt+1, 2*pause {
		response, reply, err := post(ctx, s.URL+path, header, body) //nolint:bodyclose // post reads and closes it
		if err == nil && response.StatusCode == http.StatusOK {
			return s.Dialect.answer(s, p, reply)
		}
		if err == nil && !m.plain && (response.StatusCode == http.StatusBadRequest || response.StatusCode == http.StatusUnprocessableEntity) {
			// Many servers refuse a schema or an option that they do not know, each in its own words.
			return s.Ask(ctx, Model{Name: m.Name, plain: true}, p)
		}
		again, wait := ctx.Err() == nil, pause
		if err == nil {
			err = fmt.Errorf("its server answered %d: %s", response.StatusCode, cmp.Or(s.complaint(reply), strings.ToLower(http.StatusText(response.StatusCode))))
			refused := response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden
			if refused && s.Key == "" {
				err = fmt.Errorf("%w; set autoReview.apiKeyEnv to the variable that holds this server's key", err)
			}
			again, wait = retry(response, pause)
		}
		if deadline, ok := ctx.Deadline(); !again || attempt == attempts || (ok && time.Until(deadline) < wait) {
			return "", action.Tokens{}, &Outage{err}
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}

func post(ctx context.Context, address string, header http.Header, body []byte) (*http.Response, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	request.Header = header
	// The history goes to the server that the person named, and to no other.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, maxBody))
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, nil, context.Cause(ctx)
	case err != nil:
		return nil, nil, fmt.Errorf("the connection to %s failed: %w", request.URL.Host, err)
	}
	return response, body, nil
}

// retry says whether to try again after a response, and when, by the rules of the vendors' SDKs.
func retry(response *http.Response, usual time.Duration) (again bool, wait time.Duration) {
	status, header := response.StatusCode, response.Header
	again, err := strconv.ParseBool(header.Get("X-Should-Retry"))
	if err != nil {
		again = status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests || status >= 500
	}
	for _, told := range []string{header.Get("Retry-After-Ms") + "ms", header.Get("Retry-After") + "s"} {
		if wait, err := time.ParseDuration(told); err == nil {
			return again, wait
		}
	}
	if when, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return again, time.Until(when)
	}
	return again, usual
}

// complaint returns the server's own account of an error, if it gave one in JSON. Some repeat the key in it.
func (s Server) complaint(body []byte) string {
	var told struct{ Error struct{ Message string } }
	var plain struct{ Error string }
	switch {
	case !json.Valid(body):
		return ""
	case json.Unmarshal(body, &told) == nil && told.Error.Message != "":
		plain.Error = told.Error.Message
	case json.Unmarshal(body, &plain) != nil || plain.Error == "":
		plain.Error = strings.Join(strings.Fields(string(body)), " ")
	}
	if s.Key == "" {
		return plain.Error
	}
	return strings.ReplaceAll(plain.Error, s.Key, audit.Mask)
}

// The ways in which a reply is no answer.
var (
	errCutOff  = errors.New("its answer was cut off")
	errRefused = errors.New("the model refused to answer")
)

// malformed quotes the reply, since some gateways report an error with the status of a success.
func (s Server) malformed(format string, body []byte) error {
	return &Outage{errors.New(strings.TrimSuffix("its server's reply is not in the "+format+" format: "+s.complaint(body), ": "))}
}

func unfinished(reason string) error { return fmt.Errorf("its answer ended with %q", reason) }

// readWhole fails if a local server counted too few tokens for the prompt. Ollama
// drops what does not fit its context without a word, be it the policy or a limit.
func (s Server) readWhole(p Prompt, tokens action.Tokens) error {
	// A token holds about four and a half bytes of prose, and fewer of code.
	const mostPerToken, smallestContext = 6, 2048
	size := 0
	for _, text := range append([]string{p.System, p.Subject, p.Closing}, p.History...) {
		for word := range strings.FieldsSeq(text) {
			size += len(word) + 1
		}
	}
	if s.Local && tokens.Input > 0 && (tokens.Input < size/mostPerToken || tokens.Input%smallestContext == 0) {
		return fmt.Errorf("its server read only %d tokens of a %d-byte prompt: give it a longer context, as with OLLAMA_CONTEXT_LENGTH", tokens.Input, size)
	}
	return nil
}
