package app

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// How often the stream looks at the conversation, at what other processes write, and at the settings.
const (
	conversationInterval = 50 * time.Millisecond
	filesInterval        = 250 * time.Millisecond
	settingsInterval     = 3 * time.Second
)

// stream tells the page how things stand, and then what changes, as server-sent events.
func (s *Server) stream(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	ctx, out := r.Context(), &sender{to: w, last: map[string][]byte{}}
	talk, files, settings := time.NewTicker(conversationInterval), time.NewTicker(filesInterval), time.NewTicker(settingsInterval)
	defer talk.Stop()
	defer files.Stop()
	defer settings.Stop()

	var seen position
	sendStatus := func() { send(out, "status", s.status(ctx)) }
	sendTalk := func() {
		if patch, now := s.conv.since(seen); now != seen {
			if send(out, "conversation", patch); now.modes != seen.modes {
				sendStatus()
			}
			seen = now
		}
	}
	sendStatus()
	sendTalk()
	s.sendFiles(ctx, out)
	for out.err == nil {
		select {
		case <-ctx.Done():
			return
		case <-talk.C:
			sendTalk()
		case <-files.C:
			s.sendFiles(ctx, out)
		case <-settings.C:
			sendStatus()
		}
	}
}

// sendFiles sends the requests, and where the log ends: the page asks for the part that it shows.
func (s *Server) sendFiles(ctx context.Context, out *sender) {
	send(out, "requests", s.requests.list(ctx, s.conv.questions()))
	_, end, _ := s.log.Tail(0) // the views that read it report a fault
	send(out, "log", end)
}

// A sender writes events until the first error.
type sender struct {
	to   http.ResponseWriter
	last map[string][]byte
	err  error
}

// send writes an event, unless the last of its name said the same.
func send[T any](s *sender, name string, value T) {
	data, err := json.Marshal(value)
	if s.err != nil || (err == nil && bytes.Equal(data, s.last[name])) {
		return
	}
	if s.last[name], s.err = data, err; err == nil {
		fmt.Fprintf(s.to, "event: %s\ndata: %s\n\n", name, data)
		s.err = http.NewResponseController(s.to).Flush()
	}
}
