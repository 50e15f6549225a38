package git

import "loopsh/internal/lazy"

// lfsHook matches the hooks that Git LFS installs whenever it runs. Only their message differs between versions.
var lfsHook = lazy.Regexp(`^#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 \|\| ` +
	`\{ (echo|printf) >&2( "(\\n|[\w .,'()/%-])*")+; exit 2; \}\ngit lfs (?P<hook>[a-z-]+) "\$@"\n?$`)

// IsLFSHook reports whether text is that of the hook which Git LFS installs under a name.
func IsLFSHook(name, text string) bool {
	match := lfsHook().FindStringSubmatch(text)
	return match != nil && match[lfsHook().SubexpIndex("hook")] == name
}
