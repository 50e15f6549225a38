package model

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"loopsh/internal/llm"
)

// idleTimeout is how long a server may send nothing. A local one can take minutes to read a prompt.
const idleTimeout = 10 * time.Minute

var errIdle = errors.New("the server sent nothing for ten minutes")

// A transport is the HTTP client of both SDKs, so that they fail alike.
type transport struct{ Endpoint }

// Do returns a response only if it can be a stream of events. Any other becomes an *Error.
func (t transport) Do(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	timer := time.AfterFunc(idleTimeout, func() { cancel(errIdle) })
	body := &idleTimeoutBody{timer: timer, cancel: cancel}
	response, err := llm.Do(request.WithContext(ctx))
	if err != nil {
		body.release()
		return nil, err
	}
	body.ReadCloser = response.Body
	response.Body = body
	isWebPage := strings.HasPrefix(response.Header.Get("Content-Type"), "text/html")
	if response.StatusCode == http.StatusOK && !isWebPage {
		return response, nil
	}
	defer body.Close()
	text, _ := io.ReadAll(io.LimitReader(body, 64<<10)) // the status says enough without it
	return nil, t.statusError(response, string(text))
}

// An idleTimeoutBody cancels its request when a read takes longer than idleTimeout.
type idleTimeoutBody struct {
	io.ReadCloser
	timer  *time.Timer
	cancel context.CancelCauseFunc
}

func (b *idleTimeoutBody) Read(into []byte) (int, error) {
	b.timer.Reset(idleTimeout)
	return b.ReadCloser.Read(into)
}

func (b *idleTimeoutBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

func (b *idleTimeoutBody) release() {
	b.timer.Stop()
	b.cancel(nil)
}
