package model

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"loopsh/internal/llm"
)

// An Error is a failed attempt.
type Error struct {
	Text string
	// Temporary is set when the same request may succeed later, and RetryAfter if the server said when.
	Temporary  bool
	RetryAfter time.Duration
	// Unreachable is set when no connection could be made.
	Unreachable bool
	// Overflow is set when the request does not fit the model's context, and ContextWindow if the server said.
	Overflow      bool
	ContextWindow int64
}

func (e *Error) Error() string { return e.Text }

var errCutShort = errors.New("the stream ended before the reply did")

// Servers agree on no codes for these errors, so their messages are matched.
var (
	overflowPattern = regexp.MustCompile(
		`(?i)context[_ ](length|size|window)|maximum context|(prompt|input) is too long|request_too_large`)
	windowSizePattern = regexp.MustCompile(`(?i)(?:"n_ctx":\s*|maximum context length is |tokens (?:>|\\u003e) )(\d+)`)
	permanentPattern  = regexp.MustCompile(`(?i)insufficient_quota|billing_error|` +
		`invalid_request_error|invalid_prompt|authentication_error|permission_error`)
)

// classify returns an error with the given text, and the facts that the server's own message shows.
func classify(text, fromServer string) *Error {
	e := &Error{Text: text, Overflow: overflowPattern.MatchString(fromServer)}
	e.Temporary = !e.Overflow && !permanentPattern.MatchString(fromServer)
	if size := windowSizePattern.FindStringSubmatch(fromServer); size != nil {
		e.ContextWindow, _ = strconv.ParseInt(size[1], 10, 64) // too many digits give the largest size
	}
	return e
}

// statusError explains a response that is not a stream.
func (e Endpoint) statusError(response *http.Response, body string) *Error {
	status := response.StatusCode
	err := classify(fmt.Sprintf("%s answered %s", response.Request.URL.Host, strings.TrimSpace(response.Status)), body)
	if message := serverMessage(body); message != "" {
		err.Text += ": " + message
	}
	switch status {
	case http.StatusTooManyRequests:
		err.Overflow = false // a limit on tokens a minute can be worded like one on the context
	case http.StatusRequestEntityTooLarge:
		err.Overflow = true
	}
	permanent := strings.Contains(body, "insufficient_quota") || response.Header.Get("X-Should-Retry") == "false"
	err.Temporary = llm.TemporaryStatus(status) && !err.Overflow && !permanent
	err.RetryAfter, _ = llm.RetryAfter(response.Header)
	switch {
	case status == http.StatusUnauthorized && e.Key == "":
		err.Text += "; set model.apiKeyEnv to the variable that holds this server's key"
	case status == http.StatusUnauthorized:
		err.Text += "; check the key in " + e.KeyVariable
	case status == http.StatusNotFound || status < 400:
		err.Text += "; check model.provider, model.name and model.baseUrl"
	}
	return err
}

// serverMessage returns the start of the error message in a body, on one line.
func serverMessage(body string) string {
	var parsed struct{ Error struct{ Message string } }
	_ = json.Unmarshal([]byte(body), &parsed) // a body of another shape is shown as it is
	words := strings.Fields(cmp.Or(parsed.Error.Message, body))
	message := []rune(strings.Join(words, " "))
	const maxLength = 500
	return string(message[:min(len(message), maxLength)])
}

// explain turns whatever ended a stream into an *Error that does not hold the key, unless ctx has ended.
func (e Endpoint) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	explained, ok := errors.AsType[*Error](err)
	if !ok {
		explained = classify(err.Error(), err.Error())
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		explained.Text = fmt.Sprintf("%s cannot be reached: %v", e.URL, op.Err)
		explained.Unreachable = true
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		explained.Temporary = false
	}
	const shortestKey = 8 // anything shorter is a placeholder
	if len(e.Key) >= shortestKey {
		explained.Text = strings.ReplaceAll(explained.Text, e.Key, "$"+e.KeyVariable)
	}
	return explained
}
