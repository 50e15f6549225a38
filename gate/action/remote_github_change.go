package action

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
)

// A GitHubChange is what one command may change on GitHub: the requests that make the change, and no others.
type GitHubChange struct {
	// Summary says in plain words what the requests do, as in "comment on pull request 12 in acme/app".
	Summary string `json:"summary"`
	// Repo is "owner/name". Subject is a number, a pull request's head branch, a release's tag or a workflow.
	// Either is empty if run time decides it, and any will then do.
	Repo    string `json:"repo,omitempty"`
	Subject string `json:"subject,omitempty"`
	// Times is how often the line may make the change, or AnyNumber.
	Times    int             `json:"times"`
	Requests []GitHubRequest `json:"requests"`
}

// AnyNumber stands for a count that only run time decides.
const AnyNumber = -1

// A GitHubRequest is one GraphQL mutation, or one REST request.
type GitHubRequest struct {
	Mutation string `json:"mutation,omitempty"`
	Method   string `json:"method,omitempty"`
	// Path has no leading slash, and is not escaped. It is literal, but for the Path constants.
	Path string `json:"path,omitempty"`
	// Times is how often one change may send the request, or AnyNumber.
	Times int `json:"times"`
	// Inputs are all that the request may carry.
	Inputs []GitHubInput `json:"inputs,omitempty"`
	// Selection, if set, is the digest of the names of the fields that a mutation returns.
	Selection string `json:"selection,omitempty"`
	// AnyBody lets a REST request have any body, such as a file. Inputs then only describe its URL's query.
	AnyBody bool `json:"anyBody,omitempty"`
}

// The parts of a GitHubRequest's path that stand for others.
const (
	// PathAny is any text within a segment, and PathRest is any text.
	PathAny  = "{any}"
	PathRest = "{rest}"
	// PathCreated is the id that an earlier request of the change has created.
	PathCreated = "{created}"
	// PathRelease and PathWorkflow are the Subject's id, and PathAsset is that of one of the release's files.
	// The input that is named PathAsset describes that file's name.
	PathRelease  = "{release}"
	PathWorkflow = "{workflow}"
	PathAsset    = "{asset}"
	// PathPull is the number of the pull request that is the Subject, and PathHead is its head branch.
	PathPull = "{pull}"
	PathHead = "{head}"
)

// A GitHubInput is an argument of a mutation, a field of a JSON body, or a parameter of a URL.
type GitHubInput struct {
	// Name is as "gh api" writes it: "title", "input[body]" or "labels[]". A parameter's starts with "?".
	Name string    `json:"name"`
	Kind InputKind `json:"kind,omitempty"`
	// Digests are those of the values that it must have, in order.
	Digests []string `json:"digests,omitempty"`
	// Optional lets it have only some of those values, or be left out.
	Optional bool `json:"optional,omitempty"`
	// Open lets it have any values, of any structure, or be left out.
	Open bool `json:"open,omitempty"`
}

// An InputKind says what an input's value is.
type InputKind string

// The kinds. All but the first are opaque ids, which the proxy looks up.
const (
	// PlainInput is a string as it is, or any other value as JSON.
	PlainInput InputKind = ""
	// RepoInput is the id of the change's Repo.
	RepoInput InputKind = "repo"
	// SubjectInput is the id of the issue, pull request or discussion that is the change's Subject.
	SubjectInput InputKind = "subject"
	// UnblockedInput is SubjectInput, for a pull request that meets its base branch's rules. GitHub lets an
	// administrator merge any other too, and leaves it to gh to ask for --admin.
	UnblockedInput InputKind = "unblocked"
	// CommentInput is the id of one of the person's comments on the Subject.
	CommentInput InputKind = "comment"
	// CreatedInput is the id that an earlier request of the change has created.
	CreatedInput InputKind = "created"
	// NamedInput is the id of a label, an account or the like. Digests are those of names, in lower case.
	NamedInput InputKind = "named"
)

// InputDigest returns what stands for a value in a grant. Grants are logged, and values may be long or secret.
// Newlines at the end do not count.
func InputDigest(value string) string {
	sum := sha256.Sum256([]byte(strings.TrimRight(value, "\n")))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

func (c GitHubChange) String() string {
	switch c.Times {
	case 1:
		return c.Summary
	case AnyNumber:
		return c.Summary + " (any number of times)"
	}
	return fmt.Sprintf("%s (up to %d times)", c.Summary, c.Times)
}
