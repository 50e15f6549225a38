package action

// A Grant adds one real path to the sandbox of one line. If the path is a folder, all in it is added.
type Grant struct {
	// Path is absolute, and has no symlink before its last name. It need not exist.
	Path   string `json:"path"`
	Access Access `json:"access"`
}

// An Access is what a line may do with a granted path.
type Access string

// The two kinds of access. Writing includes reading.
const (
	ReadAccess  Access = "read"
	WriteAccess Access = "write"
)

// A Device is a kind of hardware that confined lines may use.
type Device string

// GPU is every graphics card and compute accelerator.
const GPU Device = "gpu"
