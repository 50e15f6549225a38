package app

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// How often the stream polls the conversation, the files that other processes write, and the settings.
const (
	conversationInterval = 50 * time.Millisecond
	filesInterval        = 250 * time.Millisecond
	settingsInterval     = 3 * time.Second
)

// stream sends the page the whole state, and then each change, as server-sent events.
func (s *Server) stream(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	ctx := r.Context()
	out := &eventWriter{to: w, last: map[string][]byte{}}

	var seen position
	sendStatus := func() { send(out, "status", s.status(ctx)) }
	sendConversation := func() {
		patch, now := s.conv.since(seen)
		if now != seen {
			send(out, "conversation", patch)
		}
		if now.modes != seen.modes {
			sendStatus()
		}
		seen = now
	}
	sendFiles := func() {
		send(out, "requests", s.requests(ctx))
		// Only the log's end is sent. The page then asks for the rows that it shows, and sees any error.
		_, end, _ := s.log.Tail(0)
		send(out, "log", end)
	}
	sendStatus()
	sendConversation()
	sendFiles()

	conversation := time.Tick(conversationInterval)
	files := time.Tick(filesInterval)
	settings := time.Tick(settingsInterval)
	for out.err == nil {
		select {
		case <-ctx.Done():
			return
		case <-conversation:
			sendConversation()
		case <-files:
			sendFiles()
		case <-settings:
			sendStatus()
		}
	}
}

// An eventWriter writes server-sent events until the first error.
type eventWriter struct {
	to http.ResponseWriter
	// last holds the data of the latest event of each name.
	last map[string][]byte
	err  error
}

// send writes an event, unless the last one of that name had the same data.
func send[T any](w *eventWriter, name string, value T) {
	data, err := json.Marshal(value)
	w.err = cmp.Or(w.err, err)
	if w.err != nil || bytes.Equal(data, w.last[name]) {
		return
	}
	w.last[name] = data
	fmt.Fprintf(w.to, "event: %s\ndata: %s\n\n", name, data)
	w.err = http.NewResponseController(w.to).Flush()
}
