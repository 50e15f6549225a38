package mockgithub

import (
	"net/http"

	"loopsh/internal/githubapi"
)

// change answers a mutation, or a REST request that is not a read. The operation is nil for the latter.
func (s *Server) change(w http.ResponseWriter, _ *http.Request, operation *githubapi.Operation) {
	if operation == nil {
		reply(w, http.StatusOK, object{"title": "Mock title"})
		return
	}
	reply(w, http.StatusOK, object{"data": s.selected(thing{repo: "acme/app"}, operation.Fields)})
}
