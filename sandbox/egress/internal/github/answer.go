package github

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"loopsh/gate/action"
	"loopsh/internal/githubapi"
)

// maxDocument bounds an answer that is held in memory. Files and downloads are streamed, and have no limit.
const maxDocument = 64 << 20

// pass sends a request that has been judged, with the token, and answers the line.
func (s *server) pass(w http.ResponseWriter, r *request, what string) {
	response, err := s.send(outgoing(r.Request))
	if err != nil {
		s.fail(w, r, what, err)
		return
	}
	s.answer(w, r, what, response)
}

// outgoing turns a request that was received into one to send.
func outgoing(r *http.Request) *http.Request {
	r = r.Clone(r.Context())
	r.RequestURI, r.Host, r.Trailer, r.Close = "", "", nil, false
	if r.ContentLength == 0 {
		r.Body = nil
	}
	r.Header.Set("Accept-Encoding", "gzip")
	return r
}

// answer hands GitHub's answer to the line, less any credential.
func (s *server) answer(w http.ResponseWriter, r *request, what string, response *http.Response) {
	defer response.Body.Close()
	token := strings.TrimPrefix(response.Request.Header.Get("Authorization"), "token ")
	kind := githubapi.REST(r.target()).Answer
	_, moved := s.movedTo(response)
	isJSON := strings.HasPrefix(response.Header.Get("Content-Type"), "application/json")
	var err error
	switch {
	case response.StatusCode/100 == 3 && response.Header.Get("Location") != "" && !moved:
		err = s.download(w, r, kind, response)
	case kind != githubapi.Document && !isJSON && response.StatusCode == http.StatusOK:
		err = stream(w, response, token)
	default:
		err = s.document(w, r, response, token)
	}
	if err != nil {
		s.fail(w, r, what, err)
		return
	}
	s.line.Record(action.Contact{Host: r.URL.Host, What: what})
}

func (s *server) document(w http.ResponseWriter, r *request, response *http.Response, token string) error {
	body, err := readDocument(response)
	if err != nil {
		return err
	}
	if token == "" && needsLogin(response.StatusCode) {
		body = s.withLoginHint(body)
	}
	if r.operation != nil {
		s.noteNodes(r.operation, body)
	}
	body = maskToken(withoutCredentials(body), token)
	if r.Method != http.MethodHead {
		response.Header.Set("Content-Length", strconv.Itoa(len(body)))
	}
	writeHeader(w, response, token)
	_, _ = w.Write(body) // the line may have gone
	return nil
}

func needsLogin(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusNotFound
}

func (s *server) withLoginHint(body []byte) []byte {
	var answer message
	_ = json.Unmarshal(body, &answer) // the hint stands alone if there is no message
	answer.Message = strings.TrimSpace(fmt.Sprintf("%s (loopsh: gh has no login for %s; "+
		"the user can run 'gh auth login --hostname %[2]s' in a terminal)", answer.Message, s.access.Host))
	body, _ = json.Marshal(answer)
	return body
}

// download follows a redirect to a signed URL. That URL is a credential, and its host is shared
// with strangers, so the line gets only the file. The token is not sent there.
func (s *server) download(w http.ResponseWriter, r *request, kind githubapi.Answer, redirect *http.Response) error {
	const maxRedirects = 5
	if kind == githubapi.Document || !r.reads() {
		return errors.New("GitHub redirects to another site, which loopsh follows only for downloads")
	}
	for range maxRedirects {
		location, err := redirect.Location()
		if err != nil || location.Scheme != "https" {
			return errors.New("GitHub redirects the download to an address that is not HTTPS")
		}
		via := s.line.Public
		if strings.HasSuffix("."+location.Host, "."+s.access.Host) {
			via = s.line.Trusted // an Enterprise server keeps its files itself, often at a private address
		}
		next := &http.Request{Method: r.Method, URL: location, Header: http.Header{"User-Agent": {"loopsh"}}}
		redirect, err = via.RoundTrip(next.WithContext(r.Context()))
		if err != nil {
			return fmt.Errorf("cannot download from %s: %w", location.Host, err)
		}
		if redirect.StatusCode == http.StatusOK {
			defer redirect.Body.Close()
			return stream(w, redirect, "")
		}
		redirect.Body.Close()
		if redirect.StatusCode/100 != 3 {
			// The body could quote the signed URL.
			writeJSON(w, redirect.StatusCode, message{location.Host + " answered the download with " + redirect.Status})
			return nil
		}
	}
	return errors.New("the download has too many redirects")
}

// stream returns an error only before it has sent anything. After that it breaks the connection,
// so that a part of a file cannot pass for the whole.
func stream(w http.ResponseWriter, response *http.Response, token string) error {
	body, err := decompressed(response)
	if err != nil {
		return err
	}
	writeHeader(w, response, token)
	if copyMasked(w, body, token) != nil {
		panic(http.ErrAbortHandler)
	}
	return nil
}

func readDocument(response *http.Response) ([]byte, error) {
	defer response.Body.Close()
	body, err := decompressed(response)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(body, maxDocument+1))
	if len(text) > maxDocument {
		return nil, fmt.Errorf("GitHub's answer is over %d MB; ask for fewer items at a time", maxDocument>>20)
	}
	return text, err
}

// decompressed returns an answer's plain body, and corrects its headers to match.
func decompressed(response *http.Response) (io.Reader, error) {
	if response.Header.Get("Content-Encoding") != "gzip" {
		return response.Body, nil
	}
	response.Header.Del("Content-Encoding")
	response.Header.Del("Content-Length")
	body, err := gzip.NewReader(response.Body)
	if errors.Is(err, io.EOF) {
		return bytes.NewReader(nil), nil
	}
	return body, err
}

func writeHeader(w http.ResponseWriter, response *http.Response, token string) {
	maps.Copy(w.Header(), response.Header)
	for _, name := range []string{"Set-Cookie", "Authorization", "Connection", "Keep-Alive", "Alt-Svc"} {
		w.Header().Del(name)
	}
	for _, values := range w.Header() {
		for i, value := range values {
			values[i] = string(maskToken([]byte(value), token))
		}
	}
	w.WriteHeader(response.StatusCode)
}

// A message is an error in the form that gh prints.
type message struct {
	Message string `json:"message"`
}

// refuse answers a request that is not sent on, and records why.
func (s *server) refuse(w http.ResponseWriter, r *request, what, reason string) {
	s.line.Record(action.Contact{Host: r.URL.Host, What: what, Refused: reason})
	refusal := message{"loopsh: " + reason}
	if r.isGraphQL {
		writeJSON(w, http.StatusOK, map[string][]message{"errors": {refusal}})
		return
	}
	writeJSON(w, http.StatusForbidden, refusal)
}

// fail answers a request that could not be judged or sent.
func (s *server) fail(w http.ResponseWriter, r *request, what string, err error) {
	s.line.Record(action.Contact{Host: r.URL.Host, What: what + " (failed)"})
	writeJSON(w, http.StatusBadGateway, message{"loopsh: " + err.Error()})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the line may have gone
}
