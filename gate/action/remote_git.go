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
	// Dir is a folder of the local repository from which it pushes.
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
	if len(r.Pushes) == 0 {
		return "fetch from " + r.URL
	}
	return strings.Join(texts(r.Pushes), ", ") + " on " + r.URL
}

func (p Push) String() string {
	name := strings.TrimPrefix(p.Ref, "refs/heads/")
	switch {
	case p.Delete:
		return "delete " + name
	case p.Force:
		return "force-push " + name
	}
	return "push " + name
}
