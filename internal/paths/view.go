package paths

// A View is what every confined line is shown of the machine, apart from the workspace and /tmp.
type View struct {
	// ReadOnly are existing files and folders, with no symlink in their paths: the system, the
	// toolchains, and the agents' skills and plugins. Credential stores inside them stay hidden.
	ReadOnly []string
	// Links are the symlinks that lead to those, and that lie outside them.
	Links []Link
	// Settings are the existing settings files of git and other tools. A line gets each without its credentials.
	// The last name of such a path may be a symlink.
	Settings []string
	// Caches are the known build caches and package stores, whether or not they exist.
	Caches []Cache
	// Inputs are the paths from which the view was worked out. It holds until one of them changes.
	Inputs []string
}

// A Link is a symlink at Path, whose text is Target.
type Link struct{ Path, Target string }

// A Cache is a folder that a tool fills with what it has built or fetched.
type Cache struct {
	// Path has no symlink in it.
	Path string
	// WorksReadOnly is set if the tool can use what is there without writing to it.
	WorksReadOnly bool
}
