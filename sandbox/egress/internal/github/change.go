package github

import "net/http"

// changeState is what the line has changed so far.
type changeState struct{}

// change serves a request that is not a read.
func (s *server) change(w http.ResponseWriter, r *request) {
	s.refuse(w, r, "a change", "this line may only read; send the change as a line of its own")
}
