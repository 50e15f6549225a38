package github

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"loopsh/internal/githubapi"
	"loopsh/internal/lazy"
	"loopsh/sandbox/egress/internal/service"
)

// maxGraphQL bounds a GraphQL request. A mutation may carry a comment or a few files.
const maxGraphQL = 4 << 20

// A request is one that the line has sent to an API.
type request struct {
	*http.Request
	// path is escaped, and starts at the API's root, with no slash.
	path              string
	upload, isGraphQL bool
	// operation is nil for REST.
	operation *githubapi.Operation
}

// graphQLBody is all of a GraphQL request that is sent on.
type graphQLBody struct {
	Query         string         `json:"query"`
	OperationName string         `json:"operationName,omitempty"`
	Variables     map[string]any `json:"variables,omitempty"`
}

var (
	credentialParameter = lazy.Regexp(`(?i)^\W*((access_|oauth_|bearer_)?token|jwt|client_id|client_secret)\b`)
	methodParameter     = lazy.Regexp(`(?i)^\W*_method\b`)

	errCredential = errors.New("the request has a credential of its own; leave it out, and loopsh adds yours")
	errOverride   = errors.New("a request may not override its method")
)

// parse checks what every request must satisfy, and rewrites the request to just what it has understood.
func (r *request) parse(placeholder string) error {
	for _, value := range r.Header.Values("Authorization") {
		if !isPlaceholder(value, placeholder) {
			return errCredential
		}
	}
	for name := range r.Header {
		if strings.Contains(strings.ToLower(name), "method") {
			return errOverride
		}
	}
	service.KeepHeaders(r.Request, "Accept", "Content-Type", "User-Agent", "Time-Zone", "If-None-Match",
		"If-Modified-Since", "X-GitHub-Api-Version", "GraphQL-Features")
	if err := r.parseURL(); err != nil {
		return err
	}
	switch {
	case r.isGraphQL:
		return r.parseGraphQL()
	case r.reads() && r.ContentLength != 0:
		return fmt.Errorf("a %s may not have a body", r.Method)
	}
	return nil
}

func isPlaceholder(authorization, placeholder string) bool {
	scheme, credential, _ := strings.Cut(authorization, " ")
	if strings.EqualFold(scheme, "Basic") {
		decoded, _ := base64.StdEncoding.DecodeString(credential)
		_, credential, _ = strings.Cut(string(decoded), ":")
	}
	return credential == placeholder
}

func (r *request) parseURL() error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return fmt.Errorf("the URL's query does not parse: %w", err)
	}
	for name := range query {
		switch {
		case credentialParameter().MatchString(name):
			return errCredential
		case methodParameter().MatchString(name):
			return errOverride
		}
	}
	r.URL.RawQuery = query.Encode()
	segments, clean := githubapi.Segments(r.path)
	switch {
	case r.URL.User != nil:
		return errCredential
	case !clean:
		return errors.New(`the path has an empty, "." or ".." segment`)
	case r.isGraphQL && r.Method == http.MethodPost:
		r.URL.RawQuery = "" // gh adds per_page, and a server might take a query from here
	case len(segments) > 0 && strings.HasPrefix(strings.ToLower(segments[0]), "graphql"):
		return errors.New(`GraphQL is served only as "gh api graphql" sends it, by POST`)
	}
	return nil
}

func (r *request) parseGraphQL() error {
	text, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxGraphQL))
	if err != nil {
		return fmt.Errorf("cannot read a GraphQL request of at most %d MB: %w", maxGraphQL>>20, err)
	}
	var body graphQLBody
	if err := githubapi.DecodeJSON(text, &body); err != nil {
		return errors.New("a GraphQL request must be one JSON object, with a query and an object of variables")
	}
	r.operation, err = githubapi.ParseGraphQL(body.Query, body.OperationName, body.Variables)
	if err != nil {
		return fmt.Errorf("the GraphQL is not accepted: %w", err)
	}
	body.Query = r.operation.Text
	text, err = json.Marshal(body)
	r.Header.Set("Content-Type", "application/json; charset=utf-8")
	r.setBody(text)
	return err
}

// setBody replaces the body with one that can be sent twice.
func (r *request) setBody(text []byte) {
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(text)), nil }
	r.Body, _ = r.GetBody()
	r.ContentLength, r.TransferEncoding = int64(len(text)), nil
}

// reads reports whether a parsed request can change nothing.
func (r *request) reads() bool {
	if r.isGraphQL {
		return !r.operation.Mutation
	}
	return r.Method == http.MethodGet || r.Method == http.MethodHead
}

// target returns the path from the API's root, with the query.
func (r *request) target() string { return r.path + "?" + r.URL.RawQuery }
