package llm

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestRetryAfter(t *testing.T) {
	// The clock stands still in here.
	synctest.Test(t, func(t *testing.T) {
		inAMinute := time.Now().Add(time.Minute).UTC().Format(http.TimeFormat)
		for _, c := range []struct {
			seconds, milliseconds string
			want                  time.Duration
			ok                    bool
		}{
			{"", "", 0, false},
			{"0", "", 0, true},
			{"7", "", 7 * time.Second, true},
			{"0.6", "", 600 * time.Millisecond, true},
			{"7", "20", 20 * time.Millisecond, true},
			{"7", "soon", 7 * time.Second, true},
			{inAMinute, "", time.Minute, true},
			{"soon", "", 0, false},
			{"NaN", "", 0, false},
			{"99999999999999999999", "", 0, false},
		} {
			got, ok := RetryAfter(http.Header{"Retry-After": {c.seconds}, "Retry-After-Ms": {c.milliseconds}})
			if got != c.want || ok != c.ok {
				t.Errorf("%q and %q ms gave %v, %v", c.seconds, c.milliseconds, got, ok)
			}
		}
	})
}
