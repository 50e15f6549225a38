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
)

// An Error is a failed attempt.
type Error struct {
	Text string
	// Passing is set when the same request may succeed later, and After if the server said when.
	Passing bool
	After   time.Duration
	// Unreachable is set when no connection could be made.
	Unreachable bool
	// Overflow is set when the request does not fit the model's context, and Window if the server named its size.
	Overflow bool
	Window   int64
}

func (e *Error) Error() string { return e.Text }

var errCutShort = errors.New("the stream ended before the reply did")

// Servers agree on no code for these, so their words have to do.
var (
	overflow = regexp.MustCompile(`(?i)context[_ ](length|size|window)|maximum context|(prompt|input) is too long|request_too_large`)
	window   = regexp.MustCompile(`(?i)(?:"n_ctx":\s*|maximum context length is |tokens (?:>|\\u003e) )(\d+)`)
	lasting  = regexp.MustCompile(`(?i)insufficient_quota|billing_error|invalid_request_error|invalid_prompt|authentication_error|permission_error`)
)

// classified returns an error with what the server's own words tell of it.
func classified(text, words string) *Error {
	e := &Error{Text: text, Overflow: overflow.MatchString(words)}
	e.Passing = !e.Overflow && !lasting.MatchString(words)
	if size := window.FindStringSubmatch(words); size != nil {
		e.Window, _ = strconv.ParseInt(size[1], 10, 64) // too many digits are no size
	}
	return e
}

// statusError explains a response that is not a stream.
func (e Endpoint) statusError(response *http.Response, body string) *Error {
	status := response.StatusCode
	err := classified(fmt.Sprintf("%s answered %s", response.Request.URL.Host, strings.TrimSpace(response.Status)), body)
	if message := serverMessage(body); message != "" {
		err.Text += ": " + message
	}
	err.Overflow = (err.Overflow && status != http.StatusTooManyRequests) || status == http.StatusRequestEntityTooLarge
	passing := status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests || status >= 500
	err.Passing = passing && !err.Overflow && !strings.Contains(body, "insufficient_quota") && response.Header.Get("X-Should-Retry") != "false"
	err.After = retryAfter(response.Header)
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

func serverMessage(body string) string {
	const longest = 500
	var parsed struct{ Error struct{ Message string } }
	_ = json.Unmarshal([]byte(body), &parsed) // a body of another shape is shown as it is
	message := []rune(strings.Join(strings.Fields(cmp.Or(parsed.Error.Message, body)), " "))
	return string(message[:min(len(message), longest)])
}

func retryAfter(header http.Header) time.Duration {
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		return time.Duration(ms * float64(time.Millisecond))
	}
	if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		return time.Duration(seconds * float64(time.Second))
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(at)
	}
	return 0
}

// explain turns whatever ended a stream into an *Error that does not hold the key.
func (e Endpoint) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	explained, ok := errors.AsType[*Error](err)
	if !ok {
		explained = classified(err.Error(), err.Error())
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		explained.Text, explained.Unreachable = fmt.Sprintf("%s cannot be reached: %v", e.URL, op.Err), true
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		explained.Passing = false
	}
	const shortestKey = 8 // anything shorter is a placeholder
	if len(e.Key) >= shortestKey {
		explained.Text = strings.ReplaceAll(explained.Text, e.Key, "$"+e.KeyVariable)
	}
	return explained
}
