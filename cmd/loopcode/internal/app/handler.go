package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"loopsh/cmd/loopcode/internal/agent"
)

// maxBody has room for the longest message, with the escapes that text has in JSON.
const maxBody = 2 * agent.MaxMessage

// empty is the input or output of a call that has none.
type empty struct{}

// jsonHandler serves a function that takes and returns JSON. An error is sent as text, for the page to show.
func jsonHandler[In, Out any](do func(context.Context, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		_ = control.SetReadDeadline(time.Now().Add(30 * time.Second)) // a TCP connection supports deadlines
		var in In
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&in)
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge || r.ContentLength > maxBody {
			http.Error(w, fmt.Sprintf("the request is over %d MiB", maxBody>>20), http.StatusRequestEntityTooLarge)
			return
		}
		if err != nil {
			http.Error(w, "the request is not the JSON that this call takes: "+err.Error(), http.StatusBadRequest)
			return
		}
		_ = control.SetReadDeadline(time.Time{})
		out, err := do(r.Context(), in)
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(out) // this fails only if the page has disconnected
	}
}

// noResultHandler is jsonHandler for a function that returns only an error.
func noResultHandler[In any](do func(context.Context, In) error) http.HandlerFunc {
	return jsonHandler(func(ctx context.Context, in In) (empty, error) { return empty{}, do(ctx, in) })
}
