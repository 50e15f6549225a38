package gitremote

// This file serves Git LFS. A server answers a batch with a URL and headers for each object.
// Those are credentials, so the line gets a link of the proxy's in their place.

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"loopsh/sandbox/egress/internal/service"
)

const lfsType = "application/vnd.git-lfs+json"

// An lfsMessage has the fields that the proxy passes on, of a request or of a batch's answer.
type lfsMessage struct {
	Operation string      `json:"operation,omitempty"`
	Objects   []lfsObject `json:"objects,omitzero"`
	HashAlgo  string      `json:"hash_algo,omitempty"`
	Ref       *struct {
		Name string `json:"name"`
	} `json:"ref,omitempty"`
	// Cursor and Limit page through locks.
	Cursor string `json:"cursor,omitempty"`
	Limit  int    `json:"limit,omitempty"`
}

type lfsObject struct {
	OID           string               `json:"oid"`
	Size          int64                `json:"size"`
	Authenticated bool                 `json:"authenticated,omitempty"`
	Actions       map[string]lfsAction `json:"actions,omitempty"`
	Error         *struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"error,omitempty"`
}

// An lfsAction says where to send a request. git-lfs-authenticate prints one too.
type lfsAction struct {
	Href      string            `json:"href"`
	Header    map[string]string `json:"header,omitempty"`
	ExpiresIn int               `json:"expires_in,omitempty"`
	ExpiresAt string            `json:"expires_at,omitempty"`
}

// An lfsAPI is the Git LFS server of a remote.
type lfsAPI struct {
	server *server
	remote *remote
	base   *url.URL
	// withLogin and plain both reach that server.
	withLogin, plain http.RoundTripper
}

func decodeLFS(r io.Reader) (message lfsMessage, err error) {
	const maxMessage = 16 << 20
	if err := json.NewDecoder(io.LimitReader(r, maxMessage)).Decode(&message); err != nil {
		return message, fmt.Errorf("a message of Git LFS is not understood: %w", err)
	}
	return message, nil
}

// serve answers a call of the API, unless it returns an error.
func (api lfsAPI) serve(w http.ResponseWriter, r *http.Request, path string) error {
	isBatch := path == "/objects/batch"
	if r.Method != http.MethodPost || (!isBatch && path != "/locks/verify") {
		return api.remote.record("use the locks of",
			forbid("a confined line may only move Git LFS objects; start the line with LOOPSH_NEEDS=host"))
	}
	message, err := decodeLFS(r.Body)
	if err != nil {
		return err
	}
	uploads := !isBatch || message.Operation != "download"
	if err := api.remote.admit(uploads); err != nil {
		return err
	}
	request, err := jsonRequest(r.Context(), api.base.JoinPath(path).String(), message)
	if err != nil {
		return err
	}
	service.Forward(w, request, api.withLogin, func(response *http.Response) error {
		if isBatch && response.StatusCode/100 == 2 {
			return api.hideLinks(response, uploads)
		}
		return keepPlainHeaders(response)
	})
	return nil
}

func jsonRequest[Body lfsMessage | lfsObject](ctx context.Context, target string, body Body) (*http.Request, error) {
	text, _ := json.Marshal(body) // it has only strings and numbers
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(text))
	if err != nil {
		return nil, errBadLink // the error would quote the link
	}
	request.Header = http.Header{"Accept": {lfsType}, "Content-Type": {lfsType}, "User-Agent": {"git-lfs (loopsh)"}}
	return request, nil
}

var errBadLink = errors.New("the Git LFS server gave a link that is no URL")

// hideLinks rewrites the answer to a batch.
func (api lfsAPI) hideLinks(response *http.Response, uploads bool) error {
	answer, err := decodeLFS(response.Body)
	response.Body.Close()
	for i, object := range answer.Objects {
		links := map[string]lfsAction{}
		for name, given := range object.Actions {
			if name == "download" || (uploads && (name == "upload" || name == "verify")) {
				transfer := lfsTransfer{api, name, given, lfsObject{OID: object.OID, Size: object.Size}}
				link := api.server.link(transfer.serve)
				links[name] = lfsAction{Href: link, ExpiresIn: given.ExpiresIn, ExpiresAt: given.ExpiresAt}
			}
		}
		answer.Objects[i].Actions, answer.Objects[i].Authenticated = links, true
	}
	text, _ := json.Marshal(answer) // it has only strings and numbers
	response.Body, response.Header = io.NopCloser(bytes.NewReader(text)), http.Header{"Content-Type": {lfsType}}
	return err
}

// failLFS answers with an error that Git LFS prints.
func failLFS(w http.ResponseWriter, err error) {
	w.Header().Set("Content-Type", lfsType)
	w.WriteHeader(http.StatusForbidden)
	_ = json.NewEncoder(w).Encode(map[string]string{"message": "loopsh: " + err.Error()})
}
