package agent

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"loopsh/cmd/loopcode/internal/model"
	"loopsh/gate/audit"
)

const (
	// The waits double from firstWait to maxWait, and come to about a minute and a half.
	maxAttempts        = 9
	firstWait, maxWait = 500 * time.Millisecond, 30 * time.Second
	// maxAttemptsUnreached applies to a server that has never replied. Its address is more likely wrong than down.
	maxAttemptsUnreached = 3
	// maxRetryAfter is the longest Retry-After that is waited for.
	maxRetryAfter = 5 * time.Minute
)

// A showFunc receives a piece of the reply that has an id.
type showFunc func(id string, d model.Delta)

// request sends a request, and retries it after a temporary failure. With an error, it returns the text that had come.
func (t *turn) request(ctx context.Context, r model.Request, show showFunc) (model.Reply, error) {
	for attempt := 1; ; attempt++ {
		id := audit.NewID()
		var shown strings.Builder
		reply, err := t.endpoint.Stream(ctx, r, func(d model.Delta) {
			show(id, d)
			if !d.Thinking {
				shown.WriteString(d.Text)
			}
		})
		if err == nil {
			t.conv.serverReached = true
			// Not every server sends its text in pieces first.
			if rest, ok := strings.CutPrefix(reply.Text, shown.String()); ok && rest != "" {
				show(id, model.Delta{Text: rest})
			}
			return reply, nil
		}
		reply.Text = shown.String()
		failure, ok := errors.AsType[*model.Error](err)
		switch {
		case !ok || !failure.Temporary:
			return reply, err
		case failure.Unreachable && !t.conv.serverReached && attempt == maxAttemptsUnreached:
			return reply, fmt.Errorf("%w; start the server, or check model.baseUrl and the network", err)
		case attempt == maxAttempts:
			return reply, fmt.Errorf("gave up after %d attempts: %w", attempt, err)
		case failure.RetryAfter > maxRetryAfter:
			return reply, fmt.Errorf("%w; it asks for a wait of %s", err, failure.RetryAfter.Round(time.Second))
		}
		wait := max(failure.RetryAfter, backoff(attempt))
		t.emit(Retrying{id, failure.Text, attempt, wait})
		select {
		case <-ctx.Done():
			return model.Reply{}, ctx.Err()
		case <-time.After(wait):
		}
	}
}

func backoff(attempt int) time.Duration {
	wait := min(firstWait<<(attempt-1), maxWait)
	return wait - rand.N(wait/4)
}
