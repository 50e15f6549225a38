package mockgit

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// StorageSecret is what the answers of Git LFS tell a client to show for an object, in a header and in the query.
const StorageSecret = "lfs-storage-secret"

const storagePath = "/lfs-storage/"

type lfsAction struct {
	Href   string            `json:"href"`
	Header map[string]string `json:"header"`
}

type lfsObject struct {
	OID     string               `json:"oid"`
	Size    int64                `json:"size"`
	Actions map[string]lfsAction `json:"actions,omitempty"`
}

// LFSFile returns where the host keeps an object of Git LFS.
func (h *Host) LFSFile(oid string) string { return filepath.Join(h.Root, "lfs-"+path.Base(oid)) }

func (h *Host) serveLFS(w http.ResponseWriter, r *http.Request, name, call string) {
	var batch struct {
		Operation string      `json:"operation,omitempty"`
		Objects   []lfsObject `json:"objects"`
	}
	_ = json.NewDecoder(r.Body).Decode(&batch) // only a batch has these fields
	if !h.admit(w, r, name, batch.Operation != "download") {
		return
	}
	w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
	if call != "objects/batch" {
		_, _ = io.WriteString(w, `{"ours": [], "theirs": [], "locks": [], "lock": {"id": "1", "path": "a"}}`)
		return
	}
	scheme := "https://"
	if r.TLS == nil {
		scheme = "http://"
	}
	for i, object := range batch.Objects {
		action := lfsAction{
			Href:   cmp.Or(h.StorageURL, scheme+r.Host) + storagePath + object.OID + "?signature=" + StorageSecret,
			Header: map[string]string{"Authorization": "Signed " + StorageSecret},
		}
		_, missing := os.Stat(h.LFSFile(object.OID))
		switch {
		case batch.Operation == "download":
			batch.Objects[i].Actions = map[string]lfsAction{"download": action}
		case missing != nil:
			batch.Objects[i].Actions = map[string]lfsAction{"upload": action, "verify": action}
		}
	}
	batch.Operation = ""
	_ = json.NewEncoder(w).Encode(batch)
}

// Storage returns the handler that stores the objects of Git LFS.
func (h *Host) Storage() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		file := h.LFSFile(strings.TrimPrefix(r.URL.Path, storagePath))
		signed := r.Header.Get("Authorization") == "Signed "+StorageSecret &&
			r.URL.RawQuery == "signature="+StorageSecret
		var err error
		switch {
		case !signed:
			http.Error(w, "wrong signature", http.StatusForbidden)
		case r.Method == http.MethodGet:
			http.ServeFile(w, r, file)
		case r.Method == http.MethodPut && r.ContentLength < 0: // as S3 does
			http.Error(w, "no length", http.StatusLengthRequired)
		case r.Method == http.MethodPut:
			data, _ := io.ReadAll(r.Body)
			err = os.WriteFile(file, data, 0o644)
		default:
			_, err = os.Stat(file)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusNotFound)
		}
	})
}
