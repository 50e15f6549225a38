package action

import "strings"

// A GitRemote is a repository that a line may fetch from, over HTTP, HTTPS or ssh.
type GitRemote struct {
	// URL is the address that git uses, after insteadOf. It has no password.
	URL string `json:"url"`
	// Anonymous keeps the person's credential from the requests.
	Anonymous bool `json:"anonymous,omitempty"`
	// Pushes are the changes that the line may also make there.
	Pushes []Push `json:"pushes,omitempty"`
	// AskPushes lets the line begin a push, as a dry run and an upload of Git LFS do. The proxy then asks the person
	// about each ref that Pushes do not cover. That is never a deletion, or a move that loses commits.
	AskPushes bool `json:"askPushes,omitempty"`
	// Dir is a folder of the local repository. It is empty for a clone.
	Dir string `json:"-"`
}

// A Push lets a line create a ref on a remote, or move it forward.
type Push struct {
	// Ref is a full name, such as "refs/heads/topic". A "*" in it stands for any text.
	Ref string `json:"ref"`
	// Force also lets the line move the ref anywhere, and Delete lets it remove the ref.
	Force  bool `json:"force,omitempty"`
	Delete bool `json:"delete,omitempty"`
}

func (r GitRemote) String() string {
	place := r.place()
	switch {
	case len(r.Pushes) == 0 && r.AskPushes:
		return "begin a push to " + place + ", and ask about each ref"
	case len(r.Pushes) == 0 && r.Anonymous:
		return "fetch anonymously from " + place
	case len(r.Pushes) == 0:
		return "fetch from " + place
	case r.Pushes[len(r.Pushes)-1].Delete:
		place = " from " + place
	default:
		place = " to " + place
	}
	if r.AskPushes {
		place += ", and ask about other refs"
	}
	return strings.Join(texts(r.Pushes), " and ") + place
}

// place returns the address as people say it, as in "github.com/acme/app".
func (r GitRemote) place() string {
	return strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(r.URL, "https://"), "git@"), ".git")
}

func (p Push) String() string {
	name := strings.TrimPrefix(p.Ref, "refs/heads/")
	tag, isTag := strings.CutPrefix(name, "refs/tags/")
	switch {
	case name == "*":
		name = "any branch"
	case name == "refs/*":
		name = "any ref"
	case tag == "*":
		name = "any tag"
	case isTag:
		name = "the tag " + tag
	}
	switch {
	case p.Delete:
		return "delete " + name
	case p.Force:
		return "force-push " + name
	}
	return "push " + name
}
