package mockgithub

import (
	"fmt"
	"net/http"
	"strings"

	"loopsh/internal/githubapi"
)

// A Failure makes a mutation fail, when it is the entry of Values for that mutation's name.
type Failure struct {
	// Type is GitHub's, such as "UNPROCESSABLE".
	Type string
	// InResult puts the error in what the mutation returns, as if the change had been made.
	InResult bool
}

// change answers a mutation, or a REST request that is not a read. The operation is nil for the latter.
// It changes nothing: tests look at TakeSeen. New issues and pull requests have the number 99, and releases the id 44.
func (s *Server) change(w http.ResponseWriter, r *http.Request, operation *githubapi.Operation) {
	if operation == nil {
		s.changeREST(w, r)
		return
	}
	data, answer := object{}, object{}
	for _, field := range operation.Fields {
		failure, fails := s.Values[field.Name].(Failure)
		if !fails {
			input, _ := field.Args["input"].(object)
			created := thing{repo: parseID(fmt.Sprint(input["repositoryId"])).repo, number: 99}
			data[field.Key] = s.selected(created, field.Fields)
			continue
		}
		path := []string{field.Key}
		if failure.InResult {
			path = append(path, field.Fields[0].Key)
		}
		data[field.Key] = nil
		answer["errors"] = []object{{"type": failure.Type, "path": path, "message": "Mock failure"}}
	}
	answer["data"] = data
	reply(w, http.StatusOK, answer)
}

func (s *Server) changeREST(w http.ResponseWriter, r *http.Request) {
	if _, pattern := s.Routes.Handler(r); strings.HasPrefix(pattern, r.Method+" ") {
		s.Routes.ServeHTTP(w, r)
		return
	}
	if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/releases") {
		release := r.URL.Path + "/44"
		uploads := strings.NewReplacer("//api.", "//uploads.", "/api/v3", "/api/uploads").Replace(s.api)
		reply(w, http.StatusCreated, object{
			"id": 44, "url": s.api + release, "upload_url": uploads + release + "/assets{?name,label}",
		})
		return
	}
	reply(w, http.StatusOK, object{"title": "Mock title"})
}
