package github

// This file holds a line to the changes in its grant. change_match.go says whether a request is one of them.

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"loopsh/internal/githubapi"
)

// change serves a request that is not a read. It is sent only if the grant has a use left for all of it.
func (s *server) change(w http.ResponseWriter, r *request) {
	attempts, failed, err := s.admitAll(r)
	if err != nil {
		s.refuse(w, r, failed.String(), s.refusal(failed, err))
		return
	}
	what := s.access.Changes[attempts[0].permit.change].Summary
	response, err := s.send(outgoing(r.Request))
	var answer []byte
	if err == nil {
		answer, err = readDocument(response)
	}
	if err != nil {
		s.fail(w, r, what, err)
		return
	}
	// The line may send its next request as soon as it has the answer, so the outcome is noted first.
	if refused := s.noteOutcome(attempts, response.StatusCode, answer); refused {
		what += " (not done by GitHub)"
	}
	response.Body = io.NopCloser(bytes.NewReader(answer))
	s.answer(w, r, what, response)
}

var (
	errNotGranted = errors.New("it is another change")
	errUsedUp     = errors.New("the line has done that already")
)

// admitAll takes a permit for each of a request's attempts, or for none.
func (s *server) admitAll(r *request) (attempts []*attempt, failed *attempt, err error) {
	attempts = []*attempt{{request: r}}
	if r.operation != nil {
		attempts = nil
		for _, field := range r.operation.Fields { // the parser wants at least one
			attempts = append(attempts, &attempt{request: r, mutation: field})
		}
	}
	for i, a := range attempts {
		if err := s.admit(a); err != nil {
			s.changes.giveBack(attempts[:i]...)
			return nil, a, err
		}
	}
	return attempts, nil, nil
}

// admit takes a permit for an attempt, or says why those of its kind do not fit.
func (s *server) admit(a *attempt) error {
	const maxReasons = 3
	var reasons []string
	usedUp := false
	for i, change := range s.access.Changes {
		for j, granted := range change.Requests {
			m := match{server: s, index: i, change: change, granted: granted, attempt: a}
			err := m.check()
			if err == nil {
				a.permit = permit{i, j}
				err = s.changes.take(a.permit, m.subject, change.Times, granted.Times)
			}
			if err == nil {
				a.prepare(granted.AnyBody)
				return nil
			}
			switch {
			case errors.Is(err, errUsedUp):
				usedUp = true
			case !errors.Is(err, errNotGranted) && len(reasons) < maxReasons && !slices.Contains(reasons, err.Error()):
				reasons = append(reasons, err.Error())
			}
		}
	}
	switch {
	case usedUp:
		return errUsedUp
	case len(reasons) == 0:
		return errNotGranted
	}
	return errors.New(strings.Join(reasons, ", or "))
}

func (s *server) refusal(a *attempt, why error) string {
	if len(s.access.Changes) == 0 {
		return fmt.Sprintf("this line may only read, so %s is refused; "+
			"send the gh command that makes the change as a line of its own, "+
			"or put LOOPSH_NEEDS=host before a script that has to make it", a)
	}
	const maxShown = 3
	var approved []string
	for _, change := range s.access.Changes[:min(len(s.access.Changes), maxShown)] {
		approved = append(approved, change.String())
	}
	if len(s.access.Changes) > maxShown {
		approved = append(approved, "and so on")
	}
	return fmt.Sprintf("%s is refused: %v. This line may only %s. Send another change as a line of its own, "+
		"with its options written out; if that is refused too, put LOOPSH_NEEDS=host before it",
		a, why, strings.Join(approved, "; "))
}

// An attempt is a REST request, or one of the mutations of a GraphQL request.
type attempt struct {
	*request
	// mutation is nil for REST.
	mutation *githubapi.Field
	inputs   []githubapi.Input
	// body is a REST request's, encoded afresh, once its inputs are read.
	body []byte
	// permit is set once one is taken for it.
	permit permit
}

// String names an attempt for the log and the line, without any of its values.
func (a *attempt) String() string {
	if a.mutation != nil {
		return "the mutation " + a.mutation.Name
	}
	const maxSegments = 6
	segments := strings.Split(a.path, "/")
	return a.Method + " /" + strings.Join(segments[:min(len(segments), maxSegments)], "/")
}

// values returns those of the attempt's inputs that have the name.
func (a *attempt) values(name string) (values []string) {
	for _, input := range a.inputs {
		if input.Name == name {
			values = append(values, input.Value)
		}
	}
	return values
}

// maxChangeBody bounds a REST body that has to be checked. One that may be anything is streamed.
const maxChangeBody = 16 << 20

// readInputs fills in the attempt's inputs. It leaves out a body that may be anything.
func (a *attempt) readInputs(anyBody bool) (err error) {
	if a.mutation != nil {
		a.inputs, err = githubapi.Inputs(a.mutation.Args)
		return err
	}
	a.inputs = githubapi.QueryInputs(a.URL.Query())
	if anyBody {
		return nil
	}
	body, err := io.ReadAll(io.LimitReader(a.Body, maxChangeBody+1))
	a.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), a.Body)) // for the next permit
	if err != nil || len(body) > maxChangeBody {
		return fmt.Errorf("cannot read a body of at most %d MB", maxChangeBody>>20)
	}
	inputs, encoded, err := githubapi.BodyInputs(body)
	a.inputs, a.body = append(a.inputs, inputs...), encoded
	return err
}

// prepare makes an admitted REST request mean to GitHub what it meant here.
func (a *attempt) prepare(anyBody bool) {
	if a.mutation != nil {
		return
	}
	if !anyBody {
		a.setBody(a.body)
	}
	// In a form, a server would look for other fields, and for one that changes the method.
	kind := a.Header.Get("Content-Type")
	lower := strings.ToLower(kind)
	if !anyBody || kind == "" || strings.Contains(lower, "urlencoded") || strings.Contains(lower, "multipart") {
		kind = "application/json; charset=utf-8"
	}
	a.Header.Set("Content-Type", kind)
}
