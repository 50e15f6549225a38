package review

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
	"loopsh/gate/settings"
	"loopsh/internal/llm"
)

const (
	// maxTokens bounds an answer, and leaves room for the models that always think.
	maxTokens       = 4096
	maxResponseSize = 1 << 20
	maxAttempts     = 3
	firstBackoff    = 250 * time.Millisecond
)

// A client asks a model server one question at a time. It uses net/http, since the vendors' SDKs would slow
// loopsh's start. messages.go and completions.go have its two APIs.
type client struct{ llm.Endpoint }

type model struct {
	name    string
	options optionLevel
}

// An optionLevel says which of an API's optional fields a request has.
type optionLevel int

const (
	// noOptions is what every server takes. The prompt says how to answer, so the schema can be left out.
	noOptions optionLevel = iota
	// commonOptions are the answer's schema and a limit on its length.
	commonOptions
	// allOptions are for the provider's default model at its own server, which is known to take them.
	allOptions
)

// An outageError is a failure to get any answer from the server.
type outageError struct{ error }

// The ways in which a model can end without an answer.
var (
	errCutOff  = errors.New("its answer was cut off")
	errRefused = errors.New("the model refused to answer")
)

func unexpectedStop(reason string) error { return fmt.Errorf("its answer ended with %q", reason) }

// looksLocal reports whether the server is taken for one such as Ollama or llama.cpp.
func (c client) looksLocal() bool { return strings.HasPrefix(c.URL, "http://") }

// ask returns the model's answer. It fails unless the model read the whole prompt and finished its turn.
func (c client) ask(ctx context.Context, m model, p prompt) (string, action.Tokens, error) {
	body, err := c.send(ctx, m, p)
	if err != nil {
		return "", action.Tokens{}, err
	}
	parse := c.parseCompletion
	if c.Provider == settings.Anthropic {
		parse = c.parseMessage
	}
	text, tokens, err := parse(body)
	if err == nil && c.looksLocal() {
		err = checkNotTruncated(p, tokens.Input)
	}
	return text, tokens, err
}

// send returns the body of a successful response. It retries a temporary failure if there is time before ctx's
// deadline. If the server rejects the request, it starts again once without options.
func (c client) send(ctx context.Context, m model, p prompt) ([]byte, error) {
	for attempt := 1; ; attempt++ {
		wait := firstBackoff << (attempt - 1)
		r, err := c.post(ctx, m, p)
		retry := ctx.Err() == nil
		rejected := r.status == http.StatusBadRequest || r.status == http.StatusUnprocessableEntity
		switch {
		case r.status == http.StatusOK:
			return r.body, nil
		case rejected && m.options != noOptions:
			// Many servers refuse a schema or an option that they do not know, each in its own words.
			return c.send(ctx, model{m.name, noOptions}, p)
		case err == nil:
			err = c.statusError(r)
			retry = r.shouldRetry()
			if requested, ok := llm.RetryAfter(r.header); ok {
				wait = requested
			}
		}
		deadline, hasDeadline := ctx.Deadline()
		tooLate := hasDeadline && time.Until(deadline) < wait
		if !retry || tooLate || attempt == maxAttempts {
			return nil, outageError{err}
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}

// A response has been read to its end.
type response struct {
	status int
	header http.Header
	body   []byte
}

func (r response) shouldRetry() bool {
	if retry, err := strconv.ParseBool(r.header.Get("X-Should-Retry")); err == nil {
		return retry
	}
	return llm.TemporaryStatus(r.status)
}

// post makes one attempt. With an error, the response is zero.
func (c client) post(ctx context.Context, m model, p prompt) (response, error) {
	request, err := c.newRequest(ctx, m, p)
	if err != nil {
		return response{}, err
	}
	var body []byte
	received, err := llm.Do(request)
	if err == nil {
		defer received.Body.Close()
		body, err = io.ReadAll(io.LimitReader(received.Body, maxResponseSize))
	}
	if err == nil {
		return response{received.StatusCode, received.Header, body}, nil
	}
	if ctx.Err() != nil {
		return response{}, context.Cause(ctx)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return response{}, fmt.Errorf("the connection to %s failed: %w", request.URL.Host, err)
}

func (c client) newRequest(ctx context.Context, m model, p prompt) (*http.Request, error) {
	header := http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json"}, "User-Agent": {"loopsh"},
	}
	if c.Key != "" {
		header.Set("Authorization", "Bearer "+c.Key)
	}
	path, encode := "/chat/completions", c.completionBody
	if c.Provider == settings.Anthropic {
		path, encode = "/messages", messagesBody
		header.Set("Anthropic-Version", anthropicVersion)
	}
	body, err := encode(m, p)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	return request, nil
}

func (c client) statusError(r response) error {
	message := cmp.Or(c.serverMessage(r.body), strings.ToLower(http.StatusText(r.status)))
	if c.Key == "" && (r.status == http.StatusUnauthorized || r.status == http.StatusForbidden) {
		message += "; set autoReview.apiKeyEnv to the variable that holds this server's key"
	}
	return fmt.Errorf("its server answered %d: %s", r.status, message)
}

// formatError quotes the body, since some gateways report an error with the status of a success.
func (c client) formatError(api string, body []byte) error {
	text := "its server's reply is not in the " + api + " format"
	if message := c.serverMessage(body); message != "" {
		text += ": " + message
	}
	return outageError{errors.New(text)}
}

// serverMessage returns the error message in a body, or "" if that is not JSON. Some servers repeat the key in it.
func (c client) serverMessage(body []byte) string {
	if !json.Valid(body) {
		return ""
	}
	var nested struct{ Error struct{ Message string } }
	var flat struct{ Error string }
	// At most one of the two shapes fits.
	_ = json.Unmarshal(body, &nested)
	_ = json.Unmarshal(body, &flat)
	message := cmp.Or(nested.Error.Message, flat.Error, strings.Join(strings.Fields(string(body)), " "))
	if c.Key == "" {
		return message
	}
	return strings.ReplaceAll(message, c.Key, audit.Mask)
}

// checkNotTruncated fails if a server counted too few tokens for the prompt, or exactly a context's worth.
// Ollama silently drops what does not fit its context, be it the policy or a limit that the person set.
func checkNotTruncated(p prompt, inputTokens int) error {
	// A token holds about four and a half bytes of prose, and fewer of code.
	const maxBytesPerToken, smallestContext = 6, 2048
	size := 0
	for _, text := range append([]string{p.system, p.subject, p.closing}, p.history...) {
		for word := range strings.FieldsSeq(text) {
			size += len(word) + 1
		}
	}
	if inputTokens > 0 && (inputTokens < size/maxBytesPerToken || inputTokens%smallestContext == 0) {
		const advice = "give it a longer context, as with OLLAMA_CONTEXT_LENGTH"
		return fmt.Errorf("its server read only %d tokens of a %d-byte prompt: %s", inputTokens, size, advice)
	}
	return nil
}
