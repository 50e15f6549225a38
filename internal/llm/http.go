package llm

import (
	"net/http"
	"time"
)

// Do sends a request to a model server. It follows no redirect, which would take the key and the prompt elsewhere.
func Do(request *http.Request) (*http.Response, error) {
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return client.Do(request)
}

// TemporaryStatus reports whether the vendors' SDKs would repeat a request that got this status.
func TemporaryStatus(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	}
	return status >= http.StatusInternalServerError
}

// RetryAfter returns how long a response asks its client to wait, if it does.
func RetryAfter(header http.Header) (wait time.Duration, ok bool) {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return wait, true
	}
	if wait, err := time.ParseDuration(header.Get("Retry-After") + "s"); err == nil {
		return wait, true
	}
	if when, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(when), true
	}
	return 0, false
}
