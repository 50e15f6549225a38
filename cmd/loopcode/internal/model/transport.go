package model

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"
)

// silence is how long a server may send nothing. A local one can take minutes to read a prompt.
const silence = 10 * time.Minute

var errSilent = errors.New("the server sent nothing for ten minutes")

// A transport carries the requests of both SDKs, so that they fail alike.
type transport struct{ Endpoint }

// httpClient follows no redirect, which would take the key along.
var httpClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Do returns a stream, or an error.
func (t transport) Do(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	body := &watchedBody{cancel: cancel, timer: time.AfterFunc(silence, func() { cancel(errSilent) })}
	response, err := httpClient.Do(request.WithContext(ctx))
	if err != nil {
		body.release()
		return nil, err
	}
	body.ReadCloser, response.Body = response.Body, body
	if response.StatusCode == http.StatusOK && !strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		return response, nil
	}
	defer body.Close()
	text, _ := io.ReadAll(io.LimitReader(body, 64<<10)) // the status says enough without it
	return nil, t.statusError(response, string(text))
}

// A watchedBody ends its request when the server falls silent.
type watchedBody struct {
	io.ReadCloser
	timer  *time.Timer
	cancel context.CancelCauseFunc
}

func (b *watchedBody) Read(into []byte) (int, error) {
	b.timer.Reset(silence)
	return b.ReadCloser.Read(into)
}

func (b *watchedBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

func (b *watchedBody) release() {
	b.timer.Stop()
	b.cancel(nil)
}
